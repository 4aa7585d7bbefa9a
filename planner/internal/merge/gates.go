package merge

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

const (
	// costSlack is how many bytes a merged plan may read beyond its members, or may store, before its cost is held
	// against it.
	costSlack = 1 << 20
	// storingCost is how many rows can be scanned in the time of storing one and reading it back.
	storingCost = 4
)

// decline is why two subplans stay apart.
type decline struct {
	reason physical.Reason
	detail string
	// retry is set if the merged scan might pass without the OR of its members' filters.
	retry bool
}

func isVolatile(name string) *decline {
	return &decline{reason: physical.Volatile, detail: "a subplan over " + name + " calls a volatile function, so each needs its own run"}
}

func differentShapes(name string) *decline {
	return &decline{reason: physical.IncompatibleShape, detail: "two subplans read " + name + " through different operators, or one needs the other's result"}
}

type gate struct {
	reason physical.Reason
	fails  func(*fuser, read) bool
	retry  bool
	// detail has %s for the table's name.
	detail string
}

// judge returns the first gate that any of the fuser's reads fails, or nil.
func (f *fuser) judge() *decline {
	gates := []gate{
		{physical.ProjectionSensitive, (*fuser).projectionSensitive, false, "the rows of %s depend on the columns read, and those differ"},
		{physical.NonStrictRead, (*fuser).nonStrict, false, "%s is read skipping bad files, so other columns or filters could skip other rows"},
		{physical.PartitioningLoss, (*fuser).layoutsConflict, false, "the subplans read parts of %s that are partitioned in different ways"},
		{physical.OrderingLoss, (*fuser).ordersConflict, false, "the subplans read parts of %s that are sorted in different ways"},
		{physical.PartitioningLoss, (*fuser).losesPartitioning, true, "one scan of %s would lose the partitioning that a separate one has"},
		{physical.OrderingLoss, (*fuser).losesOrdering, true, "one scan of %s would lose the order that a separate one has"},
		{physical.Cost, (*fuser).costsMore, false, "one scan of %s would read more than the separate ones together"},
	}
	for _, g := range gates {
		for _, r := range f.reads {
			if g.fails(f, r) {
				return &decline{g.reason, fmt.Sprintf(g.detail, r.a.Table.Name()), g.retry}
			}
		}
	}
	return nil
}

func (r read) members() []*plan.Scan { return []*plan.Scan{r.a, r.b} }

// sameColumns leaves out the columns of folders, which are not parsed from the files.
func (r read) sameColumns() bool {
	for _, field := range r.merged.Fields {
		if slices.Contains(r.a.Fields, field) != slices.Contains(r.b.Fields, field) && !r.a.Table.Columns()[field].FromFolder {
			return false
		}
	}
	return true
}

func (f *fuser) projectionSensitive(r read) bool {
	return f.Ask(r.a).ProjectionSensitive && !r.sameColumns()
}

func (f *fuser) nonStrict(r read) bool {
	return f.Ask(r.a).Lenient && !(r.sameColumns() && sameConditions(r.a.Conditions, f.exprs(r.b.Conditions)))
}

// layouts lists what a source reports of a scan's partitioning, as far as that is of use with the scan's columns.
func (f *fuser) layouts(scan *plan.Scan) []*table.Layout {
	if f.Settings.MergeAllowPartitioningLoss {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Ask(scan).Layouts), func(l *table.Layout) bool { return !l.Usable(scan.Fields) })
}

// covers reports whether some layout of have keeps together all the rows that want does. Partition keys outside fields
// do not count.
func covers(have []*table.Layout, want *table.Layout, fields []int) bool {
	return slices.ContainsFunc(have, func(l *table.Layout) bool {
		if want.Scheme.Family != layout.Keyed || l.Scheme.Family != layout.Keyed {
			return l.Scheme.SameFunction(want.Scheme) && slices.Equal(l.Fields, want.Fields)
		}
		for k, field := range want.Fields {
			found := !slices.Contains(fields, field)
			for j := range l.Fields {
				found = found || l.Fields[j] == field && l.Scheme.SameKey(j, want.Scheme, k)
			}
			if !found {
				return false
			}
		}
		return true
	})
}

func (f *fuser) keepsLayouts(member, by *plan.Scan) bool {
	return !slices.ContainsFunc(f.layouts(member), func(l *table.Layout) bool { return !covers(f.Ask(by).Layouts, l, member.Fields) })
}

func (f *fuser) layoutsConflict(r read) bool {
	return !f.keepsLayouts(r.a, r.b) && !f.keepsLayouts(r.b, r.a)
}

func (f *fuser) losesPartitioning(r read) bool {
	return slices.ContainsFunc(r.members(), func(member *plan.Scan) bool { return !f.keepsLayouts(member, r.merged) })
}

// keepsOrder reports whether a member's order is the start of another scan's.
func (f *fuser) keepsOrder(member, by *plan.Scan) bool {
	want, have := f.Ask(member).Order, f.Ask(by).Order
	return f.Settings.MergeAllowOrderingLoss || len(want) <= len(have) && slices.EqualFunc(want, have[:len(want)], func(w, h table.SortKey) bool {
		return member.Fields[w.Column] == by.Fields[h.Column] && w.Direction == h.Direction
	})
}

func (f *fuser) ordersConflict(r read) bool {
	return !f.keepsOrder(r.a, r.b) && !f.keepsOrder(r.b, r.a)
}

func (f *fuser) losesOrdering(r read) bool {
	return slices.ContainsFunc(r.members(), func(member *plan.Scan) bool { return !f.keepsOrder(member, r.merged) })
}

func (f *fuser) costsMore(r read) bool {
	return f.Ask(r.merged).Bytes > f.Ask(r.a).Bytes+f.Ask(r.b).Bytes+costSlack
}

// storesTooMuch declines to keep a large result in order to spare a scan that is not much larger.
func (m *merger) storesTooMuch(f *fuser, a, b plan.Node, name string) *decline {
	var spared float64
	for _, r := range f.reads {
		spared += float64(f.Ask(r.a).Rows + f.Ask(r.b).Rows - f.Ask(r.merged).Rows)
	}
	rows := m.estimator.Of(a).Rows + m.estimator.Of(b).Rows
	if rows*m.estimator.Of(b).Width(b.Output()) <= costSlack || rows*storingCost <= spared {
		return nil
	}
	return &decline{reason: physical.Cost, detail: "keeping the rows of two subplans over " + name + " would cost more than reading it again"}
}
