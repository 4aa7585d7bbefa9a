package place

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

// maxMergedRuns bounds the sorted files that one worker holds open to merge them.
const maxMergedRuns = 64

func (p *placer) scan(n *plan.Scan, needed plan.ColumnSet) *physical.Node {
	source := p.Ask(n)
	if p.Conceal {
		source = source.Concealing()
	}
	op := &physical.Scan{Table: n.Table, Alias: n.Alias, Columns: n.Columns, Fields: n.Fields, Source: source}
	op.Layout, op.Conditions = p.chooseLayout(n, source), n.Conditions
	for _, key := range source.Order {
		op.Order = append(op.Order, plan.SortKey{Column: n.Columns[key.Column], Direction: key.Direction})
	}
	out := newNode(op, needed.Pick(n.Columns))
	out.Estimate.Cost = costPerRow * float64(source.Rows)
	out.Properties = filtered(physical.Properties{Partitioning: reportedPartitioning(op), Ordering: reportedOrdering(op)}, n.Conditions)
	return out
}

// chooseLayout returns the first layout on columns that are keys somewhere above, or else the first that can be claimed.
func (p *placer) chooseLayout(n *plan.Scan, source *table.Scan) *table.Layout {
	var keys []int
	for i, c := range n.Columns {
		if p.keys.Has(c) {
			keys = append(keys, n.Fields[i])
		}
	}
	for _, fields := range [][]int{keys, n.Fields} {
		if at := slices.IndexFunc(source.Layouts, func(l *table.Layout) bool { return l.Usable(fields) }); at >= 0 {
			return source.Layouts[at]
		}
	}
	return nil
}

func reportedPartitioning(scan *physical.Scan) physical.Partitioning {
	if scan.Layout == nil {
		return physical.Partitioning{}
	}
	out := physical.Partitioning{Scheme: scan.Layout.Scheme, Slots: make([]physical.Slot, len(scan.Layout.Fields)), Scans: []*physical.Scan{scan}}
	for s, field := range scan.Layout.Fields {
		if at := slices.Index(scan.Fields, field); at >= 0 {
			out.Slots[s].Exact.Add(scan.Columns[at])
		}
	}
	return out
}

// reportedOrdering claims the runs' order for each partition, unless one has too many runs to merge.
func reportedOrdering(scan *physical.Scan) physical.Ordering {
	if len(scan.Order) == 0 {
		return physical.Ordering{}
	}
	runs := mostRuns(scan.Source, scan.Layout)
	if runs > maxMergedRuns {
		return physical.Ordering{}
	}
	out := physical.Ordering{Scans: []*physical.Scan{scan}, Merged: runs > 1}
	for _, key := range scan.Order {
		isNull := table.IsNull{Column: scan.Fields[slices.Index(scan.Columns, key.Column)]}
		nullable := slices.ContainsFunc(scan.Source.Splits, func(s table.Split) bool { return s.MayMatch(isNull) })
		out.Keys = append(out.Keys, physical.OrderKey{Columns: plan.SetOf(key.Column), Direction: key.Direction, NeverNull: !nullable})
	}
	return out
}

// mostRuns returns the number of runs in the partition that has most. With no layout, there is one partition.
func mostRuns(source *table.Scan, by *table.Layout) (most int) {
	counts := map[int]int{}
	for i, run := range source.Runs {
		if i == 0 || run != source.Runs[i-1] {
			partition := 0
			if by != nil {
				partition = by.Labels[i]
			}
			counts[partition]++
			most = max(most, counts[partition])
		}
	}
	return most
}

// markKeys adds to p.keys the columns under n that something groups or joins by, under any name.
func (p *placer) markKeys(n plan.Node) {
	follow := func(defined *plan.Column, e plan.Expr) {
		if source, ok := plan.Uncast(e).(*plan.Column); ok && p.keys.Has(defined) {
			p.keys.Add(source)
		}
	}
	switch n := n.(type) {
	case *plan.Aggregate:
		p.keys.Add(n.Keys...)
	case *plan.Window:
		p.keys.Add(n.PartitionBy...)
	case *plan.Join:
		for _, condition := range n.On {
			if a, b, ok := plan.ColumnEquality(condition); ok {
				p.keys.Add(a, b)
			}
		}
	case *plan.Project:
		for _, item := range n.Items {
			follow(item.Column, item.Expr)
		}
	case *plan.SharedScan:
		for i, c := range n.Columns {
			follow(c, n.Sources[i])
		}
	case *plan.SetOperation:
		for _, arm := range n.Arms {
			for i, c := range n.Columns {
				follow(c, arm.Columns[i])
			}
		}
	}
	for _, input := range plan.Inputs(n) {
		p.markKeys(input)
	}
}
