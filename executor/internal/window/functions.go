package window

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// compute returns a call's result for each row of the block.
func (b *block) compute(c *call) (*vector.Vector, error) {
	switch c.Function.Window {
	case function.NotAWindow:
		return b.aggregate(c)
	case function.Ntile:
		return b.ntile(c)
	case function.Lag, function.Lead:
		return b.shifted(c), nil
	case function.FirstValue, function.LastValue, function.NthValue:
		return b.fromFrame(c)
	default:
		return b.ranks(c), nil
	}
}

func (b *block) arg(c *call, i int) *vector.Vector { return b.rows.Columns[c.args[i]] }

func (b *block) ranks(c *call) *vector.Vector {
	out := &vector.Vector{}
	out.Reset(c.Column.Type.Storage(), b.rows.Len)
	for p := range b.positions() {
		switch c.Function.Window {
		case function.RowNumber:
			out.Ints[p.row] = int64(p.row - p.partition.from + 1)
		case function.Rank:
			out.Ints[p.row] = int64(p.peers.from - p.partition.from + 1)
		case function.DenseRank:
			out.Ints[p.row] = int64(p.group - p.groups.from + 1)
		case function.PercentRank:
			out.Floats[p.row] = float64(p.peers.from-p.partition.from) / float64(max(p.partition.size()-1, 1))
		default:
			out.Floats[p.row] = float64(p.peers.to-p.partition.from) / float64(p.partition.size())
		}
	}
	return out
}

func (b *block) ntile(c *call) (*vector.Vector, error) {
	out := &vector.Vector{}
	out.Reset(types.AsInt, b.rows.Len)
	for p := range b.positions() {
		tiles := b.arg(c, 0).Value(uint32(p.partition.from))
		if tiles.Null {
			out.SetNull(uint32(p.row))
			continue
		}
		if tiles.Int <= 0 {
			return nil, sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
		}
		// The first tiles take one row more, until the remainder is used up.
		index, size, larger := int64(p.row-p.partition.from), int64(p.partition.size())/tiles.Int, int64(p.partition.size())%tiles.Int
		if inLarger := larger * (size + 1); index < inLarger {
			out.Ints[p.row] = index/(size+1) + 1
		} else {
			out.Ints[p.row] = larger + (index-inLarger)/size + 1
		}
	}
	return out, nil
}

// shifted is lag and lead.
func (b *block) shifted(c *call) *vector.Vector {
	values, sources := b.arg(c, 0), make([]uint32, b.rows.Len)
	if len(c.args) > 2 { // the defaults follow the values
		values = vector.Concat(c.Column.Type, []*vector.Vector{values, b.arg(c, 2)})
	}
	for p := range b.positions() {
		offset := types.Value{Int: 1}
		if len(c.args) > 1 {
			offset = b.arg(c, 1).Value(uint32(p.row))
		}
		if c.Function.Window == function.Lag {
			offset.Int = -offset.Int
		}
		switch source := p.row + int(offset.Int); {
		case !offset.Null && source >= p.partition.from && source < p.partition.to:
			sources[p.row] = uint32(source)
		case !offset.Null && len(c.args) > 2:
			sources[p.row] = uint32(b.rows.Len + p.row)
		default:
			sources[p.row] = vector.NoRow
		}
	}
	return pick(values, sources)
}

// fromFrame is first_value, last_value and nth_value.
func (b *block) fromFrame(c *call) (*vector.Vector, error) {
	sources := make([]uint32, b.rows.Len)
	for p := range b.positions() {
		f, n := b.frame(c, p), types.Value{Int: 1}
		if c.Function.Window == function.LastValue {
			n.Int = int64(f.size())
		} else if c.Function.Window == function.NthValue {
			if n = b.arg(c, 1).Value(uint32(p.row)); !n.Null && n.Int <= 0 {
				return nil, sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
		}
		sources[p.row] = uint32(f.nth(n.Int - 1)) // -1 is NoRow
	}
	return pick(b.arg(c, 0), sources), nil
}

// pick returns the given rows of values, and null for NoRow.
func pick(values *vector.Vector, sources []uint32) *vector.Vector {
	all := make(vector.Selection, len(sources))
	for i := range all {
		all[i] = uint32(i)
	}
	out := &vector.Vector{}
	out.GatherOrNull(values, sources, all, all)
	return out
}
