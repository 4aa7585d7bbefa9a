package matview

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// facts are conditions that are known to be true.
type facts struct {
	// conditions are canonical: of the columns that they make identical, they use only the one that same gives.
	conditions []plan.Expr
	same       plan.Substitution
}

func newFacts(conditions []plan.Expr) facts {
	f := facts{same: plan.Substitution{}}
	for _, condition := range conditions {
		a, b, ok := plan.ColumnEquality(condition)
		if !ok || a.Type != b.Type || !draft.EqualMeansIdentical(a.Type) {
			continue
		}
		kept, replaced := f.canonical(a), f.canonical(b)
		for c, to := range f.same {
			if to == replaced {
				f.same[c] = kept
			}
		}
		f.same[replaced.(*plan.Column)] = kept // the substitution has only columns
	}
	f.conditions = substituteAll(conditions, f.same)
	return f
}

func (f facts) canonical(e plan.Expr) plan.Expr { return plan.Substitute(e, f.same) }

func (f facts) implyAll(conditions []plan.Expr) bool { return all(conditions, f.imply) }

// imply reports whether e is true whenever the facts are. It is false if that cannot be shown.
func (f facts) imply(e plan.Expr) bool {
	return implies(&plan.And{Args: f.conditions}, f.canonical(e))
}

func implies(known, e plan.Expr) bool {
	if plan.Equal(known, e) {
		return true
	}
	if and, ok := e.(*plan.And); ok {
		return all(and.Args, func(part plan.Expr) bool { return implies(known, part) })
	}
	if or, ok := known.(*plan.Or); ok {
		return all(or.Args, func(alternative plan.Expr) bool { return implies(alternative, e) })
	}
	if and, ok := known.(*plan.And); ok && slices.ContainsFunc(and.Args, func(part plan.Expr) bool { return implies(part, e) }) {
		return true
	}
	switch e := e.(type) {
	case *plan.Or:
		return slices.ContainsFunc(e.Args, func(alternative plan.Expr) bool { return implies(known, alternative) })
	case *plan.IsNull:
		c, isColumn := e.Arg.(*plan.Column)
		return e.Negated && isColumn && plan.RejectsNulls(known, plan.SetOf(c))
	case *plan.Compare:
		if plan.Equal(known, &plan.Compare{Op: e.Op.Flipped(), Left: e.Right, Right: e.Left, NullSafe: e.NullSafe}) {
			return true
		}
	}
	return boundOf(known).within(boundOf(e))
}

// bound says that an operand compares in some way with a constant or, for Equal, with one of several.
type bound struct {
	operand plan.Expr
	op      types.Comparison
	values  []*plan.Const
}

// boundOf returns nil for any other condition.
func boundOf(e plan.Expr) *bound {
	var b bound
	var others []plan.Expr
	switch e := e.(type) {
	case *plan.Compare:
		if b.operand, b.op, others = e.Left, e.Op, []plan.Expr{e.Right}; e.NullSafe {
			return nil
		}
	case *plan.In:
		b.operand, b.op, others = e.Arg, types.Equal, e.List
	}
	for _, other := range others {
		value, ok := other.(*plan.Const)
		if !ok || value.Value.Null {
			return nil
		}
		b.values = append(b.values, value)
	}
	if b.values == nil {
		return nil
	}
	return &b
}

// within reports whether every value that passes b passes outer. Either may be nil.
func (b *bound) within(outer *bound) bool {
	const mostComparisons = 1 << 20
	if b == nil || outer == nil || len(b.values)*len(outer.values) > mostComparisons || !plan.Equal(b.operand, outer.operand) {
		return false
	}
	compare := func(x, y *plan.Const) int { return codec.Compare(x.Type, x.Value, y.Value) }
	if b.op == types.Equal {
		return all(b.values, func(value *plan.Const) bool {
			return slices.ContainsFunc(outer.values, func(limit *plan.Const) bool { return outer.op.Holds(compare(value, limit)) })
		})
	}
	// b is now all the values on one side of its constant, or on both. The constant itself passes only if b.op.Holds(0).
	order := cmp.Compare(compare(b.values[0], outer.values[0]), 0)
	for _, side := range []int{-1, 1} {
		if b.op.Holds(side) && (order == -side || !outer.op.Holds(side)) {
			return false
		}
	}
	return outer.op != types.Equal && (!b.op.Holds(0) || outer.op.Holds(order))
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(element T) bool { return !holds(element) })
}
