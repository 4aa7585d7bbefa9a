package stream

import (
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// unnester is a generator whose calls all give the elements of arrays. It decodes them straight into its output,
// with no call for each row.
type unnester struct {
	query  *pipeline.Query
	arrays *expr.List
	types  []types.Type
	// lengths has the number of output rows of each input row.
	lengths []int
	// joined has the items of several rows' arrays.
	joined []byte

	// made has a vector for each call, and then the ordinals if they are wanted. parents has the input row of each of their rows.
	made     []*vector.Vector
	parents  []uint32
	gatherer pipeline.Gatherer
	columns  []*vector.Vector
	out      *pipeline.Output
}

func onlyUnnests(generate *physical.Generate) bool {
	for _, call := range generate.Calls {
		if call.Function.Name != "unnest" || len(call.Columns) != 1 || call.Args[0].ResultType().ID != types.ArrayID {
			return false
		}
	}
	return true
}

func newUnnester(q *pipeline.Query, generate *physical.Generate, columns []*plan.Column, out *pipeline.Output) *unnester {
	u := &unnester{query: q, gatherer: pipeline.NewGatherer(len(columns)), out: out}
	var arrays []plan.Expr
	for _, call := range generate.Calls {
		arrays, u.types = append(arrays, call.Args[0]), append(u.types, call.Columns[0].Type)
	}
	if generate.Ordinality != nil {
		u.types = append(u.types, types.Int8)
	}
	u.arrays, u.made = q.Exprs.List(arrays, columns), vector.NewVectors(len(u.types))
	u.reset()
	return u
}

func (u *unnester) reset() {
	u.parents = u.parents[:0]
	for c, v := range u.made {
		if precision, scale, ok := u.types[c].PrecisionScale(); ok && precision <= numeric.MaxWordPower && scale >= 0 {
			v.ResetDecimal(scale, u.query.BatchRows)
		} else {
			v.Reset(u.types[c].Storage(), u.query.BatchRows)
		}
	}
}

func (u *unnester) push(b *vector.Batch) error {
	return u.arrays.Each(b.Columns, b.Rows, func(arrays []*vector.Vector, rows vector.Selection) error { return u.expand(b, arrays, rows) })
}

func (u *unnester) expand(b *vector.Batch, arrays []*vector.Vector, rows vector.Selection) error {
	u.lengths = vector.Resize(u.lengths, rows.Span())
	clear(u.lengths)
	for _, v := range arrays {
		for _, row := range rows {
			if !v.IsNull(row) {
				u.lengths[row] = max(u.lengths[row], array.Length(v.StringAt(row)))
			}
		}
	}
	for len(rows) > 0 {
		fitting, total := 0, 0
		for ; fitting < len(rows) && total+u.lengths[rows[fitting]] <= u.query.BatchRows; fitting++ {
			total += u.lengths[rows[fitting]]
		}
		var err error
		if fitting == 0 {
			fitting, err = 1, u.emitLong(b, arrays, rows[0])
		} else {
			u.addWhole(arrays, rows[:fitting])
			err = u.emit(b)
		}
		if err != nil {
			return err
		}
		rows = rows[fitting:]
	}
	return nil
}

func elementsOf(v *vector.Vector, row uint32) item.Reader {
	if v.IsNull(row) {
		return ""
	}
	return array.Elements(v.StringAt(row))
}

// addWhole makes all the output rows of some input rows, a column at a time.
func (u *unnester) addWhole(arrays []*vector.Vector, rows vector.Selection) {
	total := 0
	u.parents = vector.Extend(u.parents, u.query.BatchRows+1)
	for _, row := range rows { // a row that has no elements is overwritten by the next
		u.parents[total] = row
		total += u.lengths[row]
	}
	u.parents = u.parents[:total]
	for i := 1; i < total; i++ {
		u.parents[i] = max(u.parents[i], u.parents[i-1])
	}
	for c, v := range arrays {
		if u.made[c].Storage == types.AsString {
			u.spreadEach(u.made[c], v, rows)
		} else {
			u.spreadJoined(u.made[c], v, rows)
		}
	}
	if len(u.made) > len(arrays) {
		ordinals := u.made[len(arrays)].Ints
		for i, parent := range u.parents {
			if ordinals[i] = 1; i > 0 && parent == u.parents[i-1] {
				ordinals[i] += ordinals[i-1]
			}
		}
	}
}

// spreadEach leaves strings where they are, in their arrays.
func (u *unnester) spreadEach(out, arrays *vector.Vector, rows vector.Selection) {
	at := 0
	for _, row := range rows {
		elements := elementsOf(arrays, row)
		elements.Spread(out, at, u.lengths[row])
		at += u.lengths[row]
	}
}

// spreadJoined decodes all rows' elements in one loop, since the end of a loop over a short array is seldom predicted.
func (u *unnester) spreadJoined(out, arrays *vector.Vector, rows vector.Selection) {
	joined := u.joined[:0]
	for _, row := range rows {
		missing := u.lengths[row]
		if !arrays.IsNull(row) {
			encoded := arrays.StringAt(row)
			joined, missing = append(joined, array.Elements(encoded)...), missing-array.Length(encoded)
		}
		for range missing {
			joined = item.AppendNull(joined)
		}
	}
	elements := item.Reader(vector.Borrow(joined))
	elements.Spread(out, 0, len(u.parents))
	u.joined = joined
}

// emitLong outputs the rows of one that has more than a batch.
func (u *unnester) emitLong(b *vector.Batch, arrays []*vector.Vector, row uint32) error {
	readers := make([]item.Reader, len(arrays))
	for c, v := range arrays {
		readers[c] = elementsOf(v, row)
	}
	return u.query.Batches(0, u.lengths[row], func(from, to int) error {
		for c := range readers {
			readers[c].Spread(u.made[c], 0, to-from)
		}
		for place := from; place < to; place++ {
			if len(u.made) > len(arrays) {
				u.made[len(arrays)].Ints[place-from] = int64(place + 1)
			}
			u.parents = append(u.parents, row)
		}
		return u.emit(b)
	})
}

func (u *unnester) emit(b *vector.Batch) error {
	if err := u.query.Err(); err != nil || len(u.parents) == 0 {
		return err
	}
	defer u.reset()
	rows := vector.All(len(u.parents))
	u.columns = append(u.columns[:0], u.gatherer.Gather(b.Columns, u.parents)...)
	for _, v := range u.made {
		v.Shorten(len(rows))
		v.Narrow(rows)
		u.columns = append(u.columns, v)
	}
	return u.out.Push(u.columns, rows, b.Partition)
}
