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
