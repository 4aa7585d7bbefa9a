package numeric

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

type uint128 struct{ hi, lo uint64 }

// maxPower is the greatest power of ten that a uint128 holds.
const maxPower = 38

var powers = func() (p [maxPower + 1]uint128) {
	p[0].lo = 1
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].mul(uint128{lo: 10})
	}
	return p
}()

func (a uint128) isZero() bool { return a.hi|a.lo == 0 }

func (a uint128) cmp(b uint128) int {
	if a.hi != b.hi {
		return cmp.Compare(a.hi, b.hi)
	}
	return cmp.Compare(a.lo, b.lo)
}

func (a uint128) add(b uint128) (sum uint128, ok bool) {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi, carry := bits.Add64(a.hi, b.hi, carry)
	return uint128{hi, lo}, carry == 0
}

func (a uint128) sub(b uint128) uint128 {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return uint128{a.hi - b.hi - borrow, lo}
}

func (a uint128) mul(b uint128) (product uint128, ok bool) {
	if a.hi != 0 {
		a, b = b, a
	}
	hi, lo := bits.Mul64(a.lo, b.lo)
	over, cross := bits.Mul64(a.lo, b.hi)
	hi, carry := bits.Add64(hi, cross, 0)
	return uint128{hi, lo}, a.hi|over|carry == 0
}

// shift multiplies by 10^n.
func (a uint128) shift(n int) (uint128, bool) {
	switch {
	case n == 0 || a.isZero():
		return a, true
	case n > maxPower:
		return a, false
	}
	return a.mul(powers[n])
}

func (a uint128) quoRem(b uint128) (quotient, remainder uint128) {
	if b.hi == 0 {
		if a.hi < b.lo {
			quotient.lo, remainder.lo = bits.Div64(a.hi, a.lo, b.lo)
		} else {
			quotient.hi = a.hi / b.lo
			quotient.lo, remainder.lo = bits.Div64(a.hi%b.lo, a.lo, b.lo)
		}
		return quotient, remainder
	}
	// Dividing by the top 64 bits of b gives a quotient that is at most one too small.
	n := uint(bits.LeadingZeros64(b.hi))
	estimate, _ := bits.Div64(a.hi>>1, a.hi<<63|a.lo>>1, b.hi<<n|b.lo>>(64-n))
	quotient.lo = max(estimate>>(63-n), 1) - 1
	product, _ := quotient.mul(b)
	if remainder = a.sub(product); remainder.cmp(b) >= 0 {
		quotient.lo++
		remainder = remainder.sub(b)
	}
	return quotient, remainder
}

// shiftedQuoRem divides a times 10^shift, which need not fit, by long division. It is false if the quotient does not fit.
func (a uint128) shiftedQuoRem(shift int, b uint64) (quotient uint128, remainder uint64, ok bool) {
	quotient, rest := a.quoRem(uint128{lo: b})
	remainder = rest.lo
	for ; shift > 0; shift -= MaxWordPower {
		factor := powers[min(shift, MaxWordPower)]
		hi, lo := bits.Mul64(remainder, factor.lo)
		var digits uint128
		digits.lo, remainder = bits.Div64(hi, lo, b)
		shifted, fits := quotient.mul(factor)
		if quotient, ok = shifted.add(digits); !fits || !ok {
			return quotient, 0, false
		}
	}
	return quotient, remainder, true
}

// roundedRoot returns the whole number nearest to the square root of a, which is below 2^124.
func (a uint128) roundedRoot() uint64 {
	if a.isZero() {
		return 0
	}
	// A float has 53 right bits, and a step of Newton's doubles them. It never ends below the root's whole part.
	root := uint64(math.Sqrt(float64(a.hi)*(1<<64) + float64(a.lo)))
	quotient, _ := a.quoRem(uint128{lo: root})
	for root = (root + quotient.lo) / 2; ; root-- {
		if square, _ := (uint128{lo: root}).mul(uint128{lo: root}); square.cmp(a) <= 0 {
			if a.sub(square).cmp(uint128{lo: root}) > 0 {
				root++
			}
			return root
		}
	}
}

// digits counts decimal digits: none for zero.
func (a uint128) digits() int {
	length := bits.Len64(a.lo)
	if a.hi != 0 {
		length = 64 + bits.Len64(a.hi)
	}
	n := length * 1233 >> 12 // 1233/4096 is just under log10(2)
	if a.cmp(powers[n]) >= 0 {
		n++
	}
	return n
}

func (a uint128) big() *big.Int {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], a.hi)
	binary.BigEndian.PutUint64(b[8:], a.lo)
	return new(big.Int).SetBytes(b[:])
}

func bigPower(n int) *big.Int {
	if n <= maxPower {
		return powers[n].big()
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}
