package window

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// totals serves an invertible aggregate whose frames reach from the partition's start to the current row. It
// works a page at a time: each frame has a group, which is fed the rows that the frame adds, and then the group before it.
type totals struct {
	aggregator
	// earlier has the groups of the page before, of which last is the last.
	earlier function.Accumulator
	last    uint32
	// groups has each row's group. Group 0 is the last frame of the page before.
	groups []uint32
	// to and from are the merges that make running totals.
	to, from []uint32
	out      vector.Vector
}

func (t *totals) evaluate(page []position) (*vector.Vector, error) {
	t.begin()
	t.accumulator, t.earlier = t.earlier, t.accumulator
	t.accumulator.Clear()
	if t.accumulator.Grow(1); page[0].row > page[0].partition.from {
		if err := t.accumulator.Merge([]uint32{0}, t.earlier, []uint32{t.last}); err != nil {
			return nil, err
		}
	}
	rows := rowsOf(page)
	base := t.pageOf(rows.from).from
	t.number(page, base)
	if err := t.add(page); err != nil {
		return nil, err
	}
	if err := t.accumulator.Merge(t.to, t.accumulator, t.from); err != nil {
		return nil, err
	}
	if err := t.accumulator.Result(&t.result, 1, int(t.last)); err != nil || int(t.last) == rows.size() {
		return &t.result, err
	}
	sources := t.groups[rows.from-base:]
	for i := range sources {
		sources[i]--
	}
	t.out.Gather(&t.result, sources, vector.All(len(sources)))
	return &t.out, nil
}

// number gives each of a page's rows, counted from base, the group of its frame, and lists the merges.
func (t *totals) number(page []position, base int) {
	groups, to, from, group := vector.Resize(t.groups, rowsOf(page).to-base), t.to[:0], t.from[:0], uint32(0)
	byRow := t.call.Frame.Unit == plan.RowsFrame
	for i := range page {
		p := &page[i]
		for row := p.row; row < p.end; row++ {
			if byRow || row == p.row {
				if group++; row > p.partition.from {
					to, from = append(to, group), append(from, group-1)
				}
			}
			groups[row-base] = group
		}
	}
	t.groups, t.to, t.from, t.last = groups, to, from, group
	t.accumulator.Grow(int(group) + 1)
}

// add feeds each group the rows that its frame adds. Peers that lie in several pages are all added with the first.
func (t *totals) add(page []position) error {
	within, beyond := rowsOf(page), span{}
	if t.call.Frame.Unit != plan.RowsFrame {
		if first := &page[0]; first.peers.from < first.row {
			within.from = first.peers.to
		}
		beyond = span{max(within.from, within.to), page[len(page)-1].peers.to}
	}
	err := t.feed(within, func(args []*vector.Vector, rows vector.Selection, _ int) error {
		return t.accumulator.Add(t.groups, args, rows)
	})
	if err != nil {
		return err
	}
	return t.feed(beyond, func(args []*vector.Vector, rows vector.Selection, _ int) error {
		return t.accumulator.AddTo(t.last, args, rows)
	})
}
