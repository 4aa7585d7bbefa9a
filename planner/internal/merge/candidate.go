package merge

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/planner/internal/draft"
)

// candidate is a subplan that may be merged with others.
type candidate struct {
	node   plan.Node
	parent *candidate
	summary
	// quiet candidates merge where that pays, but are too common to report when they stay apart.
	quiet bool
	// rival is a table that an earlier candidate also reads, neither being inside the other.
	rival table.Table

	group *group
	// For each of the node's columns, results holds that of the group's node. mask selects its rows there.
	results []*plan.Column
	mask    []plan.Expr
	// declined is set if the candidate was tried against a group and stayed apart.
	declined *decline
	// explained is set once a decision covers the candidate, or a part of it has merged.
	explained bool
}

// summary is what is known of any subplan without looking at it again.
type summary struct {
	// shape counts the operators that fusing must pair off, so only subplans of one shape can fuse.
	shape int
	// level is how deeply it depends on shared subplans. Only those of one level
	// merge, so that none merges with a subplan whose result it needs.
	level    int
	volatile bool
	// repeated is set if it reads the work table of a recursion around it.
	repeated bool
	tables   []table.Table
}

func (s *summary) include(part summary) {
	s.shape, s.level = s.shape+part.shape, max(s.level, part.level)
	s.volatile, s.repeated = s.volatile || part.volatile, s.repeated || part.repeated
	for _, t := range part.tables {
		if !reads(s.tables, t) {
			s.tables = append(s.tables, t)
		}
	}
}

func reads(tables []table.Table, t table.Table) bool {
	return slices.ContainsFunc(tables, func(have table.Table) bool { return have.Identity() == t.Identity() })
}

// oneRow reports whether the candidate is an aggregate with no keys.
func (c *candidate) oneRow() bool {
	aggregate, ok := c.node.(*plan.Aggregate)
	return ok && len(aggregate.Keys) == 0
}

func (c *candidate) hasAncestor(f func(*candidate) bool) bool {
	for c = c.parent; c != nil && !f(c); c = c.parent {
	}
	return c != nil
}

// place is where a node stands in its plan.
type place struct {
	parent plan.Node
	within *candidate
	// stopsEarly is set under a limit that takes rows as they come.
	stopsEarly bool
}

// finder lists a draft's candidates, each before those inside it.
type finder struct {
	*draft.Draft
	candidates []*candidate
	levels     map[plan.SharedID]int
	// firstRead gives, by a table's identity, the number of candidates found when the first that reads it was complete.
	firstRead map[string]int
}

func findCandidates(d *draft.Draft) []*candidate {
	f := &finder{Draft: d, levels: map[plan.SharedID]int{}, firstRead: map[string]int{}}
	for _, id := range slices.Backward(d.Live()) {
		f.levels[id] = f.visit(d.Shared[id].Root, place{}).level
	}
	f.visit(d.Root.Input, place{})
	return slices.DeleteFunc(f.candidates, func(c *candidate) bool { return c.repeated || len(c.tables) == 0 })
}

func (f *finder) visit(n plan.Node, at place) summary {
	number, below := len(f.candidates), place{parent: n, within: at.within, stopsEarly: stopsEarly(n, at.stopsEarly)}
	c := candidateAt(n, at)
	if c != nil {
		f.candidates, below.within = append(f.candidates, c), c
	}
	s := f.summarize(n)
	for _, input := range plan.Inputs(n) {
		s.include(f.visit(input, below))
	}
	if c == nil {
		return s
	}
	c.summary = s
	for _, t := range s.tables {
		if complete, seen := f.firstRead[t.Identity()]; seen && complete <= number {
			c.rival = t
		} else if !seen && !c.quiet {
			f.firstRead[t.Identity()] = len(f.candidates)
		}
	}
	return s
}

// candidateAt takes the operators that reduce or order rows, whole trees of joins, and the arms of a union that only scan.
func candidateAt(n plan.Node, at place) *candidate {
	switch n.(type) {
	case *plan.Aggregate, *plan.Limit, *plan.Window:
		return &candidate{node: n, parent: at.within}
	}
	if !at.stopsEarly && (is[*plan.SetOperation](at.parent) && onlyScans(n) || is[*plan.Join](n) && !is[*plan.Join](at.parent)) {
		return &candidate{node: n, parent: at.within, quiet: true}
	}
	return nil
}

func onlyScans(n plan.Node) bool {
	return is[*plan.Scan](n) || (is[*plan.Project](n) || is[*plan.Filter](n) || is[*plan.Barrier](n)) && onlyScans(plan.Inputs(n)[0])
}

func stopsEarly(n plan.Node, above bool) bool {
	switch n.(type) {
	case *plan.Limit:
		return true
	case *plan.Aggregate, *plan.Sort, *plan.Window:
		return false
	}
	return above
}

// summarize describes a node without its inputs.
func (f *finder) summarize(n plan.Node) summary {
	s := summary{shape: 1}
	switch n := n.(type) {
	case *plan.Project, *plan.Filter:
		s.shape = 0
	case *plan.Scan:
		s.tables = []table.Table{n.Table}
	case *plan.SharedScan:
		s.level = f.levels[n.Shared] + 1
	case *plan.WorkScan:
		s.repeated = true
	}
	for _, e := range plan.Expressions(n) {
		s.volatile = s.volatile || plan.IsVolatile(e)
		plan.Walk(e, func(e plan.Expr) bool {
			if value, ok := e.(*plan.SharedValue); ok {
				s.level = max(s.level, f.levels[value.Shared]+1)
			}
			return true
		})
	}
	return s
}
