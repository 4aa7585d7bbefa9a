package page

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/explain"
)

const (
	slowestShown = 5
	// manyInputs is the number from which a node's inputs begin folded.
	manyInputs = 6
	// hotShare is the share of all nodes' time from which the slowest one is marked.
	hotShare = 0.3
)

// planView is a plan laid out for a narrow screen. A node's largest input goes on below it in the same column, and only
// its other inputs are indented. So a join of twelve tables is indented once, and not twelve times.
type planView struct {
	// Chains are the query's, and then those of its shared subplans.
	Chains  []*chain
	Slowest []*node
	Total   time.Duration

	nodes []*node
}

// chain is nodes of which each takes its rows from the next.
type chain struct {
	// Role says what the chain is to the node that it branches from.
	Role  string
	Nodes []*node
	// Size counts its nodes and those of its branches, Own sums their times, and Tables names what they scan.
	Size   int
	Own    time.Duration
	Tables []string
	Folded bool
}

type node struct {
	*explain.Step
	// Number is its place in the plan, and Share its part of all nodes' own time.
	Number   int
	Share    float64
	Hot      bool
	Branches []*chain
	// Continues is the role of the next node in its chain, if it has branches too.
	Continues string
}

// Crowded reports whether the node has so many branches that they are folded together.
func (n *node) Crowded() bool { return len(n.Branches) >= manyInputs }

func layOut(root *explain.Step) *planView {
	v, query := &planView{}, *root
	firstSubplan := slices.IndexFunc(root.Inputs, func(s explain.Step) bool { return s.Subplan != "" })
	if firstSubplan < 0 {
		firstSubplan = len(root.Inputs)
	}
	query.Inputs = root.Inputs[:firstSubplan]
	v.Chains = []*chain{v.chain(&query, "")}
	for i, subplan := range root.Inputs[firstSubplan:] {
		c := v.chain(&root.Inputs[firstSubplan+i], subplan.Subplan)
		c.Folded, v.Chains = len(root.Inputs)-firstSubplan >= manyInputs, append(v.Chains, c)
	}
	for _, n := range v.nodes {
		n.Share = float64(n.Own) / float64(max(v.Total, 1))
	}
	slices.SortStableFunc(v.nodes, func(a, b *node) int { return cmp.Compare(b.Own, a.Own) })
	v.Slowest = v.nodes[:min(len(v.nodes), slowestShown)]
	v.Slowest[0].Hot = v.Slowest[0].Share >= hotShare
	return v
}

func (v *planView) chain(s *explain.Step, role string) *chain {
	c := &chain{Role: role}
	for s != nil {
		n := &node{Step: s, Number: len(v.nodes) + 1}
		v.nodes, v.Total = append(v.nodes, n), v.Total+s.Own
		c.Nodes, c.Size, c.Own = append(c.Nodes, n), c.Size+max(s.Omitted, 1), c.Own+s.Own
		if name, scans := strings.CutPrefix(s.Title, "Scan on "); scans {
			c.Tables = append(c.Tables, name)
		}
		s = nil
		main := mainInput(n.Inputs)
		for i := range n.Inputs {
			if i == main {
				s, n.Continues = &n.Inputs[i], roleOf(n.Step, i)
				continue
			}
			branch := v.chain(&n.Inputs[i], roleOf(n.Step, i))
			branch.Folded, n.Branches = len(n.Inputs) >= manyInputs, append(n.Branches, branch)
			c.Size, c.Own, c.Tables = c.Size+branch.Size, c.Own+branch.Own, append(c.Tables, branch.Tables...)
		}
	}
	return c
}

// mainInput returns the place of the input that has most nodes, or -1 if there are many inputs or none.
func mainInput(inputs []explain.Step) int {
	switch {
	case len(inputs) == 0 || len(inputs) >= manyInputs:
		return -1
	case len(inputs) == 1:
		return 0
	}
	sizes := make([]int, len(inputs))
	for i := range inputs {
		inputs[i].Walk(func(*explain.Step) { sizes[i]++ })
	}
	// A join's build side has an exchange that its probe side lacks. That alone should not turn the join round.
	sizes[0] += 2
	return slices.Index(sizes, slices.Max(sizes))
}

func roleOf(parent *explain.Step, input int) string {
	switch {
	case len(parent.Inputs) == 1:
		return ""
	case parent.Inputs[input].Omitted > 0:
		return "The rest"
	case strings.Contains(parent.Title, " Join") && input < 2:
		return [...]string{"Probe side", "Build side"}[input]
	}
	return "Input " + count(int64(input+1))
}
