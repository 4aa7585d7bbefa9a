package function

import (
	"errors"

	"github.com/pail/pail/internal/memory"
)

// unreservedBytes is the most that the calls on one row may make without a reservation.
const unreservedBytes = 1 << 20

// ErrTooWide refuses a batch whose values would pass a Budget. The evaluator then tries fewer rows.
var ErrTooWide = errors.New("the batch is too wide")

// Budget counts the bytes that the calls of one compiled expression make for one batch. Several rows must stay
// within a fixed size. A single row may pass it, and then reserves what it needs. A nil Budget allows anything.
type Budget struct {
	limit, made int64
	rows        int
	held        *memory.Holding
}

// NewBudget returns a budget of limit bytes for each batch. With no account, it reserves nothing.
func NewBudget(limit int64, account *memory.Account) *Budget {
	b := &Budget{limit: limit}
	if account != nil {
		b.held = new(account.NewHolding())
	}
	return b
}

// Begin starts on a batch of so many rows.
func (b *Budget) Begin(rows int) { b.rows, b.made = rows, 0 }

// Spend is called before so many bytes are made. It is negative for bytes that were not made after all.
func (b *Budget) Spend(bytes int64) error {
	if b == nil {
		return nil
	}
	switch b.made += bytes; {
	case b.rows > 1 && b.made > b.limit:
		return ErrTooWide
	case b.rows > 1 || b.held == nil || b.made <= max(unreservedBytes, b.held.Bytes()):
		return nil
	}
	return b.held.Resize(b.made)
}

// IsRoomy reports whether a batch of twice as many such rows would be well within the budget.
func (b *Budget) IsRoomy() bool { return 3*b.made < b.limit }

// End follows the last use of the batch's values.
func (b *Budget) End() {
	if b.held != nil && b.held.Bytes() > 0 {
		b.held.Release()
	}
}
