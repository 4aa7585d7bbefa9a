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

		// A row of nulls counts here.
		{"shop, count(*), sum(units)", "shops LEFT JOIN sales USING (shop)", "GROUP BY 1", false},
		{"shop, sum(coalesce(units, 1))", "shops LEFT JOIN sales USING (shop)", "GROUP BY 1", false},
		{"region, count(*), sum(units)", "sales FULL JOIN shops USING (shop)", "GROUP BY 1", false},
		// Only rows that the join drops would divide by zero.
		{"tag, sum(100 / item)", "sales JOIN tags USING (item)", "GROUP BY 1", false},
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
