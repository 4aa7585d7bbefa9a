package place

import (
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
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
		scheme.Keys = append(scheme.Keys, layout.Canonical(key.Type))
	}
	return scheme
}

// colocated returns input with equal keys in one partition.
func (p *placer) colocated(input *physical.Node, keys []*plan.Column, operator physical.Reason) *physical.Node {
	if len(keys) == 0 {
		return gathered(input)
	}
	if !input.Partitioning.Single && !p.Enabled(rule.ReusePartitioning) {
		return shuffled(input, keys, ownScheme(keys))
	}
	if !input.Colocates(keys) {
		fewer := onFewerKeys(input, func(s physical.Slot) bool { return s.Exact.Intersects(plan.SetOf(keys...)) })
		if fewer == nil {
			return shuffled(input, keys, ownScheme(keys))
		}
		input = fewer
	}
	p.skipExchange(input, operator, keys)
	return input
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
	op := &physical.Aggregate{Keys: n.Keys, Calls: n.Calls, Bounds: p.extremeBounds(n, input)}
	if p.Enabled(rule.SkipDependentKeys) {
		op.Dependent = p.estimator.Of(n.Input).Dependent(n.Keys)
	}
	_, adjacent := input.Clusters(n.Keys)
	if p.Enabled(rule.StreamAggregate) && adjacent && len(n.Keys) > 0 && len(input.Ordering.Keys) > 0 && !input.Ordering.Merged {
		op.Streaming = true
		p.relyOnOrder(input)
	}
	out := newNode(op, n.Output(), input)
	out.Ordering = physical.Ordering{}
	return out
}
