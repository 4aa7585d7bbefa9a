package managed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// Each commit writes the whole metadata document, so that holds only the recent snapshots. Earlier ones go to archives beside it,
// which pail alone reads. An archive is named by its last sequence number, and so each list of snapshots leads to the one before.

const (
	// usualHistory is how long a table's past states stay readable, unless its options say.
	usualHistory = 7 * 24 * time.Hour
	// recentSnapshots stay in the document between VACUUMs. archiveSnapshots more make an archive.
	recentSnapshots  = 100
	archiveSnapshots = 50
	archivePattern   = "history-%d.json"
)

// retention says which snapshots a sweep keeps: the latest few, and all that were current after some time.
type retention struct {
	count int
	// since is in milliseconds.
	since int64
}

func (s *state) retention(plan *sweep) retention {
	o := optionsOf(s.document.Definition)
	r := retention{count: max(o.keepSnapshots, 1), since: math.MaxInt64}
	if age := o.historyAge(); age > 0 {
		r.since = plan.now.UnixMilli() - age.Milliseconds()
	}
	if plan.automatic {
		r.count = max(r.count, recentSnapshots)
	}
	return r
}

// keepsEarlier reports whether the snapshot before one is kept, if that one is the last of so many from the end.
func (r retention) keepsEarlier(than *metadata.Snapshot, count int) bool {
	return count < r.count || than.Millis > r.since
}

// kept returns how many of the document's snapshots are.
func (r retention) kept(snapshots []metadata.Snapshot) int {
	n := min(len(snapshots), 1)
	for n < len(snapshots) && r.keepsEarlier(&snapshots[len(snapshots)-n], n) {
		n++
	}
	return n
}

// archive is some consecutive snapshots, oldest first.
type archive struct {
	Snapshots []metadata.Snapshot `json:"snapshots"`
	path      string
}

func (s *state) archivePath(last int64) string {
	return s.metadataPath(fmt.Sprintf(archivePattern, last))
}

// archives yields those that have not expired, newest first.
func (s *state) archives(ctx context.Context) iter.Seq2[*archive, error] {
	return func(yield func(*archive, error) bool) {
		for later := s.document.Snapshots; len(later) > 0 && later[0].Sequence > max(s.oldest, 1); {
			a := &archive{path: s.archivePath(later[0].Sequence - 1)}
			err := s.folder.Decode(ctx, a.path, func(data []byte) error { return a.parse(data, later[0].Sequence) })
			if sqlerr.Is(err, sqlerr.UndefinedFile) || !yield(a, err) || err != nil {
				return
			}
			later = a.Snapshots
		}
	}
}

func (a *archive) parse(data []byte, next int64) error {
	if err := json.Unmarshal(data, a); err != nil {
		return err
	}
	if len(a.Snapshots) == 0 || a.Snapshots[0].Sequence >= next {
		return errors.New("it lacks the snapshots that its name promises")
	}
	return nil
}

// oldestKept returns the sequence number from which a sweep keeps archives. One expires only as a whole.
func (s *state) oldestKept(ctx context.Context, plan *sweep) (int64, error) {
	if len(s.document.Snapshots) == 0 {
		return 0, nil
	}
	r, first, count := s.retention(plan), &s.document.Snapshots[0], len(s.document.Snapshots)
	for a, err := range s.archives(ctx) {
		if !r.keepsEarlier(first, count) {
			break
		} else if err != nil {
			return 0, err
		}
		first, count = &a.Snapshots[0], count+len(a.Snapshots)
	}
	return first.Sequence, nil
}

// trimHistory leaves the document the snapshots that it is to hold, and returns those to archive.
func (s *saving) trimHistory() (archived []metadata.Snapshot) {
	d, o := s.document, optionsOf(s.document.Definition)
	keep, recent := len(d.Snapshots), max(o.keepSnapshots, recentSnapshots)
	if s.sweep != nil {
		keep = s.retention(s.sweep).kept(d.Snapshots)
		s.oldest, s.swept = max(s.oldest, s.sweep.oldest), s.sweep.now
	}
	switch {
	case o.historyAge() == 0:
		keep = min(keep, recent)
	case keep >= recent+archiveSnapshots:
		archived, keep = last(d.Snapshots, keep)[:keep-recent], recent
	}
	d.Snapshots, d.Log = last(d.Snapshots, keep), last(d.Log, keep)
	return archived
}

func last[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

// Travel returns the snapshot of a table that some options choose. With none it is the current one, which can list all others.
func (w *Warehouse) Travel(ctx context.Context, t *Table, options []statement.Option) (*iceberg.Snapshot, error) {
	s, err := w.load(t)
	if err != nil {
		return nil, err
	}
	if len(options) == 0 {
		return s.snapshot(), nil
	}
	chosen, err := iceberg.Open(s.folder, s.document, options)
	if !sqlerr.Is(err, sqlerr.UndefinedObject) {
		return chosen, err
	}
	for a, unread := range s.archives(ctx) {
		if unread != nil {
			return nil, unread
		}
		if chosen, err = iceberg.Open(s.folder, s.documentOf(a.Snapshots), options); err == nil {
			break
		}
	}
	return chosen, err
}

// archivedSnapshots yields the snapshots of each archive, the newest archive first.
func (s *state) archivedSnapshots(ctx context.Context) iter.Seq2[[]metadata.Snapshot, error] {
	return func(yield func([]metadata.Snapshot, error) bool) {
		for a, err := range s.archives(ctx) {
			if !yield(a.Snapshots, err) {
				return
			}
		}
	}
}

// documentOf returns the document with other snapshots. Each snapshot of a managed table became current when it was made.
func (s *state) documentOf(snapshots []metadata.Snapshot) *metadata.Table {
	d := new(*s.document)
	d.Snapshots, d.Log = snapshots, make([]metadata.LogEntry, len(snapshots))
	for i, snapshot := range snapshots {
		d.Log[i] = metadata.LogEntry{SnapshotID: snapshot.ID, Millis: snapshot.Millis}
	}
	return d
}
