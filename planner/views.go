package planner

import (
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/matview"
)

// Refresh says how to bring a materialized view up to date.
type Refresh = matview.Refresh

// Survey compares a materialized view with its tables as they are now.
func Survey(v plan.MaterializedView, options Options) (*Refresh, error) {
	return matview.Survey(newDraft(v.Definition, options), v)
}

// tryLayouts plans a query again with views that only lay out a table's rows anew, and keeps a plan that skips more shuffles
// or sorts. Only a whole plan shows that: a join needs the buckets of both its sides. So it tries each view, and each pair.
func tryLayouts(query *plan.Query, options Options, best *physical.Plan, views []string) *physical.Plan {
	const mostPlans = 15
	var choices [][]string
	for _, v := range views {
		choices = append(choices, []string{v})
	}
	for i, v := range views {
		for _, earlier := range views[:i] {
			choices = append(choices, []string{earlier, v})
		}
	}
	for _, forced := range choices[:min(len(choices), mostPlans)] {
		if other, _, err := planWith(query, options, forced); err == nil && skipped(other) > skipped(best) {
			best = other
		}
	}
	return best
}

func skipped(p *physical.Plan) (n int) {
	for _, d := range p.Decisions {
		if d.Kind == physical.ExchangeSkipped || d.Kind == physical.SortSkipped {
			n++
		}
	}
	return n
}
