package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/simd"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
)

// A table of up to reorderedRows is read in its own order, so that the same rows win ties each time.
const reorderedRows = 1 << 16

// Bound is an operator's bound on one of a scan's columns.
type Bound struct {
	*keys.Bound
	Column *plan.Column
	// Rows is as in physical.Bound.
	Rows int64
}

// bestFirst orders tasks so that each bound tightens soonest.
func (o *Operator) bestFirst(tasks []task) {
	type candidate struct {
		task
		promise int64
		rank    int
	}
	candidates := make([]candidate, len(tasks))
	for i, t := range tasks {
		candidates[i] = candidate{task: t, rank: len(tasks)}
	}
	if o.Bounds[0].Descending { // with no statistics, count on a table growing in the order of its dates and keys
		slices.Reverse(candidates)
	}
	for _, bound := range o.Bounds {
		for i := range candidates {
			candidates[i].promise = o.promise(candidates[i].task, bound)
		}
		slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.promise, b.promise) })
		for i := range candidates {
			candidates[i].rank = min(candidates[i].rank, i)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.rank - b.rank })
	for i, c := range candidates {
		tasks[i] = c.task
	}
}

// promise is the place of the best value that a task may have.
func (o *Operator) promise(t task, bound Bound) int64 {
	best := int64(math.MaxInt64)
	for _, split := range slices.Concat(t.runs...) {
		ranged, ok := split.(table.RangedSplit)
		if !ok {
			return math.MinInt64
		}
		least, greatest := ranged.Range(o.fieldOf(bound.Column))
		if least.Null {
			return math.MinInt64
		}
		best = min(best, bound.Place(least.Int), bound.Place(greatest.Int))
	}
	return best
}

func (o *Operator) mayMatter(split table.Split) bool {
	return slices.ContainsFunc(o.Bounds, func(b Bound) bool {
		field := o.fieldOf(b.Column)
		low, high := b.Range()
		return low == math.MinInt64 && high == math.MaxInt64 || split.MayMatch(between(field, low, high)) ||
			b.NullsFirst && split.MayMatch(table.IsNull{Column: field})
	})
}

// boundTest applies a lone bound to rows.
type boundTest struct {
	bound  *keys.Bound
	column int
	rows   vector.Selection
}

func (b *boundTest) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, _ error) {
	v := columns[b.column]
	low, high := b.bound.Range()
	b.rows = vector.Resize(b.rows, len(rows))
	if v.Nulls == nil && rows.Dense() {
		return b.rows[:simd.SelectRange(b.rows, v.Ints[:len(rows)], low, high)], nil, nil
	}
	n := 0
	for _, i := range rows {
		b.rows[n] = i
		n += vector.Bit(uint64(v.Ints[i]-low) <= uint64(high-low)) | vector.Bit(v.IsNull(i))
	}
	return b.rows[:n], nil, nil
}
