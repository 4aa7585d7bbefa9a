// Package check validates plans independently of the code that made them, so that a fault in
// the planner is an error and not a wrong answer.
package check

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
)

// Plan returns an error if any node lacks a column, a partitioning or an order that it needs, or could tell of a hidden row.
func Plan(p *physical.Plan) (err error) {
	visit := func(n *physical.Node) {
		if fault := faultOf(p, n); fault != "" && err == nil {
			err = sqlerr.Internal("the planner made an invalid %s node: %s", n.Operator.Name(), fault)
		}
	}
	roots := []*physical.Node{p.Root}
	for _, shared := range p.Shared {
		roots = append(append(roots, shared.Root), shared.Members...)
	}
	for _, root := range roots {
		root.Walk(visit)
		err = cmp.Or(err, barriersHold(root, 0))
	}
	return err
}

func faultOf(p *physical.Plan, n *physical.Node) string {
	if !needs(n).SubsetOf(available(n)) {
		return "it uses a column that its input lacks"
	}
	switch op := n.Operator.(type) {
	case *physical.Aggregate:
		_, adjacent := n.Inputs[0].Clusters(op.Keys)
		if !together(p, n.Inputs[0], op.Keys) || op.Streaming && (!adjacent || !orderProven(p, n.Inputs[0]) || n.Inputs[0].Ordering.Merged) {
			return "a group's rows may be apart"
		}
	case *physical.Window:
		within, adjacent := n.Inputs[0].Clusters(op.PartitionBy)
		if !together(p, n.Inputs[0], op.PartitionBy) || !adjacent || !within.SortedBy(op.OrderBy) || !orderProven(p, n.Inputs[0]) {
			return "a partition's rows may be apart or out of order"
		}
	case *physical.Write:
		return writeFault(p, op, n.Inputs[0])
	case *physical.Limit:
		if !n.Inputs[0].Partitioning.Single {
			return "its input has several partitions"
		}
	case *physical.Join:
		if !meet(p, op, n.Inputs[0].Partitioning, n.Inputs[1].Partitioning) {
			return "matching rows may be in different partitions"
		}
		if op.Merging && !(leadsWith(p, n.Inputs[0], op.Keys[0].Probe, op.Descending) && leadsWith(p, n.Inputs[1], op.Keys[0].Build, op.Descending)) {
			return "it merges inputs that may be out of order"
		}
	case *physical.Union:
		for _, input := range n.Inputs {
			if n.Partitioning.Hashed() && !sameScheme(n.Partitioning, input.Partitioning) {
				return "it interleaves inputs of different schemes"
			}
		}
	}
	return ""
}

func available(n *physical.Node) (columns plan.ColumnSet) {
	if scan, ok := n.Operator.(*physical.Scan); ok {
		columns.Add(scan.Columns...)
	}
	if generate, ok := n.Operator.(*physical.Generate); ok && generate.Folds != nil {
		columns.Add(generate.Generated()...)
	}
	for _, input := range n.Inputs {
		columns.Add(input.Columns...)
	}
	return columns
}

func needs(n *physical.Node) plan.ColumnSet {
	columns := plan.References(physical.Expressions(n.Operator)...)
	switch op := n.Operator.(type) {
	case *physical.Aggregate:
		columns.Add(op.Keys...)
	case *physical.Sort:
		columns.Add(plan.SortColumns(op.Keys)...)
	case *physical.Exchange:
		columns.Add(op.Keys...)
	case *physical.Union:
		columns.Add(slices.Concat(op.Sources...)...)
	case *physical.Join:
		columns.Add(slices.DeleteFunc(slices.Clone(n.Columns), func(c *plan.Column) bool { return c == op.Mark })...)
		for _, key := range op.Keys {
			columns.Add(key.Probe, key.Build)
		}
	}
	return columns
}

func together(p *physical.Plan, input *physical.Node, keys []*plan.Column) bool {
	return input.Colocates(keys) && bucketsProven(p, input.Partitioning)
}

func bucketsProven(p *physical.Plan, partitioning physical.Partitioning) bool {
	return !slices.ContainsFunc(partitioning.Scans, func(s *physical.Scan) bool { return p.Reliance[s].Layout != s.Layout })
}

func orderProven(p *physical.Plan, input *physical.Node) bool {
	return !slices.ContainsFunc(input.Ordering.Scans, func(s *physical.Scan) bool { return !p.Reliance[s].Order })
}

func leadsWith(p *physical.Plan, input *physical.Node, key *plan.Column, descending bool) bool {
	order := input.Ordering.Keys
	return len(order) > 0 && order[0].Columns.Has(key) && order[0].Descending == descending && orderProven(p, input)
}

func sameScheme(a, b physical.Partitioning) bool {
	return a.Hashed() && b.Hashed() && a.Scheme.Equal(b.Scheme)
}

// meet reports whether each probe row sees all build rows that it may match.
func meet(p *physical.Plan, join *physical.Join, probe, build physical.Partitioning) bool {
	if !build.Hashed() {
		return true
	}
	if join.NullAware || !sameScheme(probe, build) || !bucketsProven(p, probe) || !bucketsProven(p, build) {
		return false
	}
	for s := range build.Slots {
		ties := func(k physical.JoinKey) bool {
			return probe.Slots[s].Serves(k.Probe, k.NullSafe) && build.Slots[s].Serves(k.Build, k.NullSafe)
		}
		if !slices.ContainsFunc(join.Keys, ties) {
			return false
		}
	}
	return true
}
