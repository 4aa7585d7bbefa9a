package merge

import (
	"maps"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/simplify"
)

// fused is one plan that has the rows and columns of two, a and b.
type fused struct {
	node plan.Node
	// masks are the conditions that select a's rows, and b's.
	masks [2][]plan.Expr
}

func (f fused) masked() bool { return len(f.masks[0])+len(f.masks[1]) > 0 }

// read is two scans of one table, and the scan that replaces them.
type read struct{ a, b, merged *plan.Scan }

// fuser fuses two plans. The result keeps a's columns.
type fuser struct {
	*draft.Draft
	// renamed maps each of b's columns to the result's.
	renamed map[*plan.Column]*plan.Column
	reads   []read
	// widened is set once b needs anything that a does not compute.
	widened bool
	// unpruned leaves the OR of the members' filters out of the scans.
	unpruned bool
	// ors are the ORs of the members' filters in the result. earlierOrs are those in a, if a is itself fused. Its
	// members' masks already imply them, so they are not added to any mask.
	ors, earlierOrs []plan.Expr
}

func (f *fuser) column(c *plan.Column) *plan.Column {
	if renamed := f.renamed[c]; renamed != nil {
		return renamed
	}
	return c
}

func (f *fuser) expr(e plan.Expr) plan.Expr {
	if e == nil {
		return nil
	}
	return plan.Transform(e, func(e plan.Expr) plan.Expr {
		if c, ok := e.(*plan.Column); ok {
			return f.column(c)
		}
		return e
	})
}

func (f *fuser) exprs(list []plan.Expr) []plan.Expr {
	return plan.Expressions(plan.MapExpressions(&plan.Filter{Conditions: list}, f.expr))
}

// adopt gives one of b's columns a place of its own in the result.
func (f *fuser) adopt(c *plan.Column) *plan.Column {
	f.renamed[c], f.widened = f.Columns.Like(c), true
	return f.renamed[c]
}

// fuse returns false if a and b have no common shape.
func (f *fuser) fuse(a, b plan.Node) (fused, bool) {
	if is[*plan.Project](a) || is[*plan.Project](b) {
		return f.projects(a, b)
	}
	if is[*plan.Filter](a) || is[*plan.Filter](b) {
		return f.filters(a, b)
	}
	switch a := a.(type) {
	case *plan.Scan:
		return both(a, b, f.scans)
	case *plan.SharedScan:
		return both(a, b, f.sharedScans)
	case *plan.Join:
		return both(a, b, f.joins)
	case *plan.Aggregate:
		return both(a, b, f.aggregates)
	case *plan.SetOperation:
		return both(a, b, f.unions)
	case *plan.Sort:
		return both(a, b, f.sorts)
	case *plan.Window:
		return both(a, b, f.windows)
	case *plan.Values:
		return both(a, b, f.values)
	case *plan.Limit:
		return both(a, b, f.limits)
	case *plan.Barrier:
		return both(a, b, f.barriers)
	}
	return fused{}, false
}

func is[N plan.Node](n plan.Node) bool {
	_, ok := n.(N)
	return ok
}

func both[N plan.Node](a N, b plan.Node, fuse func(a, b N) (fused, bool)) (fused, bool) {
	if b, ok := b.(N); ok {
		return fuse(a, b)
	}
	return fused{}, false
}

func (f *fuser) scans(a, b *plan.Scan) (fused, bool) {
	if a.Table.Identity() != b.Table.Identity() {
		return fused{}, false
	}
	merged := &plan.Scan{Table: a.Table, Alias: a.Alias}
	merged.Columns, merged.Fields = unite(f, a.Columns, a.Fields, b.Columns, b.Fields)
	out := fused{node: merged}
	common, either := f.share(&out, a.Conditions, f.exprs(b.Conditions))
	if merged.Conditions = common; !f.unpruned {
		merged.Conditions = append(common, either...)
	}
	f.reads = append(f.reads, read{a, b, merged})
	return out, true
}

// barriers fuses only barriers with the same guard, so that both members hide the same rows. The masks are applied
// above the barrier, where one member's expressions see the other's rows. So each mask must be a filter that was pushed
// down through the barrier, and never part of the guard.
func (f *fuser) barriers(a, b *plan.Barrier) (fused, bool) {
	if a.Guard != b.Guard {
		return fused{}, false
	}
	out, ok := f.fuse(a.Input, b.Input)
	out.node = &plan.Barrier{Input: out.node, Guard: a.Guard}
	return out, ok && plan.Leakproof(plan.NewAnd(slices.Concat(out.masks[0], out.masks[1])...))
}

func (f *fuser) sharedScans(a, b *plan.SharedScan) (fused, bool) {
	if a.Shared != b.Shared || a.Member != b.Member {
		return fused{}, false
	}
	merged := &plan.SharedScan{Shared: a.Shared, Member: a.Member}
	merged.Columns, merged.Sources = unite(f, a.Columns, a.Sources, b.Columns, b.Sources)
	return fused{node: merged}, true
}

func (f *fuser) values(a, b *plan.Values) (fused, bool) {
	if !slices.Equal(plan.TypesOf(a.Columns), plan.TypesOf(b.Columns)) || !slices.EqualFunc(a.Rows, b.Rows, plan.EqualLists) {
		return fused{}, false
	}
	for i, c := range b.Columns {
		f.renamed[c] = a.Columns[i]
	}
	return fused{node: a}, true
}

// unite returns the columns of both reads, each with what it reads.
func unite[S comparable](f *fuser, columns []*plan.Column, sources []S, bColumns []*plan.Column, bSources []S) ([]*plan.Column, []S) {
	columns, sources = slices.Clone(columns), slices.Clone(sources)
	for i, source := range bSources {
		if at := slices.Index(sources, source); at >= 0 {
			f.renamed[bColumns[i]] = columns[at]
		} else {
			columns, sources = append(columns, f.adopt(bColumns[i])), append(sources, source)
		}
	}
	return columns, sources
}

// share adds the conditions that differ to the masks. It returns those that both members have, and the OR of the rest.
func (f *fuser) share(out *fused, a, b []plan.Expr) (common, either []plan.Expr) {
	onlyA, onlyB := simplify.Without(a, b), simplify.Without(b, a)
	common = simplify.Without(a, onlyA)
	if out.masked() || len(onlyA)+len(onlyB) > 0 {
		// A condition that can fail stays behind those of its own member.
		common = slices.DeleteFunc(common, plan.CanFail)
		onlyA, onlyB, f.widened = simplify.Without(a, common), simplify.Without(b, common), true
	}
	ownA := slices.DeleteFunc(slices.Clone(onlyA), func(e plan.Expr) bool { return slices.Contains(f.earlierOrs, e) })
	out.masks[0], out.masks[1] = slices.Concat(out.masks[0], ownA), slices.Concat(out.masks[1], onlyB)
	onlyA, onlyB = slices.DeleteFunc(onlyA, plan.CanFail), slices.DeleteFunc(onlyB, plan.CanFail)
	switch {
	case len(onlyA) == 0 || len(onlyB) == 0:
	case implies(onlyB, onlyA):
		either = onlyA
	default:
		either = plan.Conjuncts(simplify.Expr(f.Exprs, plan.NewOr(plan.NewAnd(onlyA...), plan.NewAnd(onlyB...))))
	}
	f.ors = append(f.ors, either...)
	return common, either
}

// implies reports whether it is plain that rows passing have also pass want.
func implies(have, want []plan.Expr) bool {
	return !slices.ContainsFunc(want, func(e plan.Expr) bool {
		or, ok := e.(*plan.Or)
		return !simplify.Includes(have, e) &&
			!(ok && slices.ContainsFunc(or.Args, func(arg plan.Expr) bool { return implies(have, plan.Conjuncts(arg)) }))
	})
}

func (f *fuser) filters(a, b plan.Node) (fused, bool) {
	var conditions [2][]plan.Expr
	if filter, ok := a.(*plan.Filter); ok {
		a, conditions[0] = filter.Input, filter.Conditions
	}
	if filter, ok := b.(*plan.Filter); ok {
		b, conditions[1] = filter.Input, filter.Conditions
	}
	out, ok := f.fuse(a, b)
	if ok {
		common, either := f.share(&out, conditions[0], f.exprs(conditions[1]))
		out.node = plan.NewFilter(out.node, append(common, either...)...)
	}
	return out, ok
}

// projects computes both members' expressions, each only for its member's rows if it can fail.
func (f *fuser) projects(a, b plan.Node) (fused, bool) {
	var own [2][]plan.Item
	if project, ok := a.(*plan.Project); ok {
		a, own[0] = project.Input, project.Items
	}
	if project, ok := b.(*plan.Project); ok {
		b, own[1] = project.Input, project.Items
	}
	out, ok := f.fuse(a, b)
	if !ok {
		return out, false
	}
	var items []plan.Item
	for _, item := range own[0] {
		if item.Expr != item.Column {
			items = append(items, plan.Item{Column: item.Column, Expr: under(out.masks[0], item.Expr)})
		}
	}
	for _, item := range own[1] {
		if item.Expr == item.Column {
			continue // it keeps its place in the input, where the other items read it
		}
		e := under(out.masks[1], f.expr(item.Expr))
		if at := slices.IndexFunc(items, func(have plan.Item) bool { return plan.Equal(have.Expr, e) }); at >= 0 {
			f.renamed[item.Column] = items[at].Column
		} else {
			items = append(items, plan.Item{Column: f.adopt(item.Column), Expr: e})
		}
	}
	out.node = plan.Extend(out.node, items...)
	return out, true
}

func under(mask []plan.Expr, e plan.Expr) plan.Expr {
	if len(mask) == 0 || !plan.CanFail(e) {
		return e
	}
	return &plan.Case{Whens: []plan.When{{Condition: plan.NewAnd(mask...), Result: e}}, Type: e.ResultType()}
}

// joins lets a mask rise only from a side that is neither padded nor merely tested for a match.
func (f *fuser) joins(a, b *plan.Join) (fused, bool) {
	if a.Kind != b.Kind {
		return fused{}, false
	}
	before := *f
	before.renamed = maps.Clone(f.renamed)
	out, ok := f.joinsInOrder(a, b, b.Left, b.Right)
	if !ok && a.Kind == plan.InnerJoin {
		*f = before
		return f.joinsInOrder(a, b, b.Right, b.Left)
	}
	return out, ok
}

func (f *fuser) joinsInOrder(a, b *plan.Join, bLeft, bRight plan.Node) (fused, bool) {
	left, ok := f.fuse(a.Left, bLeft)
	if !ok || left.masked() && (a.Kind == plan.FullJoin || a.Kind == plan.SingleJoin) {
		return fused{}, false
	}
	right, ok := f.fuse(a.Right, bRight)
	if !ok || right.masked() && a.Kind != plan.InnerJoin || !sameConditions(a.On, f.exprs(b.On)) || !plan.Equal(a.Test, f.expr(b.Test)) {
		return fused{}, false
	}
	if a.Mark != nil {
		f.renamed[b.Mark] = a.Mark
	}
	return fused{
		node:  &plan.Join{Kind: a.Kind, Left: left.node, Right: right.node, On: a.On, Mark: a.Mark, Test: a.Test},
		masks: [2][]plan.Expr{slices.Concat(left.masks[0], right.masks[0]), slices.Concat(left.masks[1], right.masks[1])},
	}, true
}

func sameConditions(a, b []plan.Expr) bool {
	covers := func(have, want []plan.Expr) bool {
		return !slices.ContainsFunc(want, func(e plan.Expr) bool {
			c, ok := e.(*plan.Compare)
			return !simplify.Includes(have, e) &&
				!(ok && simplify.Includes(have, &plan.Compare{Op: c.Op.Flipped(), Left: c.Right, Right: c.Left, NullSafe: c.NullSafe}))
		})
	}
	return covers(a, b) && covers(b, a)
}
