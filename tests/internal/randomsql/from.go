package randomsql

import (
	"fmt"
	"slices"
	"strings"
)

// fromWhere returns both clauses, and the columns that they bring.
func (q *query) fromWhere(outer scope) (string, scope) {
	from, own := q.joined(outer)
	var conditions []string
	if q.chance(10) && q.spend() {
		more, others := q.source(outer)
		conditions = append(conditions, q.link(own, others))
		from, own = from+", "+more, slices.Concat(own, others)
	}
	if len(outer) > 0 && q.chance(70) {
		conditions = append(conditions, q.link(own, outer))
	}
	if q.chance(45) {
		conditions = append(conditions, q.scalar(slices.Concat(own, own, outer), boolKind, 1+q.IntN(2)))
	}
	if len(conditions) > 0 {
		from += " WHERE " + strings.Join(conditions, q.oneOf(" AND ", " AND ", " AND ", " OR "))
	}
	return " FROM " + from, own
}

func (q *query) joined(outer scope) (string, scope) {
	sql, own := q.source(outer)
	for q.chance(35) && q.spend() {
		join := q.oneOf("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN")
		var right string
		var others scope
		switch {
		case join != "RIGHT JOIN" && join != "FULL JOIN" && q.chance(25):
			right, others = q.lateral(slices.Concat(own, outer))
		case q.chance(20):
			if right, others = q.joined(outer); strings.HasSuffix(right, joinEnd) {
				right = "(" + right + ")"
			}
		default:
			right, others = q.source(outer)
		}
		sql += " " + join + " " + right + q.joinCondition(join, own, others, outer) + joinEnd
		own = slices.Concat(own, others)
	}
	return sql, own
}

// joinEnd tells a join, which can take parentheses, from a single source, which cannot.
const joinEnd = " "

func (q *query) joinCondition(join string, left, right, outer scope) string {
	further := func() string { return q.maybe(35, " AND "+q.scalar(slices.Concat(left, right, outer), boolKind, 1)) }
	switch join {
	case "CROSS JOIN":
		return ""
	case "FULL JOIN":
		// PostgreSQL needs an equality between the sides.
		a := pick(q.dice, left)
		if others := right.of(a.kind); len(others) > 0 {
			return " ON " + a.name + " = " + pick(q.dice, others).name + further()
		}
		return " ON " + q.oneOf("true", "false")
	default:
		return " ON " + q.link(left, right) + further()
	}
}

func (q *query) source(outer scope) (string, scope) {
	switch {
	case len(q.ctes) > 0 && q.chance(60):
		cte := pick(q.dice, q.ctes)
		return q.named(cte.name, cte.columns)
	case q.chance(25) && q.spend():
		columns := q.someKinds()
		return q.named("("+q.table(outer, columns)+")", numbered(columns))
	case q.chance(6):
		a, b := q.anyKind(), q.anyKind()
		rows := q.several(1, 3, func() string { return "(" + q.scalar(outer, a, 0) + ", " + q.scalar(outer, b, 0) + ")" })
		return q.named("(VALUES "+rows+")", scope{{"column1", a}, {"column2", b}})
	case q.chance(5) && q.spend():
		alias := q.alias()
		join := q.oneOf("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
		sql := q.oneOf("(t1 NATURAL "+join+" t2) ", "(t1 "+join+" t2 USING (s, k, m)) ") + alias
		return sql, scope{{alias + ".k", integerKind}, {alias + ".s", textKind}, {alias + ".f", floatKind}, {alias + ".d", dateKind}}
	case q.chance(4):
		return q.named(tables[3].name, tables[3].columns)
	default:
		table := pick(q.dice, tables[:3])
		return q.named(table.name, table.columns)
	}
}

func (q *query) lateral(outer scope) (string, scope) {
	if q.chance(70) {
		columns := q.someKinds()
		return q.named("LATERAL ("+q.table(outer, columns)+")", numbered(columns))
	}
	k := q.kindIn(outer)
	call := fmt.Sprintf("unnest(ARRAY[%s, %s])", q.scalar(outer, k, 0), q.scalar(outer, k, 0))
	if k == integerKind && q.chance(60) {
		call = fmt.Sprintf("generate_series(1, %s %% 4)", q.scalar(outer, k, 0))
	}
	sql, own := q.named(call+" WITH ORDINALITY", numbered([]kind{k, integerKind}))
	return sql + "(c1, c2)", own
}

func (q *query) named(source string, columns scope) (string, scope) {
	alias, own := q.alias(), slices.Clone(columns)
	for i := range own {
		own[i].name = alias + "." + own[i].name
	}
	return source + " " + alias, own
}
