// Package joinorder chooses the order of joins, and which side of each inner join is built.
package joinorder

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/estimate"
)

// set is a set of a graph's relations.
type set uint64

const maxRelations = 64

func (s set) has(i int) bool    { return s>>i&1 != 0 }
func (s set) within(o set) bool { return s&^o == 0 }
func (s set) only() (int, bool) { return bits.TrailingZeros64(uint64(s)), s&(s-1) == 0 }
func (s set) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(bits.TrailingZeros64(uint64(s))); s &= s - 1 {
		}
	}
}

// graph is relations that may be joined in any order that respects their needs.
type graph struct {
	draft     *draft.Draft
	estimator *estimate.Estimator
	relations []*relation
	// classes are the sets of columns that equalities make equal. conditions are all the others.
	classes    []*class
	conditions []condition
}

type relation struct {
	node    plan.Node
	columns plan.ColumnSet
	stats   estimate.Relation
	// dependent is the left, semi, anti or mark join of which the relation is the
	// right side. Such a join commutes with inner joins of its left side, so it
	// may be applied to any set that has the relations that it needs.
	dependent *plan.Join
	needs     set
	// growth multiplies the rows of a set that the relation joins.
	growth float64
}

type class struct {
	columns   []*plan.Column
	owners    []int
	relations set
	// spread is each member relation's, as in estimate.Spreads.
	spread map[int]float64
}

type condition struct {
	expr  plan.Expr
	needs set
	share float64
	// hashable is set for an equality of expressions, which may serve as a key.
	hashable bool
}

// Run reorders the joins of every plan in the draft.
func Run(d *draft.Draft, e *estimate.Estimator) {
	d.Rewrite(func(n plan.Node) plan.Node { return reorder(d, e, n) })
}

func reorder(d *draft.Draft, e *estimate.Estimator, n plan.Node) plan.Node {
	d.Checkpoint()
	if size := countRelations(n); size == 1 || size > maxRelations {
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return reorder(d, e, input) })
	}
	g := &graph{draft: d, estimator: e}
	g.connect(g.collect(n))
	return g.build(g.search())
}

// movable reports whether n is a join, or a filter on one, that can be dissolved into a graph.
func movable(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Join:
		return n.Kind != plan.FullJoin && n.Kind != plan.SingleJoin && !slices.ContainsFunc(plan.Expressions(n), plan.IsVolatile)
	case *plan.Filter:
		return movable(n.Input) && !slices.ContainsFunc(n.Conditions, plan.IsVolatile)
	}
	return false
}

func countRelations(n plan.Node) int {
	if !movable(n) {
		return 1
	}
	join, ok := n.(*plan.Join)
	switch {
	case !ok:
		return countRelations(plan.Inputs(n)[0])
	case join.Kind == plan.InnerJoin:
		return countRelations(join.Left) + countRelations(join.Right)
	}
	return countRelations(join.Left) + 1
}

// collect adds the relations under n, and returns the conditions among them.
func (g *graph) collect(n plan.Node) []plan.Expr {
	if !movable(n) {
		g.add(n)
		return nil
	}
	if filter, ok := n.(*plan.Filter); ok {
		return append(g.collect(filter.Input), filter.Conditions...)
	}
	join, _ := n.(*plan.Join)
	first := len(g.relations)
	conditions := g.collect(join.Left)
	if join.Kind == plan.InnerJoin {
		return slices.Concat(conditions, g.collect(join.Right), join.On)
	}
	needs := g.owners(plan.References(plan.Expressions(join)...))
	if needs == 0 {
		needs = 1 << first
	}
	left := g.combined(needs)
	r := g.add(join.Right)
	r.dependent, r.needs = join, needs
	r.growth = estimate.Matching(join.On, left, r.stats, plan.SetOf(join.Left.Output()...)).Growth(join.Kind, r.stats.Rows)
	if join.Mark != nil {
		r.columns.Add(join.Mark)
	}
	return conditions
}

func (g *graph) add(n plan.Node) *relation {
	n = reorder(g.draft, g.estimator, n)
	r := &relation{node: n, columns: plan.SetOf(n.Output()...), stats: g.estimator.Of(n)}
	r.growth = r.stats.Rows
	g.relations = append(g.relations, r)
	return r
}

func (g *graph) owners(columns plan.ColumnSet) (owners set) {
	for i, r := range g.relations {
		if r.columns.Intersects(columns) {
			owners |= 1 << i
		}
	}
	return owners
}

// combined describes the cross product of some relations.
func (g *graph) combined(s set) estimate.Relation {
	all := estimate.Relation{Rows: 1}
	for i := range s.members() {
		all = all.With(g.relations[i].stats)
	}
	return all
}

func (g *graph) connect(conditions []plan.Expr) {
	for _, e := range conditions {
		needs := g.owners(plan.References(e))
		compare, _ := e.(*plan.Compare)
		if a, b, ok := plan.ColumnEquality(e); ok && !compare.NullSafe && g.equate(a, b) {
			continue
		}
		if needs == 0 {
			needs = 1
		}
		first, _ := needs.only()
		_, _, hashable := plan.EquiCondition(e, g.relations[first].columns)
		match := estimate.Matching([]plan.Expr{e}, g.relations[first].stats, g.combined(needs&^(1<<first)), g.relations[first].columns)
		g.conditions = append(g.conditions, condition{expr: e, needs: needs, share: match.Pairs, hashable: hashable})
	}
	for _, c := range g.classes {
		stats := make([]estimate.Column, len(c.columns))
		for i, column := range c.columns {
			stats[i] = g.relations[c.owners[i]].stats.Column(column)
		}
		c.spread = map[int]float64{}
		for i, spread := range estimate.Spreads(stats) {
			c.spread[c.owners[i]] = spread
		}
	}
}

// equate unites the classes of two columns. It refuses a column that an outer join pads, and a class with two columns
// of one relation, because no join would test their equality.
func (g *graph) equate(a, b *plan.Column) bool {
	x, y := g.classOf(a), g.classOf(b)
	if x == nil || y == nil || x != y && x.relations&y.relations != 0 {
		return false
	}
	if x != y {
		g.classes = slices.DeleteFunc(g.classes, func(c *class) bool { return c == x || c == y })
		g.classes = append(g.classes, &class{
			columns: slices.Concat(x.columns, y.columns), owners: slices.Concat(x.owners, y.owners), relations: x.relations | y.relations,
		})
	}
	return true
}

func (g *graph) classOf(column *plan.Column) *class {
	for _, c := range g.classes {
		if slices.Contains(c.columns, column) {
			return c
		}
	}
	owner, _ := g.owners(plan.SetOf(column)).only()
	if g.relations[owner].dependent != nil {
		return nil
	}
	return &class{columns: []*plan.Column{column}, owners: []int{owner}, relations: 1 << owner}
}
