package merge

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

// costSlack is how many more bytes a merged scan may read than its members together.
const costSlack = 1 << 20

// decline is why two subplans stay apart.
type decline struct {
	reason physical.Reason
	detail string
}

// gate returns why a merged read is unsafe or unwise, with %s for the table's name, or "".
type gate struct {
	reason physical.Reason
	check  func(f *fuser, r read) string
}

// judge returns the first gate that any of the fuser's reads fails, or nil.
func (f *fuser) judge() *decline {
	gates := []gate{
		{physical.ProjectionSensitive, (*fuser).projectionSensitive},
		{physical.NonStrictRead, (*fuser).nonStrict},
		{physical.PartitioningLoss, (*fuser).losesPartitioning},
		{physical.OrderingLoss, (*fuser).losesOrdering},
		{physical.Cost, (*fuser).costsMore},
	}
	for _, g := range gates {
		for _, r := range f.reads {
			if detail := g.check(f, r); detail != "" {
				return &decline{g.reason, fmt.Sprintf(detail, r.a.Table.Name())}
			}
		}
	}
	return nil
}

func (r read) sameColumns() bool {
	return len(r.a.Fields) == len(r.merged.Fields) && len(r.b.Fields) == len(r.merged.Fields)
}

func (f *fuser) projectionSensitive(r read) string {
	if f.Ask(r.a).ProjectionSensitive && !r.sameColumns() {
		return "the rows of %s depend on the columns read, and those differ"
	}
	return ""
}

func (f *fuser) nonStrict(r read) string {
	if f.Ask(r.a).Lenient && !(r.sameColumns() && sameConditions(r.a.Conditions, f.exprs(r.b.Conditions))) {
		return "%s is read skipping bad files, so other columns or filters could skip other rows"
	}
	return ""
}

// loses reports whether a member's scan has something that the merged scan lacks.
func (f *fuser) loses(r read, has func(*table.Scan) bool) bool {
	return (has(f.Ask(r.a)) || has(f.Ask(r.b))) && !has(f.Ask(r.merged))
}

func (f *fuser) losesPartitioning(r read) string {
	bucketed := func(s *table.Scan) bool { return s.Buckets != nil && !slices.Contains(s.Buckets.Columns, -1) }
	if !f.Settings.MergeAllowPartitioningLoss && f.loses(r, bucketed) {
		return "one scan of %s would lose the partitioning that a separate one has"
	}
	return ""
}

func (f *fuser) losesOrdering(r read) string {
	if !f.Settings.MergeAllowOrderingLoss && f.loses(r, func(s *table.Scan) bool { return len(s.Order) > 0 }) {
		return "one scan of %s would lose the order that a separate one has"
	}
	return ""
}

func (f *fuser) costsMore(r read) string {
	if f.Ask(r.merged).Bytes > f.Ask(r.a).Bytes+f.Ask(r.b).Bytes+costSlack {
		return "one scan of %s would read more than the separate ones together"
	}
	return ""
}

// tablesOf lists the tables that n reads, each once.
func tablesOf(n plan.Node) []table.Table {
	var tables []table.Table
	plan.WalkNodes(n, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && !reads(tables, scan.Table) {
			tables = append(tables, scan.Table)
		}
	})
	return tables
}

func reads(tables []table.Table, t table.Table) bool {
	return slices.ContainsFunc(tables, func(have table.Table) bool { return have.Identity() == t.Identity() })
}
