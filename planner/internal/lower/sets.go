package lower

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// setOperation turns UNION into a grouping, and INTERSECT and EXCEPT into joins in which nulls are equal.
func (l *lowerer) setOperation(n *plan.SetOperation) plan.Node {
	if n.Kind == plan.Union {
		all := &plan.SetOperation{Kind: plan.Union, All: true, Columns: n.Columns, Arms: n.Arms}
		if n.All {
			return all
		}
		return &plan.Aggregate{Input: all, Keys: n.Columns, Purpose: plan.ForSetOperation}
	}
	left, right := plan.Arm{Input: n.Arms[0].Rename(n.Columns), Columns: n.Columns}, n.Arms[1]
	if n.All {
		left, right = l.numberCopies(left), l.numberCopies(right)
	} else {
		left.Input = &plan.Aggregate{Input: left.Input, Keys: n.Columns, Purpose: plan.ForSetOperation}
	}
	join := &plan.Join{Kind: plan.SemiJoin, Left: left.Input, Right: right.Input}
	if n.Kind == plan.Except {
		join.Kind = plan.AntiJoin
	}
	for i, c := range left.Columns {
		join.On = append(join.On, &plan.Compare{Op: types.Equal, Left: c, Right: right.Columns[i], NullSafe: true})
	}
	return join
}

// numberCopies tells equal rows apart by a number, so that the ALL forms can pair them off.
func (l *lowerer) numberCopies(a plan.Arm) plan.Arm {
	number := l.Columns.New("copy", types.Int8)
	call := plan.WindowCall{Column: number, Function: l.Functions.Exact("row_number")}
	return plan.Arm{
		Input:   &plan.Window{Input: a.Input, PartitionBy: a.Columns, Calls: []plan.WindowCall{call}},
		Columns: append(slices.Clone(a.Columns), number),
	}
}

// groupingSets becomes a union of one aggregate for each set, over one run of the input.
func (l *lowerer) groupingSets(n *plan.GroupingSets) plan.Node {
	n = l.preaggregate(n)
	source := n.Input.Output()
	reading := l.Reuse(plan.Arm{Input: n.Input, Columns: source})
	union := &plan.SetOperation{Kind: plan.Union, All: true, Columns: n.Output()}
	for number := range n.Sets {
		input := reading()
		rename := plan.Substitution{}
		for i, c := range source {
			rename[c] = input.Columns[i]
		}
		union.Arms = append(union.Arms, l.oneSet(n, number, input.Input, rename))
	}
	return union
}

func (l *lowerer) oneSet(n *plan.GroupingSets, number int, input plan.Node, rename plan.Substitution) plan.Arm {
	aggregate := &plan.Aggregate{Input: input}
	var outputs []plan.Expr
	for k, key := range n.Keys {
		if !slices.Contains(n.Sets[number], k) {
			outputs = append(outputs, plan.NewNull(key.Column.Type))
			continue
		}
		column, _ := plan.Substitute(key.Expr, rename).(*plan.Column)
		if outputs = append(outputs, column); !slices.Contains(aggregate.Keys, column) {
			aggregate.Keys = append(aggregate.Keys, column)
		}
	}
	outputs = append(outputs, &plan.Const{Type: types.Int4, Value: types.Value{Int: int64(number)}})
	copier := plan.Rebuilder{
		Expr: func(e plan.Expr) plan.Expr { return plan.Substitute(e, rename) },
		Column: func(c *plan.Column) *plan.Column {
			if renamed, ok := rename[c].(*plan.Column); ok {
				return renamed
			}
			return l.Columns.Like(c)
		},
	}
	for _, call := range n.Calls {
		call = copier.AggregateCall(call)
		aggregate.Calls, outputs = append(aggregate.Calls, call), append(outputs, call.Column)
	}
	var items []plan.Item
	columns := make([]*plan.Column, len(outputs))
	for i, c := range n.Output() {
		columns[i] = l.Define(c.Name, outputs[i], &items)
	}
	return plan.Arm{Input: plan.Extend(aggregate, items...), Columns: columns}
}

// preaggregate evaluates the calls' arguments once, below the sets. If every
// call can be computed from its own results, it also groups by all keys there.
func (l *lowerer) preaggregate(n *plan.GroupingSets) *plan.GroupingSets {
	sets := *n
	sets.Calls = make([]plan.AggregateCall, len(n.Calls))
	if finest := l.finestGrouping(n, sets.Calls); finest != nil {
		sets.Input = finest
		return &sets
	}
	var items []plan.Item
	for i, call := range n.Calls {
		filter := call.Filter
		if filter != nil {
			call.Filter = l.Define("filter", filter, &items)
			if len(items) > 0 {
				sets.Input, items = plan.Extend(sets.Input, items...), nil
			}
		}
		call.Args = slices.Clone(call.Args)
		for a, arg := range call.Args {
			if filter != nil && plan.CanFail(arg) {
				arg = &plan.Case{Whens: []plan.When{{Condition: call.Filter, Result: arg}}, Type: arg.ResultType()}
			}
			call.Args[a] = l.Define("argument", arg, &items)
		}
		sets.Calls[i] = call
	}
	sets.Input = plan.Extend(sets.Input, items...)
	return &sets
}

// finestGrouping returns the grouping by all keys, and fills rollups with the calls that combine its results, or returns nil.
func (l *lowerer) finestGrouping(n *plan.GroupingSets, rollups []plan.AggregateCall) plan.Node {
	finest := &plan.Aggregate{Input: n.Input}
	for _, key := range n.Keys {
		if column, _ := key.Expr.(*plan.Column); !slices.Contains(finest.Keys, column) {
			finest.Keys = append(finest.Keys, column)
		}
	}
	for i, call := range n.Calls {
		name, result := call.Function.Name, call.Column.Type
		combine := l.Functions.Exact(name, result)
		if name != "sum" && name != "min" && name != "max" || call.Distinct || len(call.OrderBy) > 0 || result.IsFloat() ||
			combine == nil || combine.Result != result.Base() {
			return nil
		}
		rollups[i] = plan.AggregateCall{Column: call.Column, Function: combine}
		call.Column = l.Columns.Like(call.Column)
		rollups[i].Args, finest.Calls = []plan.Expr{call.Column}, append(finest.Calls, call)
	}
	if len(finest.Keys) == 0 {
		return nil
	}
	return finest
}
