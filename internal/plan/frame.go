package plan

// Frame is the rows of a partition that a window call sees.
type Frame struct {
	Unit       FrameUnit
	Start, End Bound
	Exclude    Exclusion
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The frame units.
const (
	RangeFrame FrameUnit = iota
	RowsFrame
	GroupsFrame
)

// BoundKind says where a frame starts or ends.
type BoundKind uint8

// The bounds, in the order of the rows that they reach.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Offset is set for Preceding and Following. It uses no column of the
	// window's input, and is an int8 unless the unit is RangeFrame.
	Offset Expr
	// Edge is set with the Offset of a RangeFrame: the sort key's value at the
	// bound, computed from the current row. It compares with the key as the
	// operands of a Compare do, once the key is converted by Key.
	Edge Expr
	Key  Expr
}

// Exclusion names the rows that are taken out of a frame.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)
