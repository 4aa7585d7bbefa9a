package place

import (
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// alternativesOf finds, among the conditions of a join with no key, an OR in which every arm equates the two sides:
//
//	ON a.id = e.account OR (a.owner = e.visitor AND a.active)
//
// One arm without an equality, such as "OR a.owner IS NULL", could match any pair. Like a key, the
// alternatives skip pairs, and with them the errors of the other conditions. A range with both ends is left to its band.
func alternativesOf(join *physical.Join, probeColumns plan.ColumnSet) [][]physical.Equality {
	if len(join.Keys) > 0 || join.Band != nil && join.Band.End != nil {
		return nil
	}
	for _, condition := range join.Residual {
		if found := equalitiesOfEach(armsOf(condition), probeColumns); found != nil {
			return found
		}
	}
	return nil
}

// armsOf splits a condition at its ORs, and at the items of its INs.
func armsOf(condition plan.Expr) (arms []plan.Expr) {
	switch c := condition.(type) {
	case *plan.Or:
		for _, arg := range c.Args {
			arms = append(arms, armsOf(arg)...)
		}
	case *plan.In:
		for _, item := range c.List {
			arms = append(arms, &plan.Compare{Op: types.Equal, Left: c.Arg, Right: item})
		}
	default:
		arms = append(arms, condition)
	}
	return arms
}

// equalitiesOfEach returns each arm's equalities between the sides, or nil if an arm has none.
func equalitiesOfEach(arms []plan.Expr, probeColumns plan.ColumnSet) (each [][]physical.Equality) {
	for _, arm := range arms {
		var equalities []physical.Equality
		for _, condition := range plan.Conjuncts(arm) {
			if probe, build, ok := plan.EquiCondition(condition, probeColumns); ok {
				compare, _ := condition.(*plan.Compare)
				equalities = append(equalities, physical.Equality{Probe: probe, Build: build, NullSafe: compare.NullSafe})
			}
		}
		if equalities == nil {
			return nil
		}
		each = append(each, equalities)
	}
	return each
}
