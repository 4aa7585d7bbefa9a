package lower

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// setOperation turns UNION into a grouping, and INTERSECT and EXCEPT into joins in which nulls are equal.
func (l *lowerer) setOperation(n *plan.SetOperation) plan.Node {
	if n.Kind == plan.Union {
		all := &plan.SetOperation{Kind: plan.Union, All: true, Columns: n.Columns, Arms: n.Arms}
		if n.All {
			return all
		}
		return &plan.Aggregate{Input: all, Keys: n.Columns, Purpose: plan.ForSetOperation}
	}
	left, right := plan.Arm{Input: n.Arms[0].Rename(n.Columns), Columns: n.Columns}, n.Arms[1]
	if n.All {
		left, right = l.numberCopies(left), l.numberCopies(right)
	} else {
		left.Input = &plan.Aggregate{Input: left.Input, Keys: n.Columns, Purpose: plan.ForSetOperation}
	}
	join := &plan.Join{Kind: plan.SemiJoin, Left: left.Input, Right: right.Input}
	if n.Kind == plan.Except {
		join.Kind = plan.AntiJoin
	}
	for i, c := range left.Columns {
		join.On = append(join.On, &plan.Compare{Op: types.Equal, Left: c, Right: right.Columns[i], NullSafe: true})
	}
	return join
}

// numberCopies tells equal rows apart by a number, so that the ALL forms can pair them off.
func (l *lowerer) numberCopies(a plan.Arm) plan.Arm {
	number := l.Columns.New("copy", types.Int8)
	call := plan.WindowCall{Column: number, Function: l.Functions.Exact("row_number")}
	return plan.Arm{
		Input:   &plan.Window{Input: a.Input, PartitionBy: a.Columns, Calls: []plan.WindowCall{call}},
		Columns: append(slices.Clone(a.Columns), number),
	}
}
