// Package warehouse is the connector of managed tables: the Iceberg tables that SQL makes in the data directory.
package warehouse

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/tableformat"
)

// Connector implements every interface of package connector that a table can use. A relation's Contents pin its version.
type Connector struct {
	Warehouse *managed.Warehouse
	Format    *iceberg.Format
}

func tableOf(r *catalog.Relation) *managed.Table {
	if r == nil {
		return nil
	}
	t, _ := r.Contents.(*managed.Table)
	return t
}

// Restore implements catalog.Restore.
func Restore(folder string, version int) (catalog.SavedContents, error) {
	return managed.Saved(folder, version)
}

// Connect implements connector.Connector.
func (c Connector) Connect(connector.Server) (connector.Session, error) { return c, nil }

// Close implements connector.Connector and connector.Session.
func (Connector) Close() {}

// snapshot fails if the table's folder has other columns than the catalog knows of.
func (c Connector) snapshot(r *catalog.Relation) (*iceberg.Snapshot, error) {
	s, err := c.Warehouse.Snapshot(tableOf(r))
	if err != nil || slices.EqualFunc(s.TableColumns(), r.Columns, func(stored table.Column, known statement.ColumnDefinition) bool {
		return stored.Name == known.Name
	}) {
		return s, err
	}
	return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %q was altered after the catalog was saved", r.Name.Name).
		WithDetail("The data directory's catalog.json is older than the table's folder, %q.", s.Path).
		WithHint(`Restore the newer catalog.json, or read that folder with read_iceberg in "pail query".`)
}

func (c Connector) open(s *connector.Statement, r *catalog.Relation, further ...table.Column) (table.Table, error) {
	snapshot, err := c.snapshot(r)
	if err != nil {
		return nil, err
	}
	return s.Files.OpenVersion(r.Name.Name, c.Format.VersionOf(snapshot), append(r.TableColumns(), further...)), nil
}

// Open implements connector.Session.
func (c Connector) Open(s *connector.Statement, r *catalog.Relation) (table.Table, error) {
	return c.open(s, r)
}

// OpenWithRowID implements connector.Writer.
func (c Connector) OpenWithRowID(s *connector.Statement, r *catalog.Relation) (table.Table, error) {
	return c.open(s, r, table.RowID())
}

// Version implements connector.Session.
func (Connector) Version(_ *connector.Statement, r *catalog.Relation) (string, error) {
	return fmt.Sprint(tableOf(r).Address()), nil
}

// Travel implements connector.TimeTraveler.
func (c Connector) Travel(_ *connector.Statement, r *catalog.Relation, format string, options []statement.Option) (tableformat.Version, error) {
	current, err := c.snapshot(r)
	if err != nil || format != iceberg.Definition.Name {
		return nil, err
	}
	return c.Format.Travel(current, options)
}

// Bytes implements connector.Sizer.
func (c Connector) Bytes(_ *connector.Statement, r *catalog.Relation) int64 {
	return c.Warehouse.Bytes(tableOf(r))
}

// Create implements connector.Definer.
func (c Connector) Create(_ *connector.Statement, r *catalog.Relation, options []statement.Option) error {
	t, err := c.Warehouse.Create(r.Name.Name, r.Columns, options)
	if err != nil {
		return err
	}
	return c.give(r, t)
}

func (c Connector) give(r *catalog.Relation, t *managed.Table) (err error) {
	r.Contents = t
	r.Options, err = c.Warehouse.Options(t)
	return err
}

// Write implements connector.Writer.
func (c Connector) Write(s *connector.Statement, r *catalog.Relation, mode statement.WriteMode) (*connector.Write, error) {
	if _, err := c.snapshot(r); err != nil {
		return nil, err
	}
	target, err := s.Transaction.Files.Write(r.Name.Name, tableOf(r), mode)
	return c.write(r.Name, target), err
}

// Alter implements connector.Definer.
func (c Connector) Alter(s *connector.Statement, r *catalog.Relation, a *statement.AlterTable) (*connector.Write, bool, error) {
	target, rewrite, err := s.Transaction.Files.Alter(r.Name.Name, tableOf(r), a)
	return c.write(r.Name, target), rewrite, err
}

// Vacuum implements connector.Vacuumer.
func (c Connector) Vacuum(s *connector.Statement, r *catalog.Relation, full bool) (*connector.Write, table.Table, error) {
	target, compacted, err := s.Transaction.Files.Vacuum(s.Context, r.Name.Name, tableOf(r), full)
	if err != nil || compacted == nil {
		return c.write(r.Name, target), nil, err
	}
	return c.write(r.Name, target), s.Files.OpenWhole(r.Name.Name, c.Format.VersionOf(compacted)), nil
}

// Sweep implements connector.Sweeper.
func (c Connector) Sweep(s *connector.Statement, r *catalog.Relation) (*connector.Write, error) {
	target, err := s.Transaction.Files.Sweep(r.Name.Name, tableOf(r))
	return c.write(r.Name, target), err
}

func (c Connector) write(name statement.Name, target *managed.Target) *connector.Write {
	return &connector.Write{Target: target, Finish: func() (connector.Edit, error) {
		change, err := target.Change()
		if change == nil {
			return nil, err
		}
		return func(e *catalog.Editor) error {
			present := e.Defined(name)
			changed, err := c.Warehouse.Apply(tableOf(present), change)
			if err != nil {
				return err
			}
			r := *present
			err = c.give(&r, changed)
			e.Put(&r)
			return err
		}, nil
	}}
}
