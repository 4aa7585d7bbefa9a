package sources

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
)

// Writes begins a statement's changes to tables' rows.
type Writes struct{ definer }

// Writes returns those of the statement.
func (s *Snapshot) Writes() Writes { return Writes{definer{s}} }

// TableWriter is one statement's write to a table. Until Finish, the table is unchanged.
type TableWriter struct {
	Name      statement.Name
	Target    table.Target
	Temporary bool
	// Remote is set if the table is a mounted server's.
	Remote bool

	definer definer
	// prepare, if set, defines or alters the table.
	prepare connector.Edit
	write   *connector.Write
	// columns have the types by which the rows were checked.
	columns []statement.ColumnDefinition
}

func (w Writes) writer(r *catalog.Relation, write *connector.Write, prepare connector.Edit) *TableWriter {
	return &TableWriter{
		Name: r.Name, Target: write.Target, Temporary: r.Server == catalog.TemporaryServer, Remote: r.Lifetime == catalog.Mounted,
		definer: w.definer, prepare: prepare, write: write, columns: w.s.names.CurrentColumns(r.Columns),
	}
}

// Survivors follows the statement's query. It returns further rows that the target must be given, or nil.
func (w *TableWriter) Survivors() (table.Table, error) {
	if w.write.Survivors == nil {
		return nil, nil
	}
	return w.write.Survivors()
}

// Finish makes the change, within the transaction.
func (w *TableWriter) Finish() error {
	fill, err := w.write.Finish()
	if err != nil {
		return err
	}
	prepare, columns := w.prepare, w.columns // the transaction keeps the edit, which should not keep the writer
	return w.definer.record(func(e *catalog.Editor) error {
		if err := e.CheckDomains(columns); err != nil {
			return err
		}
		if prepare != nil {
			if err := prepare(e); err != nil {
				return err
			}
		}
		if fill == nil {
			return nil
		}
		return fill(e)
	}, w.Remote && prepare != nil)
}

// writable finds a table that the statement may write.
func (w Writes) writable(name statement.Name) (*catalog.Relation, connector.Writer, error) {
	name = w.s.names.Qualify(name)
	if err := w.mayChange(name); err != nil {
		return nil, nil, err
	}
	r := w.s.names.Relation(name)
	if r == nil || w.s.names.Outage() != nil {
		return nil, nil, cmp.Or(w.s.names.Outage(), catalog.NoRelation(name))
	} else if r.View != nil {
		return nil, nil, sqlerr.Unsupported("writing to view %q", name.Name)
	}
	session, err := w.s.session(r.Server)
	if writer, ok := session.(connector.Writer); ok || err != nil {
		return r, writer, err
	}
	if r.Server == catalog.FilesServer {
		return nil, nil, sqlerr.Unsupported("writing to %q, a table of files,", name.Name).WithHint("CREATE TABLE ... AS makes a copy that can be written.")
	}
	return nil, nil, sqlerr.Unsupported("writing to %q, a table of server %q,", name.Name, r.Server)
}

// Write begins a write to a table. With Overwrite and no rows, that is TRUNCATE.
func (w Writes) Write(name statement.Name, mode statement.WriteMode) (*TableWriter, error) {
	r, writer, err := w.writable(name)
	if err != nil {
		return nil, err
	}
	if r.Materialized != nil {
		return nil, catalog.WrongKind(statement.TableObject, r.Name)
	}
	if mode == statement.Overwrite {
		w.s.transaction.freesSpace = true
	}
	write, err := writer.Write(w.s.forConnectors(), r, mode)
	if err != nil {
		return nil, err
	}
	return w.writer(r, write, nil), nil
}

// CreateTable returns a writer whose Finish creates the table. It is nil if IF NOT EXISTS found the name taken.
func (w Writes) CreateTable(c *statement.CreateTable) (_ *TableWriter, err error) {
	r := catalog.Relation{Kind: statement.TableObject, Columns: c.Columns, OnCommit: c.OnCommit, Materialized: c.Materialized}
	if r.Materialized != nil {
		r.Kind = statement.MaterializedViewObject
	}
	if r.Name, err = inTemporarySchema(c.Name, c.Temporary); err != nil {
		return nil, err
	}
	if err := w.place(&r); err != nil {
		return nil, err
	}
	// The schema public is pail's own too.
	if m := w.s.names.MountOn(r.Name.Schema); m != nil && r.Name.Schema != catalog.PublicSchema {
		if r.Materialized != nil {
			return nil, sqlerr.Unsupported("a materialized view in schema %q, which is mounted,", r.Name.Schema)
		}
		return w.createMounted(m, r.Name, c)
	}
	session, err := w.s.session(r.Server)
	if err != nil {
		return nil, err
	}
	definer := session.(connector.Definer) // place chooses one that is
	if err := definer.Create(w.s.forConnectors(), &r, c.Options); err != nil {
		return nil, err
	}
	if w.skips(c, r.Name) {
		return nil, nil
	}
	create := func(e *catalog.Editor) error { return e.Create(r, catalog.Fail) }
	if err := create(w.editor()); err != nil { // before any row is computed
		return nil, err
	}
	write, err := definer.Write(w.s.forConnectors(), &r, statement.Append)
	if err != nil {
		return nil, err
	}
	return w.writer(&r, write, create), nil
}

// skips reports whether IF NOT EXISTS finds a name taken.
func (w Writes) skips(c *statement.CreateTable, name statement.Name) bool {
	taken := c.IfNotExists && w.s.names.Relation(name) != nil
	if taken {
		w.s.access.notify(sqlerr.New(sqlerr.DuplicateTable, "relation %q already exists, skipping", name.Name))
	}
	return taken
}

// Alter begins an ALTER TABLE. If it is to rewrite, the writer must be given the rows of a.Query.
func (w Writes) Alter(a *statement.AlterTable) (_ *TableWriter, rewrite bool, _ error) {
	r, writer, err := w.writable(a.Name)
	if err != nil {
		return nil, false, err
	}
	if server, ok := writer.(connector.RemoteDefiner); ok && r.Lifetime == catalog.Mounted {
		return w.alterMounted(mountedTable{r, server}, a)
	}
	definer, ok := writer.(connector.Definer)
	if !ok {
		return nil, false, sqlerr.Unsupported("altering %q, a table of server %q,", r.Name.Name, r.Server)
	}
	id := r.ID
	alter := func(e *catalog.Editor) error { return e.Alter(id, a) }
	if err := alter(w.editor()); err != nil { // before any row is computed
		return nil, false, err
	}
	write, rewrite, err := definer.Alter(w.s.forConnectors(), r, a)
	if err != nil {
		return nil, false, err
	}
	return w.writer(r, write, alter), rewrite, nil
}

// Vacuum compacts some tables, or else all of pail's own, as far as the user may. For each it calls
// fill, which must give the writer all rows of the table that it is given, unless that is nil.
func (w Writes) Vacuum(v *statement.Vacuum, fill func(*TableWriter, table.Table) error) error {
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
	for _, r := range tables {
		if !s.user.Owns(authz.Relation(r.Name)) && !s.user.Owns(authz.Database) {
			if len(v.Tables) > 0 {
				s.access.tell(sqlerr.New(sqlerr.Warning, "permission denied to vacuum %q, skipping it", r.Name.Name))
			}
		} else if err := w.vacuum(r, v.Full, fill); err != nil {
			return err
		}
	}
	return nil
}

// vacuum still removes the files that a table no longer needs if there is no room to compact the others.
func (w Writes) vacuum(r *catalog.Relation, full bool, fill func(*TableWriter, table.Table) error) error {
	session, err := w.s.session(r.Server)
	vacuumer, ok := session.(connector.Vacuumer)
	if err != nil || !ok {
		return err
	}
	write, compacted, err := vacuumer.Vacuum(w.s.forConnectors(), r, full)
	if err == nil {
		err = fill(w.writer(r, write, nil), compacted)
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
