package sources

import (
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/memtable"
)

// A connection's Rows go to spill files once they take more than 1/rowsShare of the memory limit.
const rowsShare = 16

// Rows collects rows for a later query of the same transaction. It is safe for concurrent use, and must be released.
type Rows struct {
	target *memtable.Target
	held   memory.Holding
}

// NewRows returns some that are empty.
func (s *Snapshot) NewRows(columns []table.Column) *Rows {
	c := s.transaction.connection
	r := &Rows{held: c.staged.NewHolding()}
	r.target = memtable.New("rows", columns).Target(nil, memtable.Room{Spill: c.catalog.spill, Charge: func(bytes int64) bool {
		return c.staged.Used()-r.held.Bytes()+bytes <= c.staged.Limit()/rowsShare && r.held.Resize(bytes) == nil
	}})
	return r
}

// Add copies the selected rows of vectors, which begin with one for each column.
func (r *Rows) Add(columns []*vector.Vector, rows vector.Selection) error {
	return r.target.Write(columns, rows)
}

// Table follows the last Add. The result has table.RowID after the columns.
func (r *Rows) Table() (table.Table, error) {
	rows, err := r.target.Table()
	return rows.WithRowID(), err
}

// Release gives back the memory. It may be called on nil.
func (r *Rows) Release() {
	if r != nil {
		r.held.Release()
	}
}

// NewSpool returns an empty buffer for the rows of a COPY FROM, which the caller must Clear.
func NewSpool(pool *memory.Pool, columns []table.Column) *memtable.Spool {
	return memtable.NewSpool(pool, columns)
}
