package place

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
)

// swapRatio is how much larger the right side of a join must be for the left to be
// built instead. That costs match flags and a second pass, so a near tie is not worth it.
const swapRatio = 1.5

// side is one input of a join, and its column of each key.
type side struct {
	node *physical.Node
	keys []*plan.Column
}

func (p *placer) join(n *plan.Join, needed plan.ColumnSet) *physical.Node {
	op := &physical.Join{Mark: n.Mark, Test: n.Test}
	on, leftColumns := n.On, plan.SetOf(n.Left.Output()...)
	if test, ok := n.Test.(*plan.Compare); ok && len(on) == 0 && !test.NullSafe {
		if _, _, op.NullAware = plan.EquiCondition(test, leftColumns); op.NullAware {
			on, op.Test = []plan.Expr{test}, nil
		}
	}
	var leftItems, rightItems []plan.Item
	for _, condition := range on {
		l, r, ok := plan.EquiCondition(condition, leftColumns)
		// Keys are computed for all rows, so one that can fail must not overtake a condition that guards it.
		if compare, _ := condition.(*plan.Compare); ok && (len(op.Residual) == 0 || len(op.Keys) == 0 || !plan.CanFail(condition)) {
			op.Keys = append(op.Keys, physical.JoinKey{Probe: p.Define("key", l, &leftItems), Build: p.Define("key", r, &rightItems), NullSafe: compare.NullSafe})
		} else {
			op.Residual = append(op.Residual, condition)
		}
	}
	inputs := needed.Union(plan.Mentions(n))
	probe, build := extended(p.node(n.Left, inputs), leftItems), extended(p.node(n.Right, inputs), rightItems)
	var swapped bool
	if op.Kind, swapped = orient(n.Kind, build.Estimate.Rows > swapRatio*probe.Estimate.Rows); swapped {
		probe, build = build, probe
		for i, key := range op.Keys {
			op.Keys[i].Probe, op.Keys[i].Build = key.Build, key.Probe
		}
	}
	return p.distribute(op, probe, build, needed.Pick(n.Output()))
}

func extended(n *physical.Node, items []plan.Item) *physical.Node {
	return project(n, append(plan.PassThrough(n.Columns), items...))
}

// orient returns the physical kind of a join, and whether it builds the left
// side. The sides of an inner join were chosen with the order of the joins.
func orient(kind plan.JoinKind, leftIsSmaller bool) (_ physical.JoinKind, swapped bool) {
	kinds := map[plan.JoinKind][]physical.JoinKind{
		plan.InnerJoin:  {physical.InnerJoin},
		plan.MarkJoin:   {physical.MarkJoin},
		plan.SingleJoin: {physical.SingleJoin},
		plan.LeftJoin:   {physical.LeftJoin, physical.RightJoin},
		plan.FullJoin:   {physical.FullJoin, physical.FullJoin},
		plan.SemiJoin:   {physical.SemiJoin, physical.RightSemiJoin},
		plan.AntiJoin:   {physical.AntiJoin, physical.RightAntiJoin},
	}[kind]
	if leftIsSmaller && len(kinds) > 1 {
		return kinds[1], true
	}
	return kinds[0], false
}

// distribute brings each probe row together with the build rows that it may match.
func (p *placer) distribute(op *physical.Join, probeNode, buildNode *physical.Node, columns []*plan.Column) *physical.Node {
	probe, build := side{node: probeNode}, side{node: buildNode}
	for _, key := range op.Keys {
		probe.keys, build.keys = append(probe.keys, key.Probe), append(build.keys, key.Build)
	}
	used := plan.SetOf(slices.Concat(columns, probe.keys, build.keys)...).Union(plan.References(physical.Expressions(op)...))
	build.node = narrowed(build.node, used)

	// NOT IN needs two facts of its whole right side: is it empty, and has it a null.
	keyed := len(op.Keys) > 0 && !op.NullAware
	threshold := float64(p.Settings.BroadcastThreshold)
	aligned := false
	switch {
	case probe.node.Partitioning.Single && build.node.Partitioning.Single:
	case keyed && p.alignBuckets(op, &probe, &build):
		aligned = true
	case threshold > 0 && (!keyed || build.node.Estimate.Rows*build.node.Estimate.Width <= threshold):
		build.node = broadcast(build.node)
	case !keyed:
		probe.node, build.node = gathered(probe.node), gathered(build.node)
	default:
		if aligned = true; !p.shuffleOnto(op, probe, &build) && !p.shuffleOnto(op, build, &probe) {
			scheme := ownScheme(probe.keys)
			probe.node, build.node = shuffled(probe.node, probe.keys, scheme), shuffled(build.node, build.keys, scheme)
		}
	}
	op.KeyFilters = keyFilters(op, probe.node)
	out := newNode(op, columns, probe.node, build.node)
	out.Properties = joinedProperties(op, probe.node.Properties, build.node.Properties, aligned)
	return out
}

// alignBuckets reports whether both sides' buckets line up, and folds them to one count if they do.
// Each side being partitioned by its own keys is not enough: one equality must tie each pair of slots.
func (p *placer) alignBuckets(op *physical.Join, probe, build *side) bool {
	count := commonCount(probe.node, build.node)
	if count == 0 || probe.node.Partitioning.Scheme.Family == layout.PailHash {
		return false
	}
	for s, slot := range probe.node.Partitioning.Slots {
		tied := slices.ContainsFunc(op.Keys, func(key physical.JoinKey) bool {
			return slot.Serves(key.Probe, key.NullSafe) && build.node.Partitioning.Slots[s].Serves(key.Build, key.NullSafe)
		})
		if !tied {
			return false
		}
	}
	for _, s := range []*side{probe, build} {
		p.skipExchange(s.node, physical.ForJoin, s.keys)
		s.node = folded(s.node, count)
	}
	return true
}

// shuffleOnto shuffles one side by the other's scheme, if the join's keys cover that.
func (p *placer) shuffleOnto(op *physical.Join, staying side, moving *side) bool {
	var keys []*plan.Column
	for _, slot := range staying.node.Partitioning.Slots {
		k := 0
		for k < len(op.Keys) && !slot.Serves(staying.keys[k], op.Keys[k].NullSafe) {
			k++
		}
		if k == len(op.Keys) {
			return false
		}
		keys = append(keys, moving.keys[k])
	}
	if len(keys) == 0 {
		return false
	}
	p.skipExchange(staying.node, physical.ForJoin, staying.keys)
	moving.node = shuffled(moving.node, keys, staying.node.Partitioning.Scheme)
	return true
}
