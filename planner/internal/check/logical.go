package check

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
)

// Logical describes the first fault in a draft that has been lowered, or returns "" if it finds none.
// Subqueries and references to outer queries are faults once the draft is decorrelated.
func Logical(d *draft.Draft, decorrelated bool) string {
	c := logical{draft: d, decorrelated: decorrelated}
	c.requireColumns("the query", plan.SetOf(d.Root.Columns...), c.node(d.Root.Input, nil))
	for _, id := range d.Live() {
		c.node(d.Shared[id].Root, nil)
		for _, member := range d.Shared[id].Members {
			c.node(member, nil)
		}
	}
	return c.fault
}

type logical struct {
	draft        *draft.Draft
	decorrelated bool
	fault        string
}

func (c *logical) failf(format string, args ...any) {
	if c.fault == "" {
		c.fault = fmt.Sprintf(format, args...)
	}
}

func (c *logical) requireColumns(user string, used, available plan.ColumnSet) {
	if !used.SubsetOf(available) {
		c.failf("%s uses the columns %v, which its input lacks", user, slices.Collect(used.Minus(available).IDs()))
	}
}

// node checks n, which may also use the columns of outer queries, and returns its output.
func (c *logical) node(n plan.Node, outer plan.ColumnSet) plan.ColumnSet {
	c.draft.Checkpoint()
	name := reflect.TypeOf(n).String()
	var inputs plan.ColumnSet
	for i, input := range plan.Inputs(n) {
		visible := outer
		_, isJoin := n.(*plan.Join)
		if isJoin && i == 1 && !c.decorrelated {
			visible = outer.Union(inputs)
		}
		columns := c.node(input, visible)
		if isJoin && columns.Intersects(inputs) {
			c.failf("both sides of a join output one column")
		}
		inputs = inputs.Union(columns)
	}
	if scan, ok := n.(*plan.Scan); ok {
		inputs.Add(scan.Columns...)
	}
	if generate, ok := n.(*plan.Generate); ok && generate.Folds != nil {
		inputs.Add(generate.Generated()...)
	}
	c.requireColumns(name, c.keysOf(n), inputs)
	visible := inputs.Union(outer)
	exprs := plan.Expressions(n)
	for _, e := range exprs {
		c.expr(e, visible)
	}
	c.requireColumns(name, plan.References(exprs...), visible)
	return plan.SetOf(n.Output()...)
}

// keysOf checks what is particular to n's kind, and returns the input columns that n names outside its expressions.
func (c *logical) keysOf(n plan.Node) (keys plan.ColumnSet) {
	switch n := n.(type) {
	case *plan.CTEScan, *plan.GroupingSets:
		c.failf("%T is not lowered", n)
	case *plan.Scan:
		if len(n.Fields) != len(n.Columns) {
			c.failf("a scan has %d columns for %d fields", len(n.Columns), len(n.Fields))
		}
	case *plan.Project:
		for _, item := range n.Items {
			c.sameStorage(item.Column, item.Expr)
		}
	case *plan.Aggregate:
		keys.Add(n.Keys...)
		for _, call := range n.Calls {
			keys.Add(plan.SortColumns(call.OrderBy)...)
		}
	case *plan.Sort:
		keys.Add(plan.SortColumns(n.Keys)...)
	case *plan.Limit:
		keys.Add(plan.SortColumns(n.Ties)...)
	case *plan.Window:
		keys.Add(slices.Concat(n.PartitionBy, plan.SortColumns(n.OrderBy))...)
	case *plan.SetOperation:
		if n.Kind != plan.Union || !n.All {
			c.failf("a set operation other than UNION ALL is not lowered")
		}
		for _, arm := range n.Arms {
			c.feeds(n.Columns, arm)
		}
	case *plan.Recursive:
		c.feeds(n.Columns, n.Anchor)
		c.feeds(n.Columns, n.Step)
	case *plan.SharedScan:
		c.feeds(n.Columns, plan.Arm{Input: c.draft.Shared[n.Shared].Root, Columns: n.Sources})
	}
	return keys
}

// feeds checks that an arm has a column of the right type for each of columns.
func (c *logical) feeds(columns []*plan.Column, arm plan.Arm) {
	if len(arm.Columns) != len(columns) {
		c.failf("%d columns feed %d", len(arm.Columns), len(columns))
		return
	}
	c.requireColumns("an arm", plan.SetOf(arm.Columns...), plan.SetOf(arm.Input.Output()...))
	for i, column := range columns {
		c.sameStorage(column, arm.Columns[i])
	}
}

func (c *logical) sameStorage(column *plan.Column, value plan.Expr) {
	if t := value.ResultType(); t.Storage() != column.Type.Storage() {
		c.failf("column %s of type %s is given a value of type %s", column.Name, column.Type, t)
	}
}

func (c *logical) expr(e plan.Expr, visible plan.ColumnSet) {
	plan.Walk(e, func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Param:
			c.failf("a parameter is not lowered")
		case *plan.SharedValue:
			c.requireColumns("a shared value", plan.SetOf(e.Column), plan.SetOf(c.draft.Shared[e.Shared].Root.Output()...))
		case *plan.Let:
			visible = visible.Union(plan.SetOf(e.Column))
		case *plan.Subquery:
			if c.decorrelated {
				c.failf("a subquery is not decorrelated")
			}
			c.node(e.Input, visible)
		}
		return true
	})
}
