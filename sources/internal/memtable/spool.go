package memtable

import (
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
)

// SpoolLimit is the most bytes of rows that a write holds in memory on their way to a table, given the memory limit.
func SpoolLimit(memoryLimit int64) int64 {
	const maxBytes, share = 256 << 20, 8
	return min(maxBytes, memoryLimit/share)
}

// Spool holds rows on their way to a table.
type Spool struct {
	empty *Table
	rows  *Appender
	held  memory.Holding
	limit int64
}

// NewSpool returns an empty spool, which the caller must Clear.
func NewSpool(pool *memory.Pool, columns []table.Column) *Spool {
	account, empty := pool.NewAccount(), New("stdin", columns)
	return &Spool{empty, empty.Appender(), account.NewHolding(), SpoolLimit(account.Limit())}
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
