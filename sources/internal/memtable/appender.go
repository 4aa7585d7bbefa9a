package memtable

import (
	"slices"

	"github.com/pail/pail/internal/vector"
)

// Appender collects rows to follow those of a table.
type Appender struct {
	base  *Table
	added []*segment
	// closed is the memory of all added segments but the last.
	closed int64
}

// Appender begins a write. It leaves t as it is.
func (t *Table) Appender() *Appender { return &Appender{base: t} }

// Append copies the selected rows of vectors, which begin with one for each column.
func (a *Appender) Append(vectors []*vector.Vector, rows vector.Selection) {
	if len(rows) == 0 {
		return
	}
	if last := a.last(); last == nil || last.file != nil || last.rows >= segmentRows || last.memory() >= segmentBytes {
		a.closed, a.added = a.Bytes(), append(a.added, a.base.newSegment())
	}
	a.last().append(vectors, rows)
}

func (a *Appender) last() *segment {
	if len(a.added) == 0 {
		return nil
	}
	return a.added[len(a.added)-1]
}

// Bytes is the memory that the added rows hold.
func (a *Appender) Bytes() int64 {
	if last := a.last(); last != nil {
		return a.closed + last.memory()
	}
	return 0
}

// Table ends the write and returns its result.
func (a *Appender) Table() *Table {
	segments := slices.Concat(a.base.segments, a.added)
	// Joining small segments of like size keeps single-row inserts from making as many splits.
	for n := len(segments); n >= 2 && areJoinable(segments[n-2], segments[n-1]); n-- {
		segments = append(segments[:n-2], a.base.join(segments[n-2], segments[n-1]))
	}
	return &Table{a.base.name, a.base.columns, segments, a.base.width}
}

func areJoinable(a, b *segment) bool {
	return a.file == nil && b.file == nil && a.rows <= b.rows && b.rows < vector.MaxRows && a.memory()+b.memory() < segmentBytes
}

func (t *Table) join(small ...*segment) *segment {
	joined := t.newSegment()
	for _, s := range small {
		for i, column := range joined.columns {
			column.Append(&s.columns[i].Vector, vector.All(s.rows))
		}
		joined.rows += s.rows
	}
	return joined
}

// FollowedBy returns the table with the rows of another, which has the same columns, after its own.
func (t *Table) FollowedBy(other *Table) *Table {
	return (&Appender{base: t, added: other.segments}).Table()
}
