package managed

import (
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/storage"
)

// Vacuum begins a VACUUM. The target must be given all rows of the snapshot, which has the files to compact and may be nil.
func (w *Txn) Vacuum(ctx context.Context, name string, t *Table, full bool) (*Target, *iceberg.Snapshot, error) {
	target, err := w.Write(name, t, statement.Compacting)
	if err != nil {
		return nil, nil, err
	}
	compacted, err := target.Compact(ctx, full)
	return target, compacted, err
}

// Sweep begins a VACUUM that compacts nothing. It only expires snapshots, and removes the files that no other needs.
func (w *Txn) Sweep(name string, t *Table) (*Target, error) {
	target, err := w.Write(name, t, statement.Compacting)
	if err == nil {
		target.change.vacuum = true
	}
	return target, err
}

// Compact makes a write of the mode Compacting a VACUUM. It returns the files that the target replaces, or nil.
func (t *Target) Compact(ctx context.Context, full bool) (*iceberg.Snapshot, error) {
	t.change.vacuum = true
	s, orderID := t.state, t.orderID()
	files, err := s.snapshot().Files(ctx)
	if err != nil {
		return nil, err
	}
	p := properties{values: s.document.Properties}
	smallBytes := p.fileBytes() / 2 // below which a file is worth merging with another
	stale := func(f *iceberg.File) bool {
		return full || f.HasDeletes() || f.SpecID != s.document.SpecID || orderID != 0 && f.OrderID != orderID
	}
	// The rows of an earlier spec may go to any partition.
	regrouped := slices.ContainsFunc(files, func(f *iceberg.File) bool { return f.SpecID != s.document.SpecID })
	byPartition := map[string][]*iceberg.File{}
	for _, f := range files {
		if stale(f) || f.Bytes < smallBytes {
			byPartition[f.Partition()] = append(byPartition[f.Partition()], f)
		}
	}
	for _, candidates := range byPartition {
		if len(candidates) > 1 || stale(candidates[0]) || regrouped {
			for _, f := range candidates {
				t.replaced[f.Path] = true
			}
		}
	}
	// Every file that has deletes is rewritten, so no file of deletes is needed afterwards.
	for _, e := range s.entries {
		if e.Content != metadata.Data {
			t.replaced[e.Path] = true
		}
	}
	if len(t.replaced) == 0 || p.err != nil {
		return nil, p.err
	}
	chosen := slices.DeleteFunc(slices.Clone(s.entries), func(e metadata.Entry) bool { return !t.replaced[e.Path] })
	return iceberg.NewSnapshot(s.folder, s.document, chosen), nil
}

// finishCommit follows the commit of a version. After a VACUUM, it returns the files that no snapshot needs.
func (w *Txn) finishCommit(t *Table) ([]string, error) {
	s, err := w.load(t)
	if err != nil {
		return nil, err
	}
	if s.writeVersionHint(w.disk, t.Version); t.Version > recentDocuments {
		_ = w.disk.Remove(s.metadataPath(documentName(t.Version - recentDocuments))) // VACUUM removes what is left
	}
	if !t.sweep {
		return nil, nil
	}
	needed, err := filesOf(context.Background(), &s.folder, s.document.Snapshots, nil)
	if err != nil {
		return nil, err
	}
	needed[s.metadataPath(documentName(t.Version))], needed[s.metadataPath(iceberg.HintFile)] = true, true
	var unused []string
	for _, folder := range []string{dataFolder, iceberg.MetadataFolder} {
		entries, err := s.folder.System.List(context.Background(), s.folder.Path+"/"+folder)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			switch {
			case needed[e.Path]:
			case strings.HasSuffix(e.Path, ".json") || strings.HasSuffix(e.Path, storage.DraftSuffix):
				_ = w.disk.Remove(e.Path) // at once: no query reads it, and a later commit may take its name
			default:
				unused = append(unused, e.Path)
			}
		}
	}
	return unused, nil
}
