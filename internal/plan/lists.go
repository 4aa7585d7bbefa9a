package plan

import "github.com/pail/pail/internal/types"

// ListOperand returns the array column that an expression, if it is a call, could take as a vector of lists. It is nil
// if the function has no kernel for those, or if another of the call's arrays is not a constant.
func ListOperand(e Expr) (list *Column) {
	call, ok := e.(*Call)
	if !ok || call.Function.OnLists == nil {
		return nil
	}
	for _, arg := range call.Args {
		if _, constant := arg.(*Const); constant || arg.ResultType().ID != types.ArrayID {
			continue
		}
		column, ok := arg.(*Column)
		if !ok || list != nil {
			return nil
		}
		list = column
	}
	return list
}
