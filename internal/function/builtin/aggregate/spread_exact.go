package aggregate

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// exactSpread is a variance or a standard deviation of integers or numerics.
type exactSpread struct {
	spread
	values, squares exactSum
	squared         [1]*vector.Vector
}

func (s spread) newExact(function.Site) function.Accumulator {
	return &exactSpread{spread: s, values: exactSum{scale: noScale}, squares: exactSum{scale: noScale}, squared: [1]*vector.Vector{{}}}
}

func (a *exactSpread) Grow(n int)   { a.values.Grow(n); a.squares.Grow(n) }
func (a *exactSpread) Clear()       { a.values.Clear(); a.squares.Clear() }
func (a *exactSpread) Bytes() int64 { return a.values.Bytes() + a.squares.Bytes() }

func (a *exactSpread) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	square(a.squared[0], args[0], rows)
	return cmp.Or(a.values.Add(groups, args, rows), a.squares.Add(groups, a.squared[:], rows))
}

func (a *exactSpread) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	square(a.squared[0], args[0], rows)
	return cmp.Or(a.values.AddTo(group, args, rows), a.squares.AddTo(group, a.squared[:], rows))
}

func square(out, v *vector.Vector, rows vector.Selection) {
	if scale := 2 * v.Scale * vector.Bit(v.Storage == types.AsDecimal); v.Storage != types.AsNumeric && scale <= numeric.MaxScale {
		out.ResetDecimal(scale, rows.Span())
		var used int64
		for _, i := range rows {
			out.Ints[i], used = v.Ints[i]*v.Ints[i], used|(v.Ints[i]^v.Ints[i]>>63)
		}
		if used < 1<<31 {
			return
		}
	}
	out.Reset(types.AsNumeric, rows.Span())
	for _, i := range rows {
		var n numeric.Numeric
		if v.Storage == types.AsInt {
			n = numeric.FromInt(v.Ints[i])
		} else {
			n = v.NumericAt(i)
		}
		out.Numerics[i] = numeric.MulExactly(n, n)
	}
}

func (a *exactSpread) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*exactSpread)
	return cmp.Or(a.values.Merge(to, &source.values, from), a.squares.Merge(to, &source.squares, from))
}

func (a *exactSpread) Result(out *vector.Vector, first, n int) (err error) {
	out.Reset(types.AsNumeric, n)
	for i := 0; i < n && err == nil; i++ {
		var done bool
		if out.Numerics[i], done = a.ofNarrow(first + i); done {
			continue
		}
		if values := a.values.wide(first + i); values.count > int64(a.sample) {
			out.Numerics[i], err = a.of(values, a.squares.wide(first+i).sum)
		} else {
			out.SetNull(uint32(i))
		}
	}
	out.Narrow(vector.All(n))
	return err
}

// ofNarrow is of for a group whose arithmetic fits 64 bits, and is otherwise false.
func (a *exactSpread) ofNarrow(group int) (_ numeric.Numeric, ok bool) {
	sum, count, sumFits := a.values.narrow(group)
	squares, _, squaresFit := a.squares.narrow(group)
	high, product := bits.Mul64(uint64(count), uint64(squares))
	if !sumFits || !squaresFit || high != 0 || product > math.MaxInt64 || count <= int64(a.sample) || count > math.MaxInt32 {
		return numeric.Numeric{}, false
	}
	numerator := int64(product) - sum*sum // the square of a sum is at most count times the sum of the squares
	if numerator == 0 {
		return numeric.Numeric{}, true
	}
	result, ok := numeric.DivScaled(numerator, a.squares.scale, count*(count-int64(a.sample)), 0)
	if a.root {
		result = result.SqrtAt(result.Scale())
	}
	return result, ok
}

func (a *exactSpread) of(values wideTotal, squares numeric.Numeric) (numeric.Numeric, error) {
	n := numeric.FromInt(values.count)
	numerator := numeric.Sub(numeric.MulExactly(n, squares), numeric.MulExactly(values.sum, values.sum))
	if numerator.Sign() <= 0 {
		return numeric.Numeric{}, nil
	}
	result, err := numeric.Div(numerator, numeric.Mul(n, numeric.FromInt(values.count-int64(a.sample))))
	if a.root && result.IsFinite() {
		result = result.SqrtAt(result.Scale())
	}
	return result, err
}
