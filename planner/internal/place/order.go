package place

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
)

// One worker merges all of a table's files, so a large scan that filters out most rows is better read in parallel and sorted.
const (
	smallScanRows    = 1 << 16
	leastMergedShare = 0.125
)

func (p *placer) orderBy(n *plan.Sort, input *physical.Node) *physical.Node {
	if input = p.gatheredInOrder(input, n.Keys); p.hasOrder(input) && input.SortedBy(n.Keys) {
		p.skipSort(input, physical.ForOrderBy, "ORDER BY")
		return input
	}
	return sorted(input, n.Keys)
}

// hasOrder reports whether a node's rows have an order that may stand in for a sort.
func (p *placer) hasOrder(n *physical.Node) bool {
	return len(n.Ordering.Keys) > 0 && p.Enabled(rule.ReuseOrder)
}

// gatheredInOrder is gathered, but merges a table's sorted files if that gives the wanted order.
func (p *placer) gatheredInOrder(input *physical.Node, wanted []plan.SortKey) *physical.Node {
	if p.hasOrder(input) && !input.Partitioning.Single && len(wanted) > 0 && len(input.Ordering.Scans) > 0 && input.SortedBy(wanted) {
		if whole := readWhole(input); whole != nil {
			return whole
		}
	}
	return gathered(input)
}

// readWhole returns a scan, and the steps on its single rows, as one ordered partition, or else nil.
func readWhole(n *physical.Node) *physical.Node {
	out := *n
	out.Partitioning, out.Ordering.Merged = physical.Partitioning{Single: true}, false
	switch op := n.Operator.(type) {
	case *physical.Scan:
		rows := float64(op.Source.Rows)
		if mostRuns(op.Source, nil) <= maxMergedRuns && (rows <= smallScanRows || n.Estimate.Rows >= leastMergedShare*rows) {
			return &out
		}
	case *physical.Project, *physical.Filter:
		if input := readWhole(n.Inputs[0]); input != nil {
			out.Inputs = []*physical.Node{input}
			return &out
		}
	}
	return nil
}

func sorted(input *physical.Node, keys []plan.SortKey) *physical.Node {
	out := newNode(&physical.Sort{Keys: keys}, input.Columns, input)
	out.Ordering = physical.Ordering{}
	for _, key := range keys {
		out.Ordering.Keys = append(out.Ordering.Keys, physical.OrderKey{Columns: plan.SetOf(key.Column), Direction: key.Direction})
	}
	return out
}

func (p *placer) window(n *plan.Window, input *physical.Node) *physical.Node {
	if len(n.PartitionBy) == 0 {
		input = p.gatheredInOrder(input, n.OrderBy)
	} else {
		input = p.colocated(input, n.PartitionBy, physical.ForWindow)
	}
	if within, adjacent := input.Clusters(n.PartitionBy); adjacent && p.hasOrder(input) && within.SortedBy(n.OrderBy) {
		p.skipSort(input, physical.ForWindow, "a window")
	} else {
		keys := make([]plan.SortKey, len(n.PartitionBy))
		for i, c := range n.PartitionBy {
			keys[i].Column = c
		}
		input = sorted(input, append(keys, n.OrderBy...))
	}
	op := &physical.Window{PartitionBy: n.PartitionBy, OrderBy: n.OrderBy, Calls: n.Calls}
	out := newNode(op, slices.Concat(input.Columns, n.Output()[len(n.Input.Output()):]), input)
	out.Ordering.Merged = false // a window always asks for its input's order
	return out
}
