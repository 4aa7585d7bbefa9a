package managed

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// unsaved is the sequence number of a file that no snapshot has yet.
const unsaved = math.MaxInt64

func newEntry(f *metadata.File) metadata.Entry {
	return metadata.Entry{File: f, Sequence: unsaved, FileSequence: unsaved}
}

// Change is what one statement does to a table. It can be made again on a later state, unless that conflicts.
type Change struct {
	name, folder string
	// base is the definition that the statement saw, and definition the one that it leaves.
	base, definition *metadata.Definition
	// rollbacks is the count that the statement saw.
	rollbacks int

	added []metadata.Entry
	// deleted are the rows that it removes one by one.
	deleted positions
	// merged are files of the transaction's own, whose rows are now in those that are added.
	merged map[string]bool
	// replacement, if set, removes whole files.
	replacement replacement
	// keepsRows is set for a VACUUM and for a compaction. sweep is set if old snapshots are to expire.
	keepsRows bool
	sweep     *sweep
	// misfits are those among the rows that it adds. fixesMisfits is set if it rewrites all earlier ones.
	misfits      misfits
	fixesMisfits bool
}

// replacement is the part of a change that removes whole files.
type replacement interface {
	// applyTo changes a state whose entries are its own. It fails with errOverlap if it would undo the work of another transaction.
	applyTo(*state) error
}

var errOverlap = errors.New("two transactions have changed the same rows")

// Apply returns the table with a change. That is nil if a VACUUM finds the table gone, and so has nothing left to do.
func (w *Warehouse) Apply(t *Table, c *Change) (*Table, error) {
	if t == nil || t.Folder != c.folder {
		if c.keepsRows {
			return nil, nil
		}
		return nil, catalog.Conflict(c.name, "dropped or renamed")
	}
	old, err := w.load(t)
	if err != nil {
		return nil, err
	}
	s := *old
	if err := c.checkBase(&s); err != nil {
		return nil, err
	}
	if c.definition != c.base {
		s.document = new(*s.document)
		s.document.Definition = c.definition
	}
	s.entries = append(make([]metadata.Entry, 0, len(old.entries)+len(c.added)), old.entries...)
	s.rowsChanged, s.sweep = s.rowsChanged || !c.keepsRows, cmp.Or(c.sweep, s.sweep)
	if c.fixesMisfits {
		s.misfits = nil
	}
	s.misfits = s.misfits.with(c.misfits)
	if err := c.changeFiles(w, &s); errors.Is(err, errOverlap) {
		return nil, catalog.Conflict(c.name, "written to the same part of")
	} else if err != nil {
		return nil, err
	}
	return newTable(t.Folder, s), nil
}

// checkBase fails if the table is no longer the one that the statement wrote for. Files that are written by earlier options
// are still sound, and so are those that a compaction has filled with rows that the table had anyway.
func (c *Change) checkBase(s *state) error {
	now := s.document.Definition
	switch {
	case c.keepsRows && s.folder.Managed:
		return nil
	case now.SchemaID != c.base.SchemaID, c.definition != c.base && !reflect.DeepEqual(now, c.base):
		return catalog.Conflict(c.name, "altered")
	case s.rollbacks != c.rollbacks:
		return catalog.Conflict(c.name, "rolled back")
	}
	return nil
}

func (c *Change) changeFiles(w *Warehouse, s *state) error {
	if c.replacement != nil {
		if err := c.replacement.applyTo(s); err != nil {
			return err
		}
	}
	if len(c.merged) > 0 {
		s.dropFiles(c.merged)
	}
	s.entries = append(s.entries, c.added...)
	if len(c.deleted) == 0 {
		return nil
	}
	deleted, err := w.follow(s, c.deleted)
	if err != nil {
		return err
	}
	return s.deleteRows(deleted)
}

// dropFiles removes data files, with their deletes.
func (s *state) dropFiles(paths map[string]bool) {
	s.entries = slices.DeleteFunc(s.entries, func(e metadata.Entry) bool { return paths[dataPath(e)] })
}

// dataPath is that of the data file which an entry is, or whose rows it deletes.
func dataPath(e metadata.Entry) string {
	if e.Content == metadata.Data {
		return e.Path
	}
	return e.Referenced
}

// OnlyRows reports whether the change only adds rows and deletes single ones, so that Then applies to it.
func (c *Change) OnlyRows() bool {
	return c.replacement == nil && c.definition == c.base && !c.keepsRows
}

// Then returns one change that does what c and a later one do.
func (c *Change) Then(later *Change) *Change {
	both := *later
	both.added, both.deleted, both.merged = nil, positions{}, map[string]bool{}
	both.misfits = c.misfits.with(later.misfits)
	maps.Copy(both.merged, c.merged)
	maps.Copy(both.merged, later.merged)
	for _, e := range c.added {
		delete(both.merged, e.Path)
		if !later.merged[e.Path] {
			both.added = append(both.added, e)
		}
	}
	both.added = append(both.added, later.added...)
	for path, rows := range c.deleted {
		if !later.merged[path] {
			both.deleted[path] = rows
		}
	}
	both.deleted.add(later.deleted)
	return &both
}
