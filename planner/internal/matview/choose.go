package matview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

// A row of text costs about as much to read as textWeight of Parquet, and a join about as much as reading its inputs.
const textWeight, joinWeight = 10, 2

// offer is a way to replace a node, if its view is fresh and that pays.
type offer struct {
	*match
	// build returns the replacement, given the blocks that have the rows which were appended since the refresh.
	build func(appended []*block) plan.Node
	// final is set if no rows can be added to the view's.
	final bool

	// stored is the scan of the view, and saving how many fewer rows that reads than the scans of the tables.
	stored *table.Scan
	saving float64
}

// accept builds the offer that saves most, among those whose view is fresh or can catch up. It returns nil if there is
// none.
func (r *rewriter) accept(offers []offer) plan.Node {
	// Weighing comes first, since a view's freshness takes a listing of all its tables' files.
	offers = slices.DeleteFunc(mapAll(offers, offer.weighed), func(o offer) bool { return o.stored == nil })
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(b.saving, a.saving) })
	for i, o := range offers {
		appended, ok := o.catchUp()
		if !ok {
			continue
		}
		for _, other := range offers[i+1:] {
			other.view.refuse(physical.Cost, "has more rows than "+o.view.Name)
		}
		o.view.used, r.uses = true, r.uses+1
		detail := o.view.Name + " is read in place of " + o.tableNames()
		if len(appended) > 0 {
			detail += ", with the files that were appended since its refresh"
		}
		r.Decide(physical.ViewUsed, o.kind(), "%s", detail)
		return o.build(appended)
	}
	return nil
}

func (o offer) kind() physical.Reason {
	if o.shape.grouped {
		return physical.RolledUp
	}
	return physical.SameRows
}

// weighed returns the offer with its saving. Its stored scan stays nil if the view is not worth reading.
func (o offer) weighed() offer {
	scan := *o.view.stored
	scan.Conditions = slices.DeleteFunc(slices.Clone(o.rest.conditions), func(e plan.Expr) bool {
		return !plan.References(e).SubsetOf(plan.SetOf(scan.Columns...))
	})
	stored, err := scan.Table.Scan(o.Exprs.Env.Context, o.Request(&scan))
	if err != nil {
		o.view.refuse(physical.Stale, "cannot be read")
		return o
	}
	scans, tables, hasLayout := o.replacedScans(), 0.0, false
	for _, scan := range scans {
		tables, hasLayout = tables+weightOf(o.Ask(scan)), hasLayout || isLaidOut(o.Ask(scan))
	}
	if len(scans) > 1 {
		tables *= joinWeight
	}
	o.saving = tables - weightOf(stored)
	pays := o.saving >= 0
	// A view that only copies a table's rows must save enough to make up for the table's own layout.
	if copies := !o.shape.grouped && len(o.shape.leaves) == 1 && o.shape.leaves[0].scan() != nil; copies {
		pays = o.saving > 0 && (!hasLayout || o.saving >= tables/2)
	}
	switch {
	case slices.Contains(o.forced, o.view.Name):
		o.stored, o.saving = stored, tables
	case pays:
		o.stored = stored
	default:
		o.view.laidOut = o.view.laidOut || isLaidOut(stored) && !o.shape.grouped
		o.view.refuse(physical.Cost, "would read no fewer rows than "+o.tableNames()+", and spare no shuffle or sort")
	}
	return o
}

func weightOf(s *table.Scan) float64 {
	if s.ProjectionSensitive {
		return textWeight * float64(s.Rows)
	}
	return float64(s.Rows)
}

func isLaidOut(s *table.Scan) bool { return len(s.Layouts) > 0 || len(s.Order) > 0 }

func (m *match) replacedScans() (scans []*plan.Scan) {
	for _, i := range m.partners {
		scans = append(scans, scansUnder(m.query.leaves[i].original)...)
	}
	return scans
}

func scansUnder(n plan.Node) (scans []*plan.Scan) {
	plan.WalkNodes(n, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			scans = append(scans, scan)
		}
	})
	return scans
}

func (m *match) tableNames() string {
	names := mapAll(m.replacedScans(), func(scan *plan.Scan) string { return scan.Table.Name() })
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// catchUp returns the blocks that have the query's rows which the view lacks. It is false if the view is stale in another way.
func (o offer) catchUp() (appended []*block, ok bool) {
	v := o.view
	if v.changes == nil {
		_, v.changes = survey(v.definition, v.Basis)
	}
	switch c := v.changes; {
	case c.refusal.reason != "":
		v.refuse(c.refusal.reason, c.refusal.because)
		return nil, false
	case len(c.appended) == 0:
		return nil, true
	case !o.final:
		o.shareOtherLeaves()
		appended = c.appendedTo(o.Draft, o.query, o.partners)
	}
	if appended == nil {
		v.refuse(physical.Stale, "is older than its tables, whose new rows cannot be added to it")
	}
	return appended, appended != nil
}

// shareOtherLeaves makes each subquery that is joined on top run once, so that the view's rows and the appended ones meet the same.
func (m *match) shareOtherLeaves() {
	m.query = &block{slices.Clone(m.query.leaves), m.query.conditions, m.query.definitions}
	for i, l := range m.rest.leaves {
		if l.scan() == nil && !readsShared(l) {
			at := slices.IndexFunc(m.query.leaves, func(other leaf) bool { return other.node == l.node })
			columns := l.node.Output()
			shared := m.Reuse(plan.Arm{Input: l.node, Columns: columns})().Rename(columns)
			m.rest.leaves[i].node, m.query.leaves[at].node = shared, shared
		}
	}
}
