package types

// Comparison is a comparison operator, held as the set of outcomes that satisfy it.
type Comparison uint8

// The comparison operators.
const (
	Less Comparison = 1 << iota
	Equal
	Greater
	LessOrEqual    = Less | Equal
	GreaterOrEqual = Greater | Equal
	NotEqual       = Less | Greater
)

// Holds reports whether the outcome of a three-way comparison satisfies c.
func (c Comparison) Holds(order int) bool {
	switch {
	case order < 0:
		return c&Less != 0
	case order > 0:
		return c&Greater != 0
	}
	return c&Equal != 0
}

// Negated returns the operator that holds when c does not.
func (c Comparison) Negated() Comparison { return c ^ (Less | Equal | Greater) }

// Flipped returns the operator to use with the operands exchanged.
func (c Comparison) Flipped() Comparison { return c&Equal | (c&Less)<<2 | (c&Greater)>>2 }

func (c Comparison) String() string { return [...]string{"", "<", "=", "<=", ">", "<>", ">="}[c] }

// Direction is the order of one sort key.
type Direction struct {
	Descending bool
	NullsFirst bool
}
