package sources

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/connector/warehouse"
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

	definer  definer
	relation *catalog.Relation
	// prepare, if set, defines or alters the table.
	prepare connector.Edit
	write   *connector.Write
	// columns have the types by which the rows were checked.
	columns []statement.ColumnDefinition
	// rules are the constraints that the statement knew of. recorder is Target, if that keeps the keys.
	rules    []string
	recorder *keyRecorder
}

func (w Writes) writer(r *catalog.Relation, write *connector.Write, prepare connector.Edit) *TableWriter {
	addBloomFilters(write.Target, r)
	return &TableWriter{
		Name: r.Name, Target: write.Target, Temporary: r.Server == catalog.TemporaryServer, Remote: r.Lifetime == catalog.Mounted,
		definer: w.definer, relation: r, prepare: prepare, write: write, columns: w.s.names.CurrentColumns(r.Columns),
		rules: w.s.names.Rules(r),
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
	t := w.definer.s.transaction
	recorded := len(t.state.changes)
	if err := w.definer.record(w.edit(fill), w.Remote && w.prepare != nil); err != nil {
		return err
	}
	if w.write.Rows != nil && w.prepare == nil && len(t.state.changes) > recorded {
		t.state.fold(w.relation.ID, w.write.Rows, w.edit)
	}
	if fill != nil || w.relation.Server != catalog.ManagedServer {
		w.definer.s.noteWrite(w.relation)
	}
	return nil
}

// edit returns the whole of the writer's change, given the part that changes the rows, which may be nil.
func (w *TableWriter) edit(fill connector.Edit) connector.Edit {
	prepare, columns, name, rules := w.prepare, w.columns, w.Name, w.rules // the transaction keeps the edit, which should not keep the writer
	return func(e *catalog.Editor) error {
		if err := cmp.Or(e.CheckDomains(columns), e.CheckRules(name, rules)); err != nil {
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
	}
}

// writable finds a table that the statement may write.
func (w Writes) writable(name statement.Name) (*catalog.Relation, connector.Writer, error) {
	name = w.s.names.Qualify(name)
	if err := w.mayChange(name); err != nil {
		return nil, nil, err
	}
	r := w.s.names.Relation(name)
	switch {
	case r == nil || w.s.names.Outage() != nil:
		return nil, nil, cmp.Or(w.s.names.Outage(), catalog.NoRelation(name))
	case !r.IsListed():
		return nil, nil, catalog.WrongKind(statement.TableObject, name)
	case r.View != nil:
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
	r := catalog.Relation{Kind: statement.TableObject, Columns: c.Columns, Constraints: c.Constraints, OnCommit: c.OnCommit, Materialized: c.Materialized}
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
		if !c.Constraints.IsEmpty() || slices.ContainsFunc(c.Columns, func(c statement.ColumnDefinition) bool { return c.Generated || c.Sequence != 0 }) {
			return nil, sqlerr.Unsupported("a constraint, or a serial, identity or generated column, in schema %q, which is mounted,", r.Name.Schema)
		}
		return w.createMounted(m, r.Name, c)
	}
	session, err := w.s.session(r.Server)
	if err != nil {
		return nil, err
	}
	definer := session.(connector.Definer) // place chooses one that is
	if w.skips(c, r.Name) {
		return nil, nil
	}
	options, location, err := w.s.withLocation(c.Options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(definer.Create(w.s.forConnectors(), &r, options), each(c.Sequences, w.createSequence)); err != nil {
		return nil, err
	}
	comments := c.Comments
	create := func(e *catalog.Editor) error {
		if err := warehouse.CheckApart(e.Definitions, location); err != nil {
			return err
		}
		if err := e.Create(r, catalog.Fail); err != nil {
			return err
		}
		return each(comments, func(o statement.Option) error { return e.Comment(r.Name, o.Name, o.Value) })
	}
	if err := create(w.editor()); err != nil { // before any row is computed
		return nil, err
	}
	write, err := definer.Write(w.s.forConnectors(), &r, statement.Append)
	if err != nil {
		return nil, err
	}
	if adapter, ok := write.Target.(connector.Adapter); ok && c.Query != nil {
		adapter.Adapt(c.Query.ShapeOf)
	}
	return w.writer(&r, write, create), nil
}

// skips reports whether IF NOT EXISTS finds a name taken.
func (w Writes) skips(c *statement.CreateTable, name statement.Name) bool {
	taken := c.IfNotExists && w.s.Objects().Taken(name)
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
	if slices.ContainsFunc(a.Set, func(o statement.Option) bool { return strings.HasPrefix(o.Name, "keep_") }) {
		w.s.transaction.freesSpace = true // by letting the next VACUUM do so
	}
	alter := func(e *catalog.Editor) error { return e.Alter(r, a) }
	if err := alter(w.editor()); err != nil { // before any row is computed
		return nil, false, err
	}
	write, rewrite, err := definer.Alter(w.s.forConnectors(), r, a)
	if err != nil {
		return nil, false, err
	}
	return w.writer(r, write, alter), rewrite, nil
}

// RollBack gives a table the rows of the snapshot that some options choose. The writer must only be finished.
func (w Writes) RollBack(table string, options []statement.Option) (*TableWriter, error) {
	name := nameIn(table)
	if err := w.s.mustOwn(statement.TableObject, name); err != nil {
		return nil, err
	}
	r, writer, err := w.writable(name)
	if err != nil {
		return nil, err
	}
	if r.Materialized != nil { // whose rows must stay those of its last refresh
		return nil, catalog.WrongKind(statement.TableObject, r.Name)
	}
	restorer, ok := writer.(connector.Restorer)
	if !ok {
		return nil, sqlerr.Unsupported("rolling back %q, which is neither a managed table nor a REST catalog's,", r.Name.Name)
	}
	write, err := restorer.RollBack(w.s.forConnectors(), r, options)
	if err != nil {
		return nil, err
	}
	return w.writer(r, write, nil), nil
}
