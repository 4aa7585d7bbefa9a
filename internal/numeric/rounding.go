package numeric

import "math/bits"

// MaxWordPower is the greatest power of ten that an int64 holds.
const MaxWordPower = 18

// Rounding says from which remainders on a quotient that was cut towards zero goes down or up by one.
type Rounding func(divisor int64) (down, up int64)

// ToNearest takes a half away from zero.
func ToNearest(divisor int64) (down, up int64) { return -(divisor + 1) / 2, (divisor + 1) / 2 }

// ToZero truncates.
func ToZero(divisor int64) (down, up int64) { return -divisor, divisor }

// ToFloor rounds down.
func ToFloor(divisor int64) (down, up int64) { return -1, divisor }

// ToCeiling rounds up.
func ToCeiling(divisor int64) (down, up int64) { return -divisor, 1 }

// Drop takes the last so many digits, at most MaxWordPower, off the chosen rows.
func (r Rounding) Drop(out, in []int64, rows []uint32, digits int) {
	divisor := int64(powers[digits].lo)
	down, up := r(divisor)
	for _, i := range rows {
		whole, rest := in[i]/divisor, in[i]%divisor
		// Each shift gives -1 if the remainder reaches its threshold.
		out[i] = whole - (up-1-rest)>>63 + (rest-down-1)>>63
	}
}

// RoundEach writes the digits of the chosen rows, rounded to a scale that is not negative. It fails if any do not fit.
func RoundEach(out []int64, in []Numeric, rows []uint32, scale int) (ok bool) {
	for _, i := range rows {
		n := &in[i]
		drop := uint(n.Scale() - scale)
		if drop > MaxWordPower+1 || n.large != nil || n.kind != finite || n.small.hi >= powers[drop].lo>>2 {
			if out[i], _, ok = n.Round(scale).Scaled(); !ok {
				return false
			}
			continue
		}
		divisor := powers[drop].lo
		digits, rest := bits.Div64(n.small.hi, n.small.lo, divisor) // below 2^62
		sign := -int64(bit(n.negative))
		out[i] = int64(digits+bit(rest >= divisor-rest)) ^ sign - sign
	}
	return true
}
