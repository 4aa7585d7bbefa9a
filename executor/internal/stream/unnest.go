package stream

import (
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// unnester is a generator whose calls all give the elements of arrays. It decodes them straight into its output,
// with no call for each row.
type unnester struct {
	query    *pipeline.Query
	arrays   *expr.List
	storages []types.Storage
	// elements has what is left of each array of the current row.
	elements []item.Reader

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
	u := &unnester{query: q, elements: make([]item.Reader, len(generate.Calls)), gatherer: pipeline.NewGatherer(len(columns)), out: out}
	var arrays []plan.Expr
	for _, call := range generate.Calls {
		arrays, u.storages = append(arrays, call.Args[0]), append(u.storages, call.Columns[0].Type.Storage())
	}
	if generate.Ordinality != nil {
		u.storages = append(u.storages, types.AsInt)
	}
	u.arrays, u.made = q.Exprs.List(arrays, columns), vector.NewVectors(len(u.storages))
	u.reset()
	return u
}

func (u *unnester) reset() {
	u.parents = u.parents[:0]
	for c, v := range u.made {
		v.Reset(u.storages[c], u.query.BatchRows)
	}
}

func (u *unnester) push(b *vector.Batch) error {
	return u.arrays.Each(b.Columns, b.Rows, func(arrays []*vector.Vector, rows vector.Selection) error { return u.expand(b, arrays, rows) })
}

func (u *unnester) expand(b *vector.Batch, arrays []*vector.Vector, rows vector.Selection) error {
	for len(u.made) == 1 && len(rows) > 0 {
		if rows = u.addWhole(arrays[0], rows); len(u.parents) == 0 {
			break // the next array is longer than a batch
		}
		if err := u.emit(b); err != nil {
			return err
		}
	}
	for _, row := range rows {
		more := false
		for c, v := range arrays {
			if u.elements[c] = ""; !v.IsNull(row) {
				u.elements[c] = array.Elements(v.StringAt(row))
			}
			more = more || u.elements[c] != ""
		}
		for ordinal := int64(1); more; ordinal++ {
			if more = u.add(row, ordinal); len(u.parents) == u.query.BatchRows {
				if err := u.emit(b); err != nil {
					return err
				}
			}
		}
	}
	return u.emit(b)
}

// addWhole is the fast way for one call with no ordinals. It takes whole arrays while they surely fit the output, and returns the other rows.
func (u *unnester) addWhole(arrays *vector.Vector, rows vector.Selection) vector.Selection {
	out, parents := u.made[0], u.parents
	for ; len(rows) > 0; rows = rows[1:] {
		row := rows[0]
		if arrays.IsNull(row) {
			continue
		}
		elements := array.Elements(arrays.StringAt(row))
		if len(parents)+len(elements) > u.query.BatchRows { // each takes a byte at least
			break
		}
		for ; elements != ""; parents = append(parents, row) {
			elements.Into(out, uint32(len(parents)))
		}
	}
	u.parents = parents
	return rows
}

// add makes one row of the next element of each array, and reports whether another follows.
func (u *unnester) add(parent uint32, ordinal int64) (more bool) {
	at := uint32(len(u.parents))
	u.parents = append(u.parents, parent)
	for c := range u.elements {
		if elements := &u.elements[c]; *elements == "" {
			u.made[c].SetNull(at)
		} else {
			elements.Into(u.made[c], at)
			more = more || *elements != ""
		}
	}
	if len(u.made) > len(u.elements) {
		u.made[len(u.elements)].Ints[at] = ordinal
	}
	return more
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
