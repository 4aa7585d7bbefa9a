package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// inOwningLevel binds an aggregate in the level that it belongs to: the innermost
// one whose columns it uses, or the present one if it uses none. That shows
// only once its arguments are bound, so an outer aggregate is bound twice.
func (b *Binder) inOwningLevel(bind func() plan.Expr) plan.Expr {
	here := b.level
	var before []level
	for l := here; l != nil; l = l.parent {
		before = append(before, *l)
	}
	// The first binding acts as if aggregates were allowed here, since this one may turn out to belong to an outer level.
	here.clause, here.inAggregate, here.recursion = inSelect, false, nil
	e := bind()
	here.clause, here.inAggregate, here.recursion = before[0].clause, before[0].inAggregate, before[0].recursion
	owner := here
	for i, l := 0, here; l != nil; i, l = i+1, l.parent {
		if l.references != before[i].references {
			owner = l
			break
		}
	}
	if owner == here && here.clause.seesGroups() && !here.inAggregate && here.recursion == nil || b.failed() {
		here.references++
		return e
	}
	for i, l := 0, here; l != nil; i, l = i+1, l.parent {
		*l = before[i]
	}
	b.level = owner
	defer func() { b.level = here }()
	owner.references++
	return bind()
}

// watchLevels returns a function that finds the innermost query level whose columns have been used since this call.
// That gives 0 for the present level, 1 for its parent, and so on, or -1 if no column was used.
func (b *Binder) watchLevels() (depth func() int) {
	var levels []*level
	for l := b.level; l != nil; l = l.parent {
		levels = append(levels, l)
	}
	before := mapped(levels, func(l *level) int { return l.references })
	return func() int {
		for i, l := range levels {
			if l.references != before[i] {
				return i
			}
		}
		return -1
	}
}

// enterAggregate checks that an aggregate may stand here, and returns the function to call after its arguments.
func (b *Binder) enterAggregate(what string, at int32) (leave func()) {
	l := b.level
	switch {
	case l.inAggregate && l.clause != inFilter:
		b.Errorf(at, sqlerr.GroupingError, "aggregate function calls cannot be nested")
	case !l.clause.seesGroups():
		b.Errorf(at, sqlerr.GroupingError, "%s are not allowed in %s", what, l.clause)
	case l.recursion != nil:
		b.Errorf(at, sqlerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
	}
	l.inAggregate = true
	return func() { l.inAggregate = false }
}

func (b *Binder) aggregateCall(n *pg.FuncCall) plan.Expr {
	l := b.level
	defer b.enterAggregate("aggregate functions", n.Location)()
	c := b.invocation(n)
	if !b.resolveCall(&c) {
		return plan.NewNull(types.Unknown)
	}
	if c.match.Function == b.in.Registry.Exact("median", types.Float8) && !n.AggDistinct && n.AggOrder == nil {
		c = b.asPercentile(c)
		n = c.FuncCall
	}
	call := plan.AggregateCall{Function: c.match.Function, Distinct: n.AggDistinct, Filter: b.filter(n)}
	var givesKey bool
	if n.AggWithinGroup {
		givesKey = b.withinGroup(&call, c)
	} else {
		call.OrderBy = b.aggregateOrder(c, call.Filter)
		call.Args = b.arguments(c.match, c.args)
		givesKey = b.orderArguments(call.Function, call.Args, n.Location)
	}
	if n.AggDistinct {
		for i, arg := range call.Args {
			value := b.comparable(c.args[min(i, len(c.args)-1)].with(arg), forEquality)
			// PostgreSQL sorts to find the distinct values, and a list shows that order.
			if i > 0 || len(call.OrderBy) > 0 || !strings.HasSuffix(call.Function.Name, "_agg") {
				continue
			}
			if key, collated := b.sortKey(value); collated {
				call.OrderBy = []plan.SortKey{{Column: b.aggregateKey(key, call.Filter)}}
			}
		}
	}
	if i := slices.IndexFunc(l.aggregates, func(other plan.AggregateCall) bool { return sameAggregate(call, other) }); i >= 0 {
		return b.fromSortKey(l.aggregates[i].Column, givesKey)
	}
	call.Column = b.resultOf(call.Function.Name, c.match.Result, call.Args)
	l.aggregates = append(l.aggregates, call)
	return b.fromSortKey(call.Column, givesKey)
}

// asPercentile makes median(x) the ordered-set aggregate that it stands for, which can spill.
func (b *Binder) asPercentile(c invocation) invocation {
	order := &pg.Node{Node: &pg.Node_SortBy{SortBy: &pg.SortBy{}}}
	c.FuncCall = &pg.FuncCall{AggWithinGroup: true, AggOrder: []*pg.Node{order}, AggFilter: c.AggFilter, Location: c.Location}
	c.args = []operand{typed(&plan.Const{Type: types.Float8, Value: types.Value{Float: 0.5}}), c.args[0]}
	c.match.Function = b.in.Registry.Exact("percentile_cont", types.Float8, types.Float8)
	c.match.Params, c.match.Places = c.match.Function.Args, []int{0, 1}
	return c
}

func sameAggregate(a, b plan.AggregateCall) bool {
	return a.Function == b.Function && a.Distinct == b.Distinct && plan.EqualLists(a.Args, b.Args) &&
		plan.Equal(a.Filter, b.Filter) && slices.Equal(a.OrderBy, b.OrderBy) && !anyContains(a.Args, isVolatile)
}

func (b *Binder) filter(n *pg.FuncCall) plan.Expr {
	if n.AggFilter == nil {
		return nil
	}
	return b.require(b.exprIn(inFilter, n.AggFilter), types.Bool, "FILTER")
}

func (b *Binder) checkAggregateSyntax(c invocation) {
	f := c.match.Function
	switch {
	case f.WithinGroup && !c.AggWithinGroup:
		b.Errorf(c.Location, sqlerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", c.name)
	case f.WithinGroup && c.Over != nil:
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", c.name)
	case !f.WithinGroup && c.AggWithinGroup:
		b.Errorf(c.Location, sqlerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", c.name)
	case len(c.args) == 0 && !c.AggStar:
		b.Errorf(c.Location, sqlerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", c.name)
	case c.names != nil:
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "aggregates cannot use named arguments")
	}
}

// aggregateOrder binds the ORDER BY inside a call. An argument that is also a key becomes that key's column.
func (b *Binder) aggregateOrder(c invocation, filter plan.Expr) []plan.SortKey {
	written := slices.Clone(c.args)
	return mapped(c.AggOrder, func(node *pg.Node) plan.SortKey {
		item := node.GetSortBy()
		key := b.comparable(b.expr(item.Node), forOrdering)
		column := b.aggregateKey(key, filter)
		i := slices.IndexFunc(written, func(arg operand) bool { return plan.Equal(arg.expr, key.expr) || syntax.Same(arg.node, key.node) })
		if i >= 0 && !written[i].isUnknown() {
			c.args[i] = c.args[i].with(column)
		} else if i < 0 && c.AggDistinct {
			b.Errorf(key.at(), sqlerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
		if collated, replaced := b.sortKey(key); replaced {
			column = b.aggregateKey(collated, filter)
		}
		return plan.SortKey{Column: column, Direction: b.direction(item)}
	})
}

// aggregateKey computes a key before grouping. It must not fail on the rows that the filter rejects.
func (b *Binder) aggregateKey(key operand, filter plan.Expr) *plan.Column {
	if filter != nil && !isColumn(key.expr) && !plan.Contains(filter, isSubquery) && !plan.Contains(filter, isVolatile) {
		key = key.with(ifElse(filter, key.expr, plan.NewNull(key.typ)))
	}
	return b.computeOnce(&b.level.inputs, key)
}

// withinGroup fills in the arguments and order of an ordered-set aggregate. It reports whether the result is a sort key.
func (b *Binder) withinGroup(call *plan.AggregateCall, c invocation) (givesKey bool) {
	direct, wanted := len(c.args)-len(c.AggOrder), call.Function.DirectArgs
	if wanted == function.Hypothetical {
		wanted = len(c.AggOrder)
	}
	if direct != wanted {
		b.Fail(c.Location, functionError(nil, c).WithHint("The ordered-set aggregate %s takes %d direct arguments here, not %d.", c.name, wanted, direct))
		return false
	}
	if call.Function.DirectArgs == function.Hypothetical {
		for i := range direct {
			pair, _ := b.unify([]operand{c.args[direct+i], c.args[i]}, "WITHIN GROUP")
			b.sortKeys(c.Location, pair)
			c.args[direct+i], c.args[i] = c.args[direct+i].with(pair[0]), c.args[i].with(pair[1])
		}
	}
	call.Args = b.arguments(c.match, c.args)
	for i, item := range c.AggOrder {
		key := b.comparable(c.args[direct+i].with(call.Args[direct+i]), forOrdering)
		if call.Function.DirectArgs != function.Hypothetical {
			key, givesKey = b.sortKey(key)
		}
		column := b.aggregateKey(key, call.Filter)
		call.Args[direct+i] = column
		call.OrderBy = append(call.OrderBy, plan.SortKey{Column: column, Direction: b.direction(item.GetSortBy())})
	}
	return givesKey
}
