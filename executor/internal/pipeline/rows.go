package pipeline

import (
	"iter"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// maxRows keeps row numbers within 32 bits, with room for vector.NoRow.
const maxRows = 1 << 31

// Relation is rows held in memory, as vectors of any length. They are flat, unless their buffer kept codes.
type Relation struct {
	Columns []*vector.Vector
	Len     int
	// dictionaries is nil, or has one for each column that CodeStrings gave one.
	dictionaries []*vector.Dictionary
}

// CodeStrings makes each flat column of strings its own dictionary, with the row for a code. Gathered
// rows then carry codes: their strings are never copied, and are tested or hashed once. The rows must never change again.
func (r *Relation) CodeStrings() {
	r.dictionaries = make([]*vector.Dictionary, len(r.Columns))
	for c, v := range r.Columns {
		if v.Storage == types.AsString && v.Dictionary == nil {
			r.dictionaries[c] = &vector.Dictionary{Values: v.Strings, Reserved: true}
		}
	}
}

// Gather sets out to a column's values at the selected ones of some rows.
func (r *Relation) Gather(out *vector.Vector, column int, rows []uint32, selected vector.Selection) {
	if r.dictionaries != nil && r.dictionaries[column] != nil {
		out.GatherAsCodes(r.Columns[column], r.dictionaries[column], rows, selected)
	} else {
		out.Gather(r.Columns[column], rows, selected)
	}
}

// Buffer collects rows for one goroutine, and accounts for their memory.
type Buffer struct {
	Relation
	builders []*vector.Builder
	held     memory.Holding
	fewCodes bool
}

// NewBuffer returns an empty buffer.
func (q *Query) NewBuffer(columns []types.Type) *Buffer {
	b := &Buffer{held: q.Memory.NewHolding()}
	for _, t := range columns {
		builder := vector.NewBuilder(t)
		b.builders, b.Columns = append(b.builders, builder), append(b.Columns, &builder.Vector)
	}
	return b
}

// KeepingCodes lets strings that come as codes stay so. Later operators then hash each string once.
func (b *Buffer) KeepingCodes() *Buffer {
	for _, builder := range b.builders {
		builder.KeepsCodes = true
	}
	return b
}

// Append copies the selected rows.
func (b *Buffer) Append(columns []*vector.Vector, rows vector.Selection) error {
	if b.Len += len(rows); b.Len > maxRows {
		return tooManyRows()
	}
	var bytes int64
	for i, builder := range b.builders {
		if b.fewCodes && builder.Dictionary == nil {
			builder.KeepsCodes = isSmall(columns[i].Dictionary)
		}
		builder.Append(columns[i], rows)
		bytes += builder.Bytes()
	}
	return b.held.Resize(bytes)
}

func tooManyRows() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "cannot hold more than %d rows in one partition", maxRows)
}

// Clear drops the rows and keeps their memory.
func (b *Buffer) Clear() {
	b.Len = 0
	for _, builder := range b.builders {
		builder.Clear()
	}
}

// Bytes is the memory that the buffer has reserved.
func (b *Buffer) Bytes() int64 { return b.held.Bytes() }

// Release returns the buffer's memory to the query's account.
func (b *Buffer) Release() { b.held.Release() }

// Viewer cuts batches out of a relation, for one goroutine.
type Viewer struct {
	source []*vector.Vector
	views  []*vector.Vector
}

// NewViewer returns a viewer of long vectors.
func NewViewer(columns []*vector.Vector) Viewer {
	return Viewer{source: columns, views: vector.NewVectors(len(columns))}
}

// Slice returns the rows from from to to, without copying them.
func (v Viewer) Slice(from, to int) []*vector.Vector {
	for i, column := range v.source {
		*v.views[i] = column.Slice(from, to)
	}
	return v.views
}

// Gatherer copies chosen rows of a relation into batches, for one goroutine.
type Gatherer []*vector.Vector

// NewGatherer returns a gatherer for so many columns.
func NewGatherer(columns int) Gatherer { return vector.NewVectors(columns) }

// Gather returns the given rows, at most a batch of them.
func (g Gatherer) Gather(columns []*vector.Vector, rows []uint32) []*vector.Vector {
	for i, column := range columns {
		g[i].Gather(column, rows, vector.All(len(rows)))
	}
	return g
}

// Batches calls f for each batch-sized range from from to to, unless the query is canceled.
func (q *Query) Batches(from, to int, f func(from, to int) error) error {
	for ; from < to; from += q.BatchRows {
		if err := q.Err(); err != nil {
			return err
		}
		if err := f(from, min(from+q.BatchRows, to)); err != nil {
			return err
		}
	}
	return nil
}

// Cut yields a batch's rows in pieces that are small enough to copy.
func (q *Query) Cut(columns []*vector.Vector, rows vector.Selection) iter.Seq[vector.Selection] {
	return vector.Cut(columns, rows, q.BatchBytes)
}

// Morsel is adjacent rows of one partition, enough for a task.
type Morsel struct{ Partition, From, To int }

// Morsels cuts so many partitions into tasks, and counts their rows.
func (q *Query) Morsels(partitions int, length func(partition int) int) (morsels []Morsel, rows int64) {
	size := 2 * serialBatches * q.BatchRows
	for p := range partitions {
		n := length(p)
		for from := 0; from < n; from += size {
			morsels = append(morsels, Morsel{p, from, min(from+size, n)})
		}
		rows += int64(n)
	}
	return morsels, rows
}

// Emit pushes relations into a sink, each labelled with its place.
func (q *Query) Emit(sink *Sink, partitions ...Relation) error {
	morsels, rows := q.Morsels(len(partitions), func(p int) int { return partitions[p].Len })
	return q.Produce(sink, len(morsels), rows, func(_, task int, next Consumer) error {
		m := morsels[task]
		viewer, out := NewViewer(partitions[m.Partition].Columns), Output{Next: next}
		return q.Batches(m.From, m.To, func(from, to int) error { return out.Push(viewer.Slice(from, to), vector.All(to-from), m.Partition) })
	})
}
