package explain

import "github.com/pail/pail/internal/physical"

// Step is a plan node as text alone, so that it can be kept without the plan.
type Step struct {
	// Subplan is set on the root of a shared subplan, and Members counts those that were merged into it.
	Subplan string
	Members int
	Title   string
	Details []Detail
	// Shuffles is set for a hash exchange. Skipped are the exchanges and sorts that the step's rows did not need next.
	Shuffles bool
	Skipped  []physical.DecisionKind
	Estimate float64
	physical.Actual
	Inputs []Step
}

// Detail is one line under a node.
type Detail struct{ Label, Text string }

// Tree describes a plan that has a profile.
func Tree(p *physical.Plan, options Options) Step {
	skipped := map[*physical.Node][]physical.DecisionKind{}
	for _, decision := range p.Decisions {
		skipped[decision.After] = append(skipped[decision.After], decision.Kind)
	}
	var step func(n *node) Step
	step = func(n *node) Step {
		s := Step{
			Subplan: n.SubplanName, Members: n.members, Title: n.title(), Details: n.details(), Shuffles: n.Mode == string(physical.Hash),
			Skipped: skipped[n.source], Estimate: n.source.Estimate.Rows, Actual: options.Profile.Nodes[n.source],
		}
		for _, input := range n.Plans {
			s.Inputs = append(s.Inputs, step(input))
		}
		return s
	}
	return step(describe(p, options))
}
