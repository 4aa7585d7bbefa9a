// Package warehouse is the connector of managed tables: the Iceberg tables that SQL makes in the data directory.
package warehouse

import (
	"fmt"
	"slices"
	"strings"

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

// HasMisfits reports whether a relation is a managed table that must be compacted before it can be committed.
func HasMisfits(r *catalog.Relation) bool { return tableOf(r) != nil && tableOf(r).HasMisfits() }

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
func (c Connector) Travel(s *connector.Statement, r *catalog.Relation, format string, options []statement.Option) (tableformat.Version, error) {
	if _, err := c.snapshot(r); err != nil || format != iceberg.Definition.Name {
		return nil, err
	}
	chosen, err := c.Warehouse.Travel(s.Context, tableOf(r), options)
	if err != nil {
		return nil, err
	}
	return c.Format.VersionOf(chosen), nil
}

// RollBack implements connector.Restorer.
func (c Connector) RollBack(s *connector.Statement, r *catalog.Relation, options []statement.Option) (*connector.Write, error) {
	target, err := s.Transaction.Files.RollBack(s.Context, r.Name.Name, tableOf(r), options)
	return c.write(s, r.Name, target), err
}

// Bytes implements connector.Sizer.
func (c Connector) Bytes(_ *connector.Statement, r *catalog.Relation) int64 {
	return c.Warehouse.Bytes(tableOf(r))
}

// Create implements connector.Definer.
func (c Connector) Create(s *connector.Statement, r *catalog.Relation, options []statement.Option) error {
	if r.Materialized != nil && !slices.ContainsFunc(options, func(o statement.Option) bool { return strings.HasPrefix(o.Name, "keep_") }) {
		options = append(slices.Clip(options), statement.Option{Name: "keep_snapshots", Value: "1"})
	}
	t, err := c.Warehouse.Create(s.Context, r.Name.Name, r.Columns, options)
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
	return c.write(s, r.Name, target), err
}

// Alter implements connector.Definer.
func (c Connector) Alter(s *connector.Statement, r *catalog.Relation, a *statement.AlterTable) (*connector.Write, bool, error) {
	target, rewrite, err := s.Transaction.Files.Alter(r.Name.Name, tableOf(r), a)
	return c.write(s, r.Name, target), rewrite, err
}

// Vacuum implements connector.Vacuumer.
func (c Connector) Vacuum(s *connector.Statement, r *catalog.Relation, full bool) (*connector.Write, table.Table, error) {
	target, compacted, err := s.Transaction.Files.Vacuum(s.Context, r.Name.Name, tableOf(r), full, s.Transaction.Spill)
	if err != nil {
		return nil, nil, err
	}
	write := c.write(s, r.Name, target)
	if target.KeepsHistoryByDefault() {
		write.Notice = sqlerr.New(sqlerr.SuccessfulCompletion, "keeping the snapshots of the last 7 days, with their files").
			WithHint("To free their space, give a table the option keep_snapshots = 1, or a shorter keep_for.")
	}
	return write, c.rowsFor(s, target, compacted), nil
}

// Compact implements connector.Compactor.
func (c Connector) Compact(s *connector.Statement, r *catalog.Relation, occasion managed.Occasion) (*connector.Write, table.Table, error) {
	if r.Materialized != nil && occasion == managed.Background {
		occasion = managed.AfterRefresh
	}
	target, compacted, err := s.Transaction.Files.Compact(s.Context, r.Name.Name, tableOf(r), occasion, s.Transaction.Spill)
	if target == nil {
		return nil, nil, err
	}
	write := c.write(s, r.Name, target)
	write.Release, write.Required = target.RemoveMerged, HasMisfits(r)
	return write, c.rowsFor(s, target, compacted), nil
}

// rowsFor returns the rows of some files, which may be nil, as a target that compacts them is to be given them.
func (c Connector) rowsFor(s *connector.Statement, target *managed.Target, files *iceberg.Snapshot) table.Table {
	switch columns := target.Columns(); {
	case files == nil:
		return nil
	case slices.Contains(columns, table.RowID()):
		return s.Files.OpenVersion(target.Name(), c.Format.VersionOf(files), columns)
	}
	return s.Files.OpenWhole(target.Name(), c.Format.VersionOf(files))
}

// Sweep implements connector.Sweeper.
func (c Connector) Sweep(s *connector.Statement, r *catalog.Relation) (*connector.Write, error) {
	target, err := s.Transaction.Files.Sweep(s.Context, r.Name.Name, tableOf(r))
	return c.write(s, r.Name, target), err
}

func (c Connector) write(s *connector.Statement, name statement.Name, target *managed.Target) *connector.Write {
	if target == nil {
		return nil
	}
	target.Within(s.Context)
	write := &connector.Write{Target: target}
	write.Finish = func() (connector.Edit, error) {
		change, err := target.Change()
		if change == nil {
			return nil, err
		}
		edit := tableChange{c, name, change}
		if change.OnlyRows() {
			write.Rows = edit
		}
		return edit.Apply, nil
	}
	return write
}

// tableChange implements connector.RowChange.
type tableChange struct {
	connector Connector
	name      statement.Name
	change    *managed.Change
}

func (t tableChange) Apply(e *catalog.Editor) error {
	present := e.Defined(t.name)
	changed, err := t.connector.Warehouse.Apply(tableOf(present), t.change)
	if changed == nil {
		return err
	}
	r := *present
	err = t.connector.give(&r, changed)
	e.Put(&r)
	return err
}

func (t tableChange) Then(later connector.RowChange) connector.RowChange {
	t.change = t.change.Then(later.(tableChange).change) // of one table, and so of one connector
	return t
}
