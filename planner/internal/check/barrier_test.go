package check

import (
	"testing"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

func TestACallThatCanFailMustStayAboveItsBarrier(t *testing.T) {
	for _, c := range []struct {
		level, barriers   int
		neverFails, valid bool
	}{{1, 0, false, true}, {1, 1, false, false}, {1, 1, true, true}, {2, 1, false, true}, {2, 2, false, false}} {
		call := &plan.Call{Function: &function.Function{NeverFails: c.neverFails}, Type: types.Bool, Level: c.level}
		filter := &physical.Node{Operator: &physical.Filter{Conditions: []plan.Expr{call}}, Inputs: []*physical.Node{{Operator: &physical.Values{}}}}
		root := &physical.Node{Operator: &physical.Filter{}, Inputs: []*physical.Node{filter}}
		root.Barriers = make([]plan.Guard, c.barriers)
		if err := Plan(&physical.Plan{Root: root}); (err == nil) != c.valid {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
