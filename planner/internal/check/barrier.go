package check

import (
	"cmp"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
)

// barriersHold fails if a call that is not leakproof has been moved below a security barrier. above counts the barriers
// above n.
func barriersHold(n *physical.Node, above int) (err error) {
	if above += len(n.Barriers); above > 0 {
		for _, e := range physical.Expressions(n.Operator) {
			plan.Walk(e, func(e plan.Expr) bool {
				if call, ok := e.(*plan.Call); ok && call.Level > 0 && call.Level <= above && mayLeak(call) {
					err = sqlerr.Internal("the planner moved a call of %s below a security barrier", call.Function.Name)
				}
				return err == nil
			})
		}
	}
	for _, input := range n.Inputs {
		err = cmp.Or(err, barriersHold(input, above))
	}
	return err
}

func mayLeak(call *plan.Call) bool {
	return !call.Function.NeverFails && !call.HasSafePattern() || call.Function.Volatility == function.Volatile || call.Type.Size() <= 0
}
