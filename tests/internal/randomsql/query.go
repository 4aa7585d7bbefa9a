package randomsql

import (
	"fmt"
	"slices"
	"strings"
)

// Query draws a query over Tables that cannot fail and has just one right answer.
// It reports whether that includes the order of the rows.
func Query(seed, number uint64) (sql string, ordered bool) {
	q := &query{dice: newDice(seed, number)}
	q.budget = q.IntN(6)
	columns := q.someKinds()
	with := q.with(nil)
	if q.chance(30) {
		return with + q.body(nil, columns) + q.orderAndLimit(columns), true
	}
	return with + q.body(nil, columns), false
}

type query struct {
	dice
	// budget is how many more joins, subqueries and set operations there may be.
	budget  int
	aliases int
	ctes    []relation
}

func (q *query) spend() bool {
	q.budget--
	return q.budget >= 0
}

func (q *query) alias() string {
	q.aliases++
	return fmt.Sprint("r", q.aliases)
}

func (q *query) someKinds() []kind {
	columns := make([]kind, 1+q.IntN(3))
	for i := range columns {
		columns[i] = q.anyKind()
	}
	return columns
}

// numbered gives columns the names that every query gives its results.
func numbered(columns []kind) scope {
	s := make(scope, len(columns))
	for i, k := range columns {
		s[i] = column{fmt.Sprint("c", i+1), k}
	}
	return s
}

// with makes its CTE known to what is drawn next.
func (q *query) with(outer scope) string {
	if !q.chance(15) || !q.spend() {
		return ""
	}
	name, columns := q.alias(), q.someKinds()
	definition := fmt.Sprintf("WITH %s AS %s(%s) ", name, q.oneOf("", "", "MATERIALIZED ", "NOT MATERIALIZED "), q.table(outer, columns))
	if q.chance(25) {
		columns = []kind{integerKind, integerKind}
		definition = fmt.Sprintf("WITH RECURSIVE %s(c1, c2) AS (SELECT c1::int8, 0 FROM (%s) seed UNION %sSELECT %s, c2 + 1 FROM %[1]s %[5]s t3 ON k = c1 WHERE c2 < 2) ",
			name, q.table(outer, columns[:1]), q.maybe(50, "ALL "), q.oneOf("c1 + 1", "k", "c1 % 2"), q.oneOf("JOIN", "LEFT JOIN"))
	}
	q.ctes = append(q.ctes, relation{name, numbered(columns)})
	return definition
}

// table is a whole query, which may refer to outer.
func (q *query) table(outer scope, columns []kind) string {
	known := len(q.ctes)
	sql := q.with(outer) + q.body(outer, columns)
	q.ctes = q.ctes[:known]
	if q.chance(15) {
		return sql + q.orderAndLimit(columns)
	}
	return sql
}

// orderAndLimit sorts by every column, so that only identical rows tie.
func (q *query) orderAndLimit(columns []kind) string {
	var keys []string
	for _, i := range q.Perm(len(columns)) {
		keys = append(keys, fmt.Sprint(i+1, q.direction()))
	}
	return " ORDER BY " + strings.Join(keys, ", ") + q.oneOf("", " LIMIT 3", " LIMIT 1", " LIMIT 0", " OFFSET 2", " LIMIT 4 OFFSET 1", " FETCH FIRST 2 ROWS WITH TIES")
}

// body is a query with no ORDER BY or LIMIT of its own.
func (q *query) body(outer scope, columns []kind) string {
	if q.chance(12) && q.spend() {
		return fmt.Sprintf("(%s) %s%s (%s)", q.table(outer, columns), q.oneOf("UNION", "UNION", "INTERSECT", "EXCEPT"), q.maybe(50, " ALL"), q.table(outer, columns))
	}
	from, own := q.fromWhere(outer)
	visible := slices.Concat(own, own, outer)
	switch {
	case q.chance(30):
		return q.grouped(outer, own, from, columns)
	case q.chance(25):
		w := q.windows(own)
		return q.selectList(columns, func(k kind) string {
			if q.chance(30) {
				return q.scalar(visible, k, 0)
			}
			return w.call(k)
		}) + from
	case q.chance(4):
		return q.selectList(columns, func(k kind) string {
			return "unnest(ARRAY[" + q.several(1, 3, func() string { return q.scalar(visible, k, 1) }) + "])"
		}) + from
	case q.chance(8):
		key := pick(q.dice, own).name
		list := q.selectList(columns, func(k kind) string { return q.scalar(visible, k, 1) })
		list = strings.TrimPrefix(strings.TrimPrefix(list, "SELECT "), "DISTINCT ")
		return fmt.Sprintf("SELECT * FROM (SELECT DISTINCT ON (%s) %s%s ORDER BY %[1]s%[4]s, %s) %s", key, list, from, q.direction(), own.names(), q.alias())
	default:
		return q.selectList(columns, func(k kind) string { return q.scalar(visible, k, q.IntN(3)) }) + from
	}
}

func (q *query) selectList(columns []kind, draw func(kind) string) string {
	items := make([]string, len(columns))
	for i, c := range numbered(columns) {
		items[i] = draw(c.kind) + " AS " + c.name
	}
	return "SELECT " + q.maybe(12, "DISTINCT ") + strings.Join(items, ", ")
}

func (q *query) grouped(outer, own scope, from string, columns []kind) string {
	var keys scope
	for range q.IntN(4) {
		if key := pick(q.dice, own); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	clause := " GROUP BY ()"
	if len(keys) > 0 {
		subset := func() string { return "(" + q.several(0, 2, func() string { return pick(q.dice, keys).name }) + ")" }
		all := keys.names()
		clause = " GROUP BY " + q.oneOf(all, all, all, all, "ROLLUP ("+all+")", "CUBE ("+all+")", keys[0].name+", ROLLUP ("+all+")",
			"DISTINCT ROLLUP ("+all+"), CUBE ("+keys[0].name+")", "GROUPING SETS (("+all+"), "+q.several(1, 2, subset)+")")
	}
	item := func(k kind) string {
		switch {
		case k == integerKind && len(keys) > 0 && q.chance(10):
			return "GROUPING(" + keys.names() + ")"
		case len(keys.of(k)) > 0 && q.chance(50):
			return q.scalar(slices.Concat(keys, keys, outer), k, q.IntN(2))
		default:
			return q.aggregate(own, k)
		}
	}
	if k := q.anyKind(); q.chance(25) {
		clause += " HAVING " + item(k) + q.oneOf(" > ", " <= ", " <> ") + q.scalar(slices.Concat(keys, outer), k, 1)
	}
	return q.selectList(columns, item) + from + clause
}
