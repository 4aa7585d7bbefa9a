package write

import (
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// MaxDigits is the greatest precision of a decimal that all engines read.
const MaxDigits = 38

// Digits measures some numerics, to find a decimal that holds them all. The zero value has seen none.
type Digits struct {
	// whole counts the digits before the point. After it, scale counts all that are shown, and needed all but trailing zeros.
	whole, scale, needed int
	notFinite            bool
}

func wholeDigits(n numeric.Numeric) int {
	if n.Sign() == 0 {
		return 0
	}
	return max(n.Exponent()+1, 0)
}

// Add takes one more.
func (d *Digits) Add(n numeric.Numeric) {
	if !n.IsFinite() {
		d.notFinite = true
		return
	}
	if d.whole, d.scale = max(d.whole, wholeDigits(n)), max(d.scale, n.Scale()); n.Scale() > d.needed {
		d.needed = max(d.needed, n.Trim().Scale())
	}
}

// AddRows takes those of some rows that are not null.
func (d *Digits) AddRows(v *vector.Vector, rows []uint32) {
	for _, i := range rows {
		if !v.IsNull(i) {
			d.Add(v.NumericAt(i))
		}
	}
}

// Join takes all that another has seen.
func (d *Digits) Join(other Digits) {
	*d = Digits{max(d.whole, other.whole), max(d.scale, other.scale), max(d.needed, other.needed), d.notFinite || other.notFinite}
}

// Decimal returns the type, or false if there is none. It drops trailing zeros only if it must.
func (d *Digits) Decimal() (_ types.Type, ok bool) {
	scale := d.scale
	if d.whole+scale > MaxDigits {
		scale = d.needed
	}
	if d.notFinite || d.whole+scale > MaxDigits {
		return types.Unknown, false
	}
	return types.NumericOf(MaxDigits, scale), true
}
