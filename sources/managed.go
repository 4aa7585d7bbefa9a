package sources

import (
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/managed"
)

// tablesFolder holds the managed tables, within the data directory.
const tablesFolder = "tables"

func (s *Snapshot) makeManaged(r *catalog.Relation, options []statement.Option) (err error) {
	if r.Managed, err = s.catalog.warehouse.Create(r.Name.Name, r.Columns, options); err != nil {
		return err
	}
	r.Options, err = s.catalog.warehouse.Options(r.Managed)
	return err
}

// openManaged returns a managed table, with any further columns that its files can give.
func (s *Snapshot) openManaged(r *catalog.Relation, further ...table.Column) (table.Table, error) {
	s.consult()
	snapshot, err := s.catalog.warehouse.Snapshot(r.Managed)
	if err != nil {
		return nil, err
	}
	return s.files.OpenSnapshot(r.Name.Name, snapshot, append(tableColumns(r.Columns), further...)), nil
}

func (s *Snapshot) managedWriter(name statement.Name, target *managed.Target) *TableWriter {
	warehouse := s.catalog.warehouse
	return &TableWriter{Target: target, snapshot: s, conclude: func() (func(*catalog.Editor) error, error) {
		change, err := target.Change()
		if change == nil {
			return nil, err
		}
		return func(e *catalog.Editor) (err error) {
			var r catalog.Relation
			if present := e.Relation(name); present != nil {
				r = *present
			}
			if r.Managed, err = warehouse.Apply(r.Managed, change); err != nil {
				return err
			}
			r.Options, err = warehouse.Options(r.Managed)
			e.Replace(r)
			return err
		}, nil
	}}
}

// Vacuumable returns the managed tables, among some relations or else all, that the user may vacuum.
func (s *Snapshot) Vacuumable(names []statement.Name) (tables []statement.Name) {
	if s.access.Reader {
		return nil
	}
	if len(names) == 0 {
		s.catalog.removeStrays()
	}
	for _, r := range s.editor().Relations() {
		named := func(name statement.Name) bool { return s.qualify(name) == r.Name }
		if r.Managed != nil && (len(names) == 0 || slices.ContainsFunc(names, named)) {
			tables = append(tables, r.Name)
		}
	}
	return tables
}

// Vacuum begins that of a table. The writer must be given all rows of the result, which is nil if there is nothing to compact.
func (s *Snapshot) Vacuum(ctx context.Context, name statement.Name, full bool) (*TableWriter, table.Table, error) {
	r := s.editor().Relation(name)
	target, compacted, err := s.transaction.work.Vacuum(ctx, name.Name, r.Managed, full)
	if err != nil || compacted == nil {
		return s.managedWriter(name, target), nil, err
	}
	s.consult()
	return s.managedWriter(name, target), s.files.OpenSnapshot(name.Name, compacted, nil), nil
}

func (c *Catalog) removeStrays() {
	c.commits.Lock()
	defer c.commits.Unlock()
	// After a commit in doubt, the saved catalog may still name a table that this one lacks.
	if committed := c.committed.Load(); c.directory != nil && c.directory.Save(*committed) == nil {
		c.warehouse.RemoveStrays(committed.ManagedTables())
	}
}

// save writes the next version of each table that has changed, and then the catalog, which commits them all at once.
func (t *Transaction) save(shared *catalog.Definitions) (managed.Outcome, error) {
	c := t.connection.catalog
	if c.directory != nil {
		// After a commit in doubt, the saved catalog may name a version that is about to be written again.
		if err := c.directory.Save(*t.state.base); err != nil {
			return managed.RolledBack, err
		}
	}
	if err := shared.SaveTables(t.work.Save); err != nil {
		return managed.RolledBack, err
	}
	if c.directory == nil {
		return managed.Committed, nil
	}
	err := c.directory.Save(*shared)
	switch {
	case err == nil:
		return managed.Committed, nil
	case c.directory.Save(*t.state.base) == nil:
		return managed.RolledBack, err
	}
	return managed.InDoubt, err
}

// currentSnapshot returns that of a managed or a kept table.
func (s *Snapshot) currentSnapshot(r *catalog.Relation) (*iceberg.Snapshot, error) {
	if r.Managed != nil {
		return s.catalog.warehouse.Snapshot(r.Managed)
	}
	_, snapshot, err := s.keptSnapshot(r)
	return snapshot, err
}

// icebergSnapshot opens the argument of read_iceberg or iceberg_snapshots: a managed table's name, another table's, or a location.
func (s *Snapshot) icebergSnapshot(options []statement.Option) (*iceberg.Snapshot, error) {
	d := files.Declaration{Options: options, Fence: s.fence()}
	name := statement.Name{Name: options[0].Value}
	if schema, rest, ok := strings.Cut(name.Name, "."); ok {
		name = statement.Name{Schema: schema, Name: rest}
	}
	name = s.qualify(name)
	switch r := s.editor().Relation(name); {
	case r != nil && r.Managed != nil, s.isKept(r):
		current, err := s.currentSnapshot(r)
		if err != nil || len(options) == 1 {
			return current, err
		}
		return iceberg.Open(current.Folder, current.Table, options[1:])
	case r != nil && r.Kind == statement.ForeignTableObject && r.Server == "" || r == nil && s.editor().Has(name):
		location, _ := s.lake.Location(name) // if that is empty, opening it fails
		d = s.declaration(name, location, r)
		d.Options = slices.Concat(d.Options, options[1:])
	}
	snapshot, err := s.files.IcebergSnapshot(d)
	if err := s.lake.Outage(); snapshot == nil && err != nil {
		return nil, err
	}
	if snapshot == nil && err == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "%q is neither the name nor the location of an Iceberg table", options[0].Value)
	}
	return snapshot, err
}

// icebergFunction is read_iceberg, or with history, iceberg_snapshots.
func (s *Snapshot) icebergFunction(options []statement.Option, history bool) (table.Table, error) {
	snapshot, err := s.icebergSnapshot(options)
	switch {
	case err != nil:
		return nil, err
	case history:
		return snapshot.History(), nil
	}
	return s.files.OpenSnapshot("read_iceberg", snapshot, nil), nil
}
