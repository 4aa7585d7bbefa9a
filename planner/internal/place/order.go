package place

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// One worker merges all of a table's files, so a large scan that filters out most rows is better read in parallel and sorted.
const (
	smallScanRows    = 1 << 16
	leastMergedShare = 0.125
)

func (p *placer) orderBy(n *plan.Sort, input *physical.Node) *physical.Node {
	if input = gatheredInOrder(input, n.Keys); len(input.Ordering.Keys) > 0 && input.SortedBy(n.Keys) {
		p.skipSort(input, physical.ForOrderBy, "ORDER BY")
		return input
	}
	return sorted(input, n.Keys)
}

// gatheredInOrder is gathered, but merges a table's sorted files if that gives the wanted order.
func gatheredInOrder(input *physical.Node, wanted []plan.SortKey) *physical.Node {
	if !input.Partitioning.Single && len(wanted) > 0 && len(input.Ordering.Scans) > 0 && input.SortedBy(wanted) {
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
		input = gatheredInOrder(input, n.OrderBy)
	} else {
		input = p.colocated(input, n.PartitionBy, physical.ForWindow)
	}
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
	out := newNode(op, slices.Concat(input.Columns, n.Output()[len(n.Input.Output()):]), input)
	out.Ordering.Merged = false // a window always asks for its input's order
	return out
}

func limit(n *plan.Limit, input *physical.Node) *physical.Node {
	count, bounded := n.Count.(*plan.Const)
	offset, fixed := n.Offset.(*plan.Const)
	if n.Offset == nil {
		offset, fixed = plan.NewInt8(0), true
	}
	if bounded && fixed && len(n.Ties) == 0 && count.Value.Int > 0 && offset.Value.Int >= 0 && offset.Value.Int < math.MaxInt64-count.Value.Int {
		input = keepingFirst(input, count.Value.Int+offset.Value.Int)
	}
	input = gathered(input)
	return newNode(&physical.Limit{Count: n.Count, Offset: n.Offset, Ties: n.Ties}, input.Columns, input)
}

// keepingFirst tells the sort under n's projections, if there is one, that only its first rows are needed.
func keepingFirst(n *physical.Node, rows int64) *physical.Node {
	out := *n
	switch op := n.Operator.(type) {
	case *physical.Sort:
		top := &physical.Sort{Keys: op.Keys, Keep: rows}
		if first := op.Keys[0].Column; first.Type.Storage() == types.AsInt && n.Partitioning.Single {
			top.Bounded, top.Column = rowSource(n.Inputs[0], first)
		}
		out.Operator = top
	case *physical.Project:
		out.Inputs = []*physical.Node{keepingFirst(n.Inputs[0], rows)}
	}
	return &out
}

// rowSource follows a column down to the scan whose rows each make their own rows of n. A bound tightens
// while the scan runs, so it must not reach one under a grouping, which would then see part of a group.
func rowSource(n *physical.Node, column *plan.Column) (*physical.Scan, *plan.Column) {
	at := slices.Index(n.Columns, column)
	if at < 0 {
		return nil, nil
	}
	switch op := n.Operator.(type) {
	case *physical.Scan:
		if mayDropRows(op) {
			return op, column
		}
	case *physical.Filter, *physical.Exchange, *physical.Regroup:
		return rowSource(n.Inputs[0], column)
	case *physical.Project:
		source, _ := plan.Uncast(op.Exprs[at]).(*plan.Column)
		return rowSource(n.Inputs[0], source)
	case *physical.Join:
		if !op.Kind.EmitsBuildLast() {
			return rowSource(n.Inputs[0], column)
		}
	}
	return nil, nil
}
