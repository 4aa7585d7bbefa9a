package managed

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/storage"
)

// sweepPeriod is the least time between two sweeps of a table in the background, since each reads all its history.
const sweepPeriod = time.Hour

func (s *state) isDueForSweep() bool {
	return optionsOf(s.document.Definition).autovacuum && s.document.LastSequence > recentSnapshots && time.Since(s.swept) > sweepPeriod
}

// Vacuum begins a VACUUM. The target must be given all rows of the snapshot, which has the files to compact and may be nil.
func (w *Txn) Vacuum(ctx context.Context, name string, t *Table, full bool, folder spill.Folder) (*Target, *iceberg.Snapshot, error) {
	target, err := w.Sweep(ctx, name, t)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := target.chooseForVacuum(ctx, full)
	return target, target.relocate(chosen, folder), err
}

// Sweep begins a VACUUM that compacts nothing. It only expires snapshots, and removes the files that no other needs.
func (w *Txn) Sweep(ctx context.Context, name string, t *Table) (*Target, error) {
	target, err := w.Write(name, t, statement.Compacting)
	if err == nil {
		target.change.keepsRows = true
		target.change.sweep, err = w.planSweep(ctx, target.state, false)
	}
	return target, err
}

// Compact makes a write to a catalog's table, of the mode Compacting, a VACUUM. It returns the files that the target replaces, or nil.
func (t *Target) Compact(ctx context.Context, full bool) (_ *iceberg.Snapshot, err error) {
	s := t.state
	t.change.keepsRows = true
	if t.replaced, err = t.chooseForVacuum(ctx, full); err != nil {
		return nil, err
	}
	// Every file that has deletes is rewritten, so no file of deletes is needed afterwards.
	for _, e := range s.entries {
		if e.Content != metadata.Data {
			t.replaced[e.Path] = true
		}
	}
	p := properties{values: s.document.Properties}
	p.fileBytes()
	if len(t.replaced) == 0 || p.err != nil {
		return nil, p.err
	}
	chosen := slices.DeleteFunc(slices.Clone(s.entries), func(e metadata.Entry) bool { return !t.replaced[e.Path] })
	return iceberg.NewSnapshot(s.folder, s.document, chosen), nil
}

// KeepsHistoryByDefault reports whether a VACUUM leaves earlier snapshots only because the table's options say nothing of them.
func (t *Target) KeepsHistoryByDefault() bool {
	o := optionsOf(t.change.definition)
	return o.keepSnapshots == 0 && o.keepFor == nil && (t.compaction != nil || len(t.state.document.Snapshots) > 1)
}

// sweep is the expiry of a table's old snapshots, and the removal of their files. All that takes long is done before
// or after the commit, while others can commit too.
type sweep struct {
	now time.Time
	// automatic spares what stays readable between two VACUUMs.
	automatic bool
	// oldest is the sequence number of the first archived snapshot to keep.
	oldest int64
	// found are the files that were in the table's folder, but for those that a running transaction had made.
	found []storage.Entry
}

func (w *Txn) planSweep(ctx context.Context, s *state, automatic bool) (_ *sweep, err error) {
	plan := &sweep{now: time.Now(), automatic: automatic}
	if plan.oldest, err = s.oldestKept(ctx, plan); err != nil {
		return nil, err
	}
	if plan.found, err = s.listFiles(ctx); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for txn := range w.running {
		plan.found = slices.DeleteFunc(plan.found, func(e storage.Entry) bool { return txn.made[e.Path] != nil })
	}
	return plan, nil
}

// listFiles returns all that is in the table's two folders.
func (s *state) listFiles(ctx context.Context) (found []storage.Entry, _ error) {
	for _, folder := range []string{iceberg.MetadataFolder, dataFolder} {
		entries, err := s.folder.System.List(storage.Afresh(ctx), s.folder.Path+"/"+folder)
		if err != nil && !sqlerr.Is(err, sqlerr.UndefinedFile) {
			return nil, err
		}
		found = append(found, entries...)
	}
	return found, nil
}

// swept is a version that a sweep has saved.
type swept struct {
	*sweep
	state *state
}

// RemoveExpired follows a commit. It discards the files that the snapshots which a VACUUM has kept do not need,
// and those of the dropped tables that had a location.
func (w *Txn) RemoveExpired() {
	for _, s := range w.swept {
		if unused, err := s.unused(context.Background()); err == nil { // the commit stands, and the next VACUUM sweeps again
			w.discard(unused, "")
		}
	}
	for _, t := range w.dropped {
		_ = w.vacate(context.Background(), t) // what is left is the user's to remove
	}
	w.swept, w.dropped = nil, nil
}

// unused puts documents and archives first, so that a crash leaves none whose files are gone.
func (s swept) unused(ctx context.Context) ([]string, error) {
	table := s.state
	needed, err := filesOf(ctx, &table.folder, table.document.Snapshots, nil)
	if err != nil {
		return nil, err
	}
	for a, err := range table.archives(ctx) {
		var more map[string]bool
		if err == nil {
			more, err = filesOf(ctx, &table.folder, a.Snapshots, needed)
		}
		if err != nil {
			return nil, err
		}
		maps.Copy(needed, more)
		needed[a.path] = true
	}
	var documents, others []string
	for _, e := range s.found {
		switch name := strings.TrimSuffix(e.Name(), storage.PendingSuffix); {
		case needed[e.Path] || s.spares(name):
		case strings.HasSuffix(name, ".json"):
			documents = append(documents, e.Path)
		default:
			others = append(others, e.Path)
		}
	}
	return append(documents, others...), nil
}

// spares reports whether a name is one that the table has now, or that a later commit may take.
func (s swept) spares(name string) bool {
	var number int64
	if _, err := fmt.Sscanf(name, documentPattern, &number); err == nil {
		return number >= int64(s.state.version) || s.automatic && number > int64(s.state.version-recentDocuments)
	}
	if _, err := fmt.Sscanf(name, archivePattern, &number); err == nil {
		return len(s.state.document.Snapshots) > 0 && number >= s.state.document.Snapshots[0].Sequence
	}
	return name == iceberg.HintFile
}
