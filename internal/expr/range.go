package expr

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/simd"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// integerRange is empty if low is above high.
type integerRange struct{ low, high int64 }

func rangeOf(op types.Comparison, bound int64) integerRange {
	switch {
	case op == types.Equal:
		return integerRange{bound, bound}
	case op == types.LessOrEqual:
		return integerRange{math.MinInt64, bound}
	case op == types.GreaterOrEqual:
		return integerRange{bound, math.MaxInt64}
	case op == types.Less && bound > math.MinInt64:
		return integerRange{math.MinInt64, bound - 1}
	case op == types.Greater && bound < math.MaxInt64:
		return integerRange{bound + 1, math.MaxInt64}
	}
	return integerRange{1, 0}
}

// selectRange needs one unsigned comparison for each value. out may be rows.
func selectRange(out vector.Selection, values []int64, low, high int64, rows vector.Selection) int {
	if rows.Dense() {
		return simd.SelectRange(out, values[:len(rows)], low, high)
	}
	n, width := 0, uint64(high-low)
	for _, i := range rows {
		out[n] = i
		n += vector.Bit(uint64(values[i]-low) <= width)
	}
	return n
}

// boundOn returns the column of integers or numerics that a condition bounds by a literal, or nil.
func boundOn(e plan.Expr) *plan.Column {
	if c, ok := e.(*plan.Compare); ok && c.Op != types.NotEqual && !c.NullSafe {
		column, _ := c.Left.(*plan.Column)
		literal, _ := c.Right.(*plan.Const)
		if column != nil && literal != nil && !literal.Value.Null && (column.Type.Storage() == types.AsInt || column.Type.Storage() == types.AsNumeric) {
			return column
		}
	}
	return nil
}

// JoinRanges moves each bound on a column up to the first, and joins them with AND, which is then tested in one pass.
func JoinRanges(conditions []plan.Expr) []plan.Expr {
	var joined []plan.Expr
	places := map[*plan.Column]int{}
	for _, e := range conditions {
		column := boundOn(e)
		if at, seen := places[column]; seen && column != nil {
			joined[at] = plan.NewAnd(plan.Conjuncts(joined[at], e)...)
		} else {
			places[column], joined = len(joined), append(joined, e)
		}
	}
	return joined
}

// rangeTest is a predicate that bounds one column.
type rangeTest struct {
	column int
	bounds []*plan.Compare
	// general serves the vectors whose digits cannot be compared with the bounds'.
	general Filter
	// digits is the range for vectors of the given scale, if exact.
	digits integerRange
	scale  int
	exact  bool
	yes    vector.Selection
}

func (c *compiler) rangeTest(e plan.Expr) *rangeTest {
	parts := plan.Conjuncts(e)
	if len(parts) == 0 {
		return nil
	}
	column := boundOn(parts[0])
	r := &rangeTest{column: slices.Index(c.columns, column), scale: -1}
	for _, part := range parts {
		if r.column < 0 || boundOn(part) != column {
			return nil
		}
		bound, _ := part.(*plan.Compare)
		r.bounds = append(r.bounds, bound)
	}
	r.general = c.conditions(parts)
	return r
}

func (r *rangeTest) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, _ error) {
	v := columns[r.column]
	if scale := v.Scale * vector.Bit(v.Storage == types.AsDecimal); scale != r.scale {
		r.adopt(scale)
	}
	switch {
	case v.Storage == types.AsNumeric || !r.exact:
		return r.general.Test(columns, rows)
	case r.digits.low > r.digits.high:
		return nil, nil, nil
	}
	// Any integer may be tested, so nulls are dropped last, from the fewest rows.
	r.yes = vector.Resize(r.yes, len(rows))
	r.yes = r.yes[:selectRange(r.yes, v.Ints, r.digits.low, r.digits.high, rows)]
	return vector.NotNull(columns[r.column:r.column+1], r.yes, &r.yes), nil, nil
}

func (r *rangeTest) adopt(scale int) {
	r.scale, r.exact, r.digits = scale, true, integerRange{math.MinInt64, math.MaxInt64}
	for _, bound := range r.bounds {
		literal, _ := bound.Right.(*plan.Const)
		digits, exact := literal.Value.Int, true
		if literal.Type.Storage() == types.AsNumeric {
			digits, exact = literal.Value.Numeric.Int64At(scale)
		}
		own := rangeOf(bound.Op, digits)
		r.digits, r.exact = integerRange{max(r.digits.low, own.low), min(r.digits.high, own.high)}, r.exact && exact
	}
}
