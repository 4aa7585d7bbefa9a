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
	for c, v := range arrays {
		at := 0
		for _, row := range rows {
			elements := elementsOf(v, row)
			elements.Spread(u.made[c], at, u.lengths[row])
			at += u.lengths[row]
		}
	}
	for _, row := range rows {
		u.number(len(arrays), row, 0, u.lengths[row])
	}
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
		u.number(len(arrays), row, from, to)
		return u.emit(b)
	})
}

// number gives the next output rows their parent, and their ordinals if a column follows those of the calls.
func (u *unnester) number(calls int, parent uint32, from, to int) {
	for place := from; place < to; place++ {
		if len(u.made) > calls {
			u.made[calls].Ints[len(u.parents)] = int64(place + 1)
		}
		u.parents = append(u.parents, parent)
	}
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
