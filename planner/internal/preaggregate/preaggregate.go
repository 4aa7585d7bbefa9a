// Package preaggregate groups one side of a join before the join, where that leaves it far fewer rows.
//
// The side is grouped by every column that is used above it, other than by the aggregate's calls. A group's
// rows would all have met the same fate, so one row with their partial results can stand for them.
package preaggregate

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/estimate"
)

const (
	// A side is grouped only from leastRows on, and with leastRowsPerGroup.
	leastRows         = 1 << 16
	leastRowsPerGroup = 6
	// Half as many rows for each will do if the aggregate's own keys are so many times wider, and so costlier to copy and compare.
	widerKeys = 4
	// leastKept is the share of a side's rows that must reach the aggregate. A selective join does better to filter first.
	leastKept = 0.5
	// Up to cachedGroups, grouping costs less than probing. More must be repaid: by an aggregate that has
	// at least one group for groupsPerFinal of them anyway, or by a join that gives fanOut rows for each.
	cachedGroups   = 1 << 15
	groupsPerFinal = 4
	fanOut         = 2
)

type pass struct {
	*draft.Draft
	estimator *estimate.Estimator
}

// Run follows the ordering of joins.
func Run(d *draft.Draft, estimator *estimate.Estimator) { d.Rewrite(pass{d, estimator}.rewrite) }

// rewrite returns n itself if nothing under it changes, since estimates are kept by node.
func (p pass) rewrite(n plan.Node) plan.Node {
	p.Checkpoint()
	out := n
	if aggregate, ok := n.(*plan.Aggregate); ok {
		out = p.split(aggregate)
	}
	changed := out != n
	out = plan.MapInputs(out, func(input plan.Node) plan.Node {
		rewritten := p.rewrite(input)
		changed = changed || rewritten != input
		return rewritten
	})
	if !changed {
		return n
	}
	p.estimator.Correct(out, p.estimator.Of(n).Rows)
	return out
}

// split returns n in two steps, or n itself.
func (p pass) split(n *plan.Aggregate) plan.Node {
	rows := p.estimator.Of(n.Input).Rows
	if rows < leastRows*leastKept {
		return n
	}
	steps, ok := p.Stepwise(n.Calls, draft.ExactNumbers)
	if !ok {
		return n
	}
	d, keys := descent{p, rows, p.estimator.Of(n).Rows, p.estimator.Of(n).Width(n.Keys)}, plan.SetOf(n.Keys...)
	input := d.into(n.Input, steps.First, keys)
	if input == nil {
		// The filters may test the other side, as a pivot by a dimension does.
		if filters := delayFilters(&steps); len(filters) > 0 && !slices.ContainsFunc(filters, plan.IsVolatile) {
			input = d.into(n.Input, steps.First, keys.Union(plan.References(filters...)))
		}
	}
	if input == nil {
		return n
	}
	final := &plan.Aggregate{Input: input, Keys: n.Keys, Calls: steps.Next, Purpose: n.Purpose}
	items := plan.PassThrough(n.Keys)
	for i, result := range steps.Results(final.Output()[len(n.Keys):]) {
		items = append(items, plan.Item{Column: n.Calls[i].Column, Expr: result})
	}
	return &plan.Project{Input: final, Items: items}
}

// delayFilters moves the calls' filters from the first step to the next, and returns them. Calls that then are the same become one.
func delayFilters(steps *draft.Steps) (filters []plan.Expr) {
	var first []plan.AggregateCall
	for i, call := range steps.First {
		if call.Filter != nil {
			filters = append(filters, call.Filter)
		}
		steps.Next[i].Filter, call.Filter = call.Filter, nil
		at := slices.IndexFunc(first, func(c plan.AggregateCall) bool {
			return c.Function == call.Function && slices.EqualFunc(c.Args, call.Args, plan.Equal)
		})
		if at < 0 {
			at, first = len(first), append(first, call)
		}
		steps.Next[i].Args = []plan.Expr{first[at].Column}
	}
	steps.First = first
	return filters
}

// descent looks for a side to group, under an aggregate of so many rows, groups and bytes in a key.
type descent struct {
	pass
	rows, groups, keyWidth float64
}

// into returns n with the used columns, and with the results of calls from some grouping under it, or else nil.
func (d descent) into(n plan.Node, calls []plan.AggregateCall, used plan.ColumnSet) plan.Node {
	if slices.ContainsFunc(plan.Expressions(n), plan.IsVolatile) {
		return nil
	}
	switch n := n.(type) {
	case *plan.Project:
		return d.intoProject(n, calls, used)
	case *plan.Filter:
		if input := d.into(n.Input, calls, used.Union(plan.References(n.Conditions...))); input != nil {
			return plan.NewFilter(input, n.Conditions...)
		}
	case *plan.Join:
		return d.intoJoin(n, calls, used.Union(plan.Mentions(n)))
	}
	return nil
}

func (d descent) intoProject(n *plan.Project, calls []plan.AggregateCall, used plan.ColumnSet) plan.Node {
	var kept []plan.Item
	inputs, definitions := plan.References(argumentsOf(calls)...), plan.Substitution{}
	for _, item := range n.Items {
		// Copying only columns keeps the calls from growing with each projection.
		if _, renames := item.Expr.(*plan.Column); !renames && inputs.Has(item.Column) {
			return nil
		}
		if definitions[item.Column] = item.Expr; used.Has(item.Column) {
			kept = append(kept, item)
		}
	}
	renamed, renamer := slices.Clone(calls), plan.Rebuilder{Expr: func(e plan.Expr) plan.Expr { return plan.Substitute(e, definitions) }}
	for i, call := range calls {
		renamed[i] = renamer.AggregateCall(call)
	}
	input := d.into(n.Input, renamed, plan.References(plan.Expressions(&plan.Project{Items: kept})...))
	if input == nil {
		return nil
	}
	return &plan.Project{Input: input, Items: append(kept, plan.PassThrough((&plan.Aggregate{Calls: calls}).Output())...)}
}

func (d descent) intoJoin(n *plan.Join, calls []plan.AggregateCall, used plan.ColumnSet) plan.Node {
	// The calls will also see the rows that the join drops.
	if slices.ContainsFunc(argumentsOf(calls), canFail) {
		return nil
	}
	out, inputs := *n, plan.References(argumentsOf(calls)...)
	side := &out.Left
	switch {
	case n.Kind == plan.FullJoin || n.Kind == plan.RightJoin:
		return nil
	case inputs.SubsetOf(plan.SetOf(n.Left.Output()...)):
	case inputs.SubsetOf(plan.SetOf(n.Right.Output()...)) && (n.Kind == plan.InnerJoin || n.Kind == plan.LeftJoin && ignorePadding(calls)):
		side = &out.Right
	default:
		return nil
	}
	grouped := &plan.Aggregate{Input: *side, Keys: used.Pick((*side).Output()), Calls: calls}
	if len(grouped.Keys) > 0 && !slices.ContainsFunc(grouped.Keys, equalsMayDiffer) && d.pays(grouped) {
		*side = grouped
	} else if *side = d.into(*side, calls, used); *side == nil {
		return nil
	}
	return &out
}

func (d descent) pays(grouped *plan.Aggregate) bool {
	rows, groups := d.estimator.Of(grouped.Input).Rows, d.estimator.Of(grouped).Rows
	least := groups * leastRowsPerGroup
	if d.keyWidth >= widerKeys*d.estimator.Of(grouped).Width(grouped.Keys) {
		least /= 2
	}
	return rows >= leastRows && rows >= least && d.rows >= rows*leastKept &&
		(groups <= cachedGroups || groups <= d.groups*groupsPerFinal || d.rows >= rows*fanOut)
}

func argumentsOf(calls []plan.AggregateCall) []plan.Expr {
	return plan.Expressions(&plan.Aggregate{Calls: calls})
}

// ignorePadding reports whether a row of nulls would change no call's result.
func ignorePadding(calls []plan.AggregateCall) bool {
	return !slices.ContainsFunc(calls, func(call plan.AggregateCall) bool {
		if len(call.Args) != 1 {
			return true
		}
		_, isColumn := plan.Uncast(call.Args[0]).(*plan.Column)
		return !isColumn
	})
}

// equalsMayDiffer is true of types such as numeric, whose 1.0 and 1.00 make one group though an expression can tell them apart.
func equalsMayDiffer(c *plan.Column) bool {
	return c.Type.Storage() != types.AsInt && c.Type != types.Bool && !c.Type.ComparesBytewise()
}
