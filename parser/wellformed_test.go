package parser_test

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// inspection checks what the planner relies on: each column is in scope where
// it is used, nothing is untyped, and no node or subquery appears twice.
type inspection struct {
	faults []string
	nodes  map[plan.Node]bool
	ctes   map[*plan.CTE]bool
}

func faultsOf(q *plan.Query) []string {
	in := &inspection{nodes: map[plan.Node]bool{}, ctes: map[*plan.CTE]bool{}}
	in.arm(plan.Arm{Input: q.Root, Columns: q.Output}, nil)
	return in.faults
}

func (in *inspection) faultf(format string, args ...any) {
	in.faults = append(in.faults, fmt.Sprintf(format, args...))
}

func (in *inspection) exprs(scope plan.ColumnSet, list ...plan.Expr) {
	for _, e := range list {
		if e != nil {
			in.expr(e, scope)
		}
	}
}

func (in *inspection) expr(e plan.Expr, scope plan.ColumnSet) {
	if t := e.ResultType(); t == types.Unknown || t.IsPseudo() {
		in.faultf("%T has type %s", e, t)
	}
	switch e := e.(type) {
	case *plan.Column:
		if !scope.Has(e) {
			in.faultf("column %s is out of scope", e.Name)
		}
	case *plan.Let:
		in.expr(e.Value, scope)
		in.expr(e.Body, scope.Union(plan.SetOf(e.Column)))
	case *plan.Subquery:
		in.exprs(scope.Union(in.node(e.Input, scope)), e.Test)
	default:
		plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
			in.expr(operand, scope)
			return operand
		})
	}
}

func (in *inspection) keys(input plan.ColumnSet, columns []*plan.Column, order []plan.SortKey) {
	for _, c := range columns {
		in.expr(c, input)
	}
	for _, k := range order {
		in.expr(k.Column, input)
	}
}

func (in *inspection) arm(a plan.Arm, outer plan.ColumnSet) {
	in.keys(in.node(a.Input, outer), a.Columns, nil)
}

func (in *inspection) aggregates(calls []plan.AggregateCall, input, outer plan.ColumnSet) {
	for _, call := range calls {
		in.exprs(input.Union(outer), append(slices.Clip(call.Args), call.Filter)...)
		in.keys(input, nil, call.OrderBy)
	}
}

// node returns the columns that n outputs.
func (in *inspection) node(n plan.Node, outer plan.ColumnSet) plan.ColumnSet {
	if in.nodes[n] {
		in.faultf("%T appears twice", n)
	}
	in.nodes[n] = true
	over := func(input plan.Node) plan.ColumnSet { return in.node(input, outer).Union(outer) }
	switch n := n.(type) {
	case *plan.Values:
		in.exprs(outer, slices.Concat(n.Rows...)...)
	case *plan.Filter:
		in.exprs(over(n.Input), n.Conditions...)
	case *plan.Project:
		scope := over(n.Input)
		for _, item := range n.Items {
			in.expr(item.Expr, scope)
		}
	case *plan.Join:
		left := over(n.Left)
		in.exprs(in.node(n.Right, left).Union(left), n.On...)
	case *plan.Aggregate:
		input := in.node(n.Input, outer)
		in.keys(input, n.Keys, nil)
		in.aggregates(n.Calls, input, outer)
	case *plan.GroupingSets:
		input := in.node(n.Input, outer)
		for _, key := range n.Keys {
			in.expr(key.Expr, input)
		}
		in.aggregates(n.Calls, input, outer)
	case *plan.Sort:
		in.keys(in.node(n.Input, outer), nil, n.Keys)
	case *plan.Limit:
		in.keys(in.node(n.Input, outer), nil, n.Ties)
		in.exprs(outer, n.Count, n.Offset)
	case *plan.Window:
		input := in.node(n.Input, outer)
		in.keys(input, n.PartitionBy, n.OrderBy)
		for _, call := range n.Calls {
			in.exprs(input.Union(outer), append(slices.Clip(call.Args), call.Filter, call.Frame.Start.Edge, call.Frame.End.Edge)...)
		}
	case *plan.Generate:
		scope := over(n.Input)
		for _, call := range n.Calls {
			in.exprs(scope, call.Args...)
		}
	case *plan.SetOperation:
		for _, a := range n.Arms {
			in.arm(a, outer)
		}
	case *plan.Recursive:
		in.arm(n.Anchor, outer)
		in.arm(n.Step, outer)
	case *plan.CTEScan:
		if !in.ctes[n.CTE] {
			in.ctes[n.CTE] = true
			in.arm(n.CTE.Arm, outer)
		}
	}
	output := plan.SetOf(n.Output()...)
	if len(slices.Collect(output.IDs())) != len(n.Output()) {
		in.faultf("%T outputs a column twice", n)
	}
	return output
}
