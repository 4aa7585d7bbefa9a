package layouts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/parquettest"
	"github.com/pail/pail/tests/internal/sqltest"
)

// knownTables have nulls, duplicate keys and empty buckets. Most have the same rows, in different layouts.
func knownTables() []spec {
	rows := func(first, keys int) (rows [][]string) {
		for i := range 48 {
			row := []string{strconv.Itoa(first + i*5%keys), strconv.Itoa(i % 3), strconv.Itoa(first%2 + i%2), strconv.Itoa(i%7 - 1)}
			if i%11 < len(row) {
				row[i%11] = null
			}
			rows = append(rows, row)
		}
		return rows
	}
	bucketed := func(name, by string, count int, sortedBy string) spec {
		return spec{name: name, keyType: types.Int4, rows: rows(0, 12), layout: parquettest.Layout{BucketedBy: by, BucketCount: count, SortedBy: sortedBy}}
	}
	with := func(s spec, change func(*spec)) spec {
		change(&s)
		return s
	}
	return []spec{
		bucketed("a", "k", 4, "k, v"), bucketed("by8", "k", 8, "k"), bucketed("by12", "k", 12, ""), bucketed("by18", "k", 18, ""),
		bucketed("pairs", "k, j", 4, ""), bucketed("plain", "", 0, ""), bucketed("by_j", "j", 4, ""), bucketed("falling", "k", 4, "k DESC"),
		with(bucketed("b", "k", 4, "k"), func(s *spec) { s.rows = rows(7, 9) }),
		with(bucketed("split", "k", 4, "k, v"), func(s *spec) { s.copies = 2 }),
		with(bucketed("skewed", "k", 4, "k"), func(s *spec) { s.rows = append(rows(1, 1), rows(0, 12)...) }),
		with(bucketed("empty", "k", 4, "k"), func(s *spec) { s.rows = nil }),
		with(bucketed("hive1", "k", 4, "k"), func(s *spec) { s.layout.Hive = layout.HiveHash1 }),
		with(bucketed("hive2", "k", 4, "k"), func(s *spec) { s.layout.Hive = layout.HiveHash2 }),
		with(bucketed("wide", "k", 4, ""), func(s *spec) { s.keyType = types.Int8 }),
		with(bucketed("cents", "k", 4, ""), func(s *spec) { s.keyType = types.NumericOf(9, 2) }),
		with(bucketed("mills", "k", 4, ""), func(s *spec) { s.keyType = types.NumericOf(9, 3) }),
		with(bucketed("words", "k", 4, ""), func(s *spec) { s.keyType = types.Text }),
		with(bucketed("folders", "", 0, ""), func(s *spec) { s.folders = []string{"r", "j"} }),
		with(bucketed("equal_folders", "", 0, ""), func(s *spec) {
			s.folders, s.rows = []string{"r", "j"}, [][]string{{"1", "0", "0", "1"}, {"2", "1", "1", "2"}, {"3", "0", "1", "3"}, {"4", "1", "0", "4"}}
		}),
		with(bucketed("other_folders", "", 0, ""), func(s *spec) { s.folders, s.rows = []string{"r"}, rows(1, 12) }),
	}
}

// known is a query of a kind that some engine has answered wrongly.
type known struct {
	kind, sql string
	// plan are texts that EXPLAIN must have, or lack if they start with "!": they show that the query reaches the optimization.
	plan []string
	// rows, if set, is the answer. Otherwise the answer is the one with the optimizations off.
	rows string
}

const (
	shuffle   = "Exchange [hash]"
	noShuffle = "!" + shuffle
	fused     = "shares another's scan"
	unmerged  = "!merged"
)

func has(texts ...string) []string { return texts }

func knownLayoutFaults() []known {
	return []known{
		{"two keys tied to one", "SELECT * FROM equal_folders a LEFT JOIN equal_folders b ON a.r = b.r AND a.j = b.r", has(noShuffle), ""},
		{"union interleaves", "SELECT k, count(*) FROM (SELECT k FROM a UNION ALL SELECT k FROM b) u GROUP BY k", has("interleave", noShuffle), ""},
		{"union with the key in another position", "SELECT k, sum(j) FROM (SELECT k, j FROM a UNION ALL SELECT j, k FROM b) u GROUP BY k", has("concatenate", shuffle), ""},
		{"padded by a left join", "SELECT b.k, count(*) FROM a LEFT JOIN b ON a.k = b.k GROUP BY b.k", has(shuffle), ""},
		{"padded by a right join", "SELECT b.k, count(*) FROM b RIGHT JOIN a ON a.k = b.k GROUP BY b.k", has(shuffle), ""},
		{"padded by a join that builds its preserved side", "SELECT s.k, count(*) FROM (SELECT * FROM b WHERE v > 3) b LEFT JOIN skewed s ON s.k = b.k GROUP BY s.k", has("Right", shuffle), ""},
		{"padded by a full join", "SELECT a.k, count(*) FROM a FULL JOIN b ON a.k = b.k GROUP BY a.k", has(shuffle), ""},
		{"padded key in a null-safe join", "SELECT count(*) FROM a LEFT JOIN b ON a.k = b.k JOIN by8 c ON c.k IS NOT DISTINCT FROM b.k", has(shuffle), ""},
		{"constant slot", "SELECT p.v, a.v FROM pairs p JOIN a ON p.k = a.k WHERE p.j = 1", has(shuffle), ""},
		{"constant slot through a full join", "SELECT coalesce(p.k, a.k), count(*) FROM (SELECT * FROM pairs WHERE j = 1) p FULL JOIN a ON p.k = a.k GROUP BY 1", has(shuffle), ""},
		{"constant of a padded side", "SELECT p.j, count(*) FROM (SELECT * FROM by_j WHERE j = 1) p FULL JOIN by_j q ON p.j = q.j GROUP BY 1", has(shuffle), ""},
		{"constant of a padded side in an order", `SELECT k, j FROM (SELECT s.k, q.j FROM skewed s FULL JOIN (SELECT * FROM a WHERE j = 1) q ON s.k = q.k AND s.v = q.v
			ORDER BY s.k OFFSET 0) x ORDER BY j, k`, has("!needs no sort"), ""},
		{"keys crossed", "SELECT p.v, q.v FROM pairs p JOIN pairs q ON p.k = q.j AND p.j = q.k", has(shuffle), ""},
		{"folded counts joined", `SELECT count(*), sum(x.v + y.v) FROM (SELECT p.k, p.v FROM by12 p FULL JOIN by8 q ON p.k = q.k) x
			FULL JOIN (SELECT p.k, q.v FROM by12 p FULL JOIN by18 q ON p.k = q.k) y ON x.k = y.k`, has("into 4", "into 6", "into 2", noShuffle), ""},
		{"folded counts united", `SELECT k, count(*) FROM (SELECT p.k FROM by12 p JOIN by8 q ON p.k = q.k
			UNION ALL SELECT p.k FROM by12 p JOIN by18 q ON p.k = q.k) u GROUP BY k`, has("into 2", noShuffle), ""},
		{"int4 against int8", "SELECT a.v, w.v FROM a JOIN wide w ON a.k = w.k", has(shuffle), ""},
		{"Hive's buckets", "SELECT x.k, count(*) FROM hive2 x JOIN hive2 y ON x.k = y.k GROUP BY 1", has("hive2_hash", noShuffle), ""},
		{"Hive's buckets pruned", "SELECT v FROM hive1 WHERE k IN (1, 5)", has("Files: 1"), ""},
		{"Spark's hash against Hive's", "SELECT a.v, h.v FROM a JOIN hive1 h ON a.k = h.k", has(shuffle, "different hashes"), ""},
		{"Hive's two hashes", "SELECT x.v, y.v FROM hive1 x FULL JOIN hive2 y ON x.k = y.k", has(shuffle, "different hashes"), ""},
		{"a wider key shuffled into Hive's buckets", "SELECT h.v, p.v FROM hive2 h JOIN plain p ON h.k = p.v * 2", has("hive2_hash", shuffle), ""},
		{"two decimal scales", "SELECT c.v, m.v FROM cents c JOIN mills m ON c.k = m.k", has(shuffle), ""},
		{"a string shuffled into buckets", "SELECT w.v, p.v FROM words w JOIN plain p ON w.k = p.k::text", has("spark_hash", shuffle), ""},
		{"folders that differ", "SELECT f.r, o.r, count(*) FROM folders f FULL JOIN other_folders o ON f.r = o.r GROUP BY f.v, 1, 2", has("keyed(r) into 4"), ""},
		{"folders with key filters", "SELECT f.v, o.v FROM folders f JOIN other_folders o ON f.r = o.r WHERE o.v = 2", has("Key Filters", noShuffle), ""},
		{"folders against a hash", "SELECT f.v, b.v FROM folders f FULL JOIN by_j b ON f.j = b.j", has(shuffle), ""},
		{"shuffled onto folders", "SELECT f.v, p.k FROM other_folders f FULL JOIN plain p ON f.r = p.k", has("keyed(r) into 4", shuffle), ""},
		{"some of the folders", "SELECT j, count(*) FROM folders GROUP BY j", has("Regroup", noShuffle), ""},
		{"skewed join, then DISTINCT", "SELECT DISTINCT s.k FROM skewed s JOIN a ON s.k = a.k", has(noShuffle), ""},
		{"skewed join, then row_number", "SELECT s.k, row_number() OVER (PARTITION BY s.k) FROM skewed s JOIN a ON s.k = a.k", has(noShuffle), ""},
		{"grand total", "SELECT count(*) FROM (SELECT k, grouping(k) AS g FROM a GROUP BY ROLLUP (k)) x WHERE g = 1", nil, "1"},
		{"rollup regrouped", "SELECT k, count(*) FROM (SELECT k, sum(v) FROM a GROUP BY ROLLUP (k)) x GROUP BY k", has(shuffle), ""},
		{"no files", "SELECT count(*), sum(v) FROM empty", nil, `0|\N`},
		{"preserved side broadcast", "SET LOCAL pail.broadcast_threshold = '1GB'; SELECT p.k, s.v FROM (SELECT * FROM plain WHERE v = 2) p LEFT JOIN skewed s ON s.k = p.k + 5", has("broadcast", "Right"), ""},
		{"full join broadcast", "SET LOCAL pail.broadcast_threshold = '1GB'; SELECT s.k, count(*) FROM plain p FULL JOIN skewed s ON s.k = p.k + 5 GROUP BY 1", has("broadcast", "Full"), ""},
		{"merge join", "SELECT a.k, a.v, b.v FROM a LEFT JOIN b ON a.k = b.k", has("[merge]"), ""},
		{"merge join downwards", "SELECT x.k, x.v, y.v FROM falling x JOIN falling y ON x.k = y.k", has("[merge]"), ""},
		{"sorted in opposite directions", "SELECT a.k, a.v, f.v FROM a JOIN falling f ON a.k = f.k", has("![merge]"), ""},
	}
}

func knownOrderFaults() []known {
	return []known{
		{"two files in a bucket, ORDER BY", "SELECT k, v FROM split ORDER BY k NULLS FIRST, v NULLS FIRST", has("!Sort"), ""},
		{"two files in a bucket, LIMIT", "SELECT k FROM split WHERE k > 0 ORDER BY k LIMIT 5", has("!Sort"), "1 1 1 1 2"},
		{"two files in a bucket, window", "SELECT k, v, rank() OVER (PARTITION BY k ORDER BY v NULLS FIRST) FROM split", has("needs no sort"), ""},
		{"two files in a bucket, grouping", "SELECT k, count(*) FROM split GROUP BY k", has("!streaming"), ""},
		{"folded buckets, window", "SELECT c.k, count(*) OVER (PARTITION BY c.k) FROM by8 c WHERE EXISTS (SELECT FROM a WHERE a.k = c.k)", has("Regroup", "Sort"), ""},
		{"null position", "SELECT k FROM a ORDER BY k", has("Sort"), ""},
		{"nulls at opposite ends", "SELECT k + v FROM a ORDER BY k + v NULLS FIRST", has("Sort"), ""},
		{"left key and a right column", "SELECT a.k, b.v FROM a JOIN b ON a.k = b.k ORDER BY a.k NULLS FIRST, b.v", has("Sort"), ""},
		{"left join and a window", "SELECT a.k, count(*) OVER (PARTITION BY a.k) FROM a LEFT JOIN b ON a.k = b.k AND a.v < b.v", has("Sort"), ""},
		{"right column of a < join", "SELECT b.k FROM a JOIN b ON a.k < b.k ORDER BY b.k NULLS FIRST", has("Sort"), ""},
		{"nullable key", "SELECT k, j FROM by8 ORDER BY k NULLS FIRST, j", has("Sort"), ""},
	}
}

func knownMergeFaults() []known {
	return []known{
		{"filters on different columns", "SELECT (SELECT sum(v) FROM a WHERE k = 1), (SELECT sum(v) FROM a WHERE j = 1)", has(fused), ""},
		{"two tables of one shape", "SELECT (SELECT sum(k) FROM a), (SELECT sum(k) FROM b)", has(unmerged), ""},
		{"two joins with one table in common", "SELECT (SELECT sum(b.v) FROM a JOIN b USING (k)), (SELECT sum(s.v) FROM a JOIN skewed s USING (k))", has(unmerged), ""},
		{"a self-join's copies", `SELECT x.v FROM a x JOIN a y ON x.k = y.j WHERE x.r = 1 UNION ALL SELECT y.v FROM a x JOIN a y ON x.k = y.j WHERE x.r = 1`, has(fused), ""},
		{"mask before division", "SELECT (SELECT sum(12 / v) FROM a WHERE v <> 0), (SELECT count(*) FROM a)", has(fused), ""},
		{"untaken arm", "SELECT CASE WHEN (SELECT count(*) FROM a) < 0 THEN (SELECT sum(1 / v) FROM a) ELSE 7 END", has(fused), "7"},
		{"untaken arm beside stored rows", `SELECT k, n, CASE WHEN n < 0 THEN (SELECT max(q) FROM (SELECT sum(1 / v) AS q FROM a GROUP BY k) x) END
			FROM (SELECT k, count(*) AS n FROM a GROUP BY k) y JOIN b USING (k)`, has(fused, noShuffle), ""},
		{"a join condition on a pair that no member forms", `SELECT (SELECT count(*) FROM a JOIN b ON 1 / (a.v - b.v) = 0 WHERE a.v = 1 AND b.v = 3),
			(SELECT count(*) FROM a JOIN b ON 1 / (a.v - b.v) = 0 WHERE a.v = 3 AND b.v = 1)`, has(fused), "42|42"},
		{"filters below a padded side", `SELECT (SELECT count(*) FROM a LEFT JOIN b ON a.k = b.k AND b.v = 1),
			(SELECT count(*) FROM a LEFT JOIN b ON a.k = b.k AND b.v = 2)`, has("incompatible_shape"), ""},
		{"filters below a limit", `SELECT (SELECT sum(k) FROM (SELECT k FROM plain WHERE j = 1 ORDER BY k LIMIT 4) x),
			(SELECT sum(k) FROM (SELECT k FROM plain WHERE j = 2 ORDER BY k LIMIT 4) x)`, has("incompatible_shape"), ""},
		{"filters below a window", `SELECT count(*) OVER () FROM a WHERE j = 1 UNION ALL SELECT count(*) OVER () FROM a WHERE v = 2`, has("incompatible_shape"), ""},
		{"an empty member", "SELECT (SELECT count(*) FROM a WHERE v + j = 99), (SELECT sum(v) FROM a WHERE v + j = 99), (SELECT count(*) FROM a)", has(fused), `0|\N|48`},
		{"three members", "SELECT k, sum(v) FROM a WHERE j = 0 GROUP BY k UNION ALL SELECT k, max(v) FROM a WHERE v > 3 GROUP BY k UNION ALL SELECT k, min(v) FROM a WHERE r = 1 GROUP BY k", has(fused), ""},
		{"a group that only one has", "SELECT * FROM (SELECT k, count(*) FROM a WHERE v = 5 GROUP BY k) x FULL JOIN (SELECT k, count(*) FROM a WHERE v = 4 GROUP BY k) y USING (k)", has(fused, noShuffle), ""},
		{"arms of a union", "SELECT k FROM plain WHERE v = 1 UNION ALL SELECT j FROM plain WHERE v < 3", has(fused), ""},
		{"identical subplans", "SELECT (SELECT k FROM plain ORDER BY k LIMIT 1), (SELECT k FROM plain ORDER BY k LIMIT 1)", has("identical"), "0|0"},
		{"one needs the other", "SELECT (SELECT count(*) FROM a WHERE v > (SELECT avg(v) FROM a))", has(unmerged), ""},
	}
}

func TestKnownWrongAnswers(t *testing.T) {
	server, uncached := serve(t, knownTables()...)
	reference := uncached.Connect(t, everythingOff()...)
	var subjects []*sqltest.Conn
	for _, setting := range []string{"pail.verify_properties=on", "pail.batch_rows=1", "pail.batch_rows=5"} {
		subjects = append(subjects, server.Connect(t, "pail.broadcast_threshold=0", setting))
	}
	for _, c := range slices.Concat(knownLayoutFaults(), knownOrderFaults(), knownMergeFaults()) {
		t.Run(c.kind, func(t *testing.T) {
			ordered := strings.LastIndex(c.sql, "ORDER BY") > strings.LastIndex(c.sql, ")")
			want := c.rows
			if want == "" {
				want = strings.Join(linesOf(reference.Must(c.sql), ordered), " ")
			}
			for _, conn := range subjects {
				if got := conn.Run(c.sql); got.Err != nil || strings.Join(linesOf(got, ordered), " ") != want {
					t.Errorf("got %s\nwant %s", got, want)
				}
			}
			plan := subjects[0].Must(strings.Replace(c.sql, "SELECT", "EXPLAIN (COSTS OFF) SELECT", 1)).String()
			for _, text := range c.plan {
				if absent, lacks := strings.CutPrefix(text, "!"); strings.Contains(plan, absent) == lacks {
					t.Errorf("the plan fails %q:\n%s", text, plan)
				}
			}
		})
	}
}

// One set of files may be read with two sets of options, and then gives two relations.
func TestOptionsTellRelationsApart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "numbers.csv")
	must(t, os.WriteFile(path, []byte("a\n1\n2\n"), 0o600))
	read := func(null string) string {
		return fmt.Sprintf("(SELECT sum(a) FROM read_csv('%s', null_string => '%s'))", path, null)
	}
	conn := sqltest.Open(t, filepath.Dir(path)).Connect(t)
	if got := conn.Must("SELECT " + read("1") + ", " + read("2")).Lines(); !slices.Equal(got, []string{"2|1"}) {
		t.Errorf("got %v", got)
	}
}
