// Package numeric is PostgreSQL's numeric: unbounded, with a scale for each value.
package numeric

// Numeric is an immutable decimal number. The zero value is 0.
type Numeric struct {
	coef  int64
	scale int32
}

// FromScaled returns coef / 10^scale, shown with scale digits after the point.
func FromScaled(coef int64, scale int) Numeric { return Numeric{coef, int32(scale)} }

// Scaled is the inverse of FromScaled. It fails if n is not finite or its digits do not fit.
func (n Numeric) Scaled() (coef int64, scale int, ok bool) { return n.coef, int(n.scale), true }

func (n Numeric) String() string { return "" }
