package rest

import (
	"errors"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/storage"
)

// snapshot returns a table with the transaction's own changes.
func (s *session) snapshot(st *connector.Statement, r *catalog.Relation) (*iceberg.Snapshot, error) {
	t, p := s.table(r), pendingOf(st)
	own := p.find(t)
	switch former := p.occupant(t); {
	case own == nil && former != nil && !former.isNew:
		return nil, t.absent()
	case own == nil:
		return s.committed(st.Context, t)
	case own.write != nil:
		return st.Transaction.Files.PendingSnapshot(own.write)
	case own.unstaged != nil:
		return own.unstaged.empty, nil
	}
	renamed, err := s.committed(st.Context, own.at)
	if sqlerr.Is(err, sqlerr.UndefinedTable) || err == nil && renamed.Table.UUID != own.uuid {
		return nil, catalog.Conflict(own.at.fullName(), "dropped or renamed")
	}
	return renamed, err
}

// touch returns a table as the transaction has it, or is to have it.
func (s *session) touch(st *connector.Statement, r *catalog.Relation) (pendingTable, *iceberg.Snapshot, error) {
	t := s.table(r)
	snapshot, err := s.snapshot(st, r)
	if err != nil {
		return pendingTable{}, nil, err
	}
	if own := pendingOf(st).find(t); own != nil {
		return *own, snapshot, nil
	}
	return pendingTable{at: t, uuid: snapshot.Table.UUID, name: t.name}, snapshot, nil
}

// writable is touch for a change to the table's rows or definition. The result has a write.
func (s *session) writable(st *connector.Statement, r *catalog.Relation) (pendingTable, error) {
	t, snapshot, err := s.touch(st, r)
	if err == nil {
		err = pendingOf(st).mayChange(&t)
	}
	if err == nil && t.write == nil {
		t.write, err = managed.NewPendingCommit(st.Context, r.Name.Name, snapshot)
	}
	return t, err
}

// Write implements connector.Writer.
func (s *session) Write(st *connector.Statement, r *catalog.Relation, mode statement.WriteMode) (*connector.Write, error) {
	t, err := s.writable(st, r)
	if err != nil {
		return nil, err
	}
	target, err := st.Transaction.Files.WritePending(st.Context, r.Name.Name, t.write, mode)
	return s.write(st, t, target), err
}

func (s *session) write(st *connector.Statement, t pendingTable, target *managed.Target) *connector.Write {
	survivors := func() (table.Table, error) {
		remainder, err := target.Survivors(st.Context)
		return s.openWhole(st, target, remainder), err
	}
	return &connector.Write{Target: target, Survivors: survivors, Finish: func() (connector.Edit, error) {
		change, err := target.Change()
		if change != nil {
			t.write, err = st.Transaction.Files.Amend(t.write, change)
		}
		if err == nil && (change != nil || t.isNew) {
			put(st, t)
		}
		return nil, err
	}}
}

// openWhole returns the rows that a target is to copy, or nil.
func (s *session) openWhole(st *connector.Statement, target *managed.Target, files *iceberg.Snapshot) table.Table {
	if files == nil {
		return nil
	}
	return st.Files.OpenWhole(target.Name(), s.client.format.VersionOf(files))
}

// Vacuum implements connector.Vacuumer.
func (s *session) Vacuum(st *connector.Statement, r *catalog.Relation, full bool) (*connector.Write, table.Table, error) {
	t, err := s.writable(st, r)
	if err != nil {
		return nil, nil, err
	}
	target, err := st.Transaction.Files.WritePending(st.Context, r.Name.Name, t.write, statement.Compacting)
	if err != nil {
		return nil, nil, err
	}
	compacted, err := target.Compact(st.Context, full)
	return s.write(st, t, target), s.openWhole(st, target, compacted), err
}

// Compact implements connector.Compactor. It merges only the transaction's own files: the others are the catalog's to look after.
func (s *session) Compact(st *connector.Statement, r *catalog.Relation, occasion managed.Occasion) (*connector.Write, table.Table, error) {
	own := pendingOf(st).find(s.table(r))
	if own == nil || own.write == nil || own.write.OnlyVacuums() {
		return nil, nil, nil
	}
	target, merged, err := st.Transaction.Files.CompactPending(st.Context, r.Name.Name, own.write, occasion)
	if target == nil {
		return nil, nil, err
	}
	write := s.write(st, *own, target)
	write.Release = target.RemoveMerged
	return write, s.openWhole(st, target, merged), nil
}

// RollBack implements connector.Restorer.
func (s *session) RollBack(st *connector.Statement, r *catalog.Relation, options []statement.Option) (*connector.Write, error) {
	t, err := s.writable(st, r)
	if err == nil {
		t.write, err = st.Transaction.Files.RollBackPending(st.Context, r.Name.Name, t.write, options)
	}
	return &connector.Write{Finish: func() (connector.Edit, error) {
		put(st, t)
		return nil, nil
	}}, err
}

// Columns implements connector.RemoteDefiner.
func (s *session) Columns(st *connector.Statement, r *catalog.Relation) ([]statement.ColumnDefinition, error) {
	snapshot, err := s.snapshot(st, r)
	if err != nil {
		return nil, err
	}
	columns := make([]statement.ColumnDefinition, len(snapshot.Columns))
	for i, c := range snapshot.Columns {
		columns[i] = statement.ColumnDefinition{ID: c.Field.ID, Name: c.Name, Type: c.Type, NotNull: c.Field.Required}
	}
	return columns, nil
}

// Alter implements connector.RemoteDefiner.
func (s *session) Alter(st *connector.Statement, r *catalog.Relation, a *statement.AlterTable) (*connector.Write, bool, error) {
	if _, location := cutLocation(a.Set); location != "" {
		return nil, false, sqlerr.Unsupported("changing a table's location")
	}
	t, err := s.writable(st, r)
	if err != nil {
		return nil, false, err
	}
	target, rewrite, err := st.Transaction.Files.AlterPending(st.Context, r.Name.Name, t.write, a)
	return s.write(st, t, target), rewrite, err
}

func cutLocation(options []statement.Option) (rest []statement.Option, location string) {
	rest = slices.DeleteFunc(slices.Clone(options), func(o statement.Option) bool { return o.Name == "location" })
	return rest, connector.Options(options).Value("location")
}

// CreateTable implements connector.RemoteDefiner.
func (s *session) CreateTable(st *connector.Statement, r *catalog.Relation, c *statement.CreateTable) (*connector.Write, error) {
	options, location := cutLocation(c.Options)
	d, err := managed.NewDefinition(c.Columns, options)
	if err == nil && location != "" {
		err = s.checkLocation(location)
	}
	if err != nil {
		return nil, err
	}
	t := pendingTable{at: s.table(r), name: s.table(r).name, isNew: true}
	if pendingOf(st).occupant(t.at) != nil {
		if err := t.at.mayRename(st.Context); err != nil {
			return nil, sqlerr.From(err).WithHint("Commit the DROP TABLE before the name is used again.")
		}
		t.at = t.at.aside()
	}
	staged, err := t.at.stage(st.Context, creationOf(d, location))
	if errors.Is(err, errNotStaged) {
		return createUnstaged(st, t, c, d, err)
	} else if err != nil {
		return nil, err
	}
	t.uuid = staged.Table.UUID
	if t.write, err = managed.NewPendingCreation(st.Context, r.Name.Name, staged, d); err != nil {
		return nil, err
	}
	target, err := st.Transaction.Files.WritePending(st.Context, r.Name.Name, t.write, statement.Append)
	return s.write(st, t, target), err
}

// checkLocation keeps SQL from having the catalog write where pail itself may not.
func (s *session) checkLocation(location string) error {
	path, err := storage.Locate(location)
	if err != nil {
		return err
	}
	if !storage.HasLatency(path) {
		return sqlerr.Unsupported("creating a catalog's table in %q, which is not in an object store,", location)
	}
	return s.allowed.CheckTarget(path, path)
}

// createUnstaged leaves it all to the commit. Until then the table has no location, and so can have no rows.
func createUnstaged(st *connector.Statement, t pendingTable, c *statement.CreateTable, d *metadata.Definition, cause error) (*connector.Write, error) {
	if c.Query != nil {
		return nil, sqlerr.Unsupported("CREATE TABLE AS on server %q", t.at.client.server).
			WithDetail("It could not be atomic, since %v.", cause).WithHint("Create the table, commit, and then insert its rows.")
	}
	_, location := cutLocation(c.Options)
	empty := iceberg.NewSnapshot(iceberg.Folder{}, &metadata.Table{Format: metadata.WrittenFormat, Definition: d}, nil)
	t.unstaged = &unstagedTable{creationOf(d, location), empty}
	return &connector.Write{Finish: func() (connector.Edit, error) {
		put(st, t)
		return nil, nil
	}}, nil
}

// Rename implements connector.RemoteDefiner.
func (s *session) Rename(st *connector.Statement, r *catalog.Relation, to string) error {
	t, _, err := s.touch(st, r)
	if err == nil {
		err = t.at.mayRename(st.Context)
	}
	if err == nil {
		t.name = to
		put(st, t)
	}
	return err
}

// Drop implements connector.RemoteDefiner.
func (s *session) Drop(st *connector.Statement, r *catalog.Relation) error {
	t, snapshot, err := s.touch(st, r)
	if err == nil {
		t.name, t.write, t.purge = "", nil, managed.OwnsFiles(snapshot.Table.Definition)
		put(st, t)
	}
	return err
}
