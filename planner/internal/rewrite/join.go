package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
)

func (p pusher) intoJoin(n *plan.Join, conditions []plan.Expr) plan.Node {
	if simpler := simplerJoin(n, conditions); simpler != nil {
		return p.push(simpler, conditions)
	}
	left, right := plan.SetOf(n.Left.Output()...), plan.SetOf(n.Right.Output()...)
	within := func(side plan.ColumnSet) func(plan.Expr) bool {
		return func(e plan.Expr) bool { return plan.References(e).SubsetOf(side) && !plan.IsVolatile(e) }
	}
	var toLeft, toRight, above []plan.Expr
	on := plan.Conjuncts(n.On...)
	switch n.Kind {
	case plan.FullJoin:
		above = conditions
	case plan.InnerJoin, plan.SemiJoin:
		// A row that fails is dropped wherever the condition stood.
		on = slices.Concat(on, conditions)
		on = append(on, implied(on, left, right)...)
		toLeft, on = split(on, within(left))
		toRight, on = split(on, within(right))
	default:
		// Each left row is kept, so On may filter the right side only, and a condition above the left only.
		toLeft, above = split(conditions, within(left))
		toRight, on = split(on, within(right))
		derived, _ := split(implied(slices.Concat(on, toLeft), right), within(right))
		toRight = append(toRight, derived...)
	}
	leftInput, rightInput := n.Left, n.Right
	if n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin {
		leftInput, rightInput = withoutPadding(n.Left, on), withoutPadding(n.Right, on)
	}
	join := &plan.Join{Kind: n.Kind, Left: p.push(leftInput, toLeft), Right: p.push(rightInput, toRight), On: distinct(on), Mark: n.Mark, Test: n.Test}
	return plan.NewFilter(join, above...)
}

// withoutPadding simplifies the outer joins whose padded rows will fail conditions that cannot themselves be pushed to them.
func withoutPadding(n plan.Node, conditions []plan.Expr) plan.Node {
	if project, ok := n.(*plan.Project); ok { // the columns that it passes on keep their identity
		if input := withoutPadding(project.Input, conditions); input != project.Input {
			return &plan.Project{Input: input, Items: project.Items}
		}
	}
	join, ok := n.(*plan.Join)
	if !ok || len(conditions) == 0 {
		return n
	}
	if simpler := lessOuterJoin(join, conditions); simpler != nil {
		return withoutPadding(simpler, conditions)
	}
	simpler := *join
	if join.Kind != plan.FullJoin {
		simpler.Left = withoutPadding(join.Left, conditions)
	}
	if join.Kind == plan.InnerJoin {
		simpler.Right = withoutPadding(join.Right, conditions)
	}
	if simpler.Left == join.Left && simpler.Right == join.Right {
		return n
	}
	return &simpler
}

// lessOuterJoin returns a join that pads fewer sides, and gives the same rows among those that pass conditions, or nil.
func lessOuterJoin(n *plan.Join, conditions []plan.Expr) plan.Node {
	dropsPadded := func(side plan.Node) bool {
		columns := plan.SetOf(side.Output()...)
		return slices.ContainsFunc(conditions, func(e plan.Expr) bool { return plan.RejectsNulls(e, columns) })
	}
	switch {
	case n.Kind == plan.LeftJoin && dropsPadded(n.Right):
		return &plan.Join{Left: n.Left, Right: n.Right, On: n.On}
	case n.Kind == plan.FullJoin && dropsPadded(n.Left):
		return &plan.Join{Kind: plan.LeftJoin, Left: n.Left, Right: n.Right, On: n.On}
	case n.Kind == plan.FullJoin && dropsPadded(n.Right):
		return &plan.Join{Kind: plan.LeftJoin, Left: n.Right, Right: n.Left, On: n.On}
	}
	return nil
}

// simplerJoin returns a join that gives the same rows among those that pass conditions, or nil.
func simplerJoin(n *plan.Join, conditions []plan.Expr) plan.Node {
	if n.Kind != plan.MarkJoin {
		return lessOuterJoin(n, conditions)
	}
	for _, condition := range conditions {
		join := &plan.Join{Kind: plan.SemiJoin, Left: n.Left, Right: n.Right, On: plan.Conjuncts(append(slices.Clip(n.On), n.Test)...)}
		// With a test, a mark that is not true may be null, which NOT would not pass.
		if not, ok := condition.(*plan.Not); ok && not.Arg == n.Mark && n.Test == nil {
			join.Kind = plan.AntiJoin
		} else if condition != n.Mark {
			continue
		}
		return plan.Extend(join, plan.Item{Column: n.Mark, Expr: plan.NewBool(join.Kind == plan.SemiJoin)})
	}
	return nil
}
