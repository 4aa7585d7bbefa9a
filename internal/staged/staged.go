// Package staged has the tables whose rows an earlier step of the same statement gives.
package staged

import (
	"context"
	"fmt"
	"slices"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Table is bound before it has rows. It implements table.Table, and has table.RowID after its columns,
// which increases in the order in which the rows came.
type Table struct {
	name    string
	columns []table.Column
	rows    table.Table
}

// New returns a table that is empty until it is filled.
func New(name string, columns []table.Column) *Table {
	return &Table{name: name, columns: append(slices.Clip(columns), table.RowID())}
}

// Stored returns the columns without the RowID.
func (t *Table) Stored() []table.Column { return t.columns[:len(t.columns)-1] }

// Fill gives the table its rows, which have all of its Columns.
func (t *Table) Fill(rows table.Table) { t.rows = rows }

// Name implements table.Table.
func (t *Table) Name() string { return t.name }

// Identity implements table.Table.
func (t *Table) Identity() string { return fmt.Sprintf("staged %p", t) }

// Columns implements table.Table.
func (t *Table) Columns() []table.Column { return t.columns }

// Scan implements table.Table.
func (t *Table) Scan(ctx context.Context, request table.Request) (*table.Scan, error) {
	if t.rows == nil {
		unknown := table.Statistics{Min: types.Null, Max: types.Null}
		return &table.Scan{Statistics: slices.Repeat([]table.Statistics{unknown}, len(request.Columns))}, nil
	}
	return t.rows.Scan(ctx, request)
}
