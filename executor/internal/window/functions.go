package window

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// evaluator lends a call's results for each page of a block in turn.
type evaluator func(page []position) (*vector.Vector, error)

// caller computes a call that is no aggregate.
type caller struct {
	*block
	*call
	out     vector.Vector
	sources []uint32
}

func (b *block) newEvaluator(c *call) evaluator {
	e := &caller{block: b, call: c}
	switch c.Function.Window {
	case function.NotAWindow:
		return b.newAggregator(c)
	case function.Ntile:
		return e.ntile
	case function.Lag, function.Lead:
		return e.shifted
	case function.FirstValue, function.LastValue, function.NthValue:
		return e.fromFrame
	default:
		return e.ranks
	}
}

func (e *caller) ranks(page []position) (*vector.Vector, error) {
	out, rows := &e.out, rowsOf(page)
	out.Reset(e.Column.Type.Storage(), rows.size())
	for i := range page {
		p := &page[i]
		switch from, to := p.row-rows.from, p.end-rows.from; e.Function.Window {
		case function.RowNumber:
			numbers, first := out.Ints[from:to], int64(p.row-p.partition.from+1)
			for k := range numbers {
				numbers[k] = first + int64(k)
			}
		case function.Rank:
			fill(out.Ints[from:to], int64(p.peers.from-p.partition.from+1))
		case function.DenseRank:
			fill(out.Ints[from:to], int64(p.group-p.groups.from+1))
		case function.PercentRank:
			fill(out.Floats[from:to], float64(p.peers.from-p.partition.from)/float64(max(p.partition.size()-1, 1)))
		default:
			fill(out.Floats[from:to], float64(p.peers.to-p.partition.from)/float64(p.partition.size()))
		}
	}
	return out, nil
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}

// ntile fills in a tile at a time.
func (e *caller) ntile(page []position) (*vector.Vector, error) {
	out, rows := &e.out, rowsOf(page)
	out.Reset(types.AsInt, rows.size())
	for row := rows.from; row < rows.to; {
		for page[0].end <= row {
			page = page[1:]
		}
		partition := page[0].partition
		tiles := e.value(e.args[0], partition.from)
		if tiles.Null {
			out.SetNull(uint32(row - rows.from))
			row++
			continue
		}
		if tiles.Int <= 0 {
			return nil, sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
		}
		tile, rest := tileOf(int64(row-partition.from), int64(partition.size()), tiles.Int)
		end := min(row+int(rest), rows.to)
		fill(out.Ints[row-rows.from:end-rows.from], tile)
		row = end
	}
	return out, nil
}

// tileOf returns the tile of the row at an index from 0, and how many of that tile's rows begin with it.
// The first tiles take one row more than the others, until the remainder is used up.
func tileOf(index, rows, tiles int64) (tile, rest int64) {
	size, larger := rows/tiles, rows%tiles
	inLarger := larger * (size + 1)
	if index < inLarger {
		return index/(size+1) + 1, size + 1 - index%(size+1)
	}
	index -= inLarger
	return larger + index/size + 1, size - index%size
}

// shifted is lag and lead.
func (e *caller) shifted(page []position) (*vector.Vector, error) {
	n := rowsOf(page).size()
	e.sources = vector.Resize(e.sources, n)
	var defaulted []int
	for i, p := range eachRow(page) {
		offset := types.Value{Int: 1}
		if len(e.args) > 1 {
			offset = e.value(e.args[1], p.row)
		}
		if e.Function.Window == function.Lag {
			offset.Int = -offset.Int
		}
		source := p.row + int(offset.Int)
		if !offset.Null && p.partition.has(source) {
			e.sources[i] = uint32(source)
		} else if e.sources[i] = vector.NoRow; !offset.Null && len(e.args) > 2 {
			defaulted = append(defaulted, i)
		}
	}
	values := e.gather(e.args[0], e.sources)
	if defaulted == nil {
		return values, nil
	}
	copy(e.sources, vector.All(n))
	for _, i := range defaulted {
		e.sources[i] += uint32(n) // the defaults follow the values
	}
	e.view(&e.out, e.args[2], rowsOf(page))
	both := vector.NewBuilder(e.Column.Type)
	both.Append(values, vector.All(n))
	both.Append(&e.out, vector.All(n))
	return pick(&both.Vector, e.sources), nil
}

// fromFrame is first_value, last_value and nth_value.
func (e *caller) fromFrame(page []position) (*vector.Vector, error) {
	e.sources = vector.Resize(e.sources, rowsOf(page).size())
	for i, p := range eachRow(page) {
		f, n := e.places(e.call, p), types.Value{Int: 1}
		if e.Function.Window == function.LastValue {
			n.Int = int64(f.size())
		} else if e.Function.Window == function.NthValue {
			if n = e.value(e.args[1], p.row); !n.Null && n.Int <= 0 {
				return nil, sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
		}
		e.sources[i] = uint32(f.nth(n.Int - 1)) // -1 is NoRow
	}
	return e.gather(e.args[0], e.sources), nil
}
