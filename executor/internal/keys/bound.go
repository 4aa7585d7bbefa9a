package keys

import (
	"math"
	"sync/atomic"

	"github.com/pail/pail/internal/types"
)

// Bound is how a top-N sort tells the scan under it which integers its first key must have to still matter.
// It is safe for concurrent use.
type Bound struct {
	types.Direction
	// worst is the last value that may matter, complemented if the order is descending.
	worst atomic.Int64
}

// NewBound returns a bound that passes every value.
func NewBound(direction types.Direction) *Bound {
	b := &Bound{Direction: direction}
	b.Reset()
	return b
}

// Reset passes every value again.
func (b *Bound) Reset() { b.worst.Store(math.MaxInt64) }

// Tighten says that no value after this one matters.
func (b *Bound) Tighten(value int64) {
	if b.Descending {
		value = ^value
	}
	for worst := b.worst.Load(); value < worst && !b.worst.CompareAndSwap(worst, value); {
		worst = b.worst.Load()
	}
}

// Range returns the values that matter. Nulls always may.
func (b *Bound) Range() (low, high int64) {
	if b.Descending {
		return ^b.worst.Load(), math.MaxInt64
	}
	return math.MinInt64, b.worst.Load()
}
