package merge

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/simplify"
)

// aggregates puts each member's mask into its calls' FILTER. With keys, it also
// counts each member's rows, so that a group which only the other has can be hidden.
func (f *fuser) aggregates(a, b *plan.Aggregate) (fused, bool) {
	input, ok := f.fuse(a.Input, b.Input)
	if !ok || !f.sameKeys(a.Keys, b.Keys) {
		return fused{}, false
	}
	merged := &plan.Aggregate{Input: input.node, Keys: a.Keys, Purpose: a.Purpose}
	for _, call := range a.Calls {
		merged.Calls = append(merged.Calls, restricted(call, input.masks[0]))
	}
	for _, call := range b.Calls {
		own := restricted(plan.Rebuilder{Expr: f.expr, Column: f.column}.AggregateCall(call), input.masks[1])
		if at := slices.IndexFunc(merged.Calls, func(have plan.AggregateCall) bool { return sameCall(have, own) }); at >= 0 {
			f.renamed[call.Column] = merged.Calls[at].Column
		} else {
			own.Column = f.adopt(call.Column)
			merged.Calls = append(merged.Calls, own)
		}
	}
	out := fused{node: merged}
	for member, mask := range input.masks {
		if len(mask) > 0 && len(a.Keys) > 0 {
			rows := f.Columns.New("rows", types.Int8)
			merged.Calls = append(merged.Calls, plan.AggregateCall{Column: rows, Function: f.Functions.Exact("count"), Filter: plan.NewAnd(mask...)})
			out.masks[member] = []plan.Expr{&plan.Compare{Op: types.Greater, Left: rows, Right: plan.NewInt8(0)}}
		}
	}
	return out, true
}

// restricted puts a mask before a call's filter.
func restricted(call plan.AggregateCall, mask []plan.Expr) plan.AggregateCall {
	if len(mask) > 0 {
		call.Filter = plan.NewAnd(slices.Concat(mask, simplify.Without(plan.Conjuncts(call.Filter), mask))...)
	}
	return call
}

func sameCall(a, b plan.AggregateCall) bool {
	return a.Function == b.Function && a.Distinct == b.Distinct && plan.EqualLists(a.Args, b.Args) &&
		plan.Equal(a.Filter, b.Filter) && slices.Equal(a.OrderBy, b.OrderBy)
}

func (f *fuser) sameOrder(a, b []plan.SortKey) bool {
	return slices.EqualFunc(a, b, func(x, y plan.SortKey) bool { return x.Column == f.column(y.Column) && x.Direction == y.Direction })
}

func (f *fuser) sorts(a, b *plan.Sort) (fused, bool) {
	out, ok := f.fuse(a.Input, b.Input)
	out.node = &plan.Sort{Input: out.node, Keys: a.Keys}
	return out, ok && f.sameOrder(a.Keys, b.Keys)
}

// limits needs inputs with the same rows: the other member's would use up the count.
func (f *fuser) limits(a, b *plan.Limit) (fused, bool) {
	out, ok := f.fuse(a.Input, b.Input)
	out.node = &plan.Limit{Input: out.node, Count: a.Count, Offset: a.Offset, Ties: a.Ties}
	return out, ok && !out.masked() && plan.Equal(a.Count, b.Count) && plan.Equal(a.Offset, b.Offset) && f.sameOrder(a.Ties, b.Ties)
}

// windows needs inputs with the same rows: the other member's would be in the frames.
func (f *fuser) windows(a, b *plan.Window) (fused, bool) {
	out, ok := f.fuse(a.Input, b.Input)
	if !ok || out.masked() || !f.sameKeys(a.PartitionBy, b.PartitionBy) || !f.sameOrder(a.OrderBy, b.OrderBy) {
		return fused{}, false
	}
	merged := &plan.Window{Input: out.node, PartitionBy: a.PartitionBy, OrderBy: a.OrderBy, Calls: slices.Clone(a.Calls)}
	renamed, _ := plan.MapExpressions(b, f.expr).(*plan.Window)
	for _, call := range renamed.Calls {
		if at := slices.IndexFunc(merged.Calls, func(have plan.WindowCall) bool { return sameWindowCall(have, call) }); at >= 0 {
			f.renamed[call.Column] = merged.Calls[at].Column
		} else {
			call.Column = f.adopt(call.Column)
			merged.Calls = append(merged.Calls, call)
		}
	}
	return fused{node: merged}, true
}

func sameWindowCall(a, b plan.WindowCall) bool {
	return a.Function == b.Function && plan.EqualLists(a.Args, b.Args) && plan.Equal(a.Filter, b.Filter) && a.Frame == b.Frame
}

func (f *fuser) sameKeys(a, b []*plan.Column) bool {
	var renamed plan.ColumnSet
	for _, c := range b {
		renamed.Add(f.column(c))
	}
	return renamed.SubsetOf(plan.SetOf(a...)) && plan.SetOf(a...).SubsetOf(renamed)
}

// unions fuses arm with arm. A mask differs from arm to arm, so it rises as a column.
func (f *fuser) unions(a, b *plan.SetOperation) (fused, bool) {
	if len(a.Arms) != len(b.Arms) {
		return fused{}, false
	}
	merged := &plan.SetOperation{Kind: a.Kind, All: a.All, Columns: slices.Clone(a.Columns)}
	arms := make([]fused, len(a.Arms))
	for i := range arms {
		var ok bool
		if arms[i], ok = f.fuse(a.Arms[i].Input, b.Arms[i].Input); !ok {
			return fused{}, false
		}
		merged.Arms = append(merged.Arms, plan.Arm{Input: arms[i].node, Columns: slices.Clone(a.Arms[i].Columns)})
	}
	for c := range b.Columns {
		f.unionColumn(merged, b, c)
	}
	out := fused{node: merged}
	for member := range out.masks {
		if !slices.ContainsFunc(arms, func(arm fused) bool { return len(arm.masks[member]) > 0 }) {
			continue
		}
		mask := f.Columns.New("mask", types.Bool)
		merged.Columns, out.masks[member] = append(merged.Columns, mask), []plan.Expr{mask}
		for i, arm := range merged.Arms {
			item := plan.Item{Column: f.Columns.Like(mask), Expr: plan.NewAnd(arms[i].masks[member]...)}
			merged.Arms[i] = plan.Arm{Input: plan.Extend(arm.Input, item), Columns: append(arm.Columns, item.Column)}
		}
	}
	return out, true
}

// unionColumn finds or makes the column of merged that every arm feeds as it feeds b's column c.
func (f *fuser) unionColumn(merged, b *plan.SetOperation, c int) {
	for at, column := range merged.Columns {
		same := true
		for i, arm := range merged.Arms {
			same = same && arm.Columns[at] == f.column(b.Arms[i].Columns[c])
		}
		if same {
			f.renamed[b.Columns[c]] = column
			return
		}
	}
	merged.Columns = append(merged.Columns, f.adopt(b.Columns[c]))
	for i := range merged.Arms {
		merged.Arms[i].Columns = append(merged.Arms[i].Columns, f.column(b.Arms[i].Columns[c]))
	}
}
