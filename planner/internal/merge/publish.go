package merge

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// publish makes each group a shared subplan, which its members then read. It reports whether there was any.
func (m *merger) publish() bool {
	readings := map[plan.Node]plan.Node{}
	for _, g := range m.groups {
		if len(g.members) > 1 {
			m.share(g, readings)
		}
	}
	if len(readings) == 0 {
		return false
	}
	var replace func(plan.Node) plan.Node
	replace = func(n plan.Node) plan.Node {
		if reading, ok := readings[n]; ok {
			return reading
		}
		return plan.MapInputs(n, replace)
	}
	m.Rewrite(replace)
	m.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node { return plan.MapExpressions(n, m.skipRelays) })
	})
	return true
}

// share gives each member output columns of its own, so that if the members run alone, one's error does not reach another.
func (m *merger) share(g *group, readings map[plan.Node]plan.Node) {
	id := m.Share(nil)
	shared := m.Shared[id]
	var items []plan.Item
	for _, member := range g.members {
		alone, results := plan.Arm{Input: member.node, Columns: member.node.Output()}, plan.ColumnExprs(member.results)
		// A stored reading has one more column: whether the row is the member's.
		if !member.oneRow() {
			own := plan.Item{Column: m.Columns.New("member", types.Bool), Expr: plan.NewBool(true)}
			alone = plan.Arm{Input: plan.Extend(alone.Input, own), Columns: append(slices.Clip(alone.Columns), own.Column)}
			results = append(results, plan.NewAnd(member.mask...))
		}
		outputs := m.Like(alone.Columns)
		for i, output := range outputs {
			items = append(items, plan.Item{Column: output, Expr: results[i]})
		}
		shared.Members = append(shared.Members, alone.Copy(&m.Columns).Rename(outputs))
		readings[member.node] = member.reading(id, alone.Columns, outputs)
	}
	// The merged plan has its first member's columns, which that member's reading now defines.
	project := &plan.Project{Input: g.node, Items: items}
	shared.Root = plan.Arm{Input: project, Columns: project.Output()}.Copy(&m.Columns).Rename(project.Output())
}

// reading returns the node that defines a member's columns from a shared subplan's.
func (c *candidate) reading(id plan.SharedID, columns, outputs []*plan.Column) plan.Node {
	if c.oneRow() {
		items := make([]plan.Item, len(columns))
		for i, column := range columns {
			items[i] = plan.Item{Column: column, Expr: &plan.SharedValue{Shared: id, Column: outputs[i]}}
		}
		return &plan.Project{Input: plan.OneRow(), Items: items}
	}
	scan := &plan.SharedScan{Shared: id, Member: slices.Index(c.group.members, c), Columns: columns, Sources: outputs}
	if len(c.mask) == 0 {
		return scan
	}
	return plan.NewFilter(scan, columns[len(columns)-1])
}

// skipRelays reads a merged subplan's value directly, where a subquery now only passes it on.
func (m *merger) skipRelays(e plan.Expr) plan.Expr {
	return plan.Transform(e, func(e plan.Expr) plan.Expr {
		if value, ok := e.(*plan.SharedValue); ok && m.Shared[value.Shared].Members == nil {
			if relayed := relayedValue(m.Shared[value.Shared].Root, value.Column); relayed != nil {
				return relayed
			}
		}
		return e
	})
}

func relayedValue(n plan.Node, column *plan.Column) *plan.SharedValue {
	project, ok := n.(*plan.Project)
	if !ok {
		return nil
	}
	switch e := project.Items[slices.Index(project.Output(), column)].Expr.(type) {
	case *plan.Column:
		return relayedValue(project.Input, e)
	case *plan.SharedValue:
		if values, ok := project.Input.(*plan.Values); ok && len(values.Rows) == 1 {
			return e
		}
	}
	return nil
}
