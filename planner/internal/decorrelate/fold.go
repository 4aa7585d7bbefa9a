package decorrelate

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/types"
)

// ownSet is a subquery's rows, where they come only from taking apart a value of the outer row:
//
//	SELECT (SELECT sum(n) FROM unnest(counts) n WHERE n > 0) FROM t
//
// Each outer row's set can then be aggregated as it is made, with no domain and no join.
type ownSet struct {
	generate *plan.Generate
	// conditions and definitions are those of the filters and projections above it, in terms of its columns and the outer row's.
	conditions  []plan.Expr
	definitions plan.Substitution
	// order is that of the last sort above it, if there is one.
	order []plan.SortKey
}

// ownSetOf returns nil if n is no such set.
func (u *unnester) ownSetOf(n plan.Node) *ownSet {
	switch n := n.(type) {
	case *plan.Generate:
		if values, ok := n.Input.(*plan.Values); ok && len(values.Rows) == 1 && len(values.Columns) == 0 && n.Folds == nil && u.takesApart(n) {
			return &ownSet{generate: n, definitions: plan.Substitution{}}
		}
	case *plan.Filter:
		if set := u.ownSetOf(n.Input); set != nil {
			set.conditions = append(set.conditions, substituteAll(n.Conditions, set.definitions)...)
			return set
		}
	case *plan.Sort:
		if set := u.ownSetOf(n.Input); set != nil {
			set.order = n.Keys
			return set
		}
	case *plan.Project:
		if set := u.ownSetOf(n.Input); set != nil {
			for _, item := range n.Items {
				set.definitions[item.Column] = plan.Substitute(item.Expr, set.definitions)
			}
			return set
		}
	}
	return nil
}

// takesApart reports whether each call is given an array, a document or a text of the outer row. Its work then follows
// that value's size. A series may be far longer than its bounds, and is better made once for each distinct pair of them.
func (u *unnester) takesApart(n *plan.Generate) bool {
	return !slices.ContainsFunc(n.Calls, func(call plan.GeneratorCall) bool {
		return len(call.Args) == 0 || call.Args[0].ResultType().Storage() != types.AsString || !u.usesOuter(call.Args[0]) ||
			call.Function.CalledOnNull && len(u.guard) > 0
	})
}

// fold returns the left rows with the results of some aggregates of their sets, or nil if it cannot.
func (u *unnester) fold(rows plan.Node, calls []plan.AggregateCall) plan.Node {
	set := u.ownSetOf(rows)
	if set == nil || len(calls) == 0 || !u.Enabled(rule.FoldSets) || plan.HasVolatile(&plan.Aggregate{Input: rows, Calls: calls}) {
		return nil
	}
	folding := &plan.Generate{Input: u.left, Calls: slices.Clone(set.generate.Calls), Ordinality: set.generate.Ordinality}
	for i := range folding.Calls {
		call := &folding.Calls[i]
		call.Args = slices.Clone(call.Args)
		for k, arg := range call.Args {
			call.Args[k] = guarded(arg, u.guard) // a null gives no rows
		}
	}
	for _, call := range calls {
		if call.Function.WithinGroup {
			return nil
		}
		if len(call.OrderBy) == 0 && !call.Distinct {
			call.OrderBy = set.order
		}
		call.Args, call.OrderBy = substituteAll(call.Args, set.definitions), slices.Clone(call.OrderBy)
		if call.Filter != nil {
			call.Filter = plan.Substitute(call.Filter, set.definitions)
		}
		if conditions := plan.Conjuncts(append(slices.Clip(set.conditions), call.Filter)...); len(conditions) > 0 {
			call.Filter = plan.NewAnd(conditions...)
		}
		for k, key := range call.OrderBy {
			column, ok := plan.Substitute(key.Column, set.definitions).(*plan.Column)
			if !ok || !slices.Contains(folding.Generated(), column) {
				return nil
			}
			call.OrderBy[k].Column = column
		}
		folding.Folds = append(folding.Folds, call)
	}
	return folding
}

// foldMark is fold for the mark join of EXISTS, IN or ANY, which counts the rows that match.
func (u *unnester) foldMark(n *plan.Join) plan.Node {
	var counts []plan.AggregateCall
	some := func(condition plan.Expr) plan.Expr {
		count := plan.AggregateCall{Column: u.Columns.New("count", types.Int8), Function: u.Functions.Exact("count"), Filter: condition}
		counts = append(counts, count)
		return &plan.Compare{Op: types.Greater, Left: count.Column, Right: plan.NewInt8(0)}
	}
	mark := some(n.Test)
	if n.Test != nil {
		unknown := plan.When{Condition: some(&plan.IsNull{Arg: n.Test}), Result: &plan.Const{Type: types.Bool, Value: types.Null}}
		mark = &plan.Case{Whens: []plan.When{{Condition: mark, Result: plan.NewBool(true)}, unknown}, Else: plan.NewBool(false), Type: types.Bool}
	}
	folded := u.fold(plan.NewFilter(n.Right, n.On...), counts)
	if folded == nil {
		return nil
	}
	return plan.Extend(folded, plan.Item{Column: n.Mark, Expr: mark})
}
