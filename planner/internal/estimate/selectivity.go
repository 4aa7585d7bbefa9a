package estimate

import (
	"maps"
	"slices"
	"strings"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// The shares of rows taken to pass a condition of which nothing is known.
const (
	rangeShare   = 0.25
	patternShare = 0.05
	otherShare   = 0.25
	// leastEqualShare bounds the share of an equality on a computed value, whose distinct count is only an upper limit.
	leastEqualShare = 0.005
)

// Filter describes the rows that pass conditions.
func (r Relation) Filter(conditions []plan.Expr) Relation {
	if len(conditions) == 0 {
		return r
	}
	out := Relation{Rows: r.Rows, columns: maps.Clone(r.columns)}
	// Conditions are judged against all rows, or each would see fewer distinct values than the last.
	share := 1.0
	for _, condition := range plan.Conjuncts(conditions...) {
		condition = asList(condition)
		passed := out.share(condition)
		out.narrow(condition, passed)
		share *= passed
	}
	out.Rows *= share
	return out
}

// asList returns a short OR of equalities between one column and constants as an IN without repeats, and any other condition as it is.
// Its arms exclude each other, and leave the column only their values.
func asList(condition plan.Expr) plan.Expr {
	const mostArms = 64
	or, ok := condition.(*plan.Or)
	if !ok || len(or.Args) > mostArms {
		return condition
	}
	in := &plan.In{}
	for _, arm := range or.Args {
		equality, ok := arm.(*plan.Compare)
		if !ok || equality.Op != types.Equal || in.Arg != nil && in.Arg != equality.Left || !plan.References(equality.Right).Empty() {
			return condition
		}
		if in.Arg = equality.Left; !slices.ContainsFunc(in.List, func(e plan.Expr) bool { return plan.Equal(e, equality.Right) }) {
			in.List = append(in.List, equality.Right)
		}
	}
	return in
}

// narrow notes what a condition leaves of its column, so that the two ends of a range do not count as independent.
func (r Relation) narrow(condition plan.Expr, share float64) {
	var operand plan.Expr
	switch e := condition.(type) {
	case *plan.In:
		operand = e.Arg
	case *plan.Compare:
		if _, ok := e.Right.(*plan.Const); ok {
			operand = e.Left
		}
	}
	column, _ := operand.(*plan.Column)
	stats, known := r.columns[column]
	if !known {
		return
	}
	stats.Distinct, stats.NullFraction = stats.Distinct*share, 0
	if e, ok := condition.(*plan.Compare); ok && e.Op != types.NotEqual {
		if bound, ok := boundOf(e); ok {
			if e.Op&types.Less == 0 {
				stats.Min = max(stats.Min, bound)
			}
			if e.Op&types.Greater == 0 {
				stats.Max = min(stats.Max, bound)
			}
		}
	}
	r.columns[column] = stats
}

func boundOf(e *plan.Compare) (float64, bool) {
	if c, ok := e.Right.(*plan.Const); ok {
		return number(c.Type, c.Value)
	}
	return 0, false
}

// share is the part of the rows for which a condition is true.
func (r Relation) share(condition plan.Expr) float64 {
	switch e := condition.(type) {
	case *plan.And:
		return r.Filter(e.Args).Rows / max(r.Rows, 1)
	case *plan.Or:
		failing := 1.0
		for _, arg := range e.Args {
			failing *= 1 - r.share(arg)
		}
		return 1 - failing
	case *plan.Not:
		return max(1-r.share(e.Arg), patternShare)
	case *plan.IsNull:
		nulls := max(r.Expr(e.Arg).NullFraction, leastEqualShare)
		if e.Negated {
			return 1 - nulls
		}
		return nulls
	case *plan.In:
		return min(float64(len(e.List))*r.equalShare(e.Arg), 1)
	case *plan.Compare:
		return r.comparisonShare(e)
	case *plan.Call:
		if name := e.Function.Name; strings.HasPrefix(name, "!~") {
			return 1 - patternShare
		} else if strings.HasPrefix(name, "~") {
			return patternShare
		}
	}
	return otherShare
}

func (r Relation) equalShare(e plan.Expr) float64 {
	stats := r.Expr(e)
	if column, _ := e.(*plan.Column); r.columns[column].Domain == 0 {
		return max(1/stats.Distinct, leastEqualShare)
	}
	return (1 - stats.NullFraction) / stats.Distinct
}

func (r Relation) comparisonShare(e *plan.Compare) float64 {
	equal := r.equalShare(e.Left)
	if !plan.References(e.Right).Empty() {
		equal = min(equal, r.equalShare(e.Right))
	}
	stats := r.Expr(e.Left)
	bound, bounded := boundOf(e)
	switch {
	case e.Op == types.Equal:
		return equal
	case e.Op == types.NotEqual:
		return max(1-equal, patternShare)
	case !bounded || !stats.Ranged:
		return rangeShare
	}
	below := (bound - stats.Min) / max(stats.Max-stats.Min, 1e-9)
	if e.Op&types.Greater != 0 {
		below = 1 - below
	}
	return min(max(below, equal), 1) * (1 - stats.NullFraction)
}
