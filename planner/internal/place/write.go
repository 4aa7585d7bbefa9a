package place

import (
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/table"
)

// write takes its input's partitions as they are. It sorts only for a table that has an order.
func (p *placer) write(w *plan.Write, input *physical.Node) *physical.Node {
	op := &physical.Write{Write: *w, Rules: w.Target.Rules()}
	if w.Values > 0 && len(op.Rules.Order) > 0 {
		if op.Ordered = p.Enabled(rule.ReuseOrder) && p.hasWriteOrder(op.Rules, input); op.Ordered {
			p.skipSort(input, physical.ForWrite, "the write to "+w.Target.Name())
		} else {
			input = newNode(&physical.WriteSort{Rules: op.Rules}, input.Columns, input)
			input.Properties = physical.Properties{}
		}
	}
	out := newNode(op, input.Columns[w.Consumed():], input)
	out.Properties = physical.Properties{}
	return out
}

// hasWriteOrder reports whether, in each of the input's partitions, the rows of each of the target's are adjacent and sorted.
func (p *placer) hasWriteOrder(rules table.WriteRules, input *physical.Node) bool {
	var clustered []*plan.Column
	byLayout := false
	for _, key := range rules.Partitioning {
		column := input.Columns[key.Column]
		switch {
		case fixedByPartition(input.Partitioning, column, key.Transform):
			byLayout = true
		case key.Kind == layout.Identity || input.Constants.Has(column):
			clustered = append(clustered, column)
		case key.Kind == layout.Bucket || key.Column != rules.Order[0].Column:
			return false // the other transforms keep the order of their column
		}
	}
	order := make([]plan.SortKey, len(rules.Order))
	for k, key := range rules.Order {
		order[k] = plan.SortKey{Column: input.Columns[key.Column], Direction: key.Direction}
	}
	if within, adjacent := input.Clusters(clustered); len(input.Ordering.Keys) == 0 || !adjacent || !within.SortedBy(order) {
		return false
	}
	for _, scan := range input.Partitioning.Scans {
		if reliance := p.reliance[scan]; byLayout {
			reliance.Layout = scan.Layout
			p.reliance[scan] = reliance
		}
	}
	return true
}

// fixedByPartition reports whether a transform of a column has one value in each partition.
func fixedByPartition(partitioning physical.Partitioning, column *plan.Column, transform layout.Transform) bool {
	if !partitioning.Hashed() || !partitioning.Scheme.Regroupable() {
		return false
	}
	wanted := layout.NewKeyedBuilder(plan.TypesOf([]*plan.Column{column}), []layout.Transform{transform}).Scheme
	for s, slot := range partitioning.Slots {
		if slot.Exact.Has(column) && (partitioning.Scheme.Transforms[s].Kind == layout.Identity || partitioning.Scheme.SameKey(s, wanted, 0)) {
			return true
		}
	}
	return false
}
