package warehouse

import (
	"context"

	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/iceberg/managed"
)

// Prepare does the part of a Commit for which others need not wait.
func Prepare(ctx context.Context, txn *managed.Txn, changed catalog.Definitions) error {
	for _, name := range changed.Touched() {
		if t := tableOf(changed.Saved(name)); t != nil && t.Changed {
			if err := txn.Prepare(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// SameRows reports whether two states of a relation differ by no more than compactions.
func SameRows(w *managed.Warehouse, earlier, later *catalog.Relation) bool {
	return tableOf(earlier) != nil && tableOf(later) != nil && w.SameRows(tableOf(earlier), tableOf(later))
}

// Commit writes the next version of each table that a transaction has changed, and then the catalog, which commits them
// all at once. It returns the definitions as they were saved. The directory may be nil. No other commit may run meanwhile.
func Commit(txn *managed.Txn, directory *catalog.Directory, changed catalog.Definitions) (catalog.Definitions, managed.Outcome, error) {
	if directory != nil {
		// After a commit in doubt, the saved catalog may name a version that is about to be written again.
		if err := directory.Undo(); err != nil {
			return changed, managed.RolledBack, err
		}
	}
	for _, name := range changed.Touched() {
		if t := tableOf(changed.Saved(name)); t != nil && t.Changed {
			saved, err := txn.Save(t)
			if err != nil {
				return changed, managed.RolledBack, err
			}
			r := *changed.Saved(name)
			r.Contents = saved
			changed.Put(&r)
		}
	}
	if directory == nil {
		return changed, managed.Committed, nil
	}
	err := directory.Commit(changed)
	switch {
	case err == nil:
		return changed, managed.Committed, nil
	case directory.Undo() == nil:
		return changed, managed.RolledBack, err
	}
	return changed, managed.InDoubt, err
}

// Published follows a Commit that all can now see, before any other runs.
func Published(txn *managed.Txn, before, after catalog.Definitions) {
	touched := after.Touched()
	tables := func(d catalog.Definitions) (all []*managed.Table) {
		for _, name := range touched {
			if t := tableOf(d.Saved(name)); t != nil {
				all = append(all, t)
			}
		}
		return all
	}
	txn.Published(tables(before), tables(after))
}

// RemoveStrays removes the folders that a crash left behind, and returns those of committed tables that the catalog lacks.
// No commit may run meanwhile.
func RemoveStrays(w *managed.Warehouse, directory *catalog.Directory, committed catalog.Definitions) (unknown []string) {
	// After a commit in doubt, the saved catalog may still name a table that this one lacks.
	if directory == nil || directory.Undo() != nil {
		return nil
	}
	known := map[string]bool{}
	for _, r := range committed.AllSaved() {
		if t := tableOf(r); t != nil {
			known[t.Folder] = true
		}
	}
	return w.RemoveStrays(known)
}
