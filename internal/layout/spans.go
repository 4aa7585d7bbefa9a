package layout

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Cut is a place in the order of keys: just before all that begin with Prefix, or just after them. Prefix has no null.
type Cut struct {
	Prefix []types.Value
	After  bool
}

// Span gives a partition the keys between two cuts.
type Span struct {
	From, To  Cut
	Partition int
}

// Bound is what one partition of a list or of ranges holds. The default partition's is empty.
type Bound struct {
	// Spans need no Partition.
	Spans []Span
	Nulls bool
}

// NewSpanned returns the scheme of some disjoint bounds, and the partition of each.
// Partitions are numbered in the order of their keys, so equal bounds make equal schemes.
func NewSpanned(keys []types.Type, bounds []Bound) (Scheme, []int) {
	s := Scheme{Family: Spanned, Keys: keys}
	for b, bound := range bounds {
		for _, span := range bound.Spans {
			s.Spans = append(s.Spans, Span{span.From, span.To, b})
		}
	}
	slices.SortFunc(s.Spans, func(a, b Span) int { return s.CompareCuts(a.From, b.From) })
	labels := slices.Repeat([]int{-1}, len(bounds))
	label := func(b int) int {
		if labels[b] < 0 {
			labels[b], s.Count = s.Count, s.Count+1
		}
		return labels[b]
	}
	for i, span := range s.Spans {
		s.Spans[i].Partition = label(span.Partition)
	}
	if s.Nulls = s.Count; slices.ContainsFunc(bounds, func(b Bound) bool { return b.Nulls }) {
		s.Nulls = label(slices.IndexFunc(bounds, func(b Bound) bool { return b.Nulls }))
	}
	for b := range labels {
		if labels[b] < 0 {
			labels[b] = s.Count
		}
	}
	s.Count++
	return s, labels
}

// CompareCuts orders two places among the scheme's keys.
func (s Scheme) CompareCuts(a, b Cut) int {
	for k := range min(len(a.Prefix), len(b.Prefix)) {
		if order := codec.Compare(s.Keys[k], a.Prefix[k], b.Prefix[k]); order != 0 {
			return order
		}
	}
	// The shorter prefix encloses the longer.
	aSide, bSide := 2*vector.Bit(a.After)-1, 2*vector.Bit(b.After)-1
	switch {
	case len(a.Prefix) < len(b.Prefix):
		return aSide
	case len(a.Prefix) > len(b.Prefix):
		return -bSide
	}
	return cmp.Compare(aSide, bSide)
}

func (s Scheme) spanned(key []types.Value) int {
	if slices.ContainsFunc(key, func(v types.Value) bool { return v.Null }) {
		return s.Nulls
	}
	at, found := slices.BinarySearchFunc(s.Spans, Cut{Prefix: key}, func(span Span, before Cut) int {
		if s.CompareCuts(span.To, before) <= 0 {
			return -1
		}
		return max(s.CompareCuts(span.From, before), 0)
	})
	if !found {
		return s.Count - 1
	}
	return s.Spans[at].Partition
}

func (s Scheme) sameSpans(o Scheme) bool {
	return s.Nulls == o.Nulls && slices.EqualFunc(s.Spans, o.Spans, func(a, b Span) bool {
		return a.Partition == b.Partition && s.CompareCuts(a.From, b.From) == 0 && s.CompareCuts(a.To, b.To) == 0
	})
}
