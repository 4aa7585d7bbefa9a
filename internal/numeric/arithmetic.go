package numeric

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/pail/pail/internal/sqlerr"
)

const (
	// minSignificant is how many digits an inexact result has at least.
	minSignificant = 16
	// maxResultScale limits the scale that is chosen for an inexact result.
	maxResultScale = 1000
	// groupDigits is the size of PostgreSQL's own digits, which shows in the scales that it picks.
	groupDigits = 4
)

// Add returns a + b, at the greater of their scales.
func Add(a, b Numeric) Numeric {
	if a.kind|b.kind != finite {
		return addSpecial(a, b)
	}
	x, y, scale, ok := align(a, b)
	switch {
	case !ok:
	case a.negative == b.negative:
		if sum, fits := x.add(y); fits {
			return fromSmall(sum, a.negative, scale)
		}
	case x.cmp(y) >= 0:
		return fromSmall(x.sub(y), a.negative, scale)
	default:
		return fromSmall(y.sub(x), b.negative, scale)
	}
	sum := a.coefficient(scale)
	return adopt(sum.Add(sum, b.coefficient(scale)), scale)
}

// Increase sets n to Add(*n, *term). It is faster for a running sum, which soon has the greatest scale of its terms.
func (n *Numeric) Increase(term *Numeric) {
	shift := uint32(n.scale - term.scale)
	if shift <= MaxWordPower && n.negative == term.negative && n.kind|term.kind == finite && n.large == nil && term.large == nil {
		factor := powers[shift].lo
		hi, lo := bits.Mul64(term.small.lo, factor)
		over, cross := bits.Mul64(term.small.hi, factor)
		hi, wrapped := bits.Add64(hi, cross, 0)
		if sum, fits := n.small.add(uint128{hi, lo}); fits && over|wrapped == 0 {
			n.small = sum
			return
		}
	}
	*n = Add(*n, *term)
}

func addSpecial(a, b Numeric) Numeric {
	switch {
	case a.kind == b.kind && a.negative != b.negative:
		return NaN()
	case a.kind > b.kind:
		return a
	}
	return b
}

// Sub returns a - b.
func Sub(a, b Numeric) Numeric { return Add(a, b.Neg()) }

// Mul returns a * b, at the sum of their scales or else at MaxScale.
func Mul(a, b Numeric) Numeric { return mul(a, b, MaxScale) }

// MulExactly is Mul for a step in a calculation, whose scale may be beyond MaxScale.
func MulExactly(a, b Numeric) Numeric { return mul(a, b, math.MaxInt) }

func mul(a, b Numeric, maxScale int) Numeric {
	if a.kind|b.kind != finite {
		if sign := a.Sign() * b.Sign(); sign != 0 && !a.IsNaN() && !b.IsNaN() {
			return Infinity(sign)
		}
		return NaN()
	}
	scale := a.Scale() + b.Scale()
	if product, ok := a.small.mul(b.small); ok && a.large == nil && b.large == nil && scale <= maxScale {
		return fromSmall(product, a.negative != b.negative, scale)
	}
	product := a.coefficient(0)
	return adopt(product.Mul(product, b.coefficient(0)), scale).Round(min(scale, maxScale))
}

func errDivisionByZero() error { return sqlerr.New(sqlerr.DivisionByZero, "division by zero") }

// Div returns a / b, rounded at the scale that PostgreSQL picks.
func Div(a, b Numeric) (Numeric, error) {
	if a.kind|b.kind != finite || b.Sign() == 0 {
		return divideSpecial(a, b)
	}
	x, scaleX, fitsX := a.Scaled()
	if y, scaleY, fitsY := b.Scaled(); fitsX && fitsY {
		if quotient, ok := DivScaled(x, scaleX, y, scaleY); ok {
			return quotient, nil
		}
	}
	return divide(a, b, quotientScale(a, b), true).Checked()
}

// DivTrunc returns the whole part of a / b.
func DivTrunc(a, b Numeric) (Numeric, error) {
	if a.kind|b.kind != finite || b.Sign() == 0 {
		return divideSpecial(a, b)
	}
	return divide(a, b, 0, false).Checked()
}

func divideSpecial(a, b Numeric) (Numeric, error) {
	switch {
	case a.IsNaN() || b.IsNaN() || a.IsInfinite() && b.IsInfinite():
		return NaN(), nil
	case b.Sign() == 0:
		return Numeric{}, errDivisionByZero()
	case a.IsInfinite():
		return Infinity(a.Sign() * b.Sign()), nil
	}
	return Numeric{}, nil
}

// Mod returns the remainder of DivTrunc, which has the sign of a.
func Mod(a, b Numeric) (Numeric, error) {
	switch {
	case a.IsNaN() || b.IsNaN():
		return NaN(), nil
	case b.Sign() == 0:
		return Numeric{}, errDivisionByZero()
	case a.IsInfinite():
		return NaN(), nil
	case b.IsInfinite():
		return a, nil
	}
	return Sub(a, Mul(b, divide(a, b, 0, false))), nil
}

func quotientScale(a, b Numeric) int {
	weightA, firstA := a.leadingGroup()
	weightB, firstB := b.leadingGroup()
	weight := weightA - weightB
	if firstA <= firstB {
		weight--
	}
	return resultScale(minSignificant-weight*groupDigits, a, b)
}

func resultScale(wanted int, a, b Numeric) int {
	return min(max(wanted, a.Scale(), b.Scale()), maxResultScale)
}

// leadingGroup returns the position and value of n's first digit in base 10000.
func (n Numeric) leadingGroup() (weight int, first uint64) {
	if n.Sign() == 0 {
		return 0, 0
	}
	weight = n.Exponent() >> 2
	if drop := n.Scale() + weight*groupDigits; n.large == nil && drop >= 0 {
		quotient, _ := n.small.quoRem(powers[drop])
		return weight, quotient.lo
	}
	return weight, n.Shift(-weight * groupDigits).Trunc(0).small.lo
}

// divide returns a / b at a scale, with a half rounded away from zero or else truncated.
func divide(a, b Numeric, scale int, round bool) Numeric {
	shift := scale - a.Scale() + b.Scale()
	x, fitsX := a.small.shift(max(shift, 0))
	y, fitsY := b.small.shift(max(-shift, 0))
	if fitsX && fitsY && a.large == nil && b.large == nil {
		quotient, remainder := x.quoRem(y)
		if round && remainder.cmp(y.sub(remainder)) >= 0 {
			quotient, _ = quotient.add(uint128{lo: 1})
		}
		return fromSmall(quotient, a.negative != b.negative, scale)
	}
	if shift > 0 && y.hi == 0 && a.large == nil && b.large == nil { // as when one quotient is divided by another
		quotient, remainder, fits := a.small.shiftedQuoRem(shift, y.lo)
		rounded, stillFits := quotient.add(uint128{lo: bit(round && remainder >= y.lo-remainder)})
		if fits && stillFits {
			return fromSmall(rounded, a.negative != b.negative, scale)
		}
	}
	divisor := b.coefficient(b.Scale() + max(-shift, 0))
	quotient, remainder := new(big.Int).QuoRem(a.coefficient(a.Scale()+max(shift, 0)), divisor, new(big.Int))
	if round && remainder.Lsh(remainder, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(a.Sign()*b.Sign())))
	}
	return adopt(quotient, scale)
}

// Round rounds to a scale, which may be negative, with a half going away from zero.
func (n Numeric) Round(scale int) Numeric { return n.rescale(scale, true) }

// Trunc drops the digits beyond a scale, which may be negative.
func (n Numeric) Trunc(scale int) Numeric { return n.rescale(scale, false) }

func (n Numeric) rescale(scale int, round bool) Numeric {
	switch {
	case !n.IsFinite() || scale == n.Scale():
		return n
	case scale > n.Scale():
		return n.pad(scale)
	case scale >= 0 && n.Scale()-scale <= MaxWordPower && n.large == nil && n.small.hi == 0:
		divisor := powers[n.Scale()-scale].lo
		digits, rest := n.small.lo/divisor, n.small.lo%divisor
		return fromSmall(uint128{lo: digits + bit(round && rest >= divisor/2)}, n.negative, scale)
	case scale < 0:
		return divide(n.Shift(scale), FromInt(1), 0, round).Shift(-scale)
	}
	return divide(n, FromInt(1), scale, round)
}

// Floor returns the greatest whole number that is not above n.
func (n Numeric) Floor() Numeric {
	whole := n.Trunc(0)
	if Cmp(whole, n) > 0 {
		return Sub(whole, FromInt(1))
	}
	return whole
}

// Ceil returns the least whole number that is not below n.
func (n Numeric) Ceil() Numeric { return n.Neg().Floor().Neg() }

// Trim drops the zeros at the end of the fraction.
func (n Numeric) Trim() Numeric {
	if n.Sign() == 0 {
		return Numeric{}
	}
	var buffer [40]byte
	digits, scale := n.AppendDigits(buffer[:0]), n.Scale()
	for i := len(digits) - 1; scale > 0 && digits[i] == '0'; i-- {
		scale--
	}
	return n.Trunc(scale)
}

// Fit converts to numeric(precision, scale).
func (n Numeric) Fit(precision, scale int) (Numeric, error) {
	n = n.Round(scale)
	if n.IsNaN() || n.Sign() == 0 || n.IsFinite() && n.Exponent() < precision-scale {
		return n, nil
	}
	const field = "A field with precision %d, scale %d "
	err := sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow")
	switch {
	case n.IsInfinite():
		return n, err.WithDetail(field+"cannot hold an infinite value.", precision, scale)
	case precision == scale:
		return n, err.WithDetail(field+"must round to an absolute value less than 1.", precision, scale)
	}
	return n, err.WithDetail(field+"must round to an absolute value less than 10^%d.", precision, scale, precision-scale)
}
