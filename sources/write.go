package sources

import (
	"cmp"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/memtable"
)

// TableWriter is one statement's write to a table. Until Finish, the table is unchanged.
type TableWriter struct {
	Target    table.Target
	Temporary bool

	snapshot *Snapshot
	// prepare, if set, defines or alters the table. conclude returns the edit that gives it its rows, or nil.
	prepare  func(*catalog.Editor) error
	conclude func() (func(*catalog.Editor) error, error)
}

// Finish makes the change, within the transaction.
func (w *TableWriter) Finish() error {
	fill, err := w.conclude()
	if err != nil {
		return err
	}
	prepare := w.prepare // the transaction keeps the edit, which should not keep the writer
	return w.snapshot.edit(func(e *catalog.Editor) error {
		if prepare != nil {
			if err := prepare(e); err != nil {
				return err
			}
		}
		if fill == nil {
			return nil
		}
		return fill(e)
	})
}

// Write begins a write to a table. With Overwrite and no rows, that is TRUNCATE.
func (s *Snapshot) Write(name statement.Name, mode statement.WriteMode) (*TableWriter, error) {
	r, err := s.writable(name)
	if err != nil {
		return nil, err
	}
	return s.writer(r, mode)
}

func (s *Snapshot) writer(r *catalog.Relation, mode statement.WriteMode) (*TableWriter, error) {
	switch {
	case s.isKept(r):
		return s.keptWriter(r, mode)
	case r.Managed == nil:
		return s.temporaryWriter(r, mode), nil
	}
	target, err := s.transaction.work.Write(r.Name.Name, r.Managed, mode)
	return s.managedWriter(r.Name, target), err
}

func (s *Snapshot) temporaryWriter(r *catalog.Relation, mode statement.WriteMode) *TableWriter {
	var notNull []int
	for i, c := range r.Columns {
		if c.NotNull {
			notNull = append(notNull, i)
		}
	}
	base, held := r.Rows, s.transaction.state.definitions.TemporaryBytes()
	if mode != statement.Append && mode != statement.Modify {
		base = base.Emptied()
	}
	target := base.Target(notNull, func(bytes int64) error { return s.transaction.connection.memory.Resize(held + bytes) })
	return &TableWriter{Target: target, Temporary: true, snapshot: s, conclude: func() (func(*catalog.Editor) error, error) {
		rows := target.Table()
		if mode == statement.OverwritePartitions && rows.Bytes() == 0 {
			return nil, nil // the table is its one partition, and nothing was written to it
		}
		return func(e *catalog.Editor) error { return e.SetRows(r.Name, rows) }, nil
	}}
}

func (s *Snapshot) writable(name statement.Name) (*catalog.Relation, error) {
	name = s.qualify(name)
	if err := s.mayChange(name); err != nil {
		return nil, err
	}
	switch r := s.editor().Relation(name); {
	case !s.editor().Has(name):
		return nil, cmp.Or(s.lake.Outage(), catalog.NoRelation(name))
	case r != nil && r.Kind == statement.TableObject, s.isKept(r):
		return r, nil
	case r != nil && r.View != nil:
		return nil, sqlerr.Unsupported("writing to view %q", name.Name)
	case r != nil && r.Server != "":
		return nil, sqlerr.Unsupported("writing to %q, a table of server %q,", name.Name, r.Server)
	}
	return nil, sqlerr.Unsupported("writing to %q, a table of files,", name.Name).WithHint("CREATE TABLE ... AS makes a copy that can be written.")
}

// Addressed implements statement.Catalog.
func (s *Snapshot) Addressed(name statement.Name) (table.Table, error) {
	r, err := s.writable(name)
	switch {
	case err != nil:
		return nil, err
	case r.Rows != nil:
		return r.Rows.Addressed(), nil
	case s.isKept(r):
		return s.openKept(r, table.RowID())
	}
	return s.openManaged(r, table.RowID())
}

// CreateTable returns a writer whose Finish creates the table. It is nil if IF NOT EXISTS found the name taken.
func (s *Snapshot) CreateTable(c *statement.CreateTable) (_ *TableWriter, err error) {
	r := catalog.Relation{Kind: statement.TableObject, Columns: c.Columns, OnCommit: c.OnCommit}
	if r.Name, err = s.place(c.Name, c.Temporary); err != nil {
		return nil, err
	}
	if r.Name.Schema != catalog.TemporarySchema {
		err = s.makeManaged(&r, c.Options)
	} else if r.Rows = memtable.New(r.Name.Name, tableColumns(c.Columns)); len(c.Options) > 0 {
		err = noTemporaryOptions(c.Options[0])
	}
	if err != nil {
		return nil, err
	}
	if c.IfNotExists && s.editor().Has(r.Name) {
		s.notify(sqlerr.New(sqlerr.DuplicateTable, "relation %q already exists, skipping", r.Name.Name))
		return nil, nil
	}
	create := func(e *catalog.Editor) error { return e.Create(r, catalog.Fail) }
	if err := create(s.editor()); err != nil { // before any row is computed
		return nil, err
	}
	w, err := s.writer(&r, statement.Append)
	w.prepare = create
	return w, err
}

func noTemporaryOptions(option statement.Option) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized parameter %q", option.Name).WithDetail("A temporary table takes no options.")
}

// Alter begins an ALTER TABLE. If it is to rewrite, the writer must be given the rows of a.Query.
func (s *Snapshot) Alter(a *statement.AlterTable) (w *TableWriter, rewrite bool, err error) {
	r, err := s.writable(a.Name)
	if err != nil {
		return nil, false, err
	}
	if s.isKept(r) {
		return nil, false, sqlerr.Unsupported("altering %q, a table of server %q,", r.Name.Name, r.Server)
	}
	if err := s.editor().Alter(a); err != nil { // before any row is computed
		return nil, false, err
	}
	switch {
	case r.Managed != nil:
		target, rewrites, err := s.transaction.work.Alter(r.Name.Name, r.Managed, a)
		if err != nil {
			return nil, false, err
		}
		w, rewrite = s.managedWriter(r.Name, target), rewrites
	case len(a.Set) > 0:
		return nil, false, noTemporaryOptions(a.Set[0])
	default:
		altered := catalog.Relation{Name: r.Name, Columns: a.Definitions()}
		altered.Rows = memtable.New(r.Name.Name, tableColumns(altered.Columns))
		w, rewrite = s.temporaryWriter(&altered, statement.Rewrite), true
	}
	w.prepare = func(e *catalog.Editor) error { return e.Alter(a) }
	return w, rewrite, nil
}

// A spool is full at spoolBytes, or at its share of the memory limit.
const (
	spoolBytes = 256 << 20
	spoolShare = 8
)

// Spool holds rows on their way to a table.
type Spool struct {
	empty *memtable.Table
	rows  *memtable.Appender
	held  memory.Holding
	limit int64
}

// NewSpool returns an empty spool, which the caller must Clear.
func (s *Snapshot) NewSpool(columns []table.Column) *Spool {
	account, empty := s.catalog.memory.NewAccount(), memtable.New("stdin", columns)
	return &Spool{empty, empty.Appender(), account.NewHolding(), min(spoolBytes, account.Limit()/spoolShare)}
}

// Add copies a batch's rows.
func (s *Spool) Add(batch *vector.Batch) error {
	s.rows.Append(batch.Columns, batch.Rows)
	return s.held.Resize(s.rows.Bytes())
}

// Full reports whether the rows should be written now.
func (s *Spool) Full() bool { return s.rows.Bytes() >= s.limit }

// Table returns the rows.
func (s *Spool) Table() table.Table { return s.rows.Table() }

// Clear drops the rows.
func (s *Spool) Clear() {
	s.rows = s.empty.Appender()
	s.held.Release()
}
