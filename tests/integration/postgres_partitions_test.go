//go:build integration

package integration

import (
	"fmt"
	"strings"
)

// partitioned makes a table with a partition for each bound.
func (u *upstream) partitioned(name, definition string, bounds ...string) {
	u.Helper()
	u.exec("CREATE TABLE " + name + " " + definition)
	for i, bound := range bounds {
		if bound != "DEFAULT" {
			bound = "FOR VALUES " + bound
		}
		u.exec(fmt.Sprintf("CREATE TABLE %s_%d PARTITION OF %[1]s %[3]s", name, i, bound))
	}
}

func hashBounds(modulus int) (bounds []string) {
	for remainder := range modulus {
		bounds = append(bounds, fmt.Sprintf("WITH (MODULUS %d, REMAINDER %d)", modulus, remainder))
	}
	return bounds
}

// upstreamHashes has pail check each row's partition by its own hash.
func upstreamHashes(u *upstream) {
	keys := []string{
		"g::int2", "g * 7919", "g * 9876543210987", "g > 0", "repeat('é', g % 9) || repeat('x', g + 40)", "(g || ' ')::char(9)", "g::varchar",
		"md5(g::text)::uuid", "substr(sha256(g::text::bytea), 1, abs(g))", "time '12:00' + g * interval '1.1 s'",
		"CASE g WHEN 0 THEN 'infinity' WHEN 1 THEN '-infinity' ELSE date '2000-01-01' + g END",
		"CASE g WHEN 0 THEN 'infinity' ELSE timestamp '2000-01-01' + g * interval '1 day' END", "to_timestamp(g * 1e7)",
	}
	for i, key := range keys {
		name := fmt.Sprint("t", i)
		u.exec("CREATE TEMP TABLE like_" + name + " AS SELECT CASE WHEN g <> 5 THEN " + key + " END AS k, nullif(g % 4, 0) AS j FROM generate_series(-40, 40) g")
		u.partitioned(name, "(LIKE like_"+name+") PARTITION BY HASH (k, j)", hashBounds(5)...)
		u.exec("INSERT INTO " + name + " TABLE like_" + name)
	}
	c := u.pail()
	for i, key := range keys {
		sql := fmt.Sprintf("SELECT k, j, count(*) OVER (PARTITION BY k, j) FROM t%d", i)
		if u.same(c, sql); u.facts(c, sql).Shuffles != 0 {
			u.Errorf("%s gives no layout", key)
		}
	}
}

func upstreamPartitions(u *upstream) {
	const columns = "(k int, s text, d date) PARTITION BY "
	ranges := []string{"FROM (MINVALUE) TO (-5)", "FROM (100) TO (200)", "FROM (0) TO (100)", "DEFAULT"}
	u.partitioned("hash4", columns+"HASH (k)", hashBounds(4)...)
	u.partitioned("hash8", "(k int8, s text, d date) PARTITION BY HASH (k)", hashBounds(8)...)
	u.partitioned("hash3", columns+"HASH (k)", hashBounds(3)...)
	u.partitioned("uneven", columns+"HASH (k)", "WITH (MODULUS 2, REMAINDER 0)", "WITH (MODULUS 4, REMAINDER 1)", "WITH (MODULUS 4, REMAINDER 3)")
	u.partitioned("ranges", columns+"RANGE (k)", ranges...)
	u.partitioned("shifted", columns+"RANGE (k)", "FROM (MINVALUE) TO (-5)", "FROM (0) TO (101)", "FROM (101) TO (200)", "DEFAULT")
	u.partitioned("nested", columns+"RANGE (k)", ranges[2], ranges[0], "DEFAULT", ranges[1]+" PARTITION BY HASH (s)")
	u.exec(`CREATE TABLE nested_a PARTITION OF nested_3 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE nested_b PARTITION OF nested_3 FOR VALUES WITH (MODULUS 2, REMAINDER 1)`)
	u.partitioned("lists", columns+"LIST (s)", "IN ('a', 'B')", "IN ('c', NULL)", "DEFAULT")
	u.partitioned("relisted", columns+"LIST (s)", "DEFAULT", "IN (NULL, 'c')", "IN ('B', 'a')")
	u.partitioned("english", columns+"RANGE (s)", "FROM (MINVALUE) TO ('c')", "DEFAULT")
	u.partitioned("bytes", columns+`RANGE (s COLLATE "C")`, "FROM (MINVALUE) TO ('c')", "DEFAULT")
	u.partitioned("pairs", columns+"RANGE (d, k)", "FROM (MINVALUE, MINVALUE) TO ('2024-01-03', 50)", "FROM ('2024-01-03', 50) TO ('2024-01-05', MAXVALUE)", "DEFAULT")
	u.partitioned("computed", columns+"LIST ((k % 2))", "IN (0)", "DEFAULT")
	u.exec("CREATE TABLE whole (k int, s text, d date)")
	tables := strings.Fields("hash4 hash8 hash3 uneven ranges shifted nested lists relisted english bytes pairs computed whole")
	for _, name := range tables {
		u.exec("INSERT INTO " + name + ` SELECT nullif(g / 2, 7), ('{a,B,c,D,e}'::text[])[g % 6], date '2024-01-01' + nullif(g % 9, 8) FROM generate_series(-20, 450) g`)
	}
	u.exec("ANALYZE")
	c := u.pail()
	c.Must("CREATE TEMP TABLE here AS TABLE whole")
	u.exec("CREATE TEMP TABLE here AS TABLE whole")

	for join, shuffles := range map[string]int{
		"hash4 JOIN hash8 USING (k)": 0, "hash4 FULL JOIN uneven USING (k)": 0, "ranges LEFT JOIN nested USING (k)": 0, "lists JOIN relisted USING (s)": 0,
		"hash4 JOIN hash3 USING (k)": 1, "ranges JOIN shifted USING (k)": 1, "ranges JOIN hash4 USING (k)": 1,
		"hash8 FULL JOIN here USING (k)": 1, "nested FULL JOIN here USING (k)": 1, "lists FULL JOIN here USING (s)": 1,
		"bytes JOIN here USING (s)": 1, "pairs JOIN here USING (d, k)": 1, "english JOIN here USING (s)": 2, "computed JOIN here USING (k)": 2,
	} {
		sql := "SELECT * FROM " + join
		if u.same(c, sql); u.facts(c, sql).Shuffles != shuffles {
			u.Errorf("%s: want %d shuffles\n%s", sql, shuffles, c.Must("EXPLAIN "+sql))
		}
	}
	if plan := c.Must("EXPLAIN SELECT * FROM hash4 JOIN hash8 USING (k)").String(); !strings.Contains(plan, "kept_local (cost)") {
		u.Errorf("no word of why the join runs here:\n%s", plan)
	}
	for from, parts := range map[string]int{
		"hash8": 8, "hash8 WHERE k = 3": 1, "uneven WHERE k = 3": 1, "hash4 WHERE k > 3": 4, "ranges WHERE k = 100": 1, "ranges WHERE k >= 100": 2,
		"ranges WHERE k IS NULL": 1, "nested": 5, "nested WHERE k = 150 AND s = 'a'": 1, "lists WHERE s IS NULL": 1, "lists WHERE s IN ('a', 'c')": 2,
		"pairs WHERE d > '2024-01-05'": 1, "computed": 2, "computed WHERE k = 1": 1,
	} {
		if got := u.facts(c, "SELECT * FROM "+from).Files; got != parts {
			u.Errorf("%s reads %d partitions, want %d", from, got, parts)
		}
	}
	var queries []string
	for _, name := range tables {
		for _, filter := range []string{
			"true", "k IN (-5, -6, 0, 99, 100, 200, 5000000000)", "k <= 0 OR k >= 199", "k > 99 AND k < 101", "k IS NULL OR s IS NULL", "k <> 3 AND s > 'B'",
			"s = 'D'", "s < 'c'", "d = '2024-01-03' AND k = 50", "d >= '2024-01-05'", "d <= '2024-01-03' AND k > 60",
		} {
			queries = append(queries, "SELECT * FROM "+name+" WHERE "+filter)
		}
	}
	u.sameAsCopies(c, tables, queries...)
}

// upstreamPartitionRights checks that reading partitions apart neither needs nor gains rights.
func upstreamPartitionRights(u *upstream) {
	for _, name := range []string{"parent_only", "policed", "children_only"} {
		u.partitioned(name, "(k int) PARTITION BY HASH (k)", hashBounds(2)...)
		u.exec("INSERT INTO " + name + " SELECT generate_series(1, 9)")
	}
	u.exec(`CREATE ROLE clerk LOGIN; GRANT SELECT ON parent_only, policed, policed_0, policed_1, children_only_0, children_only_1 TO clerk;
		ALTER TABLE policed ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON policed USING (k < 3)`)
	c := u.pail()
	c.Must("ALTER USER MAPPING FOR PUBLIC SERVER up OPTIONS (SET user 'clerk')")
	u.same(c, "TABLE parent_only")
	u.wantRows(c, "TABLE policed", "1", "2")
	u.wantError(c.Run("TABLE children_only"), "42501", "children_only")
}
