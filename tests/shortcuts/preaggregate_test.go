package shortcuts

import (
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

func groupsEarly(conn *sqltest.Conn, sql string) bool {
	return strings.Count(explain(conn, unfenced(sql)), "Aggregate") > strings.Count(explain(conn, fenced(sql)), "Aggregate")
}

func TestAggregationBelowJoins(t *testing.T) {
	conn := open(t, 3)
	for _, c := range []struct {
		selected, from, rest string
		early                bool
	}{
		{"region, count(*), count(units), sum(units), avg(units), sum(price), avg(price), min(note), max(weight)", "sales JOIN shops USING (shop)", "GROUP BY 1", true},
		{"tag, count(*), sum(price) FILTER (WHERE units > 9)", "sales JOIN tags USING (item)", "GROUP BY 1", true},
		{"tag, region, count(*), sum(units)", "sales JOIN tags USING (item) LEFT JOIN shops USING (shop)", "GROUP BY 1, 2", true},
		{"count(*), avg(units)", "sales LEFT JOIN shops USING (shop) WHERE coalesce(size, 0) <> item", "", true},
		{"shop, count(units), sum(units), avg(price)", "shops LEFT JOIN sales USING (shop)", "GROUP BY 1", true},
		{"count(*), sum(units)", "sales JOIN (SELECT shop + 1000 AS shop FROM shops) far USING (shop)", "", true},
		{"size, sum(CASE WHEN region = 1 THEN price END), sum(CASE WHEN region > 4 THEN units ELSE 0 END), count(*)", "sales JOIN shops USING (shop)", "GROUP BY 1", true},
		{"size, count(*) FILTER (WHERE region = 99), avg(price) FILTER (WHERE region IS NULL), max(note)", "sales LEFT JOIN shops USING (shop)", "GROUP BY 1", true},
		{"region, sum((price * units - 1) / 3)", "sales JOIN shops USING (shop)", "GROUP BY 1", true},

		// A row of nulls counts here.
		{"shop, count(*), sum(units)", "shops LEFT JOIN sales USING (shop)", "GROUP BY 1", false},
		{"shop, sum(coalesce(units, 1))", "shops LEFT JOIN sales USING (shop)", "GROUP BY 1", false},
		{"region, count(*), sum(units)", "sales FULL JOIN shops USING (shop)", "GROUP BY 1", false},
		// Only rows that the join drops would divide by zero.
		{"tag, sum(100 / item)", "sales JOIN tags USING (item)", "GROUP BY 1", false},
		{"tag, sum(price / item)", "sales JOIN tags USING (item)", "GROUP BY 1", false},
		{"tag, count(*) FILTER (WHERE random() < 2)", "sales JOIN tags USING (item)", "GROUP BY 1", false},
		{"tag, count(*)", "sales LEFT JOIN tags ON sales.item = tags.item AND random() < 2 + sales.item + tags.item", "GROUP BY 1", false},
		{"region, sum(weight)", "sales JOIN shops USING (shop)", "GROUP BY 1", false},
		{"region, sum(units), max(size)", "sales JOIN shops USING (shop)", "GROUP BY 1", false},
		// Equal numbers with different scales must stay apart until they are cast.
		{"scaled::text, count(*)", "(SELECT round(item, units % 3) AS scaled FROM sales) s LEFT JOIN tags ON scaled = item", "GROUP BY 1", false},
	} {
		sql := "SELECT " + c.selected + " FROM (SELECT * FROM " + c.from + " @) joined " + c.rest
		checkAnswer(t, conn, sql)
		if groupsEarly(conn, sql) != c.early {
			t.Errorf("%s\nwant grouping before the join to be %t in\n%s", sql, c.early, explain(conn, unfenced(sql)))
		}
	}
}

func TestPivotsGiveWhatTheirCasesDo(t *testing.T) {
	conn := open(t, 3)
	for _, calls := range []string{
		// The groups of units include one whose rows all pass with a null, and others whose rows all fail.
		"sum(CASE WHEN units IS NULL THEN units ELSE 0 END), sum(CASE WHEN units = 3 THEN price ELSE 0 END), sum(CASE WHEN units = 3 THEN 1 ELSE 0 END)",
		"sum(CASE WHEN item = 1 THEN units ELSE 0.00 END), sum(CASE WHEN item = 1 THEN id::int8 ELSE 0 END), avg(CASE WHEN item = 1 THEN price ELSE 0 END)",
		"sum(CASE WHEN units = 0 THEN -0.0::float8 ELSE 0 END), sum(DISTINCT CASE WHEN item < 9 THEN item ELSE 0 END)",
		"sum(DISTINCT CASE WHEN item < 9 THEN 1 ELSE 0 END), sum(CASE WHEN item < 9 THEN price END) FILTER (WHERE shop > 100)",
		"count(DISTINCT CASE WHEN item < 9 THEN shop END), max(CASE WHEN item > 0 THEN 100 / item END), cardinality(array_agg(CASE WHEN item = 1 THEN id END))",
	} {
		checkAnswer(t, conn, "SELECT units, "+calls+" FROM sales GROUP BY 1")
		checkAnswer(t, conn, "SELECT "+calls+" FROM sales WHERE id % 2 = 2")
	}
}
