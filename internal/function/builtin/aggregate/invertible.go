package aggregate

import (
	"math/bits"

	"github.com/pail/pail/internal/function"
)

var _, _ function.Invertible = (*counter)(nil), (*exactSum)(nil)

func (*counter) CanSubtract() bool { return true }

func (a *counter) Subtract(to []uint32, other function.Accumulator, from []uint32) {
	source, _ := other.(*counter)
	for k, group := range to {
		a.counts[group] -= source.counts[from[k]]
	}
}

// CanSubtract holds while the values have one scale. A longer scale, a NaN or an infinity would outlast its row.
func (a *exactSum) CanSubtract() bool { return len(a.others) == 0 }

func (a *exactSum) Subtract(to []uint32, other function.Accumulator, from []uint32) {
	source, _ := other.(*exactSum)
	for k, group := range to {
		t, part := &a.totals[group], source.totals[from[k]]
		lo, borrow := bits.Sub64(t.lo, part.lo, 0)
		t.lo, t.hi, t.count = lo, t.hi-part.hi-int64(borrow), t.count-part.count
	}
}
