package dashboards

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	salesColumns = `(at timestamp, zoned timestamptz, day date, region text, kind text, shop int, qty int, big bigint,
		price numeric(10,2), loose numeric, score float8, paid bool)`
	shopsColumns = `(id int, area text, weight int)`
)

// generator draws rows, views, and queries that are close to those views. Its floats add up exactly.
type generator struct{ *rand.Rand }

func pick[T any](g generator, list ...T) T { return list[g.IntN(len(list))] }

// some keeps each element with a chance of one in n.
func some[T any](g generator, n int, list []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(T) bool { return g.IntN(n) > 0 })
}

// sale returns a row as cells of text, of which an empty one is null. Its times lie about the changes of the clocks in spring.
func (g generator) sale() []string {
	moment := func() string {
		return fmt.Sprintf("2025-%s %02d:%s", pick(g, "02-28", "03-01", "03-09", "03-30", "03-31", "04-01"), pick(g, 0, 1, 7, 23), pick(g, "00", "59"))
	}
	row := []string{
		moment(), moment() + "+00", moment()[:10], pick(g, "north", "south", "west"), pick(g, "a", "b"), fmt.Sprint(g.IntN(4)), fmt.Sprint(g.IntN(7) - 2),
		fmt.Sprint(g.Int64N(1 << 62)), fmt.Sprintf("%d.%02d", g.IntN(50), g.IntN(100)), pick(g, "1", "1.0", "1.00", "2.5", "-0.125"),
		fmt.Sprint(float64(g.IntN(64)) / 8), pick(g, "true", "false"),
	}
	const qty = 6 // which has no nulls, so that count(*) can stand for its count
	for i := range row {
		if i != qty && g.IntN(12) == 0 {
			row[i] = ""
		}
	}
	return row
}

func (g generator) shop() []string {
	return []string{pick(g, "0", "1", "2", "7", ""), pick(g, "inner", "outer", ""), fmt.Sprint(g.IntN(3))}
}

// dimension is a key of a view, with keys and conditions that it can express, and some that it cannot.
type dimension struct {
	key                 string
	derived, conditions []string
}

func timeDimension(key, column string, more ...string) dimension {
	d := dimension{key: key, derived: more}
	for _, form := range []string{
		"date_trunc('month', #)", "date_trunc('week', #)", "date_trunc('year', #)", "#::date", "extract(month FROM #)", "extract(dow FROM #)::int",
		"to_char(#, 'YYYY-MM')", "date_trunc('day', #)", "date_part('quarter', #)",
	} {
		d.derived = append(d.derived, strings.ReplaceAll(form, "#", column))
	}
	for _, form := range []string{
		"# >= '2025-03-01'", "# < '2025-03-31'", "# > '2025-03-09'", "# <= '2025-03-30 23:59:59.999999'", "# < '2025-04-01'", "# >= '2025-03-09 07:00'",
		"#::date = '2025-03-30'", key + " IS NOT NULL",
	} {
		d.conditions = append(d.conditions, strings.ReplaceAll(form, "#", column))
	}
	return d
}

var salesDimensions = []dimension{
	{"region", []string{"upper(region)", "region < 'o'"}, []string{"region <> 'west'", "region IN ('north', 'west')", "region IS NULL", "region = 'north'"}},
	{"kind", []string{"coalesce(kind, '-')"}, []string{"kind = 'a'", "kind IS DISTINCT FROM 'b'", "(kind = 'a' OR region = 'west')"}},
	{"shop", []string{"shop % 2"}, []string{"shop > 0", "shop <> 0 AND 6 / shop > 2", "shop IN (SELECT id FROM shops)", "NOT EXISTS (SELECT FROM shops o WHERE o.id = shop)"}},
	{"paid", []string{"NOT paid"}, []string{"paid", "paid IS NOT TRUE"}},
	{"loose", []string{"loose::text", "loose > 1"}, []string{"loose = 1", "scale(loose) = 0"}},
	timeDimension("day", "day", "day + 1"),
	timeDimension("date_trunc('month', day)", "day"),
	timeDimension("date_trunc('day', at)", "at"),
	timeDimension("date_trunc('hour', at)", "at", "extract(hour FROM at)"),
	timeDimension("date_trunc('week', at)::date", "at"),
	timeDimension("zoned::date", "zoned"),
	timeDimension("date_trunc('day', zoned)", "zoned"),
	timeDimension("date_trunc('hour', zoned)", "zoned", "extract(hour FROM zoned)"),
}

var areaDimension = dimension{"area", []string{"area IS NULL"}, []string{"area = 'inner'", "area IS NULL", "area <> 'inner'"}}

// measure is some columns of a view, with aggregates that they give.
type measure struct{ stored, derived []string }

var measures = []measure{
	{[]string{"count(*)"}, []string{"count(1)", "count(qty)", "count(*) FILTER (WHERE @)", "sum(CASE WHEN @ THEN 1 ELSE 0 END)", "sum(2.50)"}},
	{[]string{"sum(qty)", "count(*)"}, []string{"avg(qty)", "sum(qty) FILTER (WHERE @)", "sum(CASE WHEN @ THEN qty ELSE 0 END)"}},
	{[]string{"sum(price)", "count(price)"}, []string{"avg(price)", "sum(CASE WHEN @ THEN price END)", "round(avg(price), 1)"}},
	{[]string{"sum(big)", "count(*)"}, []string{"avg(big)"}},
	{[]string{"sum(loose)", "count(loose)"}, []string{"avg(loose)"}},
	{[]string{"sum(score)", "count(score)"}, []string{"avg(score)"}},
	{[]string{"sum(price * qty)"}, nil},
	{[]string{"min(at)", "max(price)"}, []string{"max(price) FILTER (WHERE @)"}},
	{[]string{"bool_or(paid)", "bit_and(qty)"}, nil},
	{[]string{"sum(qty) FILTER (WHERE paid)"}, nil},
	{[]string{"count(DISTINCT qty)", "avg(score)"}, nil},
	{[]string{"approx_count_distinct_state(big)"}, []string{"approx_count_distinct(big)"}},
}

// filters are a view's, each with others that are narrower, or are not.
var filters = [][]string{
	{"qty > 0", "qty > 0", "qty >= 0"},
	{"region IN ('north', 'south')", "region = 'north'", "region <> 'west'"},
	{"kind IS NOT NULL", "kind = 'a'"},
	{"shop <= 2", "shop < 2", "shop IN (0, 2)", "shop <= 3", "shop <> 3"},
}

var joins = []string{" JOIN shops ON id = shop", " LEFT JOIN shops ON id = shop", " LEFT JOIN shops ON id = shop AND weight > 0", " JOIN shops ON id < shop"}

// view has no measures if it does not group.
type view struct {
	join       string
	filters    [][]string
	dimensions []dimension
	measures   []measure
	options    string
}

func (g generator) view() (v view) {
	v.filters, v.dimensions = some(g, 8, filters), some(g, 5, salesDimensions)
	if g.IntN(3) == 0 {
		if v.join = pick(g, joins...); g.IntN(4) > 0 {
			v.dimensions = append(v.dimensions, areaDimension)
		}
	} else if g.IntN(2) == 0 && !slices.ContainsFunc(v.dimensions, func(d dimension) bool { return d.key == "shop" }) {
		v.dimensions = append(v.dimensions, salesDimensions[2])
	}
	if g.IntN(5) > 0 {
		v.measures = append(some(g, 3, measures), pick(g, measures...))
	} else {
		v.filters, v.options = append(v.filters, pick(g, filters...)), pick(g, "", " WITH (partitioned_by = 'bucket(2, qty)', sorted_by = 'qty')")
	}
	return v
}

func clause(keyword string, parts []string, separator string) string {
	if len(parts) == 0 {
		return ""
	}
	return " " + keyword + " " + strings.Join(parts, separator)
}

func (v view) sql() string {
	var keys, columns, conditions []string
	for _, d := range v.dimensions {
		keys = append(keys, d.key)
	}
	columns = slices.Clone(keys)
	for _, m := range v.measures {
		columns = append(columns, m.stored...)
	}
	for i := range columns {
		columns[i] += fmt.Sprint(" c", i)
	}
	for _, f := range v.filters {
		conditions = append(conditions, f[0])
	}
	if v.measures == nil {
		keys, columns = nil, append(columns, "qty", "price", "score")
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM sales" + v.join + clause("WHERE", conditions, " AND ") + clause("GROUP BY", keys, ", ")
}

// query draws one that the view can mostly serve. Now and then it takes a part from elsewhere.
func (g generator) query(v view) string {
	strays := func() bool { return g.IntN(25) == 0 }
	dimensions, join := slices.Clone(v.dimensions), v.join
	if strays() || len(dimensions) == 0 && g.IntN(4) == 0 {
		dimensions = append(dimensions, pick(g, salesDimensions...))
	}
	if hasShop := slices.ContainsFunc(dimensions, func(d dimension) bool { return d.key == "shop" }); join == "" && hasShop && g.IntN(2) == 0 || strays() {
		join, dimensions = pick(g, joins...), append(dimensions, areaDimension)
	}
	var keys, conditions, aggregates []string
	for _, f := range v.filters {
		if !strays() {
			conditions = append(conditions, pick(g, f[0], f[0], pick(g, f...)))
		}
	}
	for _, d := range dimensions {
		// Which of some equal numerics stands for a group is not defined.
		if key := pick(g, d.key, pick(g, d.derived...)); g.IntN(2) == 0 && key != "loose" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
		if g.IntN(4) == 0 {
			conditions = append(conditions, pick(g, d.conditions...))
		}
	}
	from := " FROM sales" + join + clause("WHERE", conditions, " AND ")
	if v.measures == nil && g.IntN(2) == 0 {
		return "SELECT " + strings.Join(append(keys, "qty", "price * 2"), ", ") + from
	}
	for range 1 + g.IntN(3) {
		aggregates = append(aggregates, g.aggregate(v, dimensions, join != "", strays()))
	}
	grouping := clause("GROUP BY", keys, ", ")
	if len(keys) > 0 && g.IntN(6) == 0 {
		grouping = " GROUP BY " + pick(g, "ROLLUP", "CUBE") + " (" + strings.Join(keys, ", ") + ")"
	}
	if g.IntN(8) == 0 {
		grouping += " HAVING " + aggregates[0] + " IS NOT NULL"
	}
	return "SELECT " + strings.Join(append(keys, aggregates...), ", ") + from + grouping
}

func (g generator) aggregate(v view, dimensions []dimension, joined, stray bool) string {
	condition, key := "true", "1"
	if len(dimensions) > 0 {
		condition, key = pick(g, pick(g, dimensions...).conditions...), pick(g, dimensions...).key
	}
	m := pick(g, measures...)
	if v.measures != nil && !stray {
		m = pick(g, v.measures...)
	} else if !stray {
		m = pick(g, measures[:3]...)
	}
	choices := slices.Concat(m.stored, m.derived, m.derived)
	if g.IntN(6) == 0 {
		choices = []string{"count(DISTINCT " + key + ")", "count(" + key + ")", "max((" + key + ")::text) FILTER (WHERE @)"}
	} else if joined && g.IntN(6) == 0 {
		choices = []string{"sum(weight)", "avg(weight)", "min(area)", "string_agg(DISTINCT area, ',' ORDER BY area)"}
	}
	return strings.ReplaceAll(pick(g, choices...), "@", condition)
}
