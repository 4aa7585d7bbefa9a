// Package memtable holds tables in memory or, when memory is short, in spill files. A table never changes: a write makes a new one that shares its rows.
package memtable

import (
	"context"
	"fmt"
	"slices"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Table implements table.Table.
type Table struct {
	name     string
	columns  []table.Column
	segments []*segment
	// width is the number of columns that are stored.
	width int
}

// New returns a table with no rows.
func New(name string, columns []table.Column) *Table {
	return &Table{name: name, columns: columns, width: len(columns)}
}

// Renamed returns the same rows under another name.
func (t *Table) Renamed(name string) *Table { return &Table{name, t.columns, t.segments, t.width} }

// Emptied returns the table without its rows.
func (t *Table) Emptied() *Table { return New(t.name, t.columns) }

// WithRowID returns the table with table.RowID after its columns.
func (t *Table) WithRowID() *Table {
	return &Table{t.name, append(slices.Clip(t.columns), table.RowID()), t.segments, t.width}
}

// Memory is what the rows hold.
func (t *Table) Memory() (bytes int64) {
	for _, s := range t.segments {
		bytes += s.memory()
	}
	return bytes
}

// Bytes is the size of the rows, wherever they are.
func (t *Table) Bytes() (bytes int64) {
	for column := range t.width {
		bytes += t.size(column)
	}
	return bytes
}

func (t *Table) size(column int) (bytes int64) {
	for _, s := range t.segments {
		bytes += s.size(column)
	}
	return bytes
}

// Name implements table.Table.
func (t *Table) Name() string { return t.name }

// Identity implements table.Table.
func (t *Table) Identity() string { return fmt.Sprintf("memory %p", t) }

// Columns implements table.Table.
func (t *Table) Columns() []table.Column { return t.columns }

// Scan implements table.Table.
func (t *Table) Scan(_ context.Context, request table.Request) (*table.Scan, error) {
	wanted := slices.Clone(request.Columns)
	scan := &table.Scan{Statistics: make([]table.Statistics, len(wanted))}
	for number, s := range t.segments {
		scan.Splits = append(scan.Splits, split{s, number, wanted, t.width})
		scan.Rows += int64(s.rows)
	}
	for i, column := range wanted {
		bytes := t.size(column)
		scan.Bytes += bytes
		scan.Statistics[i] = table.Statistics{Min: types.Null, Max: types.Null, Width: float64(bytes) / float64(max(scan.Rows, 1))}
	}
	return scan, nil
}
