package join

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/sorting"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// sortedIndex serves a join with a physical.Band. Each key's rows are sorted by the band's start, so those
// that start early enough are a prefix. Those that end late enough lie after the first that does.
type sortedIndex struct {
	order []uint32
	// spans has, at each key's first row, the key's part of order.
	spans []span
	// starts has the start of each row of order, and reach the key's greatest end so far, if the band has ends.
	starts, reach vector.Vector
}

// span is the places from from up to, but not including, to.
type span struct{ from, to uint32 }

// sortedBytesPerRow covers the sort, a row's key and span, and two copies of each of its bounds.
const sortedBytesPerRow = sorting.BytesPerRow + 3*8 + 4*int64(unsafe.Sizeof(numeric.Numeric{}))

// sortRows builds a table's sortedIndex. It is nil if a bound cannot be computed for some row: that row's
// error must be raised only if a pair gets as far as to test it.
func (o *Operator) sortRows(t *table) (*sortedIndex, error) {
	if err := t.held.Resize(t.held.Bytes() + sortedBytesPerRow*int64(t.Len)); err != nil {
		return nil, err
	}
	band := o.join.Band
	starts, ok := o.computeBounds(t, band.Start.Build)
	var ends *vector.Vector
	if ok && band.End != nil {
		ends, ok = o.computeBounds(t, band.End.Build)
	}
	if !ok {
		return nil, o.query.Err()
	}
	firsts := t.firstOfEachRow()
	order, err := sorting.Order([]sorting.Key{
		{Column: firsts, Type: types.Int8},
		{Column: starts, Type: band.Start.Build.ResultType(), Direction: types.Direction{Descending: band.Descending}},
	}, t.Len, o.query.Err)
	if err != nil {
		return nil, err
	}
	// A null bound passes no probe row.
	s := &sortedIndex{spans: make([]span, t.Len), order: slices.DeleteFunc(order, func(row uint32) bool {
		return starts.IsNull(row) || ends != nil && ends.IsNull(row)
	})}
	furthest := slices.Clone(s.order)
	for k, row := range s.order {
		key := &s.spans[firsts.Ints[row]]
		if key.to == 0 {
			key.from = uint32(k)
		} else if ends != nil && codec.Compare(band.End.Build.ResultType(), ends.Value(row), ends.Value(furthest[k-1])) < 0 {
			furthest[k] = furthest[k-1]
		}
		key.to = uint32(k) + 1
	}
	all := rowsUpTo(len(s.order))
	if s.starts.Gather(starts, s.order, all); ends != nil {
		s.reach.Gather(ends, furthest, all)
	}
	return s, nil
}

// computeBounds returns a flat vector of an expression's value for each of a table's rows, unless that fails.
func (o *Operator) computeBounds(t *table, e plan.Expr) (_ *vector.Vector, ok bool) {
	bounds, ok := o.compute(t, e, func(int64) error { return nil })
	return &bounds.Vector, ok
}

// compute is computeBounds for values whose memory is not yet reserved. It tells reserve their size as they grow.
func (o *Operator) compute(t *table, e plan.Expr, reserve func(bytes int64) error) (_ *vector.Builder, ok bool) {
	evaluator := o.query.Exprs.Evaluator(e, o.node.Inputs[1].Columns)
	viewer, all := pipeline.NewViewer(t.Columns), vector.NewBuilder(e.ResultType())
	err := o.query.Batches(0, t.Len, func(from, to int) error {
		values, err := evaluator.Eval(viewer.Slice(from, to), vector.All(to-from))
		if err != nil {
			return err
		}
		all.Append(values, vector.All(to-from))
		return reserve(all.Bytes())
	})
	return all, err == nil
}

// firstOfEachRow returns, for each row, the first row with the same key. A row that can match nothing is its own first.
func (t *table) firstOfEachRow() *vector.Vector {
	var firsts vector.Vector
	firsts.Reset(types.AsInt, t.Len)
	for row := range firsts.Ints {
		firsts.Ints[row] = int64(row)
	}
	for row, next := range t.next {
		if next != vector.NoRow {
			firsts.Ints[next] = firsts.Ints[row]
		}
	}
	return &firsts
}

// rowsUpTo is vector.All for any number of rows.
func rowsUpTo(n int) vector.Selection {
	rows := make(vector.Selection, n)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}

// boundary finds where a probe row's value belongs among sorted bounds.
type boundary struct {
	bounds, values *vector.Vector
	typ            types.Type
	descending     bool
	// afterEquals puts it after the bounds that equal the value.
	afterEquals bool
}

// inWords reports whether bounds and values compare as their integers do.
func (b *boundary) inWords() bool {
	return b.bounds.Storage == b.values.Storage &&
		(b.bounds.Storage == types.AsInt || b.bounds.Storage == types.AsDecimal && b.bounds.Scale == b.values.Scale)
}

// search returns the place within a span, by comparing values of any type.
func (b *boundary) search(s span, row uint32) uint32 {
	value, direction := b.values.Value(row), types.Direction{Descending: b.descending}
	return s.from + uint32(sort.Search(int(s.to-s.from), func(k int) bool {
		return codec.CompareDirected(b.typ, direction, b.bounds.Value(s.from+uint32(k)), value) >= vector.Bit(b.afterEquals)
	}))
}

// precedes is 1 if a bound lies before the boundary for a value, and otherwise 0.
func (b *boundary) precedes(bound, value int64) uint32 {
	if b.descending {
		bound, value = value, bound
	}
	return uint32(vector.Bit(bound < value) | vector.Bit(bound == value)&vector.Bit(b.afterEquals))
}

// searchWords is search for integers. No branch depends on the data, so successive rows' searches overlap.
func (b *boundary) searchWords(s span, row uint32) uint32 {
	if s.from == s.to {
		return s.from
	}
	bounds, value, at := b.bounds.Ints, b.values.Ints[row], s.from
	for n := s.to - s.from; n > 1; n -= n / 2 {
		at += n / 2 & -b.precedes(bounds[at+n/2], value)
	}
	return at + b.precedes(bounds[at], value)
}

// dropLate cuts the rows that start too late off each selected span.
func (b *boundary) dropLate(spans []span, rows vector.Selection) {
	inWords := b.inWords()
	for _, i := range rows {
		if inWords {
			spans[i].to = b.searchWords(spans[i], i)
		} else {
			spans[i].to = b.search(spans[i], i)
		}
	}
}

// dropEarly cuts off the rows before the first that ends late enough. Where ranges do not overlap, that leaves the last at most.
func (b *boundary) dropEarly(spans []span, rows vector.Selection) {
	inWords := b.inWords()
	for _, i := range rows {
		switch s := &spans[i]; {
		case !inWords:
			s.from = b.search(*s, i)
		case s.to-s.from > 1 && b.precedes(b.bounds.Ints[s.to-2], b.values.Ints[i]) == 1:
			s.from = s.to - 1 + b.precedes(b.bounds.Ints[s.to-1], b.values.Ints[i])
		default:
			s.from = b.searchWords(*s, i)
		}
	}
}
