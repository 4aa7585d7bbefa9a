package shortcuts

import (
	"strings"
	"testing"
)

func TestOnlyTheLeadersOfEachPartitionAreSorted(t *testing.T) {
	conn := open(t, 3)
	for _, c := range []struct {
		calls, condition string
		strategy         string
	}{
		{"row_number() OVER (PARTITION BY shop ORDER BY price DESC, id) AS n", "n <= 3", "top 3 of each"},
		{"row_number() OVER (PARTITION BY shop, item ORDER BY day, id) AS n", "n = 2", "top 2 of each"},
		{"row_number() OVER (PARTITION BY note ORDER BY weight, id DESC) AS n", "n < 6 AND n > 2", "top 5 of each"},
		{"row_number() OVER (ORDER BY price NULLS FIRST, id) AS n", "n <= 90", "top 90 of each"},
		{"rank() OVER (PARTITION BY item ORDER BY units DESC NULLS LAST) AS n", "n = 1", "top 1 of each"},
		{"rank() OVER (PARTITION BY item ORDER BY note DESC) AS n", "n <= 7", "top 7 of each"},
		{"rank() OVER (PARTITION BY item ORDER BY price / 3) AS n", "n <= 7", "top 7 of each"},
		{"rank() OVER (PARTITION BY shop ORDER BY units > 5, id) AS n", "n <= 2", "top 2 of each"},
		{"dense_rank() OVER (PARTITION BY item ORDER BY units) AS n", "n <= 2", ""},
		{"row_number() OVER (PARTITION BY item ORDER BY id) AS n", "n > 2090", ""},
		{"row_number() OVER (PARTITION BY item ORDER BY id) AS n", "n <> 1 AND id < 200", ""},
		{"row_number() OVER (PARTITION BY item ORDER BY id) AS n", "n = 1 OR id = 5000", ""},
		{"row_number() OVER w AS n, lead(id) OVER w AS next", "n = 1", ""},
	} {
		sql := "SELECT * FROM (SELECT id, " + c.calls + " FROM sales WINDOW w AS (PARTITION BY item ORDER BY id) @) s WHERE " + c.condition
		checkAnswer(t, conn, sql)
		if plan := explain(conn, unfenced(sql)); !strings.Contains(plan, c.strategy) || c.strategy == "" && strings.Contains(plan, "of each") {
			t.Errorf("%s\nwant the strategy %q in\n%s", sql, c.strategy, plan)
		}
	}
}

func TestASortOnFurtherKeysKeepsTiedRanks(t *testing.T) {
	checkAnswer(t, open(t, 3), `
		SELECT * FROM (SELECT id, rank() OVER (PARTITION BY item ORDER BY units) AS n
		               FROM (SELECT * FROM sales WHERE item = 3 ORDER BY units, id) sorted @) s WHERE n = 1`)
}

func TestDistinctOnSortsOnlyLeaders(t *testing.T) {
	conn := open(t, 3)
	const sql = "SELECT DISTINCT ON (shop) shop, id FROM sales ORDER BY shop, day DESC NULLS LAST, id"
	want := conn.Must("SELECT shop, (array_agg(id ORDER BY day DESC NULLS LAST, id))[1] AS id FROM sales GROUP BY 1 ORDER BY 1")
	if got := conn.Must(sql); got.String() != want.String() {
		t.Errorf("gave %s\nwant %s", got, want)
	}
	if plan := explain(conn, sql); !strings.Contains(plan, "top 1 of each") {
		t.Errorf("all rows are sorted:\n%s", plan)
	}
}
