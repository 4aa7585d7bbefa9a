package lower

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// groupingSets becomes a union of one aggregate for each set. The input runs once. If the
// calls can be computed in steps, each set is aggregated from the smallest that contains it.
func (l *lowerer) groupingSets(n *plan.GroupingSets) plan.Node {
	union := &plan.SetOperation{Kind: plan.Union, All: true, Columns: n.Output(), Arms: make([]plan.Arm, len(n.Sets))}
	keys := make([][]*plan.Column, len(n.Sets))
	for number, set := range n.Sets {
		for _, k := range set {
			if column, _ := n.Keys[k].Expr.(*plan.Column); !slices.Contains(keys[number], column) {
				keys[number] = append(keys[number], column)
			}
		}
	}
	if steps, ok := l.Stepwise(n.Calls, draft.ExactNumbers); ok {
		// The sets give partial results, and one projection above finishes them all. So a remote server that cannot
		// finish them can still run the union.
		own := union.Columns[:len(n.Keys)+1]
		items, partials := plan.PassThrough(own), callColumns(steps.First)
		for i, c := range partials {
			partials[i] = l.Columns.Like(c)
		}
		for i, result := range steps.Results(partials) {
			items = append(items, plan.Item{Column: n.Calls[i].Column, Expr: result})
		}
		union.Columns = slices.Concat(own, partials)
		l.cascade(n, keys, steps, union)
		return &plan.Project{Input: union, Items: items}
	}
	input, calls := l.withArguments(n.Input, n.Calls)
	source := l.store(plan.Arm{Input: input, Columns: input.Output()}, input.Output())
	for number := range n.Sets {
		grouped, renamed := l.regroup(source, keys[number], withAbsentKeysNull(n, number, calls))
		union.Arms[number] = l.oneSet(n, number, union.Columns, grouped, renamed, callColumns(calls))
	}
	return union
}

// withAbsentKeysNull puts null, in the calls' direct arguments, for the keys that a set lacks.
func withAbsentKeysNull(n *plan.GroupingSets, number int, calls []plan.AggregateCall) []plan.AggregateCall {
	values := plan.Substitution{}
	for k, key := range slices.Backward(n.Keys) { // of two keys with one value, the arguments mean the first
		column, _ := key.Expr.(*plan.Column)
		if values[column] = column; !slices.Contains(n.Sets[number], k) {
			values[column] = plan.NewNull(column.Type)
		}
	}
	calls = slices.Clone(calls)
	for i, call := range calls {
		calls[i].Args = slices.Clone(call.Args)
		for a, arg := range call.Args[:call.DirectArgs()] {
			calls[i].Args[a] = plan.Substitute(arg, values)
		}
	}
	return calls
}

// stored is rows that can be read again. Each reading has new columns, which stand for the names.
type stored struct {
	read  func() plan.Arm
	names []*plan.Column
}

func (l *lowerer) store(rows plan.Arm, names []*plan.Column) stored {
	return stored{l.Reuse(rows), names}
}

func (s stored) open() (plan.Node, plan.Substitution) {
	reading, renamed := s.read(), plan.Substitution{}
	for i, c := range s.names {
		renamed[c] = reading.Columns[i]
	}
	return reading.Input, renamed
}

// regroup aggregates a reading. It also returns its columns, by the names of the keys and calls.
func (l *lowerer) regroup(source stored, keys []*plan.Column, calls []plan.AggregateCall) (*plan.Aggregate, plan.Substitution) {
	input, renamed := source.open()
	rename := func(c *plan.Column) *plan.Column {
		if _, known := renamed[c]; !known {
			renamed[c] = l.Columns.Like(c)
		}
		column, _ := renamed[c].(*plan.Column)
		return column
	}
	out, _ := plan.Rebuilder{Column: rename, Expr: func(e plan.Expr) plan.Expr { return plan.Substitute(e, renamed) }}.
		Rebuild(&plan.Aggregate{Input: input, Keys: keys, Calls: calls}).(*plan.Aggregate)
	return out, renamed
}

func callColumns(calls []plan.AggregateCall) []*plan.Column {
	return (&plan.Aggregate{Calls: calls}).Output()
}

// cascade fills the union's arms from the largest sets down. A set that a later one is aggregated from is stored.
func (l *lowerer) cascade(n *plan.GroupingSets, keys [][]*plan.Column, steps draft.Steps, union *plan.SetOperation) {
	var all []*plan.Column
	for _, key := range slices.Concat(keys...) {
		if !slices.Contains(all, key) {
			all = append(all, key)
		}
	}
	finest, partials := &plan.Aggregate{Input: n.Input, Keys: all, Calls: steps.First}, callColumns(steps.First)
	type level struct {
		keys []*plan.Column
		stored
	}
	levels := []level{{all, l.store(plan.Arm{Input: finest, Columns: finest.Output()}, finest.Output())}}
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(keys[b]) - len(keys[a]) })
	within := func(small, large []*plan.Column) bool { return plan.SetOf(small...).SubsetOf(plan.SetOf(large...)) }
	for at, number := range order {
		own, from := keys[number], len(levels)-1
		for !within(own, levels[from].keys) {
			from--
		}
		if len(own) < len(levels[from].keys) {
			grouped, renamed := l.regroup(levels[from].stored, own, steps.Next)
			if !slices.ContainsFunc(order[at+1:], func(later int) bool { return within(keys[later], own) }) {
				union.Arms[number] = l.oneSet(n, number, union.Columns, grouped, renamed, callColumns(grouped.Calls))
				continue
			}
			from, levels = len(levels), append(levels, level{own, l.store(plan.Arm{Input: grouped, Columns: grouped.Output()}, slices.Concat(own, partials))})
		}
		input, renamed := levels[from].open()
		union.Arms[number] = l.oneSet(n, number, union.Columns, input, renamed, partials)
	}
}

// oneSet gives a set's rows as an arm of the union: with null for the keys that it lacks, its number, and the calls' results.
func (l *lowerer) oneSet(
	n *plan.GroupingSets, number int, united []*plan.Column, input plan.Node, renamed plan.Substitution, results []*plan.Column,
) plan.Arm {
	var outputs []plan.Expr
	for k, key := range n.Keys {
		if outputs = append(outputs, key.Expr); !slices.Contains(n.Sets[number], k) {
			outputs[k] = plan.NewNull(key.Column.Type)
		}
	}
	outputs = append(append(outputs, &plan.Const{Type: types.Int4, Value: types.Value{Int: int64(number)}}), plan.ColumnExprs(results)...)
	var items []plan.Item
	columns := make([]*plan.Column, len(outputs))
	for i, c := range united {
		columns[i] = l.Define(c.Name, plan.Substitute(outputs[i], renamed), &items)
	}
	return plan.Arm{Input: plan.Extend(input, items...), Columns: columns}
}

// withArguments evaluates the calls' arguments once, below the sets, but for the direct ones, which differ by set.
func (l *lowerer) withArguments(input plan.Node, calls []plan.AggregateCall) (plan.Node, []plan.AggregateCall) {
	calls = slices.Clone(calls)
	var filters, arguments []plan.Item
	for i, call := range calls {
		if call.Filter != nil {
			call.Filter = l.Define("filter", call.Filter, &filters)
		}
		call.Args = slices.Clone(call.Args)
		for a := call.DirectArgs(); a < len(call.Args); a++ {
			arg := call.Args[a]
			if call.Filter != nil && plan.CanFail(arg) {
				arg = &plan.Case{Whens: []plan.When{{Condition: call.Filter, Result: arg}}, Type: arg.ResultType()}
			}
			call.Args[a] = l.Define("argument", arg, &arguments)
		}
		calls[i] = call
	}
	return plan.Extend(plan.Extend(input, filters...), arguments...), calls
}
