package window

import (
	"cmp"
	"math"
	"sort"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// maxOffset is beyond any partition, and safe to add to a row number.
const maxOffset = 1 << 40

// bound is one end of a frame, with its offset evaluated.
type bound struct {
	kind plan.BoundKind
	// offset is in rows or groups, and negative if it precedes.
	offset int
	// For a RANGE offset, key and edge are places in the block.
	key, edge int
	keyType   types.Type
	direction types.Direction
}

// searches reports whether the bound is found among the keys' values.
func (b *bound) searches() bool { return b.keyType != types.Type{} }

func (o *Operator) prepareBound(b plan.Bound, end string, place func(plan.Expr) int) (bound, error) {
	prepared := bound{kind: b.Kind}
	if b.Offset == nil {
		return prepared, nil
	}
	offset, err := o.Query.Exprs.Constant(b.Offset)
	switch {
	case err != nil:
		return prepared, err
	case offset.Null:
		return prepared, sqlerr.New(sqlerr.NullValueNotAllowed, "frame %s offset must not be null", end)
	case b.Edge == nil && offset.Int < 0:
		return prepared, sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", end)
	case offset.Int < 0 || !(offset.Float >= 0) || offset.Numeric.Sign() < 0 || isNaN(offset),
		datetime.CompareIntervals(offset.Interval, datetime.Interval{}) < 0:
		return prepared, sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function")
	}
	if b.Edge != nil {
		prepared.key, prepared.edge = place(b.Key), place(b.Edge)
		prepared.keyType, prepared.direction = b.Key.ResultType(), o.Window.OrderBy[0].Direction
	} else if prepared.offset = int(min(offset.Int, maxOffset)); b.Kind == plan.Preceding {
		prepared.offset = -prepared.offset
	}
	return prepared, nil
}

// frame is a row's frame: up to three spans in order, since an exclusion cuts a hole and may leave the row itself.
type frame [3]span

// bounds returns a row's frame before any exclusion.
func (b *block) bounds(c *call, p *position) span {
	return span{b.locate(c.Frame.Unit, &c.start, p, 0), b.locate(c.Frame.Unit, &c.end, p, 1)}.clip(p.partition)
}

// places is the frame as first_value, last_value and nth_value count it. Under EXCLUDE TIES,
// PostgreSQL gives the row's peers one place, which has no value if the row itself is out of bounds.
func (b *block) places(c *call, p *position) frame {
	f := b.frame(c, p)
	if c.Frame.Exclude == plan.ExcludeTies && f[1].size() == 0 && p.peers.clip(b.bounds(c, p)).size() > 0 {
		f[1] = span{-1, 0}
	}
	return f
}

func (b *block) frame(c *call, p *position) frame {
	whole := b.bounds(c, p)
	self, hole := span{p.row, p.row + 1}, p.peers
	var kept span
	switch c.Frame.Exclude {
	case plan.ExcludeNothing:
		return frame{whole}
	case plan.ExcludeCurrentRow:
		hole = self
	case plan.ExcludeTies:
		kept = self
	case plan.ExcludeGroup:
	}
	return frame{span{whole.from, hole.from}.clip(whole), kept.clip(whole), span{hole.to, whole.to}.clip(whole)}
}

// locate returns the first row at a bound or, if past is 1, the first row beyond it.
func (b *block) locate(unit plan.FrameUnit, at *bound, p *position, past int) int {
	switch {
	case at.kind == plan.UnboundedPreceding:
		return p.partition.from
	case at.kind == plan.UnboundedFollowing:
		return p.partition.to
	case unit == plan.RowsFrame:
		return p.row + at.offset + past
	case unit == plan.GroupsFrame || at.kind == plan.CurrentRow || b.isNull(at.key, p.row):
		return int(b.peers[min(max(p.group+at.offset+past, p.groups.from), p.groups.to)])
	}
	if keys := b.recent.Columns[at.key]; !b.spilled() && keys.Storage == types.AsInt && !at.direction.Descending {
		// Most frames are on times or integers, and need none of the work below.
		edge := b.recent.Columns[at.edge].Ints[p.row]
		b.found[past] = searchNear(b.found[past], p.partition, func(row int) bool {
			if keys.IsNull(uint32(row)) {
				return !at.direction.NullsFirst
			}
			return keys.Ints[row] > edge || keys.Ints[row] == edge && past == 0
		})
		return b.found[past]
	}
	edge := b.value(at.edge, p.row)
	// An infinite offset back from an infinite key reaches every number, but not NaN.
	everyNumber := isNaN(edge) && !isNaN(b.value(at.key, p.row))
	b.found[past] = searchNear(b.found[past], p.partition, func(row int) bool {
		keys, rows := b.load(at.key, row)
		var order int
		switch i := uint32(row - rows.from); {
		case keys.IsNull(i):
			return !at.direction.NullsFirst
		case keys.Storage == types.AsInt:
			order = cmp.Compare(keys.Ints[i], edge.Int)
		case everyNumber:
			order = vector.Bit(isNaN(keys.Value(i)))
		default:
			order = codec.Compare(at.keyType, keys.Value(i), edge)
		}
		if at.direction.Descending {
			order = -order
		}
		return order > 0 || order == 0 && past == 0
	})
	return b.found[past]
}

// searchNear is a binary search that first takes growing steps from a guess. A frame mostly moves by a row or two.
func searchNear(guess int, within span, passes func(row int) bool) int {
	if guess > within.from && guess <= within.to {
		if passes(guess - 1) {
			within.to = guess - 1
		} else {
			within.from = guess
		}
	}
	for step := 1; step <= within.size(); step *= 2 {
		if passes(within.from + step - 1) {
			within.to = within.from + step - 1
			break
		}
		within.from += step
	}
	return within.from + sort.Search(within.size(), func(i int) bool { return passes(within.from + i) })
}

func isNaN(v types.Value) bool { return math.IsNaN(v.Float) || v.Numeric.IsNaN() }

// nth returns the frame's row at an index from 0, or -1.
func (f frame) nth(n int64) int {
	for _, s := range f {
		if n >= 0 && n < int64(s.size()) {
			return s.from + int(n)
		}
		n -= int64(s.size())
	}
	return -1
}

func (f frame) size() int { return f[0].size() + f[1].size() + f[2].size() }
