// Package nested makes scans read only the parts of nested columns that a query uses.
//
// A member that is taken as text, or cast to a type that its own converts to exactly, becomes a column of the scan:
//
//	SELECT (context -> 'geo' ->> 'city')::int FROM t         Scan t: context.geo.city
//	SELECT i ->> 'sku' FROM t, jsonb_array_elements(items) i  unnest over Scan t: items[].sku
//
// A column that is still needed as jsonb then keeps only the members that some expression can reach:
//
//	SELECT items -> 0 -> 'size' FROM t                        Scan t: items{size}
package nested

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// Run comes after merging, so that a merged scan has the parts of all its members. prune removes the columns that nothing uses.
func Run(d *draft.Draft, prune func(*draft.Draft)) {
	found := false
	eachPlan(d, func(root plan.Node) { found = found || plan.ContainsNode(root, hasDocuments) })
	if !found {
		return
	}
	d.Rewrite(func(root plan.Node) plan.Node { return readScalars(d, root) })
	prune(d)
	projectDocuments(d)
}

// eachPlan visits the root, and then each shared subplan before those that it uses.
func eachPlan(d *draft.Draft, visit func(plan.Node)) {
	visit(d.Root.Input)
	for _, id := range d.Live() {
		visit(d.Shared[id].Root)
		for _, member := range d.Shared[id].Members {
			visit(member)
		}
	}
}

func isDocument(c *plan.Column) bool { return c.Type == types.JSONB }

// hasDocuments reports whether a node is a scan of a column that may have parts.
func hasDocuments(n plan.Node) bool {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return false
	}
	_, nested := scan.Table.(table.Nested)
	return nested && slices.ContainsFunc(scan.Columns, isDocument)
}

// withParts returns a scan's table with further columns, and the place of the first. The table is nil after an error.
func withParts(d *draft.Draft, scan *plan.Scan, parts []table.Part) (_ table.Table, first int) {
	with, err := scan.Table.(table.Nested).WithParts(d.Exprs.Env.Context, d.Request(scan).Filter, parts) // hasDocuments has found it to be
	if err != nil {
		d.Fail(err)
		return nil, 0
	}
	return with, len(scan.Table.Columns())
}
