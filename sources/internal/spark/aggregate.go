package spark

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
)

// maxRowDigits is the most room that a sum is given: enough for a trillion of the greatest values. Beyond that Spark fails.
const maxRowDigits = 12

// aggregator spells the aggregates of a group, or of a window's frame.
type aggregator struct {
	// rowDigits bounds those of the number of rows.
	rowDigits int
	// over is nil for a group.
	over remote.SQL
}

func newAggregator(rows float64, over remote.SQL) aggregator {
	return aggregator{int(min(math.Log10(max(rows, 1))+1, maxRowDigits)), over}
}

// of spells one call of Spark's.
func (a aggregator) of(pattern string, parts ...remote.SQL) remote.SQL {
	return slices.Concat(fill(pattern, parts...), a.over)
}

// Aggregate implements remote.Server.
func (*Server) Aggregate(call plan.AggregateCall, args []remote.Term, rows float64) (remote.Term, error) {
	return newAggregator(rows, nil).aggregate(call, args)
}

func (a aggregator) aggregate(call plan.AggregateCall, args []remote.Term) (remote.Term, error) {
	name := call.Function.Name
	if name == "count" && len(args) == 0 {
		return a.integerTotal(a.of("count(*)"), 1), nil
	}
	if len(args) != 1 || call.Filter != nil {
		return remote.Term{}, unlikeCall(name, call.Args)
	}
	arg, k, operand := args[0], kindOf(call.Args[0].ResultType()), "($1)"
	if call.Distinct {
		operand = "(DISTINCT $1)"
	}
	switch name {
	case "count":
		return a.integerTotal(a.of("count"+operand, key(arg)), 1), nil
	case "bool_and", "bool_or", "every":
		return remote.Term{SQL: a.of(name+"($1)", arg.SQL), Type: types.Bool}, nil
	case "any_value":
		return a.anyValue(arg)
	case "min", "max":
		if k == charKind || k == intervalKind || shapeOf(arg).ragged {
			return oneOf(arg, a.of(name+"_by($1, $2)", arg.SQL, key(arg))), nil
		}
		return oneOf(arg, a.of(name+"($1)", arg.SQL)), nil
	case "$total":
		return a.integerTotal(a.of("sum($1)", arg.SQL), summandDigits(arg)), nil
	case "sum", "avg", "var_pop", "var_samp", "variance", "stddev", "stddev_pop", "stddev_samp":
		switch t, exact := call.Column.Type, !call.Distinct || !shapeOf(arg).ragged; {
		case t == types.Float8:
			checked := "if(abs($1) >= " + infinity + " AND $2 < " + infinity + ", " + overflow + ", $1)"
			return remote.Term{SQL: fill(checked, a.of(name+operand, arg.SQL), a.of("max(abs($1))", arg.SQL)), Type: t}, nil
		case name == "sum" && t == types.Int8:
			return a.integerTotal(a.of("sum"+operand, arg.SQL), summandDigits(arg)), nil
		case name == "sum" && t.ID == types.NumericID && exact:
			return a.sumExactly(operand, arg)
		case name == "avg" && t.ID == types.NumericID && exact:
			return a.meanExactly(operand, arg)
		}
	}
	return remote.Term{}, unlikeCall(name, call.Args)
}

// oneOf is SQL that gives one of the values of a term.
func oneOf(t remote.Term, sql remote.SQL) remote.Term {
	return remote.Term{SQL: sql, Type: t.Type, Digits: t.Digits}
}

// summandDigits bounds what each of the tables' rows adds to a sum. So a sum of sums needs no more room than they do.
func summandDigits(t remote.Term) int {
	if t.Summand > 0 {
		return t.Summand
	}
	return max(wholeDigitsOf(t), 1)
}

// total notes that a term is a sum of a group's own rows. Frames overlap, so their sums may count a row many times.
func (a aggregator) total(t remote.Term, summand int) remote.Term {
	if a.over == nil {
		t.Summand = summand
	}
	return t
}

func (a aggregator) integerTotal(sql remote.SQL, summand int) remote.Term {
	return a.total(remote.Term{SQL: sql, Type: types.Int8, Digits: min(summand+a.rowDigits, integerDigits(types.Int8))}, summand)
}

// anyValue takes a ragged numeric's fields apart, since Spark must sort to aggregate a struct.
func (a aggregator) anyValue(arg remote.Term) (remote.Term, error) {
	if s := shapeOf(arg); s.ragged {
		return s.termShowing(a.of("any_value($1, true)", valueOf(arg)), a.of("any_value($1, true)", scaleOfValue(arg)))
	}
	return oneOf(arg, a.of("any_value($1, true)", arg.SQL)), nil
}

func (a aggregator) sumExactly(operand string, arg remote.Term) (remote.Term, error) {
	const addedBySpark = 10
	s := shapeOf(arg)
	s.whole = summandDigits(arg) + a.rowDigits
	summand := shape{whole: max(s.whole-addedBySpark, wholeDigitsOf(arg)), scale: s.scale}
	t, err := s.termShowing(a.of("sum"+operand, cast(valueOf(arg), summand.decimal())), a.of("max($1)", scaleOfValue(arg)))
	return a.total(t, summandDigits(arg)), err
}

// meanExactly divides as PostgreSQL does. A mean has no more whole digits than the greatest value.
func (a aggregator) meanExactly(operand string, arg remote.Term) (remote.Term, error) {
	sum, err := a.sumExactly(operand, arg)
	if err != nil {
		return sum, err
	}
	count, _ := shape{whole: a.rowDigits}.converted(a.of("count"+operand, valueOf(arg))) // which is short
	return quotient(sum, count, wholeDigitsOf(arg))
}

// scaleOfValue is null where the value is, so that aggregates skip both.
func scaleOfValue(t remote.Term) remote.SQL {
	return fill("if($1 IS NULL, NULL, $2)", valueOf(t), scaleOf(t))
}
