package memtable

import (
	"slices"

	"github.com/pail/pail/internal/vector"
)

// segmentRows is the size from which a segment takes no more rows. A segment is a unit of parallel work.
const segmentRows = 1 << 16

// Appender collects rows to follow those of a table.
type Appender struct {
	base  *Table
	added []*segment
	bytes int64
}

// Appender begins a write. It leaves t as it is.
func (t *Table) Appender() *Appender { return &Appender{base: t} }

// Append copies the selected rows of vectors, which begin with one for each column.
func (a *Appender) Append(vectors []*vector.Vector, rows vector.Selection) {
	if len(rows) == 0 {
		return
	}
	if len(a.added) == 0 || a.added[len(a.added)-1].rows >= segmentRows {
		a.added = append(a.added, a.base.newSegment())
	}
	last := a.added[len(a.added)-1]
	for i, column := range last.columns {
		before := column.Bytes()
		column.Append(vectors[i], rows)
		a.bytes += column.Bytes() - before
	}
	last.rows += len(rows)
}

// Bytes is the memory that the added rows hold.
func (a *Appender) Bytes() int64 { return a.bytes }

// Table ends the write and returns its result.
func (a *Appender) Table() *Table {
	segments := slices.Concat(a.base.segments, a.added)
	// Joining small segments of like size keeps single-row inserts from making as many splits.
	for n := len(segments); n >= 2 && segments[n-2].rows <= segments[n-1].rows && segments[n-1].rows < vector.MaxRows; n-- {
		segments = append(segments[:n-2], a.base.join(segments[n-2], segments[n-1]))
	}
	return &Table{a.base.name, a.base.columns, segments}
}

func (t *Table) newSegment() *segment {
	s := &segment{}
	for _, c := range t.columns {
		s.columns = append(s.columns, vector.NewBuilder(c.Type))
	}
	return s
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
