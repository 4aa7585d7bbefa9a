package sources

import (
	"slices"
	"strconv"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/memtable"
)

const notNullViolation sqlerr.Code = "23502"

// TableWriter adds rows to a temporary table. Until Finish, the table is unchanged.
type TableWriter struct {
	snapshot *Snapshot
	target   *catalog.Relation
	rows     *memtable.Appender
}

// Append returns a writer whose rows follow those of a table.
func (s *Snapshot) Append(name statement.Name) (*TableWriter, error) {
	target, err := s.writable(name)
	if err != nil {
		return nil, err
	}
	return &TableWriter{s, target, target.Rows.Appender()}, nil
}

// Replace returns a writer whose rows replace those of a table. With no rows, that is TRUNCATE.
func (s *Snapshot) Replace(name statement.Name) (*TableWriter, error) {
	target, err := s.writable(name)
	if err != nil {
		return nil, err
	}
	return &TableWriter{s, target, target.Rows.Emptied().Appender()}, nil
}

func (s *Snapshot) writable(name statement.Name) (*catalog.Relation, error) {
	name = s.qualify(name)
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
	return nil
}

// Finish gives the table its new rows, within the transaction.
func (w *TableWriter) Finish() error {
	rows := w.rows.Table()
	return w.snapshot.edit(func(e *catalog.Editor) error { return e.SetRows(w.target.Name, rows) })
}

// ParquetLayout says how rows are spread over files. The fields are spelled
// like the options bucketed_by, bucket_count and sorted_by, and may be left out.
type ParquetLayout struct {
	BucketedBy  string
	BucketCount int
	SortedBy    string
}

// ParquetWriter writes a folder of Parquet files that Spark reads as bucketed
// and sorted. Sorted rows are held in memory until Close.
type ParquetWriter struct{ folder *files.Writer }

// NewParquetWriter begins a folder, which must be empty or absent.
func NewParquetWriter(folder string, columns []table.Column, layout ParquetLayout) (*ParquetWriter, error) {
	list := []statement.Option{{Name: "location", Value: folder}}
	if layout.BucketedBy != "" {
		list = append(list, statement.Option{Name: "bucketed_by", Value: layout.BucketedBy})
	}
	if layout.BucketCount != 0 {
		list = append(list, statement.Option{Name: "bucket_count", Value: strconv.Itoa(layout.BucketCount)})
	}
	if layout.SortedBy != "" {
		list = append(list, statement.Option{Name: "sorted_by", Value: layout.SortedBy})
	}
	options, err := files.ParseOptions(list)
	if err != nil {
		return nil, err
	}
	w, err := files.NewWriter(columns, options)
	if err != nil {
		return nil, err
	}
	return &ParquetWriter{w}, nil
}

// Write copies a batch's rows. After an error, call Abort.
func (w *ParquetWriter) Write(batch *vector.Batch) error { return w.folder.Write(batch) }

// Close finishes the files, and only then gives them their names.
func (w *ParquetWriter) Close() error { return w.folder.Close() }

// Abort removes what was written. It does nothing after Close.
func (w *ParquetWriter) Abort() { w.folder.Abort() }
