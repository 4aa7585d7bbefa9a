package matview

import (
	"cmp"
	"testing"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// The constants are even, so that the odd values stand for all that lie between them.
func TestOneComparisonImpliesAnotherJustWhenEveryValueAgrees(t *testing.T) {
	x := new(plan.ColumnFactory).New("x", types.Int8)
	var all []*plan.Compare
	for _, op := range []types.Comparison{types.Equal, types.NotEqual, types.Less, types.LessOrEqual, types.Greater, types.GreaterOrEqual} {
		all = append(all, &plan.Compare{Op: op, Left: x, Right: plan.NewInt8(2)}, &plan.Compare{Op: op, Left: x, Right: plan.NewInt8(4)})
	}
	holds := func(e *plan.Compare, value int64) bool {
		return e.Op.Holds(cmp.Compare(value, e.Right.(*plan.Const).Value.Int))
	}
	for _, known := range all {
		for _, e := range all {
			want := true
			for value := range int64(7) {
				want = want && (!holds(known, value) || holds(e, value))
			}
			if got := newFacts([]plan.Expr{known}).imply(e); got != want {
				t.Errorf("x %v %v implies x %v %v: got %t", known.Op, known.Right, e.Op, e.Right, got)
			}
		}
	}
}

func TestEqualColumnsAreOneOnlyIfTheirValuesAreIdentical(t *testing.T) {
	for typ, want := range map[types.Type]bool{types.Int8: true, types.Text: true, types.NumericOf(6, 2): true, types.Numeric: false, types.Float8: false, types.Interval: false} {
		var columns plan.ColumnFactory
		a, b := columns.New("a", typ), columns.New("b", typ)
		if f := newFacts([]plan.Expr{&plan.Compare{Op: types.Equal, Left: a, Right: b}}); (f.canonical(a) == f.canonical(b)) != want {
			t.Errorf("%s: want %t", typ, want)
		}
	}
}

func TestZonesWhoseClocksBreakBuckets(t *testing.T) {
	zone := func(name string) *time.Location {
		location, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		return location
	}
	for name, want := range map[string][2]bool{"UTC": {true, true}, "America/New_York": {true, true}, "Australia/Lord_Howe": {false, true}, "Pacific/Apia": {false, false}} {
		if got := [2]bool{keepsBuckets(zone(name), datetime.Hour), keepsBuckets(zone(name), datetime.Day)}; got != want {
			t.Errorf("%s keeps hours and days: %v", name, got)
		}
	}
	// There the clocks went from a minute past midnight back to 23:01.
	if !dateRegressesNear(time.Date(2006, 10, 29, 0, 0, 0, 0, zone("America/St_Johns"))) || dateRegressesNear(time.Date(2006, 10, 29, 0, 0, 0, 0, zone("America/New_York"))) {
		t.Error("the date regresses in the wrong zone")
	}
}
