package numeric

import "math/bits"

// DivScaled is Div for the digits and scales that FromScaled takes. It is several times faster than the general method, but fails if b is 0 or the digits get too long.
func DivScaled(a int64, aScale int, b int64, bScale int) (quotient Numeric, ok bool) {
	x, y := uint64(max(a, -a)), uint64(max(b, -b))
	weightA, firstA := leadingGroupOf(x, aScale)
	weightB, firstB := leadingGroupOf(y, bScale)
	weight := weightA - weightB
	if firstA <= firstB {
		weight--
	}
	scale := max(minSignificant-weight*groupDigits, aScale, bScale)
	shifted, fits := uint128{lo: x}.shift(scale - aScale + bScale)
	if y == 0 || !fits || scale > maxResultScale {
		return Numeric{}, false
	}
	digits, rest := shifted.quoRem(uint128{lo: y})
	var carry uint64
	if rest.lo >= y-rest.lo {
		digits.lo, carry = bits.Add64(digits.lo, 1, 0)
	}
	digits.hi += carry
	return fromSmall(digits, a^b < 0, scale), true
}

// leadingGroupOf is leadingGroup for digits that fit a word.
func leadingGroupOf(digits uint64, scale int) (weight int, first uint64) {
	if digits == 0 {
		return 0, 0
	}
	weight = (uint128{lo: digits}.digits() - scale - 1) >> 2
	drop := scale + weight*groupDigits
	if drop < 0 {
		return weight, digits * powers[-drop].lo
	}
	return weight, digits / powers[drop].lo
}
