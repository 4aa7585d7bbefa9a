package shortcuts

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/tests/internal/sqltest"
)

var (
	queries = flag.Int("queries", 80, "how many random queries to compare")
	seed    = flag.Uint64("seed", 1, "the seed of the queries")
)

// randomQuery aggregates sales, alone or joined. It cannot fail, and its sums are exact.
func randomQuery(r *rand.Rand) string {
	join := func() string { return pick(r, "JOIN", "JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN") }
	from, keys := "sales", []string{"item", "shop", "units", "day", "part", "id % 3"}
	if r.IntN(2) == 0 {
		from, keys = from+" "+join()+" shops USING (shop)", append(keys, "region", "region", "size")
	}
	if r.IntN(4) == 0 {
		from, keys = from+" "+join()+" tags USING (item)", append(keys, "tag", "tag")
	}
	var outputs, places []string
	for range r.IntN(3) {
		outputs, places = append(outputs, pick(r, keys...)), append(places, fmt.Sprint(len(places)+1))
	}
	grouping := cmp.Or(strings.Join(places, ", "), "()")
	for range 1 + r.IntN(3) {
		calls := pick(r, "count(*)", "count($)", "sum($)", "avg($)", "min($)", "max($)", "max(note)", "sum(coalesce($, 1))",
			"count(DISTINCT $)", "sum(DISTINCT $)", "sum($) FILTER (WHERE units > 9)", "sum($ + 1), sum(2 * $), avg(5 - $)",
			"sum(CASE WHEN # THEN $ END), count(CASE WHEN # THEN $ END)", "sum(CASE WHEN # THEN $ ELSE 0 END)", "sum(CASE WHEN # THEN 1 ELSE 0 END)",
			"avg($) FILTER (WHERE #), min($)", "sum(($ - price) / 3)")
		calls = strings.ReplaceAll(calls, "#", pick(r, keys...)+" IS "+pick(r, "NULL", "NOT NULL"))
		outputs = append(outputs, strings.ReplaceAll(calls, "$", pick(r, "id", "units", "price", "item")))
	}
	where := pick(r, "true", "true", "true", "units > 3", "day IS NULL", "id % 5 > 0", "item < 0", "shop <> 9 OR units IS NULL")
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s GROUP BY %s", strings.Join(outputs, ", "), from, where, grouping)
}

// Several rules fire only on more rows than the other random tests have.
func TestRandomAggregatesAgreeWithEveryRuleOff(t *testing.T) {
	conn, r := open(t, 3), rand.New(rand.NewPCG(*seed, 0)) //nolint:gosec // repeatable, not secret
	reference := conn.Server.Connect(t, "pail.disabled_rules=all")
	unfired := map[string]*sqltest.Conn{}
	for _, r := range []rule.Rule{rule.Preaggregate, rule.SplitDistinct, rule.FactorSums, rule.FilterCases, rule.PushFilters} {
		unfired[r.Name] = conn.Server.Connect(t, "pail.disabled_rules="+r.Name)
	}
	for range *queries {
		sql := randomQuery(r)
		if got, want := conn.Must(sql), reference.Must(sql); !slices.Equal(got.SortedLines(), want.SortedLines()) {
			t.Errorf("%s\ngave %.500s\nwant %.500s\n%s", sql, got, want, explain(conn, sql))
		}
		maps.DeleteFunc(unfired, func(_ string, without *sqltest.Conn) bool { return explain(without, sql) != explain(conn, sql) })
	}
	if len(unfired) > 0 {
		t.Errorf("no query reached %v", slices.Sorted(maps.Keys(unfired)))
	}
}
