package explain

import (
	"strings"

	"github.com/pail/pail/internal/physical"
)

// A tree has at most about maxSteps steps and maxTreeBytes of text, and maxDetailBytes in one line.
const (
	maxSteps       = 2000
	maxTreeBytes   = 256 << 10
	maxDetailBytes = 4 << 10
)

// Step is a plan node as text alone, so that it can be kept without the plan. The query history stores it as JSON.
type Step struct {
	// Subplan is set on the root of a shared subplan, and Members counts those that were merged into it.
	Subplan string   `json:",omitzero"`
	Members int      `json:",omitzero"`
	Title   string   `json:",omitzero"`
	Details []Detail `json:",omitzero"`
	// Shuffles is set for a hash exchange. Skipped are the exchanges and sorts that the step's rows did not need next.
	Shuffles bool                    `json:",omitzero"`
	Skipped  []physical.DecisionKind `json:",omitzero"`
	Estimate float64                 `json:",omitzero"`
	physical.Actual
	// Omitted, unless 0, is the number of nodes that the step stands for, as the tree had no room for them. Own is their sum.
	Omitted int    `json:",omitzero"`
	Inputs  []Step `json:",omitzero"`
}

// Detail is one line under a node.
type Detail struct{ Label, Text string }

// Detail returns the text of the line with a label, or "".
func (s *Step) Detail(label string) string {
	for _, d := range s.Details {
		if d.Label == label {
			return d.Text
		}
	}
	return ""
}

// Walk calls f on s and on every step under it, parents first.
func (s *Step) Walk(f func(*Step)) {
	f(s)
	for i := range s.Inputs {
		s.Inputs[i].Walk(f)
	}
}

// Tree describes a plan that has a profile.
func Tree(p *physical.Plan, options Options) Step {
	t := tree{profile: options.Profile, skipped: map[*physical.Node][]physical.DecisionKind{}}
	for _, decision := range p.Decisions {
		t.skipped[decision.After] = append(t.skipped[decision.After], decision.Kind)
	}
	return t.step(describe(p, options))
}

type tree struct {
	profile      *physical.Profile
	skipped      map[*physical.Node][]physical.DecisionKind
	steps, bytes int
}

func (t *tree) step(n *node) Step {
	s := Step{
		Subplan: n.SubplanName, Members: n.members, Title: Shorten(n.title(), maxDetailBytes), Details: n.details(),
		Shuffles: n.Mode == string(physical.Hash), Skipped: t.skipped[n.source], Estimate: n.source.Estimate.Rows, Actual: t.profile.Nodes[n.source],
	}
	t.steps, t.bytes = t.steps+1, t.bytes+len(s.Title)
	for i, detail := range s.Details {
		s.Details[i].Text = Shorten(detail.Text, maxDetailBytes)
		t.bytes += len(s.Details[i].Text)
	}
	var rest Step
	for _, input := range n.Plans {
		if t.steps < maxSteps && t.bytes < maxTreeBytes {
			s.Inputs = append(s.Inputs, t.step(input))
		} else {
			t.omit(input, &rest)
		}
	}
	if rest.Omitted > 0 {
		s.Inputs = append(s.Inputs, rest)
	}
	return s
}

func (t *tree) omit(n *node, rest *Step) {
	rest.Omitted++
	rest.Own += t.profile.Nodes[n.source].Own
	for _, input := range n.Plans {
		t.omit(input, rest)
	}
}

// Shorten cuts a text that has more than so many bytes, and marks the cut.
func Shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
