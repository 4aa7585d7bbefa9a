package draft

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// IsIdempotent reports whether an aggregate of copies of one value is that value, as for min. Such an aggregate also
// combines its own partial results.
func IsIdempotent(f *function.Function) bool {
	return slices.Contains([]string{"min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or"}, f.Name)
}

// IgnoresDuplicates reports whether an aggregate gives the same with DISTINCT.
func IgnoresDuplicates(f *function.Function) bool {
	return IsIdempotent(f) || sketchOf(f) == "approx_count_distinct"
}

// sketchOf returns the family of an aggregate that estimates from a sketch, or makes one, and otherwise "".
func sketchOf(f *function.Function) string {
	switch strings.TrimSuffix(f.Name, "_state") {
	case "approx_count_distinct", "approx_distinct":
		return "approx_count_distinct"
	case "approx_percentile", "approx_quantile":
		return "approx_percentile"
	}
	return ""
}

// Mergeable is Stepwise for one call of a further aggregate, such as bit_xor or an approximate one. A remote server
// cannot run these steps.
func (d *Draft) Mergeable(call plan.AggregateCall) (s Steps, ok bool) {
	f, family := call.Function, sketchOf(call.Function)
	s.finals = append(s.finals, func(partials []*plan.Column) plan.Expr { return partials[0] })
	switch {
	case call.Distinct || len(call.OrderBy) > 0:
		return s, false
	case IsIdempotent(f), f.Name == "bit_xor", f.Name == "sum" && f.Result == types.Interval:
		s.add(d, call, f, call.Column.Type, f)
		return s, true
	case family == "" || family == "approx_percentile" && f.Args[0] != types.Float8 || !plan.References(call.Args[1:]...).Empty():
		return s, false
	}
	merge, fractions, result := family+"_merge", call.Args[1:], call.Column
	if strings.HasSuffix(f.Name, "_state") {
		merge += "_state"
	}
	call.Args = call.Args[:1]
	s.add(d, call, d.Functions.Overloads(family + "_state")[0], types.Bytea, d.Functions.Exact(merge, append([]types.Type{types.Bytea}, f.Args[1:]...)...))
	s.Next[0].Column, s.Next[0].Args = d.Columns.Like(result), append(s.Next[0].Args, fractions...)
	return s, true
}
