// Package numeric is PostgreSQL's numeric: unbounded, with a scale for each value.
package numeric

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"unsafe"

	"github.com/pail/pail/internal/sqlerr"
)

// PostgreSQL's limits on the digits before and after the point.
const (
	MaxWholeDigits = 131072
	MaxScale       = 16383
)

type kind uint8

// The kinds are in the order of their magnitudes.
const (
	finite kind = iota
	infinite
	notANumber
)

// Numeric is an immutable decimal number. The zero value is 0. Use Cmp to compare values.
type Numeric struct {
	small uint128  // the magnitude of the digits
	large *big.Int // instead of small, only if that is too narrow
	form
}

// form is a struct of its own because the compiler keeps only structs of up to four fields in registers.
type form struct {
	scale    int32
	negative bool
	kind     kind
}

// HeapBytes is the memory that the digits take outside the value itself.
func (n Numeric) HeapBytes() int64 {
	if n.large == nil {
		return 0
	}
	return int64(unsafe.Sizeof(*n.large)) + int64(cap(n.large.Bits()))*bits.UintSize/8
}

// NaN returns the value that is not a number, which is greater than all others.
func NaN() Numeric { return Numeric{form: form{kind: notANumber}} }

// Infinity returns the infinity of the given sign.
func Infinity(sign int) Numeric { return Numeric{form: form{kind: infinite, negative: sign < 0}} }

// FromInt returns n with no digits after the point.
func FromInt(n int64) Numeric { return FromScaled(n, 0) }

// FromScaled returns coef / 10^scale, shown with scale digits after the point. The scale is not negative.
func FromScaled(coef int64, scale int) Numeric {
	sign := coef >> 63
	return Numeric{small: uint128{lo: uint64(coef ^ sign - sign)}, form: form{scale: int32(scale), negative: coef < 0}}
}

// FromInt128 is FromScaled for a coefficient in two's complement.
func FromInt128(hi int64, lo uint64, scale int) Numeric {
	magnitude := uint128{uint64(hi), lo}
	if hi < 0 {
		magnitude = uint128{}.sub(magnitude)
	}
	if scale < 0 {
		return fromSmall(magnitude, hi < 0, 0).Shift(-scale)
	}
	return fromSmall(magnitude, hi < 0, scale)
}

// FromBig is FromScaled for a coefficient of any size, and any scale. It does not keep coef.
func FromBig(coef *big.Int, scale int) Numeric { return adopt(new(big.Int).Set(coef), scale) }

func fromSmall(magnitude uint128, negative bool, scale int) Numeric {
	return Numeric{small: magnitude, form: form{scale: int32(scale), negative: negative && !magnitude.isZero()}}
}

// adopt is FromBig for a coefficient that nothing else refers to.
func adopt(coef *big.Int, scale int) Numeric {
	if scale < 0 {
		coef.Mul(coef, bigPower(-scale))
		scale = 0
	}
	n := Numeric{form: form{scale: int32(scale), negative: coef.Sign() < 0}}
	if coef.BitLen() > 128 {
		n.large = coef.Abs(coef)
		return n
	}
	var b [16]byte
	coef.FillBytes(b[:])
	n.small = uint128{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
	return n
}

// coefficient returns a fresh copy of the signed digits at a scale no less than n's.
func (n Numeric) coefficient(scale int) *big.Int {
	var coef *big.Int
	if n.large != nil {
		coef = new(big.Int).Set(n.large)
	} else {
		coef = n.small.big()
	}
	if scale > n.Scale() {
		coef.Mul(coef, bigPower(scale-n.Scale()))
	}
	if n.negative {
		coef.Neg(coef)
	}
	return coef
}

// Scaled is the inverse of FromScaled. It fails if n is not finite or its digits do not fit.
func (n Numeric) Scaled() (coef int64, scale int, ok bool) {
	coef = int64(n.small.lo)
	if n.negative {
		coef = -coef
	}
	return coef, int(n.scale), n.kind == finite && n.large == nil && n.small.hi == 0 && coef < 0 == n.negative
}

// Unscaled returns n * 10^scale, if that is a whole number.
func (n Numeric) Unscaled(scale int) (*big.Int, bool) {
	whole, ok := n.wholeAt(scale)
	if !ok {
		return nil, false
	}
	return whole.coefficient(0), true
}

// Int64At returns n * 10^scale, if that is a whole number that fits.
func (n Numeric) Int64At(scale int) (int64, bool) {
	if coef, own, ok := n.Scaled(); ok && uint(own-scale) <= MaxWordPower {
		divisor := int64(powers[own-scale].lo)
		return coef / divisor, coef%divisor == 0
	}
	whole, exact := n.wholeAt(scale)
	coef, _, fits := whole.Scaled()
	return coef, exact && fits
}

func (n Numeric) wholeAt(scale int) (Numeric, bool) {
	shifted := n.Shift(scale)
	whole := shifted.Trunc(0)
	return whole, n.IsFinite() && Cmp(whole, shifted) == 0
}

// Shift returns n * 10^places exactly, by moving the point.
func (n Numeric) Shift(places int) Numeric {
	if !n.IsFinite() {
		return n
	}
	if places > n.Scale() {
		n = n.pad(places)
	}
	n.scale -= int32(places)
	return n
}

// pad appends zeros until n has the given scale.
func (n Numeric) pad(scale int) Numeric {
	if magnitude, ok := n.small.shift(scale - n.Scale()); ok && n.large == nil {
		return fromSmall(magnitude, n.negative, scale)
	}
	return adopt(n.coefficient(scale), scale)
}

// Scale is the number of digits shown after the point.
func (n Numeric) Scale() int { return int(n.scale) }

// IsFinite reports whether n is neither NaN nor an infinity.
func (n Numeric) IsFinite() bool { return n.kind == finite }

// IsNaN reports whether n is NaN.
func (n Numeric) IsNaN() bool { return n.kind == notANumber }

// IsInfinite reports whether n is an infinity.
func (n Numeric) IsInfinite() bool { return n.kind == infinite }

// IsInteger reports whether n is finite and has no fraction.
func (n Numeric) IsInteger() bool {
	_, ok := n.wholeAt(0)
	return ok
}

// Sign is -1, 0 or 1. That of NaN is 1, as it sorts last.
func (n Numeric) Sign() int {
	switch {
	case n.negative:
		return -1
	case n.kind == finite && n.large == nil && n.small.isZero():
		return 0
	}
	return 1
}

// Neg returns -n.
func (n Numeric) Neg() Numeric {
	n.negative = n.Sign() > 0 && !n.IsNaN()
	return n
}

// Abs returns the magnitude of n.
func (n Numeric) Abs() Numeric {
	n.negative = false
	return n
}

// digits counts the digits of the coefficient: none for zero.
func (n Numeric) digits() int {
	if n.large == nil {
		return n.small.digits()
	}
	count := int(float64(n.large.BitLen()) * (math.Ln2 / math.Ln10))
	if n.large.Cmp(bigPower(count)) >= 0 {
		count++
	}
	return count
}

// Exponent is the power of ten of the leading digit of a finite n that is not zero.
func (n Numeric) Exponent() int { return n.digits() - n.Scale() - 1 }

// Checked returns n, or an error if it is too large for PostgreSQL.
func (n Numeric) Checked() (Numeric, error) {
	if n.large != nil && n.large.BitLen() > 3*MaxWholeDigits && n.Exponent() >= MaxWholeDigits {
		return Numeric{}, errOverflow()
	}
	return n, nil
}

func errOverflow() error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
}

// Cmp orders two values, whatever their scales.
func Cmp(a, b Numeric) int {
	switch {
	case a.negative && b.negative:
		return cmpMagnitudes(b, a)
	case a.negative:
		return -1
	case b.negative:
		return 1
	}
	return cmpMagnitudes(a, b)
}

func cmpMagnitudes(a, b Numeric) int {
	if a.kind|b.kind != finite {
		return cmp.Compare(a.kind, b.kind)
	}
	x, y, scale, ok := align(a, b)
	if ok {
		return x.cmp(y)
	}
	return a.coefficient(scale).CmpAbs(b.coefficient(scale))
}

// align returns the greater scale and, if they fit, both magnitudes at it.
func align(a, b Numeric) (x, y uint128, scale int, ok bool) {
	x, y, scale, ok = a.small, b.small, a.Scale(), true
	if a.scale > b.scale {
		y, ok = y.shift(int(a.scale - b.scale))
	} else if a.scale < b.scale {
		x, ok = x.shift(int(b.scale - a.scale))
		scale = b.Scale()
	}
	return x, y, scale, ok && a.large == nil && b.large == nil
}
