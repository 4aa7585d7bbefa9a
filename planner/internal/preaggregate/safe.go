package preaggregate

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// mostOperands numerics of a stated precision, which is at most 1,000, are too few to multiply to the 131,072 digits of an overflow.
const mostOperands = 32

// canFail is plan.CanFail, but knows that a short formula over numerics of a stated precision cannot overflow.
func canFail(e plan.Expr) bool {
	room := mostOperands
	return plan.CanFail(e) && !isSafeFormula(e, &room)
}

func isSafeFormula(e plan.Expr, room *int) bool {
	call, ok := e.(*plan.Call)
	if !ok {
		*room--
		return *room >= 0 && isShort(e)
	}
	switch name := call.Function.Name; {
	case call.Type != types.Numeric:
		return false
	case call.Function.Cast != function.NotACast:
	case name == "/":
		divisor, ok := call.Args[1].(*plan.Const)
		if !ok || divisor.Value.Numeric.Sign() == 0 {
			return false
		}
	case name != "+" && name != "-" && name != "*":
		return false
	}
	return !slices.ContainsFunc(call.Args, func(arg plan.Expr) bool { return !isSafeFormula(arg, room) })
}

func isShort(e plan.Expr) bool {
	const longestScale = 1000
	switch e := e.(type) {
	case *plan.Column:
		_, _, stated := e.Type.PrecisionScale()
		return stated || e.Type.IsInteger()
	case *plan.Const:
		_, scale, fits := e.Value.Numeric.Scaled()
		return e.Type.ID == types.NumericID && fits && scale <= longestScale
	}
	return false
}
