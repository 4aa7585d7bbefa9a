package matview

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// offersOfGroups finds the views whose groups an aggregate's are made of.
func (r *rewriter) offersOfGroups(n *plan.Aggregate) (offers []offer) {
	blocks := []*block{flatten(n.Input, flattening{})}
	if b := blocks[0]; b != nil && slices.ContainsFunc(b.leaves, readsShared) { // as each set of a ROLLUP does
		blocks = append(blocks, flatten(n.Input, flattening{shared: r.Draft}))
	}
	if slices.ContainsFunc(plan.Expressions(n), plan.IsVolatile) {
		return nil
	}
	for _, query := range blocks {
		for _, v := range r.views {
			for m := range r.matches(v, v.groups, query) {
				if build := m.rollUp(n); build != nil {
					offers = append(offers, offer{match: m, build: build})
				} else if same := m.sameGroups(n); same != nil {
					offers = append(offers, offer{match: m, build: func([]*block) plan.Node { return same }, final: true})
				}
			}
		}
	}
	return offers
}

func readsShared(l leaf) bool {
	_, ok := l.node.(*plan.SharedScan)
	return ok
}

// rollup aggregates a view's groups again. Its input has a row for each of them, and for each group of the appended rows.
type rollup struct {
	*match
	// keys are the input's columns that all of a group's rows agree on, and partials those that hold an aggregate of the rows.
	keys     []key
	partials []partial
	calls    []plan.AggregateCall
}

// key and partial each say how a column is computed from the view, and from the block's rows.
type (
	key struct {
		column             *plan.Column
		fromView, fromRows plan.Expr
	}
	partial struct {
		fromView plan.Expr
		fromRows plan.AggregateCall
	}
)

// rollUp returns nil unless the view has all that an aggregate needs.
func (m *match) rollUp(n *plan.Aggregate) func(appended []*block) plan.Node {
	// A view with no keys has a row even if its table has none, which must not become a group, or meet another table's rows.
	if len(m.shape.keys) == 0 && (len(n.Keys) > 0 || len(m.rest.leaves) > 1) {
		return nil
	}
	r, grouped := &rollup{match: m}, &plan.Aggregate{Purpose: n.Purpose}
	var items []plan.Item
	for _, c := range n.Keys {
		own := r.addKey(m.query.define(c), m.expressUpToEquality)
		if own == nil {
			m.view.refuse(physical.MissingColumn, "is not grouped by "+c.Name)
			return nil
		}
		grouped.Keys, items = append(grouped.Keys, own), append(items, plan.Item{Column: c, Expr: own})
	}
	for _, c := range n.Calls {
		result := r.addSteps(c)
		if result == nil {
			result = r.addOverKeys(c)
		}
		if result == nil {
			m.view.refuse(physical.MissingAggregate, "has nothing to compute this "+c.Function.Name+" from")
			return nil
		}
		items = append(items, plan.Item{Column: c.Column, Expr: result})
	}
	return func(appended []*block) plan.Node {
		grouped.Input, grouped.Calls = r.input(appended), r.calls
		return &plan.Project{Input: grouped, Items: items}
	}
}

// addKey returns nil if the view cannot express e.
func (r *rollup) addKey(e plan.Expr, express func(plan.Expr) plan.Expr) *plan.Column {
	k := key{column: r.Columns.New("key", e.ResultType()), fromView: express(e), fromRows: e}
	if c, ok := e.(*plan.Column); ok {
		k.column.Name = c.Name
	}
	if k.fromView == nil {
		return nil
	}
	r.keys = append(r.keys, k)
	return k.column
}

// addSteps computes a call from partial results, such as avg from a sum and a count. It returns the result, or nil.
func (r *rollup) addSteps(c plan.AggregateCall) plan.Expr {
	c = plan.Rebuilder{Expr: r.query.define}.AggregateCall(c)
	steps, ok := r.Stepwise([]plan.AggregateCall{c}, draft.AnyNumbers)
	if !ok {
		steps, ok = r.Mergeable(c)
	}
	partials := mapAll(steps.First, func(first plan.AggregateCall) partial {
		return partial{r.partial(callOf(first).mapped(r.canonical)), first}
	})
	if !ok || slices.ContainsFunc(partials, func(p partial) bool { return p.fromView == nil }) {
		return nil
	}
	r.partials, r.calls = append(r.partials, partials...), append(r.calls, steps.Next...)
	return steps.Results((&plan.Aggregate{Calls: steps.Next}).Output())[0]
}

// addOverKeys runs a call that ignores duplicates, such as count(DISTINCT region), on the view's keys. It returns the result, or nil.
func (r *rollup) addOverKeys(c plan.AggregateCall) plan.Expr {
	if !c.Distinct && !draft.IgnoresDuplicates(c.Function) || c.Function.WithinGroup || len(r.shape.keys) == 0 {
		return nil
	}
	filter, ok := r.query.define(c.Filter), true
	add := func(e plan.Expr) *plan.Column {
		if e = r.query.define(e); filter != nil && plan.CanFail(e) {
			e = when(filter, e)
		}
		express := r.express
		if name := c.Function.Name; name == "count" || name == "min" || name == "max" {
			express = r.expressUpToEquality
		}
		column := r.addKey(e, express)
		ok = ok && column != nil
		return column
	}
	own := plan.AggregateCall{Column: r.Columns.Like(c.Column), Function: c.Function, Distinct: c.Distinct}
	own.Args = mapAll(c.Args, func(arg plan.Expr) plan.Expr { return add(arg) })
	for _, key := range c.OrderBy {
		at := slices.IndexFunc(c.Args, func(arg plan.Expr) bool { return plan.Equal(r.query.define(arg), r.query.define(key.Column)) })
		if at < 0 {
			return nil
		}
		key.Column, _ = own.Args[at].(*plan.Column)
		own.OrderBy = append(own.OrderBy, key)
	}
	if filter != nil {
		passes := r.addKey(filter, r.express)
		own.Filter, ok = passes, ok && passes != nil
	}
	if !ok {
		return nil
	}
	r.calls = append(r.calls, own)
	return own.Column
}

func when(condition, result plan.Expr) plan.Expr {
	return &plan.Case{Whens: []plan.When{{Condition: condition, Result: result}}, Type: result.ResultType()}
}

func (r *rollup) input(appended []*block) plan.Node {
	keys := mapAll(r.keys, func(k key) *plan.Column { return k.column })
	calls := mapAll(r.partials, func(p partial) plan.AggregateCall { return p.fromRows })
	columns := (&plan.Aggregate{Keys: keys, Calls: calls}).Output()
	values := append(mapAll(r.keys, func(k key) plan.Expr { return k.fromView }), mapAll(r.partials, func(p partial) plan.Expr { return p.fromView })...)
	arms := []plan.Arm{r.arm(r.fromView(), columns, values)}
	for _, b := range appended {
		items := mapAll(r.keys, func(k key) plan.Item { return plan.Item{Column: k.column, Expr: k.fromRows} })
		grouped := &plan.Aggregate{Input: plan.Extend(b.node(), items...), Keys: keys, Calls: calls}
		arms = append(arms, plan.Arm{Input: grouped, Columns: columns}.Copy(&r.Columns))
	}
	return unite(columns, arms)
}

// sameGroups takes an aggregate's results as the view has them, if each of its groups is one of the view's. Any function then serves.
func (m *match) sameGroups(n *plan.Aggregate) plan.Node {
	keys := m.query.defineAll(plan.ColumnExprs(n.Keys))
	wanted := newFacts(m.query.conditions)
	isFixed := func(own plan.Expr) bool {
		own = wanted.canonical(plan.Substitute(own, m.renamed))
		return slices.ContainsFunc(keys, func(key plan.Expr) bool { return plan.Equal(wanted.canonical(key), own) }) ||
			slices.ContainsFunc(wanted.conditions, func(e plan.Expr) bool {
				b := boundOf(e)
				return b != nil && b.op == types.Equal && len(b.values) == 1 && plan.Equal(b.operand, own)
			})
	}
	// An aggregate with no keys gives a row whatever its input, and no other does.
	keyless := len(n.Keys) == 0
	if len(m.rest.leaves) > 1 || keyless != (len(m.shape.keys) == 0) || keyless && m.rest.conditions != nil || !all(m.shape.keys, isFixed) {
		return nil
	}
	values := mapAll(keys, m.expressUpToEquality)
	for _, c := range n.Calls {
		values = append(values, m.measure(callOf(c).mapped(m.query.define).mapped(m.canonical)))
	}
	if slices.Contains(values, nil) {
		return nil
	}
	return unite(n.Output(), []plan.Arm{m.arm(m.fromView(), n.Output(), values)})
}
