package numeric

import (
	"math"
	"math/bits"
)

// DivScaled is Div for the digits and scales that FromScaled takes. It is several times faster than the general method, but fails if b is 0 or the digits get too long.
func DivScaled(a int64, aScale int, b int64, bScale int) (quotient Numeric, ok bool) {
	x, y := uint64(max(a, -a)), uint64(max(b, -b))
	weightA, firstA := leadingGroupOf(x, aScale)
	weightB, firstB := leadingGroupOf(y, bScale)
	weight := weightA - weightB - int(bit(firstA <= firstB))
	scale := max(minSignificant-weight*groupDigits, aScale, bScale)
	var shifted uint128
	fits := true
	// The power of ten is taken in two factors, since whether it fits one word is as good as random.
	shift := scale - aScale + bScale
	second := min(shift, MaxWordPower)
	if high, low := bits.Mul64(x, powers[min(shift-second, MaxWordPower)].lo); high == 0 && shift <= 2*MaxWordPower {
		shifted.hi, shifted.lo = bits.Mul64(low, powers[second].lo)
	} else {
		shifted, fits = uint128{lo: x}.shift(shift)
	}
	if y == 0 || !fits || scale > maxResultScale {
		return Numeric{}, false
	}
	// Whether a quotient of 16 to 20 digits needs a second word is as good as random, so this always divides twice.
	var digits uint128
	var rest uint64
	digits.hi = shifted.hi / y
	digits.lo, rest = bits.Div64(shifted.hi%y, shifted.lo, y)
	var carry uint64
	digits.lo, carry = bits.Add64(digits.lo, bit(rest >= y-rest), 0)
	digits.hi += carry
	return fromSmall(digits, a^b < 0, scale), true
}

var reciprocals = func() (r [maxPower + 1]float64) {
	for i := range r {
		r[i] = math.Pow10(-i)
	}
	return r
}()

// leadingGroupOf is leadingGroup for digits that fit a word.
func leadingGroupOf(digits uint64, scale int) (weight int, first uint64) {
	if digits == 0 {
		return 0, 0
	}
	count := bits.Len64(digits) * 1233 >> 12 // as in uint128.digits
	weight = (count + int(bit(digits >= powers[count].lo)) - scale - 1) >> 2
	drop := scale + weight*groupDigits
	digits, drop = digits*powers[max(-drop, 0)].lo, max(drop, 0)
	if digits < 1<<40 { // Adding a half then outweighs the product's error, and carries into no further digit.
		return weight, uint64(int64((float64(int64(digits)) + 0.5) * reciprocals[drop]))
	}
	return weight, digits / powers[drop].lo
}

// bit compiles to no branch, which matters where the outcome is as good as random.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
