package keys

import (
	"math"
	"sync/atomic"

	"github.com/pail/pail/internal/types"
)

// Bound is how a top-N sort, a min or a max tells the scan under it which integers still matter.
// It is safe for concurrent use.
type Bound struct {
	types.Direction
	// worst is the place of the last value that may matter.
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

// Place returns a number that is less for a value that comes sooner.
func (b *Bound) Place(value int64) int64 {
	if b.Descending {
		return ^value
	}
	return value
}

// Tighten says that no value after this one matters, and whether its equals do.
func (b *Bound) Tighten(value int64, tiesMatter bool) {
	place := b.Place(value)
	if !tiesMatter && place > math.MinInt64 {
		place--
	}
	for worst := b.worst.Load(); place < worst && !b.worst.CompareAndSwap(worst, place); {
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
