package sources

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/connector/warehouse"
	"github.com/pail/pail/sources/internal/iceberg/managed"
)

// Fill gives a writer all rows of a table, unless that is nil, and finishes it.
type Fill func(*TableWriter, table.Table) error

// Vacuum compacts some tables, or else all of pail's own, as far as the user may.
func (w Writes) Vacuum(v *statement.Vacuum, fill Fill) error {
	s := w.s
	var tables []*catalog.Relation
	if len(v.Tables) == 0 {
		tables = slices.DeleteFunc(s.names.AllDefined(), func(r *catalog.Relation) bool { return r.Server != catalog.ManagedServer })
		var strays []string
		if s.user.Superuser {
			strays = s.catalog.removeStrays()
		}
		for _, folder := range strays {
			s.access.notify(sqlerr.New(sqlerr.Warning, "keeping folder %q, a committed table that the catalog lacks", folder).
				WithHint(`Restore the catalog.json that has it, or read it with read_iceberg in "pail query" and then remove it.`))
		}
	}
	for _, name := range v.Tables {
		if r := s.names.Search(name); r != nil && r.View == nil && !slices.Contains(tables, r) {
			tables = append(tables, r)
		}
	}
	if err := s.names.Outage(); err != nil {
		return err
	}
	s.transaction.freesSpace = true
	s.transaction.files.OnFullDisk(s.catalog.reserve.SpendHalf)
	defer s.transaction.files.OnFullDisk(nil)
	var notice *sqlerr.Error // one for all the tables
	for _, r := range tables {
		if !s.user.Owns(authz.Relation(r.Name)) && !s.user.Owns(authz.Database) {
			if len(v.Tables) > 0 {
				s.access.tell(sqlerr.New(sqlerr.Warning, "permission denied to vacuum %q, skipping it", r.Name.Name))
			}
		} else if err := w.vacuum(r, v.Full, fill, &notice); err != nil {
			return err
		}
	}
	if notice != nil {
		s.access.notify(notice)
	}
	return nil
}

// vacuum still removes the files that a table no longer needs if there is no room to compact the others.
func (w Writes) vacuum(r *catalog.Relation, full bool, fill Fill, notice **sqlerr.Error) error {
	session, err := w.s.session(r.Server)
	vacuumer, ok := session.(connector.Vacuumer)
	if err != nil || !ok {
		return err
	}
	write, compacted, err := vacuumer.Vacuum(w.s.forConnectors(), r, full)
	if err == nil {
		err = fill(w.writer(r, write, nil), compacted)
		*notice = cmp.Or(*notice, write.Notice)
	}
	sweeper, ok := session.(connector.Sweeper)
	if !ok || !sqlerr.Is(err, sqlerr.DiskFull) {
		return err
	}
	w.s.access.notify(sqlerr.New(sqlerr.Warning, "there is no room to compact table %q", r.Name.Name).
		WithDetail("Only the files that it no longer needs are removed.").WithHint("Run VACUUM again once the disk has room."))
	if write, err = sweeper.Sweep(w.s.forConnectors(), r); err != nil {
		return err
	}
	return fill(w.writer(r, write, nil), nil)
}

// tableWrites is a table of files that a transaction has written to, under its name of that time.
type tableWrites struct {
	name  statement.Name
	count int
	// remote is set for a REST catalog's table.
	remote bool
}

func (s *Snapshot) noteWrite(r *catalog.Relation) {
	t := s.transaction
	if r.Server == catalog.TemporaryServer {
		return
	}
	if t.writes == nil {
		t.writes = map[uint32]*tableWrites{}
	}
	if t.writes[r.ID] == nil {
		t.writes[r.ID] = &tableWrites{name: r.Name, remote: r.Server != catalog.ManagedServer}
	}
	t.writes[r.ID].count++
	s.written = append(s.written, r.Name)
}

// tablesWritten returns the managed tables that still exist, and that the transaction has either written to so many times
// or given values that do not fit their stored types.
func (t *Transaction) tablesWritten(times int) (names []statement.Name) {
	for id, w := range t.writes {
		if w.remote {
			continue
		}
		if r := t.state.definitions.SavedWithID(id, w.name); r != nil && (w.count >= times || warehouse.HasMisfits(r)) {
			names = append(names, r.Name)
		}
	}
	return names
}

// toMerge returns the tables of any kind that may have small files of several statements.
func (t *Transaction) toMerge() []statement.Name {
	names := t.tablesWritten(2)
	for _, w := range t.writes {
		if w.remote && w.count > 1 {
			names = append(names, w.name)
		}
	}
	return names
}

// WroteRepeatedly reports whether MergeForCommit may have something to do.
func (t *Transaction) WroteRepeatedly() bool { return t.toMerge() != nil }

// MergeForCommit merges the small files that several statements of the transaction have added to a table.
func (w Writes) MergeForCommit(fill Fill) error {
	return w.compact(w.s.transaction.toMerge(), managed.BeforeCommit, false, fill)
}

// Wrote reports whether the statement has written files.
func (s *Snapshot) Wrote() bool { return s.written != nil }

// MergeWritten follows a statement. It merges the transaction's small files once a table that the statement has written to has many.
// With release, no savepoint and no cursor needs the old files.
func (w Writes) MergeWritten(release bool, fill Fill) error {
	return w.compact(w.s.written, managed.AfterStatement, release, fill)
}

// Compact rewrites those files of a table that are small or have many deletes, where that is worth its cost.
func (w Writes) Compact(name statement.Name, fill Fill) error {
	return w.compact([]statement.Name{name}, managed.Background, false, fill)
}

// compact needs no privilege, since it changes no row.
func (w Writes) compact(names []statement.Name, occasion managed.Occasion, release bool, fill Fill) error {
	for _, name := range names {
		for again := true; again; {
			write, rows, err := w.beginCompaction(name, occasion)
			if err != nil {
				return err
			} else if write == nil {
				break
			}
			w.s.permitted, again = true, write.write.Required
			// Merging a transaction's own files is optional: without the memory or the disk space for it, the small files stay.
			optional := !again && occasion != managed.Background
			switch err := fill(write, rows); {
			case optional && (sqlerr.Is(err, sqlerr.OutOfMemory) || sqlerr.Is(err, sqlerr.DiskFull)):
			case err != nil:
				return err
			case release:
				write.write.Release()
			}
		}
	}
	return nil
}

func (w Writes) beginCompaction(name statement.Name, occasion managed.Occasion) (*TableWriter, table.Table, error) {
	r := w.s.names.Relation(name)
	if r == nil || r.View != nil {
		return nil, nil, nil
	}
	session, _ := w.s.session(r.Server) // the role may have changed to one that cannot reach it, and the files then stay as they are
	compactor, ok := session.(connector.Compactor)
	if !ok {
		return nil, nil, nil
	}
	write, rows, err := compactor.Compact(w.s.forConnectors(), r, occasion)
	if write == nil {
		return nil, nil, err
	}
	return w.writer(r, write, nil), rows, nil
}

// writtenTables is a set of names. It is safe for concurrent use.
type writtenTables struct {
	mu    sync.Mutex
	names map[statement.Name]bool
	// signal holds a value whenever a name has been added since the last receive.
	signal chan struct{}
}

func (w *writtenTables) add(names []statement.Name) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range names {
		if w.names == nil {
			w.names = map[statement.Name]bool{}
		}
		w.names[name] = true
		select {
		case w.signal <- struct{}{}:
		default:
		}
	}
}

// Written receives once a commit has written to a managed table.
func (c *Catalog) Written() <-chan struct{} { return c.written.signal }

// TakeWritten returns the managed tables that were written to since the last call.
func (c *Catalog) TakeWritten() []statement.Name {
	c.written.mu.Lock()
	defer c.written.mu.Unlock()
	names := slices.SortedFunc(maps.Keys(c.written.names), catalog.CompareNames)
	c.written.names = nil
	return names
}
