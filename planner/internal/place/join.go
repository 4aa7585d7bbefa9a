package place

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
)

// swapRatio is how much larger the right side of a join must be for the left to be
// built instead. That costs match flags and a second pass, so a near tie is not worth it.
const swapRatio = 1.5

// leastMergedBuildShare is the share of its table that a merge join's build side must keep.
const leastMergedBuildShare = 0.25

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
	leftIsSmaller := p.Enabled(rule.OrderJoins) && build.Estimate.Rows > swapRatio*probe.Estimate.Rows
	if op.Kind, swapped = orient(n.Kind, leftIsSmaller); swapped {
		probe, build = build, probe
		for i, key := range op.Keys {
			op.Keys[i].Probe, op.Keys[i].Build = key.Build, key.Probe
		}
	}
	if p.Enabled(rule.BandJoin) {
		op.Band = bandOf(op, plan.SetOf(probe.Columns...))
	}
	if p.Enabled(rule.OrJoin) {
		if op.Alternatives = alternativesOf(op, plan.SetOf(probe.Columns...)); op.Alternatives != nil {
			op.Band = nil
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
	together := false
	switch {
	case probe.node.Partitioning.Single && build.node.Partitioning.Single:
	case keyed && p.Enabled(rule.ReusePartitioning) && p.alignBuckets(op, &probe, &build):
		together = true
		p.considerMerging(op, probe.node, build.node)
	case threshold > 0 && (!keyed || build.node.Estimate.Rows*build.node.Estimate.Width <= threshold):
		build.node = broadcast(build.node)
	case !keyed:
		probe.node, build.node = gathered(probe.node), gathered(build.node)
	default:
		if together = true; !p.shuffleOnto(op, &probe, &build) && !p.shuffleOnto(op, &build, &probe) {
			scheme := ownScheme(probe.keys)
			probe.node, build.node = shuffled(probe.node, probe.keys, scheme), shuffled(build.node, build.keys, scheme)
		}
	}
	if p.Enabled(rule.FilterByJoinKeys) {
		op.KeyFilters = keyFilters(op, probe.node, build.node)
	}
	out := newNode(op, columns, probe.node, build.node)
	out.Properties = joinedProperties(op, probe.node.Properties, build.node.Properties, together)
	return out
}

// alignBuckets reports whether both sides' partitions line up, and gives them one scheme if they do.
func (p *placer) alignBuckets(op *physical.Join, probe, build *side) bool {
	lined := aligned([]*physical.Node{probe.node, build.node}, func(slots []int) bool {
		return slices.ContainsFunc(op.Keys, func(key physical.JoinKey) bool {
			return probe.node.Partitioning.Slots[slots[0]].Serves(key.Probe, key.NullSafe) &&
				(len(slots) == 1 || build.node.Partitioning.Slots[slots[1]].Serves(key.Build, key.NullSafe))
		})
	})
	for i, s := range []*side{probe, build}[:len(lined)] {
		p.skipExchange(s.node, physical.ForJoin, s.keys)
		s.node = lined[i]
	}
	return lined != nil
}

// shuffleOnto shuffles one side by the other's scheme, if the join's keys cover that.
func (p *placer) shuffleOnto(op *physical.Join, staying, moving *side) bool {
	keyOf := func(slot physical.Slot) int {
		for k, key := range op.Keys {
			if slot.Serves(staying.keys[k], key.NullSafe) {
				return k
			}
		}
		return -1
	}
	node := staying.node
	if fewer := onFewerKeys(node, func(slot physical.Slot) bool { return keyOf(slot) >= 0 }); fewer != nil {
		node = opened(fewer)
	}
	var keys []*plan.Column
	for _, slot := range node.Partitioning.Slots {
		if keyOf(slot) < 0 {
			return false
		}
		keys = append(keys, moving.keys[keyOf(slot)])
	}
	if len(keys) == 0 || !p.Enabled(rule.ReusePartitioning) {
		return false
	}
	p.skipExchange(staying.node, physical.ForJoin, staying.keys)
	staying.node, moving.node = node, shuffled(moving.node, keys, node.Partitioning.Scheme)
	return true
}

// considerMerging makes a join of co-partitioned inputs a merge join if both are sorted by one of its keys.
// A selective build side is left to a hash join, whose key filters spare the probe side's scan more.
func (p *placer) considerMerging(op *physical.Join, probe, build *physical.Node) {
	scan := streamedScan(build)
	if !p.Enabled(rule.MergeJoin) || scan == nil || streamedScan(probe) == nil || op.Kind.EmitsBuildLast() ||
		!op.Kind.KeepsUnmatchedProbe() && build.Estimate.Rows < leastMergedBuildShare*float64(scan.Source.Rows) {
		return
	}
	left, right := probe.Ordering.Keys[0], build.Ordering.Keys[0]
	k := slices.IndexFunc(op.Keys, func(key physical.JoinKey) bool {
		return !key.NullSafe && left.Columns.Has(key.Probe) && right.Columns.Has(key.Build)
	})
	if k < 0 || left.Descending != right.Descending {
		return
	}
	op.Keys[0], op.Keys[k] = op.Keys[k], op.Keys[0]
	op.Merging, op.Descending = true, left.Descending
	p.relyOnOrder(probe)
	p.relyOnOrder(build)
}

// streamedScan returns the scan whose rows pass through to n in their files' order, or nil.
func streamedScan(n *physical.Node) *physical.Scan {
	if len(n.Ordering.Keys) == 0 || n.Ordering.Merged {
		return nil
	}
	switch op := n.Operator.(type) {
	case *physical.Scan:
		// Several tasks may read the same build rows, and must each get the same.
		if !op.Source.Lenient && !op.Source.ProjectionSensitive && !slices.ContainsFunc(op.Conditions, plan.IsVolatile) {
			return op
		}
	case *physical.Project, *physical.Filter, *physical.Join, *physical.Regroup:
		if !slices.ContainsFunc(physical.Expressions(op), plan.IsVolatile) {
			return streamedScan(n.Inputs[0])
		}
	}
	return nil
}
