package layouts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes queries that cannot fail, and whose rows are determined. Every relation has the columns k, j, r and v.
//
// shape draws a query's operators and detail its filters and functions, so
// that subqueries with the same shape seed are candidates for merging.
type generator struct {
	world
	shape, detail *rand.Rand
	joins         int
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) } //nolint:gosec // repeatable, not secret

// query returns a statement, and whether its rows are in a total order.
func (g *generator) query() (sql string, ordered bool) {
	switch g.joins = 2; g.shape.IntN(10) {
	case 0, 1:
		twins := g.twins(2 + g.shape.IntN(2))
		for i, twin := range twins {
			twins[i] = fmt.Sprintf("(SELECT %s FROM (%s) x WHERE v <> 0)", g.guarded(), twin)
		}
		return "SELECT " + strings.Join(twins, ", "), false
	case 2:
		twins := g.twins(2)
		return fmt.Sprintf("SELECT (SELECT %s FROM (%s) x), CASE WHEN (SELECT count(*) FROM t0) < 0 THEN (SELECT sum(1 / (v - v)) FROM (%s) x) END",
			g.total(), twins[0], twins[1]), false
	case 3:
		return g.ordered(g.relation(g.shape.IntN(2))), true
	}
	return g.relation(1 + g.shape.IntN(3)), false
}

// twins returns relations of one shape.
func (g *generator) twins(n int) []string {
	seed, depth, twins := g.shape.Uint64(), g.shape.IntN(3), make([]string, n)
	detail := g.detail.Uint64()
	for i := range twins {
		if g.detail.IntN(4) > 0 {
			detail = g.detail.Uint64()
		}
		twins[i] = (&generator{world: g.world, shape: seeded(seed), detail: seeded(detail), joins: min(g.joins, 1)}).relation(depth)
	}
	return twins
}

func (g *generator) pair(depth int) (a, b string) {
	if g.shape.IntN(3) == 0 {
		twins := g.twins(2)
		return twins[0], twins[1]
	}
	return g.relation(depth), g.relation(g.shape.IntN(depth + 1))
}

func (g *generator) relation(depth int) string {
	if depth == 0 {
		return fmt.Sprintf("SELECT k, j, r, v FROM %s%s", pick(g.shape, g.tables...).name, g.where())
	}
	forms := []func(int) string{g.project, g.group, g.group, g.group, g.window, g.window, g.setOperation, g.setOperation, g.limit, g.subquery}
	if g.joins > 0 {
		forms = append(forms, g.join, g.join, g.join, g.join)
	}
	return pick(g.shape, forms...)(depth - 1)
}

func (g *generator) key() string {
	return fmt.Sprintf("'%s'::%s", g.value(g.detail.IntN(keyCount)), g.widest)
}

func (g *generator) where() string {
	n := g.detail.IntN(4)
	return pick(g.detail, "", "", "", "", "", "",
		" WHERE k = "+g.key(), " WHERE k > "+g.key(), " WHERE k IN ("+g.key()+", "+g.key()+", "+g.key()+")", " WHERE k IS NULL", " WHERE k IS NOT NULL",
		fmt.Sprint(" WHERE j = ", n), fmt.Sprint(" WHERE r = ", n), fmt.Sprint(" WHERE v > ", 3*n), " WHERE j = r",
		fmt.Sprint(" WHERE r <> ", n, " OR j IS NULL"), " WHERE CASE WHEN v <> 0 THEN 12 / v > 1 END")
}

func (g *generator) keys() []string {
	return strings.Split(pick(g.shape, "k", "k", "k", "k", "k", "k j", "j k", "k r", "j", "r", "r j"), " ")
}

func (g *generator) total() string {
	return pick(g.detail, "sum(v)", "count(*)", "count(k)", "max(v)", "min(j)", "sum(r)", "count(DISTINCT v)", "sum(v) FILTER (WHERE j > 1)") + "::int8"
}

// guarded may divide by v, which its caller keeps from 0.
func (g *generator) guarded() string { return pick(g.detail, g.total(), g.total(), "sum(100 / v)") }

func (g *generator) project(depth int) string {
	columns := pick(g.shape, "k, r::int4 AS j, j::int8 AS r, v", "k::"+g.widest+" AS k, j, r, v + 1 AS v", "k, 1 AS j, r, v", "k, j % 2 AS j, r, v", "DISTINCT k, j, r, v")
	return fmt.Sprintf("SELECT %s FROM (%s) x%s", columns, g.relation(depth), g.where())
}

func (g *generator) group(depth int) string {
	keys, outputs := g.keys(), []string{}
	for _, column := range columnNames[:3] {
		if slices.Contains(keys, column) {
			outputs = append(outputs, column)
		} else {
			outputs = append(outputs, fmt.Sprintf("max(%s) AS %[1]s", column))
		}
	}
	grouping := fmt.Sprintf(pick(g.shape, "%s", "%s", "%s", "%s", "%s", "ROLLUP (%s)"), strings.Join(keys, ", "))
	return fmt.Sprintf("SELECT %s, %s AS v FROM (%s) x GROUP BY %s", strings.Join(outputs, ", "), g.total(), g.relation(depth), grouping)
}

// window uses only functions that give peers the same value.
func (g *generator) window(depth int) string {
	partition := pick(g.shape, "PARTITION BY "+strings.Join(g.keys(), ", "), "PARTITION BY k", "")
	order := pick(g.shape, "", "ORDER BY j NULLS FIRST", "ORDER BY v NULLS FIRST", "ORDER BY v DESC NULLS LAST", "ORDER BY v", "ORDER BY k", "ORDER BY k NULLS FIRST")
	return fmt.Sprintf("SELECT k, j, r, (%s OVER (%s %s))::int8 AS v FROM (%s) x",
		pick(g.detail, "rank()", "dense_rank()", "sum(v)", "count(*)"), partition, order, g.relation(depth))
}

func (g *generator) setOperation(depth int) string {
	a, b := g.pair(depth)
	return fmt.Sprintf("(%s) %s (%s)", a, pick(g.shape, "UNION ALL", "UNION ALL", "UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "EXCEPT ALL"), b)
}

func (g *generator) limit(depth int) string {
	return fmt.Sprintf("%s LIMIT %d", g.ordered(g.relation(depth)), 1+g.shape.IntN(20))
}

// ordered keeps only the columns that it sorts by, so that ties are equal rows.
func (g *generator) ordered(input string) string {
	direction := pick(g.shape, "", " NULLS FIRST", " NULLS FIRST", " DESC NULLS LAST", " DESC")
	switch g.shape.IntN(3) {
	case 0:
		return fmt.Sprintf("SELECT k, 0 AS j, 0::int8 AS r, 1::int8 AS v FROM (%s) x ORDER BY k%s", input, direction)
	case 1:
		return fmt.Sprintf("SELECT k, j, 0::int8 AS r, 1::int8 AS v FROM (%s) x ORDER BY k%s, j%[2]s", input, direction)
	}
	return fmt.Sprintf("SELECT k, j, r, v FROM (%s) x ORDER BY k%s, v, j, r", input, direction)
}

func (g *generator) on() string {
	var conditions []string
	for _, key := range g.keys() {
		other := key
		if key != "k" && g.shape.IntN(6) == 0 {
			other = pick(g.shape, "j", "r")
		}
		conditions = append(conditions, fmt.Sprintf("a.%s %s b.%s", key, pick(g.shape, "=", "=", "=", "=", "=", "IS NOT DISTINCT FROM"), other))
	}
	return strings.Join(conditions, " AND ") + pick(g.shape, "", "", "", " AND a.v < b.v")
}

func (g *generator) join(depth int) string {
	g.joins--
	a, b := g.pair(depth)
	side := func(column string) string {
		return fmt.Sprintf(pick(g.shape, "a.%s", "a.%s", "b.%s", "b.%s", "coalesce(a.%s, b.%[1]s)")+" AS %[1]s", column)
	}
	return fmt.Sprintf("SELECT %s, %s, %s, a.v - coalesce(b.v, 7) AS v FROM (%s) a %s JOIN (%s) b ON %s",
		side("k"), side("j"), side("r"), a, pick(g.shape, "INNER", "INNER", "LEFT", "RIGHT", "FULL"), b, g.on())
}

func (g *generator) subquery(depth int) string {
	a, b := g.pair(depth)
	b = "FROM (" + b + ") b"
	test := pick(g.shape, "EXISTS (SELECT "+b+" WHERE "+g.on()+")", "NOT EXISTS (SELECT "+b+" WHERE "+g.on()+")",
		"v > 9 OR EXISTS (SELECT "+b+" WHERE "+g.on()+")", "k IN (SELECT k "+b+")", "k NOT IN (SELECT k "+b+")",
		"v <= (SELECT max(v) "+b+" WHERE a.k = b.k)", "v < (SELECT avg(v) "+b+")")
	return fmt.Sprintf("SELECT k, j, r, v FROM (%s) a WHERE %s", a, test)
}
