package randomsql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// scope is the columns that an expression may name.
type scope []column

func (s scope) of(k kind) scope {
	return slices.DeleteFunc(slices.Clone(s), func(c column) bool { return c.kind != k })
}

func (s scope) names() string {
	names := make([]string, len(s))
	for i, c := range s {
		names[i] = c.name
	}
	return strings.Join(names, ", ")
}

// The templates cannot fail, and keep to their kind. A letter after $ is an
// operand: Integer, deciMal, Float, String, Date, Bool, or T for one kind throughout.
var (
	anyKindTemplates = list(`COALESCE($T, $T) ; NULLIF($T, $T) ; GREATEST($T, $T) ; LEAST($T, $T) ; CASE WHEN $B THEN $T ELSE $T END ; CASE WHEN $B THEN $T END`)
	scalarTemplates  = [kinds][]string{
		integerKind: list(`($I::int8 + $I) ; ($I::int8 - $I) ; ($I % 3) ; ($I / 2) ; abs($I) ; length($S) ; $B::int4 ; ($D - $D) ; ($I / NULLIF($I, 0))`),
		decimalKind: list(`($M + $M) ; ($M - $I) ; round($M * $M, 2) ; (- $M) ; round($I::numeric, 2) ; round($M / NULLIF($M, 0), 2)`),
		floatKind:   list(`($F + $F) ; ($F - $I) ; abs($F) ; $I::float8`),
		textKind:    list(`($S || $S) ; upper($S) ; left($S, 1) ; $I::text ; concat($S, $M)`),
		dateKind:    list(`($D + 1) ; ($D - ($I % 5)::int4) ; date_trunc('month', $D)::date`),
		boolKind: list(`($T = $T) ; ($T = $T) ; ($T <> $T) ; ($T < $T) ; ($T >= $T) ; ($I <= $M) ; ($I = $F) ; ($B AND $B) ; ($B OR $B) ; (NOT $B) ; ($T IS NULL) ; ` +
			`($T IS NOT NULL) ; ($T IS DISTINCT FROM $T) ; ($T IS NOT DISTINCT FROM $T) ; ($T IN ($T, $T)) ; ($T NOT IN ($T, $T)) ; ` +
			`($T BETWEEN $T AND $T) ; ($S LIKE 'a%') ; ($B IS NOT TRUE) ; (($I, $S) < ($I, $S))`),
	}
	// A # marks where DISTINCT may stand.
	anyKindAggregates  = list(`min($T) ; max(#$T)`)
	aggregateTemplates = [kinds][]string{
		integerKind: list(`count(*) ; count(#$T) ; bit_or($I) ; regr_count($I, $F)`),
		decimalKind: list(`sum(#$M) ; sum($M)`),
		floatKind:   list(`sum(#$F)`),
		boolKind:    list(`bool_and($B) ; bool_or($B)`),
	}
	operand = regexp.MustCompile(`\$[IMFSDBT]`)
)

func (q *query) anyKind() kind {
	if q.chance(35) {
		return integerKind
	}
	return kind(q.IntN(int(kinds)))
}

func (q *query) fill(template string, t kind, draw func(kind) string) string {
	return operand.ReplaceAllStringFunc(template, func(mark string) string {
		if i := strings.IndexByte("IMFSDB", mark[1]); i >= 0 {
			return draw(kind(i))
		}
		return draw(t)
	})
}

// scalar may hold subqueries while the query's budget lasts.
func (q *query) scalar(s scope, k kind, depth int) string {
	operands := func(k kind) string { return q.scalar(s, k, depth-1) }
	switch candidates := s.of(k); {
	case depth > 0 && q.chance(20) && q.spend():
		return q.subquery(s, k)
	case depth > 0 && q.chance(15):
		return q.fill(pick(q.dice, anyKindTemplates), k, operands)
	case depth > 0 && (k == boolKind || q.chance(40)):
		return q.fill(pick(q.dice, scalarTemplates[k]), q.kindIn(s), operands)
	case len(candidates) > 0 && q.chance(80):
		return pick(q.dice, candidates).name
	default:
		return q.literal(k, 5)
	}
}

// kindIn favours the kinds of which s has columns.
func (q *query) kindIn(s scope) kind {
	if len(s) == 0 {
		return q.anyKind()
	}
	return pick(q.dice, s).kind
}

// link compares a column of each scope, as a join or a correlation does.
func (q *query) link(left, right scope) string {
	for range 5 {
		if len(left) == 0 {
			break
		}
		a := pick(q.dice, left)
		if others := right.of(a.kind); len(others) > 0 {
			return a.name + q.oneOf(" = ", " = ", " = ", " = ", " = ", " < ", " <> ", " IS NOT DISTINCT FROM ") + pick(q.dice, others).name
		}
	}
	return q.scalar(slices.Concat(left, right), boolKind, 1)
}

func (q *query) subquery(outer scope, k kind) string {
	switch {
	case k == boolKind && q.chance(40):
		return "(" + q.maybe(40, "NOT ") + "EXISTS (" + q.table(outer, q.someKinds()) + "))"
	case k == boolKind && q.chance(15):
		a, b := q.kindIn(outer), q.kindIn(outer)
		return fmt.Sprintf("((%s, %s) %s (%s))", q.scalar(outer, a, 0), q.scalar(outer, b, 0), q.oneOf("IN", "NOT IN"), q.table(outer, []kind{a, b}))
	case k == boolKind:
		t := q.kindIn(outer)
		return fmt.Sprintf("(%s %s (%s))", q.scalar(outer, t, 1), q.oneOf("IN", "IN", "NOT IN", "> ANY", "<= ALL", "<> ANY", "= ALL"), q.table(outer, []kind{t}))
	case k == textKind && q.chance(20):
		return fmt.Sprintf("ARRAY(SELECT c1 FROM (%s) %s ORDER BY 1)::text", q.table(outer, []kind{q.anyKind()}), q.alias())
	case q.chance(65):
		from, own := q.fromWhere(outer)
		return "(SELECT " + q.aggregate(own, k) + from + ")"
	default:
		return fmt.Sprintf("(%s ORDER BY 1%s LIMIT 1%s)", q.body(outer, []kind{k}), q.direction(), q.maybe(20, " OFFSET 1"))
	}
}

// simpleAggregate can also be a window function. Its tail takes a FILTER or an OVER clause.
func (q *query) simpleAggregate(own scope, k kind, distinct, tail string) string {
	template, wrapper := pick(q.dice, anyKindAggregates), "%s"
	switch {
	case k == integerKind && q.chance(25):
		template, wrapper = "sum(#$I)", "%s::int8"
	case k == decimalKind && q.chance(40):
		template, wrapper = q.oneOf("avg(#$M)", "avg($I)", "var_pop($M)", "stddev(#$I)"), "round(%s, 2)"
	case k == boolKind || aggregateTemplates[k] != nil && q.chance(65):
		template = pick(q.dice, aggregateTemplates[k])
	}
	t := k
	if strings.HasPrefix(template, "count") {
		t = q.kindIn(own)
	}
	call := q.fill(strings.Replace(template, "#", distinct, 1), t, func(k kind) string { return q.scalar(own, k, q.IntN(2)) })
	if q.chance(15) {
		call += " FILTER (WHERE " + q.scalar(own, boolKind, 1) + ")"
	}
	return fmt.Sprintf(wrapper, call+tail)
}

// aggregate names only the columns of its own query: one of outer columns alone would belong to the outer query.
func (q *query) aggregate(own scope, k kind) string {
	value, direction := q.scalar(own, k, 0), q.direction()
	switch {
	case q.chance(3):
		// The aggregate is this query's, though it stands in a subquery.
		if key := own.of(k); len(key) > 0 && k != boolKind {
			return "(SELECT max(" + pick(q.dice, key).name + "))"
		}
		fallthrough
	case q.chance(80):
		return q.simpleAggregate(own, k, q.maybe(25, "DISTINCT "), "")
	case k == textKind && q.chance(50):
		return fmt.Sprintf("string_agg(%s%s::text, ',' ORDER BY %[2]s::text%s)", q.maybe(30, "DISTINCT "), value, direction)
	case k == textKind:
		return fmt.Sprintf("%s(%s ORDER BY %[2]s%s)::text", q.oneOf("array_agg", "jsonb_agg"), pick(q.dice, own).name, direction)
	case k == floatKind:
		return fmt.Sprintf("percentile_cont(%s) WITHIN GROUP (ORDER BY %s%s)", q.oneOf("0", "0.5", "1"), q.scalar(own, integerKind, 0), direction)
	case k == integerKind && q.chance(40):
		return fmt.Sprintf("%s(2) WITHIN GROUP (ORDER BY %s%s)", q.oneOf("rank", "dense_rank"), value, direction)
	default:
		return fmt.Sprintf("%s WITHIN GROUP (ORDER BY %s%s)", q.oneOf("mode()", "percentile_disc(0.5)", "percentile_disc(0.2)"), value, direction)
	}
}
