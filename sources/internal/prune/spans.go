package prune

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Spans marks the partitions of a spanned scheme that may hold rows which pass p, judging by the column of the first key.
func Spans(p table.Predicate, scheme layout.Scheme, column int) []bool {
	wanted := make([]bool, scheme.Count)
	wanted[scheme.Count-1], wanted[scheme.Nulls] = true, true
	for _, span := range scheme.Spans {
		wanted[span.Partition] = wanted[span.Partition] || spanMayMatch(p, scheme, span, column)
	}
	return wanted
}

func spanMayMatch(p table.Predicate, scheme layout.Scheme, span layout.Span, column int) bool {
	admits := func(op types.Comparison, v types.Value) bool {
		before, after := layout.Cut{Prefix: []types.Value{v}}, layout.Cut{Prefix: []types.Value{v}, After: true}
		return op&types.Less != 0 && scheme.CompareCuts(span.From, before) < 0 || op&types.Greater != 0 && scheme.CompareCuts(span.To, after) > 0 ||
			op&types.Equal != 0 && scheme.CompareCuts(span.From, after) < 0 && scheme.CompareCuts(span.To, before) > 0
	}
	switch p := p.(type) {
	case table.And:
		return !slices.ContainsFunc(p, func(part table.Predicate) bool { return !spanMayMatch(part, scheme, span, column) })
	case table.Or:
		return slices.ContainsFunc(p, func(part table.Predicate) bool { return spanMayMatch(part, scheme, span, column) })
	case table.Compare:
		return p.Column != column || admits(p.Op, p.Value)
	case table.In:
		return p.Column != column || slices.ContainsFunc(p.Values, func(v types.Value) bool { return admits(types.Equal, v) })
	case table.IsNull:
		return p.Column != column || p.Negated
	}
	return true
}
