// Package merge lets subplans over the same data share one run.
//
// Candidates that fuse form a group, which becomes one shared subplan with
// the rows and columns of all its members. The largest are tried first.
package merge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/estimate"
)

const (
	// maxAttempts bounds how many earlier groups a candidate is tried against.
	maxAttempts = 32
	// maxMembers bounds a group, since each member that joins it rebuilds its plan.
	maxMembers = 64
	// rounds lets the parts of a merged subplan merge in their turn.
	rounds = 3
)

type group struct {
	node    plan.Node
	members []*candidate
	ors     []plan.Expr
}

func (c *candidate) merged() bool { return c.group != nil && len(c.group.members) > 1 }

type merger struct {
	*draft.Draft
	estimator *estimate.Estimator
	groups    []*group
}

// Run merges what it safely can, and records each merge and each decline. It calls prune after each round that merged.
func Run(d *draft.Draft, prune func(*draft.Draft)) {
	for round := range rounds {
		m, candidates := &merger{Draft: d, estimator: estimate.New(d)}, findCandidates(d)
		m.formGroups(candidates)
		if round == 0 {
			m.reportDeclines(candidates)
		}
		if !m.publish() {
			return
		}
		prune(d)
	}
}

func (m *merger) formGroups(candidates []*candidate) {
	bySize := slices.Clone(candidates)
	slices.SortStableFunc(bySize, func(a, b *candidate) int { return cmp.Compare(b.shape, a.shape) })
	peers, anyMerged := 0, false
	for i, c := range bySize {
		if i > 0 && c.shape != bySize[i-1].shape {
			peers = len(m.groups)
		}
		if !anyMerged || !c.hasAncestor((*candidate).merged) {
			m.admit(c, m.groups[max(peers, len(m.groups)-maxAttempts):])
			anyMerged = anyMerged || c.merged()
		}
	}
}

// admit adds a candidate to the first group that takes it, or else gives it its own.
func (m *merger) admit(c *candidate, groups []*group) {
	m.Checkpoint()
	order := physical.ReasonsFor(physical.MergeDeclined)
	for _, g := range groups {
		first := g.members[0]
		at := slices.IndexFunc(c.tables, func(t table.Table) bool { return reads(first.tables, t) })
		if at < 0 {
			continue
		}
		declined := m.try(g, c, c.tables[at].Name())
		if declined == nil {
			return
		}
		if c.declined == nil || slices.Index(order, declined.reason) > slices.Index(order, c.declined.reason) {
			c.declined = declined
		}
	}
	c.group, c.results = &group{node: c.node, members: []*candidate{c}}, c.node.Output()
	m.groups = append(m.groups, c.group)
}

// try merges a candidate into g, or says why not.
func (m *merger) try(g *group, c *candidate, name string) *decline {
	first := g.members[0]
	if first.volatile || c.volatile {
		return isVolatile(name)
	}
	if first.level != c.level || first.oneRow() != c.oneRow() {
		return differentShapes(name)
	}
	if len(g.members) == maxMembers {
		return &decline{reason: physical.Cost, detail: fmt.Sprintf("%d subplans share a scan of %s already", maxMembers, name)}
	}
	f, result, declined := m.fuseSafely(g, c.node, name)
	if declined == nil && !c.oneRow() {
		declined = m.storesTooMuch(f, g.node, c.node, name)
	}
	if declined != nil {
		return declined
	}
	for _, member := range g.members {
		member.mask = slices.Concat(result.masks[0], member.mask)
	}
	g.node, g.members, c.group, c.mask = result.node, append(g.members, c), g, result.masks[1]
	g.ors = f.ors
	for _, column := range c.node.Output() {
		c.results = append(c.results, f.column(column))
	}
	if f.widened {
		m.Decide(physical.Merged, physical.Fused, "%s shares another's scan of %s", describe(c.node), name)
	} else {
		m.Decide(physical.Merged, physical.Identical, "%s over %s takes its result from another that computes the same", describe(c.node), name)
	}
	return nil
}

// fuseSafely fuses two plans and judges the result. The OR of their filters is
// only there to prune, so if a source answers it badly, it is left out.
func (m *merger) fuseSafely(g *group, b plan.Node, name string) (f *fuser, result fused, declined *decline) {
	for _, unpruned := range []bool{false, true} {
		f = &fuser{Draft: m.Draft, renamed: map[*plan.Column]*plan.Column{}, unpruned: unpruned, earlierOrs: g.ors}
		var ok bool
		if result, ok = f.fuse(g.node, b); !ok {
			return f, result, differentShapes(name)
		}
		if declined = f.judge(); declined == nil || !declined.retry {
			break
		}
	}
	return f, result, declined
}

func describe(n plan.Node) string {
	switch n := n.(type) {
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return "a one-row subplan"
		}
		return "a grouping"
	case *plan.Join:
		return "a join"
	}
	return "a subplan"
}

// reportDeclines records one decline for each outermost candidate that has a rival and stayed wholly apart.
func (m *merger) reportDeclines(candidates []*candidate) {
	for _, c := range candidates {
		for a := c; c.merged() && a != nil && !a.explained; a = a.parent {
			a.explained = true
		}
	}
	covered := map[*candidate]bool{}
	for _, c := range candidates {
		if covered[c] = covered[c.parent] || c.merged(); covered[c] || c.explained || c.quiet || c.rival == nil {
			continue
		}
		declined := c.declined
		if declined == nil && c.volatile {
			declined = isVolatile(c.rival.Name())
		}
		declined = cmp.Or(declined, differentShapes(c.rival.Name()))
		m.Decide(physical.MergeDeclined, declined.reason, "%s", declined.detail)
		covered[c] = true
	}
}
