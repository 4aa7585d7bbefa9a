package place

import (
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// bandOf finds, among the conditions of a join with no keys, inequalities between its sides. It adds the items that
// compute their operands. Those are computed for all rows, so one that can fail counts only if nothing could guard it.
func (p *placer) bandOf(conditions []plan.Expr, probeColumns plan.ColumnSet, probeItems, buildItems *[]plan.Item) *physical.Band {
	var starts, ends *physical.JoinKey
	for at, condition := range conditions {
		c, ok := condition.(*plan.Compare)
		if !ok || c.Op == types.Equal || c.Op == types.NotEqual {
			continue
		}
		probe, build, ok := plan.EquiCondition(&plan.Compare{Op: types.Equal, Left: c.Left, Right: c.Right}, probeColumns)
		guarded := at > vector.Bit(starts != nil)+vector.Bit(ends != nil) && plan.CanFail(c)
		bound := &ends
		if (c.Op == types.Less || c.Op == types.LessOrEqual) == (build == c.Left) {
			bound = &starts
		}
		if ok && !guarded && *bound == nil {
			*bound = &physical.JoinKey{Probe: p.Define("bound", probe, probeItems), Build: p.Define("bound", build, buildItems)}
		}
	}
	switch {
	case starts != nil:
		return &physical.Band{Start: *starts, End: ends}
	case ends != nil:
		return &physical.Band{Start: *ends, Descending: true}
	}
	return nil
}
