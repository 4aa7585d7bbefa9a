package joinorder

import (
	"math"
	"slices"

	"github.com/pail/pail/planner/internal/estimate"
)

const (
	// maxExhaustive is the most relations for which every order is costed.
	maxExhaustive = 12
	// buildCost is the work to keep and index a row, where probing with one, or outputting one, is 1.
	buildCost = 3
)

// tree is one way to join a set of relations. An inner join builds its right side.
type tree struct {
	relations   set
	left, right *tree
	rows, cost  float64
}

func (g *graph) search() *tree {
	leaves := make([]*tree, len(g.relations))
	for i, r := range g.relations {
		leaves[i] = &tree{relations: 1 << i, rows: r.stats.Rows}
	}
	if len(leaves) <= maxExhaustive {
		if best := g.exhaustive(leaves); best != nil {
			return best
		}
	}
	return g.greedy(leaves)
}

// exhaustive finds the cheapest tree with no cross product, if there is one, from the cheapest of each subset.
func (g *graph) exhaustive(leaves []*tree) *tree {
	best := make([]*tree, 1<<len(leaves))
	for _, leaf := range leaves {
		best[leaf.relations] = leaf
	}
	for s := set(3); int(s) < len(best); s++ {
		g.draft.Checkpoint()
		rows := -1.0
		for left := (s - 1) & s; left > 0; left = (left - 1) & s {
			if best[left] == nil || best[s^left] == nil {
				continue
			}
			if link := g.link(left, s^left); link > crossed {
				if rows < 0 {
					rows = g.rows(s)
				}
				if cost := joinCost(best[left], best[s^left], link, rows); best[s] == nil || cost < best[s].cost {
					best[s] = &tree{relations: s, left: best[left], right: best[s^left], rows: rows, cost: cost}
				}
			}
		}
	}
	return best[len(best)-1]
}

// greedy keeps making the join with the fewest rows, crossing only when nothing is linked.
func (g *graph) greedy(trees []*tree) *tree {
	for len(trees) > 1 {
		var best *tree
		bestLinked := false
		for _, left := range trees {
			g.draft.Checkpoint()
			for _, right := range trees {
				link := g.link(left.relations, right.relations)
				if link == forbidden || bestLinked && link == crossed {
					continue
				}
				t := &tree{relations: left.relations | right.relations, left: left, right: right}
				t.rows = g.rows(t.relations)
				t.cost = joinCost(left, right, link, t.rows)
				if best == nil || link > crossed && !bestLinked || t.rows < best.rows || t.rows == best.rows && t.cost < best.cost {
					best, bestLinked = t, link > crossed
				}
			}
		}
		trees = append(slices.DeleteFunc(trees, func(t *tree) bool { return t == best.left || t == best.right }), best)
	}
	return trees[0]
}

// link says how two sets can be joined.
type link uint8

const (
	forbidden link = iota
	crossed
	looped // by conditions that are tested on every pair
	hashed
	attached // as a dependent relation, whose sides the physical plan may exchange
)

func (g *graph) dependent(s set) *relation {
	if i, alone := s.only(); alone && g.relations[i].dependent != nil {
		return g.relations[i]
	}
	return nil
}

func (g *graph) link(left, right set) link {
	if left == right || g.dependent(left) != nil {
		return forbidden
	}
	if r := g.dependent(right); r != nil {
		if r.needs.within(left) {
			return attached
		}
		return forbidden
	}
	if slices.ContainsFunc(g.classes, func(c *class) bool { return c.relations&left != 0 && c.relations&right != 0 }) {
		return hashed
	}
	result := crossed
	for _, c := range g.conditions {
		if c.joins(left, right) {
			if result = looped; c.hashable {
				return hashed
			}
		}
	}
	return result
}

// joins reports whether the condition can first be tested when left and right are joined.
func (c condition) joins(left, right set) bool {
	return c.needs.within(left|right) && !c.needs.within(left) && !c.needs.within(right)
}

func joinCost(left, right *tree, how link, rows float64) float64 {
	work := left.rows + buildCost*right.rows
	switch how {
	case attached:
		work = min(work, right.rows+2*buildCost*left.rows)
	case crossed, looped:
		work += left.rows * right.rows
	case forbidden, hashed:
	}
	return left.cost + right.cost + work + rows
}

// rows estimates the join of a set, in a way that does not depend on the order of its joins.
func (g *graph) rows(s set) float64 {
	rows := 1.0
	for i := range s.members() {
		rows = min(rows*g.relations[i].growth*g.dependence(i, s), math.MaxFloat64/math.MaxFloat32)
	}
	for _, c := range g.classes {
		if _, alone := (c.relations & s).only(); alone {
			continue
		}
		least := math.Inf(1)
		for i := range (c.relations & s).members() {
			rows, least = rows/c.spread[i], min(least, c.spread[i])
		}
		rows *= least
	}
	for _, c := range g.conditions {
		if c.needs.within(s) {
			rows *= c.share
		}
	}
	return max(rows, 1)
}

// dependence corrects for a relation being joined to an earlier one by several equalities.
func (g *graph) dependence(i int, s set) float64 {
	largest := 1.0
	for j := range (s & (1<<i - 1)).members() {
		spread, shared := 1.0, 0
		var last *class
		for _, c := range g.classes {
			if c.relations.has(i) && c.relations.has(j) {
				spread, shared, last = spread*max(c.spread[i], c.spread[j]), shared+1, c
			}
		}
		if shared > 1 {
			largest = max(largest, estimate.Dependence(spread, g.member(last, i), g.member(last, j)))
		}
	}
	return largest
}

func (g *graph) member(c *class, relation int) estimate.Column {
	return g.relations[relation].stats.Column(c.columns[slices.Index(c.owners, relation)])
}
