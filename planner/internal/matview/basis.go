package matview

import (
	"slices"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/rewrite"
)

// changes is what has become of a view's tables since its refresh.
type changes struct {
	// refusal is zero if they have only been appended to. appended then has those that were, by their identity.
	refusal  refusal
	appended map[string]growth
}

// growth is a table's files at the refresh, and those added since.
type growth struct{ before, added *table.Version }

// survey returns the basis that a refresh would have now, and what has changed since an earlier one. The basis is nil
// if the query is not repeatable. d is the view's normalized definition.
func survey(d *draft.Draft, earlier *plan.Basis) (*plan.Basis, *changes) {
	var tables []table.Table
	w := plan.NewDigester(func(t table.Table) { tables = append(tables, t) })
	digest.Write(&w.Writer, d.Root)
	for _, id := range d.Live() {
		digest.Write(&w.Writer, d.Shared[id].Root)
	}
	sum, repeatable := w.Sum()
	now := &plan.Basis{Plan: sum, Style: w.StyleSum(d.Exprs.Env.Style)}
	for i := 0; i < len(tables) && repeatable; i++ {
		var version *table.Version
		if versioned, ok := tables[i].(table.Versioned); ok {
			version, _ = versioned.Version(d.Exprs.Env.Context) // a read of the table reports the failure
		}
		now.Tables, repeatable = append(now.Tables, version), version != nil
	}
	refused := func(reason physical.Reason, because string) *changes {
		return &changes{refusal: refusal{reason, because}}
	}
	switch {
	case !repeatable:
		return nil, refused(physical.Unrepeatable, "reads a table whose version cannot be told now")
	case earlier == nil:
		return now, refused(physical.Unrepeatable, "has no basis")
	case now.Style != earlier.Style:
		return now, refused(physical.OtherSettings, "was refreshed under another time zone, or another style of dates or numbers")
	case now.Plan != earlier.Plan || len(now.Tables) != len(earlier.Tables):
		return now, refused(physical.Stale, "was refreshed when a constant, a policy or a view in its query was another")
	}
	c := &changes{appended: map[string]growth{}}
	for i, t := range tables {
		switch added := now.Tables[i].AddedSince(earlier.Tables[i]); {
		case added == nil:
			return now, refused(physical.Stale, "is older than "+t.Name()+", which has not only been appended to")
		case len(added.Files) > 0:
			c.appended[t.Identity()] = growth{earlier.Tables[i], added}
		}
	}
	return now, c
}

// appendedTo returns blocks whose rows together are those that a block has gained, through the leaves at some places.
// It is nil if it may have lost rows too, as when an outer join's padding is now matched, or a subquery's result has changed.
//
// With new rows a and b, (A + a) ⋈ (B + b) is A ⋈ B, and a ⋈ (B + b), and A ⋈ b.
func (c *changes) appendedTo(d *draft.Draft, b *block, places []int) (blocks []*block) {
	leaves := slices.Clone(b.leaves)
	for _, i := range places {
		grew := func(scan *plan.Scan) bool { return c.appended[scan.Table.Identity()].added != nil }
		if !slices.ContainsFunc(scansUnder(leaves[i].node), grew) {
			continue
		}
		scan := leaves[i].scan()
		if scan == nil || leaves[i].join != nil {
			return nil
		}
		g := c.appended[scan.Table.Identity()]
		leaves[i].node = restricted(d, scan, g.added)
		blocks = append(blocks, &block{slices.Clone(leaves), b.conditions, b.definitions})
		leaves[i].node = restricted(d, scan, g.before)
	}
	return blocks
}

func restricted(d *draft.Draft, scan *plan.Scan, to *table.Version) *plan.Scan {
	some, err := scan.Table.(table.Versioned).Only(d.Exprs.Env.Context, to) // survey has found it to be
	if err != nil {
		d.Fail(err)
		return scan
	}
	return &plan.Scan{Table: some, Alias: scan.Alias, Columns: scan.Columns, Fields: scan.Fields}
}

// Refresh says how to bring a materialized view up to date.
type Refresh struct {
	// Basis is what the view will then have.
	Basis *plan.Basis
	Kind  statement.RefreshKind
	// Appends is set if the view keeps its rows, and gains those of its query as KeepAppended leaves it.
	Appends bool

	changes *changes
}

// Survey compares a view's tables with its basis. An incremental refresh that cannot append runs the view's query, and
// lets the planner answer that from the view and the new files.
func Survey(like *draft.Draft, v plan.MaterializedView) (*Refresh, error) {
	d, err := normalize(like, v.Definition)
	if err != nil {
		return nil, err
	}
	r := &Refresh{Kind: statement.FullRefresh}
	switch r.Basis, r.changes = survey(d, v.Basis); {
	case r.changes.refusal.reason != "":
	case len(r.changes.appended) == 0:
		r.Kind = statement.NeedlessRefresh
	default:
		r.Kind, r.Appends = statement.IncrementalRefresh, r.appendedBlocks(d) != nil
	}
	return r, nil
}

func (r *Refresh) appendedBlocks(d *draft.Draft) []*block {
	b := flatten(d.Root.Input, flattening{})
	if b == nil || len(d.Live()) > 0 {
		return nil
	}
	places := make([]int, len(b.leaves))
	for i := range places {
		places[i] = i
	}
	return r.changes.appendedTo(d, b, places)
}

// KeepAppended leaves, of the query that refreshes a view, only the rows that it has gained. If r is nil it does nothing.
func (r *Refresh) KeepAppended(d *draft.Draft) {
	if r == nil {
		return
	}
	var arms []plan.Arm
	for _, b := range r.appendedBlocks(d) {
		arms = append(arms, project(d, b.node(), d.Root.Columns, b.defineAll(plan.ColumnExprs(d.Root.Columns))).Copy(&d.Columns))
	}
	if arms == nil {
		d.Fail(sqlerr.Internal("the query of a materialized view cannot be limited to its new rows"))
	}
	d.Root.Columns = d.Like(d.Root.Columns)
	d.Root.Input = unite(d.Root.Columns, arms)
	rewrite.PushFilters(d)
	rewrite.PruneColumns(d)
}
