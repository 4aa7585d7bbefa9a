package rewrite

import "github.com/pail/pail/internal/plan"

// demand lists, for each use of a shared subplan, the conditions that it puts on the subplan's own columns.
type demand []plan.Expr

// noteDemands adds the uses under n, which conditions filter. A subplan that is used as a value has no such use, and so gets no filter.
func noteDemands(n plan.Node, conditions []plan.Expr, wants []demand) {
	if len(wants) == 0 {
		return
	}
	switch n := n.(type) {
	case *plan.Filter:
		noteDemands(n.Input, n.Conditions, wants)
	case *plan.SharedScan:
		sources := plan.Substitution{}
		for i, c := range n.Columns {
			sources[c] = n.Sources[i]
		}
		wants[n.Shared] = append(wants[n.Shared], plan.Substitute(plan.NewAnd(conditions...), sources))
	default:
		for _, input := range plan.Inputs(n) {
			noteDemands(input, nil, wants)
		}
	}
}

// conditions returns a filter on each column that keeps every row that any use wants. A volatile subplan gets none,
// since it must compute all its rows.
func (d demand) conditions(subplan plan.Node) (common []plan.Expr) {
	if len(d) == 0 || plan.HasVolatile(subplan) {
		return nil
	}
	for _, c := range plan.References(d[0]).Pick(subplan.Output()) {
		common = append(common, restrict(&plan.Or{Args: d}, plan.SetOf(c)))
	}
	return plan.Conjuncts(common...)
}
