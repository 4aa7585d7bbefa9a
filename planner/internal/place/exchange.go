package place

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// shufflePartitions is fixed, so that a plan does not depend on the number of cores.
const shufflePartitions = 32

func exchanged(input *physical.Node, op *physical.Exchange, partitioning physical.Partitioning) *physical.Node {
	out := newNode(op, input.Columns, input)
	out.Properties = physical.Properties{Partitioning: partitioning, Constants: input.Constants}
	return out
}

func gathered(input *physical.Node) *physical.Node {
	if input.Partitioning.Single {
		return input
	}
	return exchanged(input, &physical.Exchange{Mode: physical.Gather}, physical.Partitioning{Single: true})
}

func broadcast(input *physical.Node) *physical.Node {
	return exchanged(input, &physical.Exchange{Mode: physical.Broadcast}, physical.Partitioning{})
}

func shuffled(input *physical.Node, keys []*plan.Column, scheme layout.Scheme) *physical.Node {
	partitioning := physical.Partitioning{Scheme: scheme}
	for _, key := range keys {
		partitioning.Slots = append(partitioning.Slots, physical.Slot{Exact: plan.SetOf(key)})
	}
	return exchanged(input, &physical.Exchange{Mode: physical.Hash, Scheme: scheme, Keys: keys}, partitioning)
}

// ownScheme is pail's hash of some keys. It hashes alike all types that compare with each other.
func ownScheme(keys []*plan.Column) layout.Scheme {
	scheme := layout.Scheme{Family: layout.PailHash, Count: shufflePartitions}
	for _, key := range keys {
		t := key.Type.Base()
		switch {
		case t.IsInteger():
			t = types.Int8
		case t.IsFloat():
			t = types.Float8
		case t == types.Varchar:
			t = types.Text
		}
		scheme.Keys = append(scheme.Keys, t)
	}
	return scheme
}

// commonCount returns the number of partitions that inputs with the same hash
// can all be folded to, or 0. Spark's hash ends in a modulus, so any common divisor will do.
func commonCount(inputs ...*physical.Node) int {
	first := inputs[0].Partitioning
	count := first.Count()
	for _, input := range inputs {
		if !input.Partitioning.Hashed() || !input.Partitioning.Scheme.SameHash(first.Scheme) {
			return 0
		}
		for other := input.Partitioning.Count(); other != 0; {
			count, other = other, count%other
		}
	}
	if count == 1 && slices.ContainsFunc(inputs, func(n *physical.Node) bool { return n.Partitioning.Count() > 1 }) {
		return 0
	}
	return count
}

func folded(input *physical.Node, count int) *physical.Node {
	if input.Partitioning.Count() == count {
		return input
	}
	out := newNode(&physical.Fold{}, input.Columns, input)
	out.Partitioning.Scheme.Count, out.Ordering = count, physical.Ordering{}
	return out
}

// colocated returns input with equal keys in one partition.
func (p *placer) colocated(input *physical.Node, keys []*plan.Column, operator physical.Reason) *physical.Node {
	switch {
	case len(keys) == 0:
		return gathered(input)
	case input.Colocates(keys):
		p.skipExchange(input, operator, keys)
		return input
	}
	return shuffled(input, keys, ownScheme(keys))
}

func (p *placer) aggregate(n *plan.Aggregate) *physical.Node {
	operator := [...]physical.Reason{
		plan.ForGrouping: physical.ForAggregate, plan.ForDistinct: physical.ForDistinct, plan.ForSetOperation: physical.ForSetOp,
	}[n.Purpose]
	input := p.node(n.Input, plan.Mentions(n))
	if input.Partitioning.Scheme.Family == layout.PailHash && len(n.Keys) > 0 {
		// Regrouping partial results costs less than keeping a lower exchange's partitions apart.
		input = shuffled(input, n.Keys, ownScheme(n.Keys))
	} else {
		input = p.colocated(input, n.Keys, operator)
	}
	op := &physical.Aggregate{Keys: n.Keys, Calls: n.Calls}
	if _, adjacent := input.Clusters(n.Keys); adjacent && len(n.Keys) > 0 && len(input.Ordering.Keys) > 0 {
		op.Streaming = true
		p.relyOnOrder(input)
	}
	out := newNode(op, n.Output(), input)
	out.Ordering = physical.Ordering{}
	return out
}

func (p *placer) window(n *plan.Window, input *physical.Node) *physical.Node {
	input = p.colocated(input, n.PartitionBy, physical.ForWindow)
	if within, adjacent := input.Clusters(n.PartitionBy); adjacent && len(input.Ordering.Keys) > 0 && within.SortedBy(n.OrderBy) {
		p.skipSort(input, physical.ForWindow, "a window")
	} else {
		keys := make([]plan.SortKey, len(n.PartitionBy))
		for i, c := range n.PartitionBy {
			keys[i].Column = c
		}
		input = sorted(input, append(keys, n.OrderBy...))
	}
	op := &physical.Window{PartitionBy: n.PartitionBy, OrderBy: n.OrderBy, Calls: n.Calls}
	return newNode(op, slices.Concat(input.Columns, n.Output()[len(n.Input.Output()):]), input)
}

// union interleaves its inputs if they follow one scheme, with each key in the same output column.
func (p *placer) union(n *plan.SetOperation) *physical.Node {
	op, inputs := &physical.Union{}, make([]*physical.Node, len(n.Arms))
	for i, arm := range n.Arms {
		inputs[i], op.Sources = p.node(arm.Input, plan.SetOf(arm.Columns...)), append(op.Sources, arm.Columns)
	}
	var partitioning physical.Partitioning
	if count := commonCount(inputs...); count > 0 && p.Settings.UnionPartitioning && inputs[0].Partitioning.Scheme.Family != layout.PailHash {
		if partitioning.Slots = sharedSlots(n, inputs); partitioning.Hashed() {
			for i := range inputs {
				inputs[i] = folded(inputs[i], count)
				partitioning.Scheme, partitioning.Scans = inputs[i].Partitioning.Scheme, append(partitioning.Scans, inputs[i].Partitioning.Scans...)
			}
		}
	}
	out := newNode(op, n.Columns, inputs...)
	out.Properties = physical.Properties{Partitioning: partitioning}
	return out
}

func sharedSlots(n *plan.SetOperation, inputs []*physical.Node) []physical.Slot {
	slots := make([]physical.Slot, len(inputs[0].Partitioning.Slots))
	for s := range slots {
		for c, column := range n.Columns {
			everywhere := true
			for i, input := range inputs {
				everywhere = everywhere && input.Partitioning.Slots[s].Exact.Has(n.Arms[i].Columns[c])
			}
			if everywhere {
				slots[s].Exact.Add(column)
			}
		}
		if slots[s].Exact.Empty() {
			return nil
		}
	}
	return slots
}
