package place

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
)

// union interleaves its inputs if they follow one scheme, with each key in the same output column.
func (p *placer) union(n *plan.SetOperation) *physical.Node {
	op, inputs := &physical.Union{}, make([]*physical.Node, len(n.Arms))
	for i, arm := range n.Arms {
		inputs[i], op.Sources = p.node(arm.Input, plan.SetOf(arm.Columns...)), append(op.Sources, arm.Columns)
	}
	var partitioning physical.Partitioning
	if p.Settings.UnionPartitioning && p.Enabled(rule.ReusePartitioning) {
		if lined := aligned(inputs, func(slots []int) bool { return !fedBy(n, inputs, slots).Empty() }); lined != nil {
			inputs, partitioning.Scheme = lined, lined[0].Partitioning.Scheme
			for s := range partitioning.Scheme.Keys {
				partitioning.Slots = append(partitioning.Slots, physical.Slot{Exact: fedBy(n, inputs, slices.Repeat([]int{s}, len(inputs)))})
			}
			for _, input := range inputs {
				partitioning.Scans = append(partitioning.Scans, input.Partitioning.Scans...)
			}
		}
	}
	out := newNode(op, n.Columns, inputs...)
	out.Properties = physical.Properties{Partitioning: partitioning}
	return out
}

// fedBy returns the union's columns that each of the first inputs feeds with the key in its given slot.
func fedBy(n *plan.SetOperation, inputs []*physical.Node, slots []int) (columns plan.ColumnSet) {
	for c, column := range n.Columns {
		everywhere := true
		for i, slot := range slots {
			everywhere = everywhere && inputs[i].Partitioning.Slots[slot].Exact.Has(n.Arms[i].Columns[c])
		}
		if everywhere {
			columns.Add(column)
		}
	}
	return columns
}
