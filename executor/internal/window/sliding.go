package window

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/vector"
)

const (
	// fanout is how many nodes of a segment tree make one of the level above.
	fanout = 16
	// leafBytes is about what a tree takes for each of its rows.
	leafBytes = 40
)

// sliding serves any frame from a segment tree, by merging a few of its nodes for each row.
type sliding struct {
	aggregator
	// levels are the tree over the covered rows. The first has a group for each.
	levels  []function.Accumulator
	covered span
	frames  []frame
	spans   []span
}

func (s *sliding) evaluate(page []position) (*vector.Vector, error) {
	s.begin()
	s.frames = s.frames[:0]
	needed, widest := span{s.length, 0}, 0
	for i := range page {
		f := s.frame(s.call, &page[i])
		s.frames, widest = append(s.frames, f), max(widest, f.size())
		for _, part := range f {
			if part.size() > 0 {
				needed = span{min(needed.from, part.from), max(needed.to, part.to)}
			}
		}
	}
	if err := s.cover(needed); err != nil {
		return nil, err
	}
	if err := s.raise(widest); err != nil {
		return nil, err
	}
	s.accumulator.Clear()
	s.accumulator.Grow(len(page))
	for part := range len(frame{}) {
		s.spans = s.spans[:0]
		for _, f := range s.frames {
			if s.spans = append(s.spans, span{}); f[part].size() > 0 {
				s.spans[len(s.spans)-1] = span{f[part].from - s.covered.from, f[part].to - s.covered.from}
			}
		}
		if err := mergeSpans(s.accumulator, s.levels, s.spans); err != nil {
			return nil, err
		}
	}
	return &s.results.Vector, s.keep(len(page))
}

// cover starts a new tree unless the last has the rows. Frames move forwards, so it takes as many again, and is seldom rebuilt.
func (s *sliding) cover(needed span) error {
	if s.levels != nil && (needed.size() == 0 || needed.clip(s.covered) == needed) {
		return nil
	}
	before := s.covered.size()
	s.covered = span{needed.from, min(needed.to+max(needed.size(), blockBatches*s.query.BatchRows), s.length)}
	if err := s.held.Resize(s.held.Bytes() + leafBytes*int64(s.covered.size()-before)); err != nil {
		return err
	}
	s.levels = []function.Accumulator{s.newAccumulator(s.covered.size())}
	groups := make([]uint32, s.query.BatchRows)
	return s.feed(s.covered, func(args []*vector.Vector, rows vector.Selection, base int) error {
		for _, i := range rows {
			groups[i] = uint32(base + int(i) - s.covered.from)
		}
		return s.levels[0].Add(groups, args, rows)
	})
}

// raise adds as many levels as a frame of so many rows can use.
func (s *sliding) raise(width int) error {
	for level, nodes := 1, s.covered.size(); width > 2*fanout; level, width = level+1, width/fanout {
		below := nodes
		if nodes = (below + fanout - 1) / fanout; level < len(s.levels) {
			continue
		}
		parents, children := make([]uint32, below), make([]uint32, below)
		for i := range uint32(below) {
			parents[i], children[i] = i/fanout, i
		}
		s.levels = append(s.levels, s.newAccumulator(nodes))
		if err := s.levels[level].Merge(parents, s.levels[level-1], children); err != nil {
			return err
		}
	}
	return nil
}

// mergeSpans merges spans[i] of the first level into group i. It goes from left
// to right, as string_agg needs: ragged left ends, whole parents, ragged right ends.
func mergeSpans(into function.Accumulator, levels []function.Accumulator, spans []span) error {
	if len(levels) == 1 {
		return mergeNodes(into, levels[0], spans)
	}
	left, parents, right := make([]span, len(spans)), make([]span, len(spans)), make([]span, len(spans))
	for i, s := range spans {
		if whole := (span{(s.from + fanout - 1) / fanout, s.to / fanout}); whole.size() > 0 {
			left[i], parents[i], right[i] = span{s.from, whole.from * fanout}, whole, span{whole.to * fanout, s.to}
		} else {
			left[i] = s
		}
	}
	if err := mergeNodes(into, levels[0], left); err != nil {
		return err
	}
	if err := mergeSpans(into, levels[1:], parents); err != nil {
		return err
	}
	return mergeNodes(into, levels[0], right)
}

func mergeNodes(into, level function.Accumulator, spans []span) error {
	var to, from []uint32
	for group, s := range spans {
		for node := s.from; node < s.to; node++ {
			to, from = append(to, uint32(group)), append(from, uint32(node))
		}
	}
	return into.Merge(to, level, from)
}
