// Package lower expresses a bound query in fewer kinds of node. Afterwards it
// has no parameter, CTE, grouping sets or right join, and its only set operation is UNION ALL.
package lower

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/simplify"
)

type lowerer struct {
	*draft.Draft
	params   []types.Value
	uses     map[*plan.CTE]int
	volatile map[*plan.CTE]bool
	limited  map[*plan.CTE]bool
	readings map[*plan.CTE]func() plan.Arm
	// barriers counts those above the node that is being lowered.
	barriers int
}

// Run lowers the draft's root.
func Run(d *draft.Draft, params []types.Value) {
	l := &lowerer{
		Draft: d, params: params, uses: map[*plan.CTE]int{}, volatile: map[*plan.CTE]bool{},
		limited: map[*plan.CTE]bool{}, readings: map[*plan.CTE]func() plan.Arm{},
	}
	if l.survey(d.Root.Input); len(l.uses) > 0 {
		l.noteLimited(d.Root.Input, false)
	}
	d.Root.Input = l.node(d.Root.Input)
}

// survey counts the uses of CTEs under n, notes those that are volatile, and reports whether n is.
func (l *lowerer) survey(n plan.Node) (volatile bool) {
	plan.WalkNodes(n, func(n plan.Node) {
		if scan, ok := n.(*plan.CTEScan); ok {
			if l.uses[scan.CTE]++; l.uses[scan.CTE] == 1 {
				l.volatile[scan.CTE] = l.survey(scan.CTE.Input)
			}
			volatile = volatile || l.volatile[scan.CTE]
		}
		for _, e := range plan.Expressions(n) {
			plan.Walk(e, func(e plan.Expr) bool {
				switch e := e.(type) {
				case *plan.Subquery:
					volatile = l.survey(e.Input) || volatile
				case *plan.Call:
					volatile = volatile || e.Function.Volatility == function.Volatile
				}
				return true
			})
		}
	})
	return volatile
}

// noteLimited finds the CTEs under n of which some use may want only the first rows.
func (l *lowerer) noteLimited(n plan.Node, limited bool) {
	switch n := n.(type) {
	case *plan.Limit:
		limited = limited || n.Count != nil
	case *plan.Sort, *plan.Aggregate, *plan.GroupingSets, *plan.Window:
		limited = false
	case *plan.CTEScan:
		if before, seen := l.limited[n.CTE]; !seen || limited && !before {
			l.limited[n.CTE] = limited
			l.noteLimited(n.CTE.Input, limited)
		}
	}
	for _, input := range plan.Inputs(n) {
		l.noteLimited(input, limited)
	}
	for _, e := range plan.Expressions(n) {
		plan.Walk(e, func(e plan.Expr) bool {
			if s, ok := e.(*plan.Subquery); ok {
				l.noteLimited(s.Input, s.Kind != plan.AnySubquery && plan.SelfContained(s.Input))
			}
			return true
		})
	}
}

func isRecursive(n plan.Node) bool {
	_, ok := n.(*plan.Recursive)
	return ok
}

func (l *lowerer) node(n plan.Node) plan.Node {
	l.Checkpoint()
	if _, ok := n.(*plan.Barrier); ok {
		l.barriers++
		defer func() { l.barriers-- }()
	}
	switch n := (plan.Rebuilder{Input: l.node, Expr: l.expr}).Rebuild(n).(type) {
	case *plan.CTEScan:
		return l.read(n.CTE).Rename(n.Columns)
	case *plan.GroupingSets:
		return l.groupingSets(n)
	case *plan.SetOperation:
		return l.setOperation(n)
	case *plan.Join:
		if n.Kind == plan.RightJoin {
			return &plan.Join{Kind: plan.LeftJoin, Left: n.Right, Right: n.Left, On: n.On}
		}
		return n
	default:
		return n
	}
}

func (l *lowerer) expr(e plan.Expr) plan.Expr {
	l.Checkpoint()
	return simplify.Expr(l.Exprs, plan.Transform(e, func(e plan.Expr) plan.Expr {
		switch e := e.(type) {
		case *plan.Param:
			if e.Index >= len(l.params) {
				l.Fail(sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%d", e.Index+1))
				return plan.NewNull(e.Type)
			}
			return &plan.Const{Type: e.Type, Value: l.params[e.Index]}
		case *plan.Call:
			if l.Guarded {
				return &plan.Call{Function: e.Function, Args: e.Args, Type: e.Type, Level: l.barriers + 1}
			}
		case *plan.Subquery:
			return &plan.Subquery{Kind: e.Kind, Input: l.node(e.Input), Result: e.Result, Test: e.Test}
		}
		return e
	}))
}

// read returns one use of a CTE. As in PostgreSQL, it runs once if it is used
// twice, is volatile or is declared MATERIALIZED; otherwise it is planned in place.
// A shared run goes to its end, so a recursion that only a LIMIT may end is planned in place
// too, unless that would give two uses different values of a volatile function.
func (l *lowerer) read(cte *plan.CTE) plan.Arm {
	if l.readings[cte] != nil {
		reading := l.readings[cte]()
		if _, shared := reading.Input.(*plan.SharedScan); shared {
			l.Decide(physical.Merged, physical.Identical, "a further use of %s reads the rows of its one run", cte.Name)
		}
		return reading
	}
	body := plan.Arm{Input: l.node(cte.Input), Columns: cte.Columns}
	once := cte.Materialized || l.uses[cte] > 1 && !cte.NotMaterialized || l.volatile[cte]
	if l.limited[cte] && plan.ContainsNode(body.Input, isRecursive) {
		once = l.volatile[cte] && l.uses[cte] > 1
	}
	switch {
	case once:
		l.readings[cte] = l.Reuse(body)
	case l.uses[cte] == 1:
		return body
	default:
		l.readings[cte] = func() plan.Arm { return body.Copy(&l.Columns) }
	}
	return l.readings[cte]()
}
