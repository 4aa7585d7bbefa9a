package check

import (
	"fmt"

	"github.com/pail/pail/internal/physical"
)

// writeFault describes what is wrong with the input of a write, or returns "". A write takes its columns by position.
func writeFault(p *physical.Plan, write *physical.Write, input *physical.Node) string {
	if len(input.Columns) < write.Consumed() {
		return fmt.Sprintf("it needs %d columns, and its input has %d", write.Consumed(), len(input.Columns))
	}
	for i, column := range write.Target.Columns()[:write.Values] {
		if given := input.Columns[i].Type; given.Storage() != column.Type.Storage() {
			return fmt.Sprintf("column %s of type %s is given a value of type %s", column.Name, column.Type, given)
		}
	}
	_, sorts := input.Operator.(*physical.WriteSort)
	inOrder := write.Ordered && len(input.Ordering.Keys) > 0 && orderProven(p, input)
	if write.Values > 0 && len(write.Rules.Order) > 0 && !sorts && !inOrder {
		return "its rows may be out of the table's order"
	}
	return ""
}
