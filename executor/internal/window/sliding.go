package window

import (
	"math/bits"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

const (
	// fanout is how many nodes of a segment tree make one of the level above.
	fanout = 4
	// leafBytes is about what a tree takes for each of its leaves, besides their strings.
	leafBytes = 48
)

// sliding serves any frame from a segment tree, by merging a few of its nodes for each row.
// An invertible aggregate needs no tree: its frame is the difference of two running totals.
type sliding struct {
	aggregator
	// levels are the tree over the covered rows. The first has a group for each leaf, which is one row unless memory is short.
	levels   []function.Accumulator
	covered  span
	leafRows int
	// cumulative says that each leaf holds those before it too, and that there is no other level.
	cumulative bool
	// reserved is the tree's part of the block's memory.
	reserved int64
	frames   []frame
	spans    []span
	// parts has the pieces into which each level cuts the spans. to and from are the merges that are not yet made.
	parts    [][3][]span
	to, from []uint32
}

func (s *sliding) evaluate(page []position) (*vector.Vector, error) {
	s.begin()
	s.frames = s.frames[:0]
	needed, widest := span{s.length, 0}, 0
	for _, p := range eachRow(page) {
		f := s.frame(s.call, p)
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
	if err := s.raise(widest / s.leafRows); err != nil {
		return nil, err
	}
	s.accumulator.Clear()
	s.accumulator.Grow(len(s.frames))
	parts := len(frame{})
	if s.call.Frame.Exclude == plan.ExcludeNothing {
		parts = 1
	}
	for part := range parts {
		s.spans = s.spans[:0]
		for _, f := range s.frames {
			if s.spans = append(s.spans, span{}); f[part].size() > 0 {
				s.spans[len(s.spans)-1] = span{f[part].from - s.covered.from, f[part].to - s.covered.from}
			}
		}
		if err := s.addSpans(s.spans); err != nil {
			return nil, err
		}
	}
	return &s.results.Vector, s.keep(len(s.frames))
}

// cover starts a new tree unless the last has the rows. Frames move forwards, so it takes as many again, and is seldom rebuilt.
func (s *sliding) cover(needed span) error {
	if s.levels != nil && (needed.size() == 0 || needed.clip(s.covered) == needed) {
		return nil
	}
	rowBytes := leafBytes + 2*s.stringBytes/int64(s.length)
	least := min(int64(s.query.BatchRows), s.query.BatchBytes/rowBytes+1)
	s.covered = span{needed.from, min(needed.to+max(needed.size(), blockBatches*int(least)), s.length)}
	if s.levels == nil {
		s.levels = []function.Accumulator{s.newAccumulator(0)}
	}
	for s.leafRows = 1; s.leaves() > s.query.BatchRows && s.query.Pressed(0, rowBytes*int64(s.leaves())-s.reserved); {
		s.leafRows *= 2
	}
	if err := s.reserve(leafBytes * int64(s.leaves())); err != nil {
		return err
	}
	s.levels = s.levels[:1]
	s.levels[0].Clear()
	s.levels[0].Grow(s.leaves())
	groups, shift := make([]uint32, s.query.BatchRows), bits.TrailingZeros(uint(s.leafRows))
	err := s.feed(s.covered, func(args []*vector.Vector, rows vector.Selection, base int) error {
		for _, i := range rows {
			groups[i] = uint32(base+int(i)-s.covered.from) >> shift
		}
		if err := s.levels[0].Add(groups, args, rows); err != nil {
			return err
		}
		return s.reserve(max(s.reserved, s.levels[0].Bytes()))
	})
	if err != nil {
		return err
	}
	return s.cumulate()
}

// cumulate turns the leaves into running totals, if those can be subtracted.
func (s *sliding) cumulate() error {
	leaves, ok := s.levels[0].(function.Invertible)
	if s.cumulative = ok && leaves.CanSubtract(); !s.cumulative {
		return nil
	}
	return s.query.Batches(1, s.leaves(), func(from, to int) error {
		s.to, s.from = s.to[:0], s.from[:0]
		for leaf := uint32(from); leaf < uint32(to); leaf++ {
			s.to, s.from = append(s.to, leaf), append(s.from, leaf-1)
		}
		return leaves.Merge(s.to, leaves, s.from)
	})
}

// mergeDifferences is mergeSpans for cumulative leaves.
func (s *sliding) mergeDifferences(spans []span) error {
	to, from := s.to[:0], s.from[:0]
	for group, leaves := range spans {
		if leaves.size() > 0 {
			to, from = append(to, uint32(group)), append(from, uint32(leaves.to-1))
		}
	}
	if err := s.accumulator.Merge(to, s.levels[0], from); err != nil {
		return err
	}
	to, from = to[:0], from[:0]
	for group, leaves := range spans {
		if leaves.size() > 0 && leaves.from > 0 {
			to, from = append(to, uint32(group)), append(from, uint32(leaves.from-1))
		}
	}
	invertible, _ := s.accumulator.(function.Invertible)
	invertible.Subtract(to, s.levels[0], from)
	s.to, s.from = to, from
	return nil
}

func (s *sliding) leaves() int { return (s.covered.size() + s.leafRows - 1) / s.leafRows }

func (s *sliding) reserve(bytes int64) error {
	err := s.held.Resize(s.held.Bytes() - s.reserved + bytes)
	if err == nil {
		s.reserved = bytes
	}
	return err
}

// addSpans adds the covered rows of spans[i] to group i. Those that fill no leaf are read again.
func (s *sliding) addSpans(spans []span) error {
	if s.leafRows == 1 {
		return s.mergeSpans(0, spans)
	}
	left, leaves, right := make([]span, len(spans)), make([]span, len(spans)), make([]span, len(spans))
	for i, rows := range spans {
		left[i], leaves[i], right[i] = rows.split(s.leafRows)
	}
	if err := s.addRows(left); err != nil {
		return err
	}
	if err := s.mergeSpans(0, leaves); err != nil {
		return err
	}
	return s.addRows(right)
}

func (s *sliding) addRows(spans []span) error {
	s.viewed = span{} // finding the frames may have displaced the viewed page
	for group, rows := range spans {
		err := s.feed(span{s.covered.from + rows.from, s.covered.from + rows.to}, func(args []*vector.Vector, rows vector.Selection, _ int) error {
			return s.accumulator.AddTo(uint32(group), args, rows)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// split cuts a span into its ragged ends, and the parents of so many children that lie wholly between them.
func (s span) split(children int) (left, parents, right span) {
	if parents = (span{(s.from + children - 1) / children, s.to / children}); parents.size() == 0 {
		return s, span{}, span{}
	}
	return span{s.from, parents.from * children}, parents, span{parents.to * children, s.to}
}

// raise adds as many levels as a frame of so many rows can use.
func (s *sliding) raise(width int) error {
	for level, nodes := 1, s.leaves(); width > 2*fanout && !s.cumulative; level, width = level+1, width/fanout {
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

// mergeSpans merges spans[i] of a level into group i. It goes from left
// to right, as string_agg needs: ragged left ends, whole parents, ragged right ends.
func (s *sliding) mergeSpans(level int, spans []span) error {
	if s.cumulative {
		return s.mergeDifferences(spans)
	}
	if level == len(s.levels)-1 {
		return s.mergeNodes(level, spans)
	}
	s.parts = vector.Extend(s.parts, len(s.levels))
	for k, part := range s.parts[level] {
		s.parts[level][k] = vector.Resize(part, len(spans))
	}
	left, parents, right := s.parts[level][0], s.parts[level][1], s.parts[level][2]
	for i, nodes := range spans {
		left[i], parents[i], right[i] = nodes.split(fanout)
	}
	if err := s.mergeNodes(level, left); err != nil {
		return err
	}
	if err := s.mergeSpans(level+1, parents); err != nil {
		return err
	}
	return s.mergeNodes(level, right)
}

// mergeNodes merges about a batch of nodes at a time, so that their lists stay in the processor's cache.
func (s *sliding) mergeNodes(level int, spans []span) error {
	to, from := s.to[:0], s.from[:0]
	for group, nodes := range spans {
		for node := nodes.from; node < nodes.to; node++ {
			to, from = append(to, uint32(group)), append(from, uint32(node))
		}
		if len(to) >= vector.MaxRows || group == len(spans)-1 {
			if err := s.accumulator.Merge(to, s.levels[level], from); err != nil {
				return err
			}
			to, from = to[:0], from[:0]
		}
	}
	s.to, s.from = to, from
	return nil
}
