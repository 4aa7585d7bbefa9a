// Package merge lets one-row subplans over the same data share their scans.
//
// Each aggregate with no keys is a member. Members that fuse form a group,
// which becomes one shared subplan with every member's calls.
package merge

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/planner/internal/draft"
)

// maxAttempts bounds how many earlier groups a member is tried against.
const maxAttempts = 32

type member struct {
	node *plan.Aggregate
	// level is how deeply other members nest in this one. Only members of one
	// level merge, so that none merges with a subplan whose result it needs.
	level int
	group *group
	// For each of the member's calls, results holds the column of the group's node, and outputs that of its shared subplan.
	results, outputs []*plan.Column
}

type group struct {
	node     plan.Node
	level    int
	volatile bool
	tables   []table.Table
	members  []*member
	shared   plan.SharedID
}

type merger struct {
	*draft.Draft
	// members are found by their first call's column, which survives rebuilding.
	members map[*plan.Column]*member
	groups  []*group
	levels  map[plan.SharedID]int
}

// Run merges what it safely can, and records each merge and each decline. It reports whether it merged anything.
func Run(d *draft.Draft) bool {
	m := &merger{Draft: d, members: map[*plan.Column]*member{}, levels: map[plan.SharedID]int{}}
	m.visit(d.Root.Input)
	m.groups = slices.DeleteFunc(m.groups, func(g *group) bool { return len(g.members) == 1 })
	if len(m.groups) == 0 {
		return false
	}
	for _, g := range m.groups {
		g.shared = d.Share(plan.OneRow())
		for _, member := range g.members {
			member.outputs = d.Like(member.results)
		}
	}
	d.Rewrite(m.replace)
	for _, g := range m.groups {
		*d.Shared[g.shared] = m.publish(g)
	}
	return true
}

// publish returns a group's shared subplan. Each member has output columns of
// its own, so that if they run alone, one's error does not reach another.
func (m *merger) publish(g *group) draft.Shared {
	var (
		shared           draft.Shared
		results, outputs []*plan.Column
	)
	for _, member := range g.members {
		alone := plan.Arm{Input: plan.MapInputs(member.node, m.replace), Columns: member.node.Output()}
		shared.Members = append(shared.Members, alone.Copy(&m.Columns).Rename(member.outputs))
		results, outputs = append(results, member.results...), append(outputs, member.outputs...)
	}
	shared.Root = plan.Arm{Input: plan.MapInputs(g.node, m.replace), Columns: results}.Copy(&m.Columns).Rename(outputs)
	return shared
}

// visit finds the members under n, inner ones first, and returns the level of a member that would hold n.
func (m *merger) visit(n plan.Node) (level int) {
	for _, input := range plan.Inputs(n) {
		level = max(level, m.visit(input))
	}
	draft.SharedUses(plan.MapInputs(n, func(plan.Node) plan.Node { return plan.OneRow() }), func(id plan.SharedID, _ ...*plan.Column) {
		if _, seen := m.levels[id]; !seen {
			m.levels[id] = m.visit(m.Shared[id].Root)
		}
		level = max(level, m.levels[id])
	})
	if aggregate, ok := n.(*plan.Aggregate); ok && len(aggregate.Keys) == 0 && len(aggregate.Calls) > 0 && !plan.ReadsWorkTable(n) {
		m.admit(&member{node: aggregate, level: level})
		level++
	}
	return level
}

// admit adds a member to the first group that takes it, or else gives it its own.
func (m *merger) admit(joining *member) {
	m.members[joining.node.Calls[0].Column] = joining
	own := &group{
		node: joining.node, level: joining.level, volatile: plan.HasVolatile(joining.node),
		tables: tablesOf(joining.node), members: []*member{joining},
	}
	var closest *decline
	order := physical.ReasonsFor(physical.MergeDeclined)
	for _, g := range m.groups[max(len(m.groups)-maxAttempts, 0):] {
		at := slices.IndexFunc(own.tables, func(t table.Table) bool { return reads(g.tables, t) })
		if at < 0 {
			continue
		}
		declined := m.try(g, own, own.tables[at].Name())
		if declined == nil {
			return
		}
		if closest == nil || slices.Index(order, declined.reason) > slices.Index(order, closest.reason) {
			closest = declined
		}
	}
	if closest != nil {
		m.Decide(physical.MergeDeclined, closest.reason, "%s", closest.detail)
	}
	joining.group, joining.results = own, joining.node.Output()
	m.groups = append(m.groups, own)
}

// try merges a group of one member into g, or says why not.
func (m *merger) try(g, own *group, name string) *decline {
	if g.volatile || own.volatile {
		return &decline{physical.Volatile, "a subplan over " + name + " calls a volatile function, so each needs its own run"}
	}
	joining, f := own.members[0], &fuser{Draft: m.Draft, renamed: map[*plan.Column]*plan.Column{}}
	result, ok := f.fuse(g.node, joining.node)
	if !ok || g.level != own.level {
		return &decline{physical.IncompatibleShape, "two subplans read " + name + " through different operators, or one needs the other's result"}
	}
	if declined := f.judge(); declined != nil {
		return declined
	}
	g.node, g.members, joining.group = result.node, append(g.members, joining), g
	for _, c := range joining.node.Output() {
		joining.results = append(joining.results, f.column(c))
	}
	if f.widened {
		m.Decide(physical.Merged, physical.Fused, "a one-row subplan shares another's scan of %s", name)
	} else {
		m.Decide(physical.Merged, physical.Identical, "a one-row subplan over %s takes its result from another that computes the same", name)
	}
	return nil
}

// replace makes each merged member under n read its results from its group.
func (m *merger) replace(n plan.Node) plan.Node {
	if aggregate, ok := n.(*plan.Aggregate); ok && len(aggregate.Keys) == 0 && len(aggregate.Calls) > 0 {
		if member := m.members[aggregate.Calls[0].Column]; member != nil && len(member.group.members) > 1 {
			items := make([]plan.Item, len(aggregate.Calls))
			for i, call := range aggregate.Calls {
				items[i] = plan.Item{Column: call.Column, Expr: &plan.SharedValue{Shared: member.group.shared, Column: member.outputs[i]}}
			}
			return &plan.Project{Input: plan.OneRow(), Items: items}
		}
	}
	return plan.MapInputs(n, m.replace)
}
