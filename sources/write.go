package sources

import (
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/memtable"
)

const notNullViolation sqlerr.Code = "23502"

// TableWriter adds rows to a temporary table. Until Finish, the table is unchanged.
type TableWriter struct {
	snapshot *Snapshot
	target   *catalog.Relation
	rows     *memtable.Appender
	// held is the memory of the connection's tables before the write.
	held int64
}

func (s *Snapshot) writer(target *catalog.Relation, base *memtable.Table) *TableWriter {
	return &TableWriter{s, target, base.Appender(), s.transaction.state.definitions.TemporaryBytes()}
}

// Append returns a writer whose rows follow those of a table.
func (s *Snapshot) Append(name statement.Name) (*TableWriter, error) {
	target, err := s.writable(name)
	if err != nil {
		return nil, err
	}
	return s.writer(target, target.Rows), nil
}

// Replace returns a writer whose rows replace those of a table. With no rows, that is TRUNCATE.
func (s *Snapshot) Replace(name statement.Name) (*TableWriter, error) {
	target, err := s.writable(name)
	if err != nil {
		return nil, err
	}
	return s.writer(target, target.Rows.Emptied()), nil
}

func (s *Snapshot) writable(name statement.Name) (*catalog.Relation, error) {
	name = s.qualify(name)
	if err := s.mayChange(name); err != nil {
		return nil, err
	}
	switch r := s.editor().Relation(name); {
	case !s.editor().Has(name):
		return nil, catalog.NoRelation(name)
	case r != nil && r.Rows != nil:
		return r, nil
	case r != nil && r.View != nil:
		return nil, sqlerr.Unsupported("writing to view %q", name.Name)
	}
	return nil, sqlerr.Unsupported("writing to %q, a table of files,", name.Name)
}

// Write copies a batch's rows. Columns beyond the table's are ignored.
func (w *TableWriter) Write(batch *vector.Batch) error {
	for i, c := range w.target.Columns {
		if c.NotNull && slices.ContainsFunc(batch.Rows, batch.Columns[i].IsNull) {
			return sqlerr.New(notNullViolation, "null value in column %q of relation %q violates not-null constraint", c.Name, w.target.Name.Name)
		}
	}
	w.rows.Append(batch.Columns, batch.Rows)
	return w.snapshot.transaction.connection.memory.Resize(w.held + w.rows.Bytes())
}

// Finish gives the table its new rows, within the transaction.
func (w *TableWriter) Finish() error {
	rows := w.rows.Table()
	return w.snapshot.edit(func(e *catalog.Editor) error { return e.SetRows(w.target.Name, rows) })
}
