package function

// Invertible is an accumulator whose results do not depend on the order of its rows, and that can take rows out again.
// A window then gets each frame from running totals.
//
// Its Merge may be given the accumulator itself. The merges are made in the order listed, so a chain of them gives running totals.
type Invertible interface {
	Accumulator
	// CanSubtract reports whether the values that it has been fed allow it to be given to Subtract.
	CanSubtract() bool
	// Subtract takes the rows of other's group from[i] out of the group to[i], which must have had them from other by Merge.
	Subtract(to []uint32, other Accumulator, from []uint32)
}
