package estimate

import (
	"testing"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// A scan whose files are all pruned has no rows. EXPLAIN could not write an estimate that is not a number.
func TestEstimatesOverNoRowsAreNumbers(t *testing.T) {
	a, b := &plan.Column{ID: 1, Type: types.Bool}, &plan.Column{ID: 2, Type: types.Bool}
	conditions := []plan.Expr{&plan.Compare{Op: types.Equal, Left: &plan.Not{Arg: a}, Right: &plan.Const{Type: types.Bool}}}
	if rows := (Relation{}).Filter(conditions).Rows; rows != 0 {
		t.Errorf("a filter leaves %v rows", rows)
	}
	match := Matching([]plan.Expr{&plan.Compare{Op: types.Less, Left: a, Right: b}}, Relation{}, Relation{}, plan.SetOf(a))
	if !(match.Pairs >= 0 && match.Pairs <= 1) {
		t.Errorf("a join keeps %v of its pairs", match.Pairs)
	}
}

func TestAnOrOfEqualitiesLeavesItsValues(t *testing.T) {
	year := &plan.Column{ID: 1, Type: types.Int8}
	is := func(n int64) plan.Expr { return &plan.Compare{Op: types.Equal, Left: year, Right: plan.NewInt8(n)} }
	days := Relation{Rows: 6400, columns: map[*plan.Column]Column{year: {Distinct: 64, Domain: 64}}}
	left := days.Filter([]plan.Expr{plan.NewOr(is(2001), is(2002), is(2001))})
	if left.Rows != 200 || left.Column(year).Distinct != 2 {
		t.Errorf("%v rows of %v years are left", left.Rows, left.Column(year).Distinct)
	}
}
