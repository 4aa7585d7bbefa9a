package expr

import (
	"cmp"
	"math"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

type comparison struct {
	operands
	op       types.Comparison
	typ      types.Type
	nullSafe bool

	nulls                nullSplit
	yes, withNull, total vector.Selection
	rescaled             []int64
}

func (c *compiler) comparison(e *plan.Compare) Condition {
	return &comparison{operands: newOperands(c.value(e.Left), c.value(e.Right)), op: e.Op, typ: e.Left.ResultType(), nullSafe: e.NullSafe}
}

func (c *comparison) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, err error) {
	args, err := c.eval(columns, rows)
	if err != nil {
		return nil, nil, err
	}
	a, b := args[0], args[1]
	live, unknown := c.nulls.split(rows, args...)
	if c.yes = vector.Resize(c.yes, len(live)); len(live) > 0 {
		c.yes = c.yes[:c.compare(a, b, live)]
	}
	if !c.nullSafe || len(unknown) == 0 {
		return c.yes, unknown, nil
	}
	c.withNull = c.withNull[:0]
	for _, i := range unknown {
		if (a.IsNull(i) == b.IsNull(i)) == (c.op == types.Equal) {
			c.withNull = append(c.withNull, i)
		}
	}
	c.total = vector.Merge(c.yes, c.withNull, c.total)
	return c.total, nil, nil
}

// compare writes the rows that pass to c.yes, and returns their number.
func (c *comparison) compare(a, b *vector.Vector, rows vector.Selection) int {
	op := c.op
	if a.Constant {
		a, b, op = b, a, op.Flipped()
	}
	switch {
	case a.Storage == types.AsInt, a.Storage == types.AsDecimal && b.Storage == types.AsDecimal && a.Scale == b.Scale:
		if b.Constant {
			return selectAgainst(c.yes, a.Ints, op, b.Ints[rows[0]], rows)
		}
		return selectOrdered(c.yes, a.Ints, op, b.Ints, rows)
	case a.Storage == types.AsDecimal || a.Storage == types.AsNumeric:
		return c.compareNumerics(a, op, b, rows)
	case a.Storage == types.AsFloat:
		return selectBy(c.yes, op, rows, func(i uint32) int { return compareFloats(a.Floats[i], b.Floats[i]) })
	case c.typ.ComparesBytewise():
		return selectOrdered(c.yes, a.Strings, op, b.Strings, rows)
	}
	return selectBy(c.yes, op, rows, func(i uint32) int { return codec.Compare(c.typ, a.Value(i), b.Value(i)) })
}

func (c *comparison) compareNumerics(a *vector.Vector, op types.Comparison, b *vector.Vector, rows vector.Selection) int {
	if a.Storage == types.AsDecimal && b.Constant {
		bound := b.NumericAt(rows[0])
		cut := bound.Trunc(a.Scale)
		if coef, ok := cut.Int64At(a.Scale); ok {
			return selectAgainstCut(c.yes, a.Ints, op, coef, numeric.Cmp(bound, cut), rows)
		}
	}
	if a.Storage == types.AsDecimal && b.Storage == types.AsDecimal {
		if a.Scale > b.Scale {
			a, b, op = b, a, op.Flipped()
		}
		if c.rescale(a, b.Scale, rows) {
			return selectOrdered(c.yes, c.rescaled, op, b.Ints, rows)
		}
	}
	return selectBy(c.yes, op, rows, func(i uint32) int { return numeric.Cmp(a.NumericAt(i), b.NumericAt(i)) })
}

// rescale writes v's digits at a larger scale to c.rescaled, if they all fit.
func (c *comparison) rescale(v *vector.Vector, scale int, rows vector.Selection) bool {
	factor, ok := numeric.FromScaled(1, v.Scale).Int64At(scale)
	if !ok {
		return false
	}
	c.rescaled = vector.Resize(c.rescaled, rows.Span())
	limit := math.MaxInt64 / factor
	for _, i := range rows {
		if v.Ints[i] > limit || v.Ints[i] < -limit {
			return false
		}
		c.rescaled[i] = v.Ints[i] * factor
	}
	return true
}

// compareFloats puts NaN above all numbers, as PostgreSQL does, where cmp puts it below.
func compareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

// selectAgainstCut compares with a bound that may have more places than the values, as an average does. cut is the bound
// without those places, and side is the sign of what they add.
func selectAgainstCut(out vector.Selection, values []int64, op types.Comparison, cut int64, side int, rows vector.Selection) int {
	switch below := op == types.Less || op == types.LessOrEqual; {
	case side == 0:
	case op == types.Equal:
		return 0
	case op == types.NotEqual:
		return copy(out, rows)
	case below && side > 0:
		op = types.LessOrEqual
	case below:
		op = types.Less
	case side > 0:
		op = types.Greater
	default:
		op = types.GreaterOrEqual
	}
	return selectAgainst(out, values, op, cut, rows)
}

func selectAgainst(out vector.Selection, values []int64, op types.Comparison, bound int64, rows vector.Selection) int {
	if op == types.NotEqual { // every value of the circle from the next round to the previous
		return selectRange(out, values, bound+1, bound-1, rows)
	}
	if r := rangeOf(op, bound); r.low <= r.high {
		return selectRange(out, values, r.low, r.high, rows)
	}
	return 0
}

func selectOrdered[T int64 | string](out vector.Selection, a []T, op types.Comparison, b []T, rows vector.Selection) int {
	if op == types.Greater || op == types.LessOrEqual {
		a, b, op = b, a, op.Flipped()
	}
	n := 0
	if op == types.Equal || op == types.NotEqual {
		want := op == types.Equal
		for _, i := range rows {
			out[n] = i
			n += vector.Bit((a[i] == b[i]) == want)
		}
		return n
	}
	want := op == types.Less
	for _, i := range rows {
		out[n] = i
		n += vector.Bit((a[i] < b[i]) == want)
	}
	return n
}

func selectBy(out vector.Selection, op types.Comparison, rows vector.Selection, order func(uint32) int) int {
	n := 0
	for _, i := range rows {
		out[n] = i
		n += vector.Bit(op.Holds(order(i)))
	}
	return n
}
