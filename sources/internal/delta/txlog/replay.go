package txlog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/held"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// State is what a log says of one version. It never changes.
type State struct {
	Version int64
	// Mark is the version's file in the log. It tells the version from that of another table which was once in the same place.
	Mark     storage.File
	Protocol *Protocol
	Metadata *Metadata
	// Files are in the order in which they were added.
	Files []*File
	// Size is about its memory.
	Size *held.Size
}

const (
	// filesPerCommit are about as quick to read from a checkpoint as one commit is to open and read.
	filesPerCommit = 10
	// window is how many commits are read before any of them is applied.
	window = 1024
)

// Replay builds a version. If known is an earlier one of the same log, it reads only the commits that follow that.
// A version that is not in the log, or whose beginnings were cleaned up, fails with 42704.
func (l *Log) Replay(ctx context.Context, listing *Listing, version int64, known *State) (*State, error) {
	if !listing.Has(known) || known.Version > version {
		known = nil
	}
	start, first := listing.checkpointFor(version), int64(0)
	if start != nil {
		first = start.version + 1
	}
	if known != nil && (start == nil || listing.leadsTo(known, start)) {
		start, first = nil, known.Version+1
	} else {
		known = &State{Size: held.NewSize(0)}
	}
	commits, err := l.commitsFor(listing, first, version)
	if err != nil {
		return nil, err
	}
	r := newReplay(known)
	if l.Memory != nil {
		r.budget.account = l.Memory.NewAccount()
		defer r.budget.account.Close()
	}
	if start != nil {
		parts, err := l.readCheckpoint(ctx, start, &r.budget)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			part.removed = nil
			r.apply(part)
		}
		if err := r.checkDescribed(start.parts[0].Path); err != nil {
			return nil, err
		}
	}
	for some := range slices.Chunk(commits, window) {
		read, err := l.readAll(ctx, some, true, &r.budget)
		if err != nil {
			return nil, err
		}
		for _, a := range read {
			r.apply(a)
		}
		if err := r.checkDescribed(some[0].Path); err != nil {
			return nil, err
		}
	}
	return r.finish(version, listing.mark(version)), nil
}

// leadsTo reports whether it is possible, and no slower, to go on from a state than to begin again at a checkpoint.
func (s *Listing) leadsTo(known *State, c *checkpoint) bool {
	behind := c.version - known.Version
	return behind <= 0 ||
		int64(len(s.commitsIn(known.Version+1, c.version))) == behind && behind <= int64(1+len(known.Files)/filesPerCommit)
}

// commitsFor returns all the commits from first to version.
func (l *Log) commitsFor(listing *Listing, first, version int64) (entries []storage.Entry, _ error) {
	for _, c := range listing.commitsIn(first, version) {
		if c.version == first+int64(len(entries)) {
			entries = append(entries, c.Entry)
		}
	}
	missing, last := first+int64(len(entries)), listing.checkpointFor(listing.Latest())
	switch {
	case missing > version:
		return entries, nil
	case version > listing.Latest():
		return nil, NoVersion(version, listing.Latest())
	case last != nil && last.version > version:
		return nil, sqlerr.New(sqlerr.UndefinedObject, "the table no longer has version %d", version).
			WithDetail("Its log has been cleaned up, and lacks commit %d.", missing)
	}
	return nil, sqlerr.New(sqlerr.DataCorrupted, "the log of a Delta table lacks the commit %q", l.Path+"/"+commitName(missing))
}

// NoVersion is the error for a version that is yet to come.
func NoVersion(version, latest int64) error {
	return sqlerr.New(sqlerr.UndefinedObject, "the table has no version %d", version).WithDetail("Its latest is %d.", latest)
}

func (l *Log) readAll(ctx context.Context, entries []storage.Entry, isJSON bool, b *budget) ([]*actions, error) {
	read := make([]*actions, len(entries))
	return read, parallel.Try(ctx, storage.Width(l.Path), len(entries), func(ctx context.Context, i int) (err error) {
		read[i], err = l.read(ctx, entries[i], isJSON, b)
		return err
	})
}

// replay is a state that is being built. Its Files have nil for those that were removed.
type replay struct {
	State
	budget budget
	// places are those of the files, by path.
	places map[string]int
}

func newReplay(from *State) *replay {
	r := &replay{State: *from, places: make(map[string]int, len(from.Files))}
	r.Files = slices.Clone(from.Files)
	for i, f := range r.Files {
		r.places[f.Path] = i
	}
	r.budget.used.Store(from.Size.Bytes())
	return r
}

// apply takes a commit's removes first. To change a file's deletion vector it removes and adds one path, in either order.
func (r *replay) apply(a *actions) {
	r.Protocol, r.Metadata = cmp.Or(a.protocol, r.Protocol), cmp.Or(a.metadata, r.Metadata)
	for _, removed := range a.removed {
		if i, ok := r.places[removed.Path]; ok && r.Files[i].Vector.is(removed.Vector) {
			r.drop(i)
		}
	}
	for _, f := range a.added {
		if i, ok := r.places[f.Path]; ok {
			r.drop(i)
		}
		r.places[f.Path], r.Files = len(r.Files), append(r.Files, f)
	}
}

func (r *replay) drop(i int) {
	r.budget.Release(r.Files[i].bytes())
	delete(r.places, r.Files[i].Path)
	r.Files[i] = nil
}

// checkDescribed fails if the file that a log begins with has left the table without a protocol or metadata.
func (r *replay) checkDescribed(path string) error {
	if r.Protocol == nil || r.Metadata == nil {
		return format.Blame(path, errors.New("it lacks the table's protocol or metadata"))
	}
	return nil
}

func (r *replay) finish(version int64, mark storage.File) *State {
	s := &State{Version: version, Mark: mark, Protocol: r.Protocol, Metadata: r.Metadata, Files: make([]*File, 0, len(r.places))}
	bytes := int64(len(s.Metadata.Schema))
	for _, f := range r.Files {
		if f != nil {
			s.Files, bytes = append(s.Files, f), bytes+f.bytes()
		}
	}
	s.Size = held.NewSize(bytes)
	return s
}
