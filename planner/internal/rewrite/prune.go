package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
)

// PruneColumns stops reading and computing what nothing uses. A node may still pass on columns that its parent ignores.
func PruneColumns(d *draft.Draft) {
	live, used := d.Live(), make([]plan.ColumnSet, len(d.Shared))
	pruned := func(n plan.Node, needed plan.ColumnSet) plan.Node {
		n = Prune(n, needed)
		if len(live) > 0 {
			draft.SharedUses(n, func(id plan.SharedID, columns ...*plan.Column) { used[id].Add(columns...) })
		}
		return n
	}
	exactly := func(n plan.Node, needed plan.ColumnSet) plan.Node {
		columns := needed.Pick(n.Output())
		return &plan.Project{Input: pruned(n, needed), Items: plan.PassThrough(columns)}
	}
	d.Root.Input = pruned(d.Root.Input, plan.SetOf(d.Root.Columns...))
	for _, id := range live {
		shared := d.Shared[id]
		shared.Root = exactly(shared.Root, used[id])
		for i, member := range shared.Members {
			shared.Members[i] = exactly(member, used[id])
		}
	}
}

// Prune returns n with what it needs to output the needed columns.
func Prune(n plan.Node, needed plan.ColumnSet) plan.Node {
	switch n := dropUnused(n, needed).(type) {
	case *plan.Project:
		input := Prune(n.Input, plan.References(plan.Expressions(n)...))
		if !slices.ContainsFunc(n.Items, func(item plan.Item) bool { return item.Expr != item.Column }) {
			return input
		}
		return &plan.Project{Input: input, Items: n.Items}
	case *plan.Window:
		if len(n.Calls) == 0 {
			return Prune(n.Input, needed)
		}
		return pruneInputs(n, needed)
	case *plan.Join:
		if onlyAddsUnneeded(n, needed) {
			return Prune(n.Left, needed)
		}
		return pruneInputs(n, needed)
	case *plan.Generate:
		if n.Folds == nil {
			return pruneInputs(n, needed)
		}
		folding := *n
		if folding.Folds = keep(n.Folds, n.Output()[len(n.Input.Output()):], needed); folding.Folds == nil {
			return Prune(n.Input, needed)
		}
		return pruneInputs(&folding, needed)
	case *plan.Aggregate, *plan.Recursive:
		return pruneInputs(n, nil)
	case *plan.SetOperation:
		union := *n
		union.Arms = make([]plan.Arm, len(n.Arms))
		for i, arm := range n.Arms {
			union.Arms[i] = plan.Arm{Input: Prune(arm.Input, plan.SetOf(arm.Columns...)), Columns: arm.Columns}
		}
		return &union
	default:
		return pruneInputs(n, needed)
	}
}

// onlyAddsUnneeded reports whether a join gives each left row once, beside columns that nothing needs. Such is a subquery
// in a column that nobody reads. PostgreSQL does not run it, so it must raise no error here.
func onlyAddsUnneeded(j *plan.Join, needed plan.ColumnSet) bool {
	switch {
	case j.Kind == plan.MarkJoin && needed.Has(j.Mark), needed.Intersects(plan.SetOf(j.Right.Output()...)):
		return false
	case j.Kind != plan.SingleJoin && j.Kind != plan.MarkJoin && (j.Kind != plan.LeftJoin || !matchesOneGroup(j)):
		return false
	}
	return !plan.HasVolatile(j.Right) && !slices.ContainsFunc(plan.Expressions(j), plan.IsVolatile)
}

// matchesOneGroup reports whether a join's right side is grouped by keys that its conditions all equate with the left's values.
func matchesOneGroup(j *plan.Join) bool {
	right := j.Right
	for project, ok := right.(*plan.Project); ok; project, ok = right.(*plan.Project) {
		right = project.Input
	}
	grouped, ok := right.(*plan.Aggregate)
	if !ok {
		return false
	}
	var equated plan.ColumnSet
	for _, condition := range j.On {
		if _, value, ok := plan.EquiCondition(condition, plan.SetOf(j.Left.Output()...)); ok {
			if column, ok := plan.Uncast(value).(*plan.Column); ok {
				equated.Add(column)
			}
		}
	}
	return plan.SetOf(grouped.Keys...).SubsetOf(equated)
}

func pruneInputs(n plan.Node, passedOn plan.ColumnSet) plan.Node {
	needed := passedOn.Union(plan.Mentions(n))
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return Prune(input, needed) })
}

// dropUnused removes the columns that n itself defines and nothing needs.
func dropUnused(n plan.Node, needed plan.ColumnSet) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		scan, read := *n, needed.Union(plan.References(n.Conditions...))
		scan.Columns, scan.Fields = read.Pick(n.Columns), keep(n.Fields, n.Columns, read)
		return &scan
	case *plan.SharedScan:
		return &plan.SharedScan{Shared: n.Shared, Member: n.Member, Columns: needed.Pick(n.Columns), Sources: keep(n.Sources, n.Columns, needed)}
	case *plan.Project:
		items := slices.DeleteFunc(slices.Clone(n.Items), func(item plan.Item) bool {
			return !needed.Has(item.Column) && !plan.IsVolatile(item.Expr)
		})
		return &plan.Project{Input: n.Input, Items: items}
	case *plan.Aggregate:
		aggregate := *n
		aggregate.Calls = keep(n.Calls, n.Output()[len(n.Keys):], needed)
		return &aggregate
	case *plan.Window:
		window := *n
		window.Calls = slices.DeleteFunc(slices.Clone(n.Calls), func(call plan.WindowCall) bool { return !needed.Has(call.Column) })
		return &window
	case *plan.SetOperation:
		union := &plan.SetOperation{Kind: n.Kind, All: n.All, Columns: needed.Pick(n.Columns)}
		for _, arm := range n.Arms {
			union.Arms = append(union.Arms, plan.Arm{Input: arm.Input, Columns: keep(arm.Columns, n.Columns, needed)})
		}
		return union
	}
	return n
}

// keep returns the elements whose column, at the same place, is needed.
func keep[T any](elements []T, columns []*plan.Column, needed plan.ColumnSet) []T {
	var kept []T
	for i, c := range columns {
		if needed.Has(c) {
			kept = append(kept, elements[i])
		}
	}
	return kept
}
