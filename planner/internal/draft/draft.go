// Package draft holds a query while the planner's passes work on it.
package draft

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/table"
)

// Draft is a query and its shared subplans.
type Draft struct {
	Root plan.Arm
	// Shared is indexed by plan.SharedID. Some may have lost their last user.
	Shared    []*Shared
	Columns   plan.ColumnFactory
	Decisions []physical.Decision

	Settings  settings.Query
	Exprs     *expr.Context
	Functions *function.Registry
	// Footprint, unless nil, is told of the memory that the plan takes.
	Footprint *memory.Footprint
	// Guarded is set if the query has barriers. Conceal is as in the planner's options.
	Guarded, Conceal bool

	answers map[*plan.Scan]*table.Scan
	err     error
}

// Shared is a subplan that runs once.
type Shared struct {
	Root plan.Node
	// Members are a merged subplan's parts, as in physical.Shared.
	Members []plan.Node
}

// Fail records an error. Passes go on with a harmless stand-in, and Run returns it.
func (d *Draft) Fail(err error) {
	if d.Conceal {
		err = table.Conceal(err)
	}
	if d.err == nil {
		d.err = err
	}
}

// Enabled reports whether the settings allow a rule.
func (d *Draft) Enabled(r rule.Rule) bool {
	return !d.Settings.DisabledRules.Has(r) && (r != rule.MergeSubplans || d.Settings.SubplanMerging) &&
		(r != rule.UseViews || d.Settings.ViewRewrite)
}

// Decide records a decision.
func (d *Draft) Decide(kind physical.DecisionKind, reason physical.Reason, format string, args ...any) {
	d.Decisions = append(d.Decisions, physical.Decision{Kind: kind, Reason: reason, Detail: fmt.Sprintf(format, args...)})
}

// Share makes a self-contained node a shared subplan.
func (d *Draft) Share(n plan.Node) plan.SharedID {
	d.Shared = append(d.Shared, &Shared{Root: n})
	return plan.SharedID(len(d.Shared) - 1)
}

// Reuse returns a function that gives a new node for a's rows at each call. The nodes read one shared subplan if a is
// self-contained, and are otherwise copies of it.
func (d *Draft) Reuse(a plan.Arm) func() plan.Arm {
	if !plan.SelfContained(a.Input) {
		return func() plan.Arm { return a.Copy(&d.Columns) }
	}
	own := a.Copy(&d.Columns)
	id := d.Share(own.Input)
	return func() plan.Arm {
		columns := d.Like(own.Columns)
		return plan.Arm{Input: &plan.SharedScan{Shared: id, Columns: columns, Sources: own.Columns}, Columns: columns}
	}
}

// Like defines a new column for each of the given ones.
func (d *Draft) Like(columns []*plan.Column) []*plan.Column {
	copies := make([]*plan.Column, len(columns))
	for i, c := range columns {
		copies[i] = d.Columns.Like(c)
	}
	return copies
}

// Define returns a column for e, and adds an item for it unless e is a column already.
func (d *Draft) Define(name string, e plan.Expr, items *[]plan.Item) *plan.Column {
	if c, ok := e.(*plan.Column); ok {
		return c
	}
	c := d.Columns.New(name, e.ResultType())
	*items = append(*items, plan.Item{Column: c, Expr: e})
	return c
}

// Rewrite replaces the root, and each subplan in use, with what f makes of it.
func (d *Draft) Rewrite(f func(plan.Node) plan.Node) {
	live := d.Live()
	d.Root.Input = f(d.Root.Input)
	for _, id := range live {
		shared := d.Shared[id]
		shared.Root = f(shared.Root)
		for i, member := range shared.Members {
			shared.Members[i] = f(member)
		}
	}
}

// Live lists the subplans in use, each before those that it uses.
func (d *Draft) Live() []plan.SharedID {
	if len(d.Shared) == 0 {
		return nil
	}
	var (
		order []plan.SharedID
		seen  = make([]bool, len(d.Shared))
		visit func(plan.Node)
	)
	visit = func(n plan.Node) {
		SharedUses(n, func(id plan.SharedID, _ ...*plan.Column) {
			if seen[id] {
				return
			}
			seen[id] = true
			visit(d.Shared[id].Root)
			for _, member := range d.Shared[id].Members {
				visit(member)
			}
			order = append(order, id)
		})
	}
	visit(d.Root.Input)
	slices.Reverse(order)
	return order
}

// SharedUses calls f for each use of a shared subplan under n, with the columns used.
func SharedUses(n plan.Node, f func(plan.SharedID, ...*plan.Column)) {
	plan.WalkNodes(n, func(n plan.Node) {
		if scan, ok := n.(*plan.SharedScan); ok {
			f(scan.Shared, scan.Sources...)
		}
		for _, e := range plan.Expressions(n) {
			plan.Walk(e, func(e plan.Expr) bool {
				switch e := e.(type) {
				case *plan.SharedValue:
					f(e.Shared, e.Column)
				case *plan.Subquery:
					SharedUses(e.Input, f)
				}
				return true
			})
		}
	})
}
