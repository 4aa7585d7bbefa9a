package matview

import (
	"iter"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

// maxPairings bounds the ways in which a view's leaves are paired with a query's, which multiply as a table is joined with itself.
const maxPairings = 24

// match pairs a view's leaves with some of a query's, and has shown that the view has every row that the query wants of them.
type match struct {
	*rewriter
	view  *view
	shape *shape
	query *block
	// partners gives, for each of the view's leaves, the place of the query's.
	partners []int
	// renamed gives the query's column for each of the view's. hidden has the columns of both, which the rewrite cannot read.
	renamed plan.Substitution
	hidden  plan.ColumnSet
	// given is true of the view's rows that the query wants, and equal of all the view's rows. Like outputs, both are
	// stated in the query's columns.
	given, equal facts
	outputs      []output
	buckets      []bucket
	// rest is the query's block with the view's table in place of the partners.
	rest block
}

// matches yields each way in which a shape of a view covers a block. Either may be nil.
func (r *rewriter) matches(v *view, s *shape, query *block) iter.Seq[*match] {
	return func(yield func(*match) bool) {
		if s == nil || query == nil {
			return
		}
		for _, partners := range pairings(s.leaves, query.leaves) {
			m := &match{rewriter: r, view: v, shape: s, query: query, partners: partners, renamed: plan.Substitution{}}
			if m.rename(); m.hasAllRows() && m.compensate() && !yield(m) {
				return
			}
		}
	}
}

func pairings(own, query []leaf) (all [][]int) {
	candidates := make([][]int, len(own))
	for i, l := range own {
		for j, other := range query {
			if sameLeaf(l, other) {
				candidates[i] = append(candidates[i], j)
			}
		}
		if candidates[i] == nil {
			return nil
		}
	}
	steps := 0
	var extend func(chosen []int)
	extend = func(chosen []int) {
		if steps++; len(chosen) == len(own) {
			all = append(all, slices.Clone(chosen))
			return
		}
		for _, j := range candidates[len(chosen)] {
			if !slices.Contains(chosen, j) && steps < maxPairings*len(own) {
				extend(append(chosen, j))
			}
		}
	}
	extend(nil)
	return all
}

// sameLeaf reports whether a view's leaf has the rows of a query's, and is joined alike. A left join has all the rows of an inner one.
func sameLeaf(own, other leaf) bool {
	switch kind := kindOf(own); {
	case kind == plan.MarkJoin, kind != kindOf(other) && (kind != plan.LeftJoin || other.join != nil):
		return false
	case own.scan() != nil && other.scan() != nil:
		return own.scan().Table.Identity() == other.scan().Table.Identity()
	}
	return own.scan() == nil && other.scan() == nil && plan.SameRows(own.node, other.node)
}

func kindOf(l leaf) plan.JoinKind {
	if l.join == nil {
		return plan.InnerJoin
	}
	return l.join.Kind
}

// rename maps the view's columns to the query's. It skips a column that the query does not read, so an expression of
// that column matches none of the query's.
func (m *match) rename() {
	for i, own := range m.shape.leaves {
		other := m.query.leaves[m.partners[i]]
		columns := other.node.Output()
		m.hidden.Add(slices.Concat(columns, own.node.Output())...)
		for place, c := range own.node.Output() {
			if own.scan() != nil {
				place = slices.Index(other.scan().Fields, own.scan().Fields[place])
			}
			if place >= 0 {
				m.renamed[c] = columns[place]
			}
		}
	}
}

// hasAllRows reports whether the view's conditions follow from the query's, and its outer joins pad the same rows.
func (m *match) hasAllRows() bool {
	conditions, ok := substituteAll(m.shape.conditions, m.renamed), true
	// matched has the conditions of the view's left joins that the query makes inner. They hold only once the padded rows are gone.
	var matched []plan.Expr
	var padded []plan.ColumnSet
	for i, own := range m.shape.leaves {
		switch other := m.query.leaves[m.partners[i]]; {
		case own.join == nil:
		case other.join != nil:
			ok = ok && m.joinsAlike(substituteAll(own.join.On, m.renamed), other.join.On)
		default:
			matched, padded = append(matched, substituteAll(own.join.On, m.renamed)...), append(padded, plan.SetOf(other.node.Output()...))
		}
	}
	m.given, m.equal = newFacts(slices.Concat(conditions, matched)), newFacts(conditions)
	for _, side := range padded {
		ok = ok && slices.ContainsFunc(m.query.conditions, func(e plan.Expr) bool { return plan.RejectsNulls(e, side) && !m.given.imply(e) })
	}
	if ok = ok && newFacts(m.query.conditions).implyAll(slices.Concat(conditions, matched)); !ok {
		m.view.refuse(physical.MissingRows, "has a condition that the query's do not imply")
	}
	return ok
}

// joinsAlike reports whether two lists of an outer join's conditions agree on the rows that the query keeps of its left side.
func (m *match) joinsAlike(own, other []plan.Expr) bool {
	var attached plan.ColumnSet
	for _, l := range m.query.leaves {
		if l.join != nil {
			attached.Add(l.node.Output()...)
		}
	}
	left := slices.DeleteFunc(slices.Clone(m.query.conditions), func(e plan.Expr) bool { return plan.References(e).Intersects(attached) })
	return newFacts(slices.Concat(left, own)).implyAll(other) && newFacts(slices.Concat(left, other)).implyAll(own)
}

// compensate restates, on the view's columns, the conditions and the joins that the query has and the view lacks.
func (m *match) compensate() bool {
	for _, o := range m.shape.outputs {
		m.outputs = append(m.outputs, output{m.canonical(plan.Substitute(o.value, m.renamed)), o.column})
		m.buckets = append(m.buckets, m.bucketsOf(m.outputs[len(m.outputs)-1])...)
	}
	ok := true
	express := func(e plan.Expr) plan.Expr {
		if e != nil {
			e = m.express(e)
			ok = ok && e != nil
		}
		return e
	}
	m.rest.leaves = []leaf{{node: m.view.stored}}
	for i, l := range m.query.leaves {
		if slices.Contains(m.partners, i) {
			continue
		}
		if l.join != nil {
			l.join = &plan.Join{Kind: l.join.Kind, On: mapAll(l.join.On, express), Mark: l.join.Mark, Test: express(l.join.Test)}
		}
		m.rest.leaves = append(m.rest.leaves, l)
	}
	for _, condition := range m.query.conditions {
		if !m.given.imply(condition) {
			m.rest.conditions = append(m.rest.conditions, express(condition))
		}
	}
	if !ok {
		m.view.refuse(physical.MissingColumn, "lacks a column that the query filters or joins by")
	}
	return ok
}

// fromView returns the rows of the block that the view has, with the view's columns in place of the partners'.
func (m *match) fromView() plan.Node { return m.rest.node() }

// neverNull reports whether the query's conditions, or else the footers of the files, show that an expression has no null.
func (m *match) neverNull(e plan.Expr) bool {
	c, isColumn := e.(*plan.Column)
	if constant, ok := e.(*plan.Const); ok || !isColumn {
		return ok && !constant.Value.Null
	}
	if newFacts(m.query.conditions).imply(&plan.IsNull{Arg: c, Negated: true}) {
		return true
	}
	return slices.ContainsFunc(m.query.leaves, func(l leaf) bool {
		scan, ok := l.original.(*plan.Scan)
		if !ok || l.join != nil || !slices.Contains(scan.Columns, c) {
			return false
		}
		isNull := table.IsNull{Column: scan.Fields[slices.Index(scan.Columns, c)]}
		return !slices.ContainsFunc(m.Ask(scan).Splits, func(s table.Split) bool { return s.MayMatch(isNull) })
	})
}

func mapAll[T, U any](list []T, f func(T) U) []U {
	mapped := make([]U, len(list))
	for i, element := range list {
		mapped[i] = f(element)
	}
	return mapped
}
