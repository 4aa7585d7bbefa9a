//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// sends checks that a query's plan has one scan, whose SQL has some words.
func (u *upstream) sends(c *sqltest.Conn, sql string, words ...string) {
	u.Helper()
	plan := c.Must("EXPLAIN " + sql).String()
	for _, word := range words {
		if !strings.Contains(plan, word) || u.facts(c, sql).Scans != 1 {
			u.Errorf("%s\nwant one scan, with %s:\n%s", sql, word, plan)
		}
	}
}

// sameAsCopies compares answers with those over local copies of some tables, which hide the foreign ones.
func (u *upstream) sameAsCopies(c *sqltest.Conn, tables []string, queries ...string) {
	u.Helper()
	local := c.Server.Connect(u)
	for _, name := range tables {
		local.Must("CREATE TEMP TABLE " + name + " AS TABLE public." + name)
	}
	for _, sql := range queries {
		u.wantRows(c, sql, local.Must(sql).SortedLines()...)
	}
}

func upstreamPushdown(u *upstream) {
	u.exec(`CREATE TABLE a (id int PRIMARY KEY, small int2, kind text, price numeric(9, 2), day date, at timestamptz, doc jsonb);
		INSERT INTO a SELECT g, g % 7, 'k' || g % 5, g / 100.0, date '2024-01-01' + g % 90, timestamptz '2024-01-01' + g * interval '1 hour',
			jsonb_build_object('n', g % 3) FROM generate_series(1, 5000) g;
		CREATE TABLE b (id int8, note varchar(9)); INSERT INTO b SELECT g * 50, 'n' || g % 3 FROM generate_series(1, 120) g; ANALYZE`)
	c := u.pail()
	for sql, words := range map[string][]string{
		"SELECT id FROM a WHERE kind = 'k1' AND small < 100000 AND price IN (0.01, 0.065, 0.11)":     {"WHERE", `"kind" = $`, " IN ($"},
		"SELECT id FROM a WHERE kind LIKE 'k1%' AND id % 1000 = 1 AND doc ->> 'n' = '1'":             {"pg_catalog.~~", "pg_catalog.%", "pg_catalog.->>"},
		"SELECT id, price FROM a ORDER BY price DESC LIMIT 3":                                        {"LIMIT 3"},
		"SELECT kind, count(*), sum(price * 2), avg(small), count(DISTINCT day) FROM a GROUP BY 1":   {"GROUP BY", "pg_catalog.avg"},
		"SELECT extract(month FROM day), max(at), sum(price::numeric(6, 1)) FROM a GROUP BY 1":       {"GROUP BY", "extract"},
		"SELECT note, sum(price) FROM a JOIN b USING (id) GROUP BY note":                             {"JOIN", "GROUP BY"},
		"SELECT count(*), count(a.id) FROM b LEFT JOIN a USING (id)":                                 {"LEFT JOIN"},
		"SELECT count(*) FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.id = b.id)":                  {"NOT EXISTS"},
		"SELECT (SELECT sum(price) FROM a WHERE small = 1), (SELECT max(id) FROM a WHERE small = 2)": {"FILTER"},
	} {
		u.same(c, sql)
		u.sends(c, sql, words...)
	}
	if plan := c.Must("EXPLAIN SELECT id FROM a WHERE kind = 'k1'").String(); !strings.Contains(plan, `SELECT t."id", t."kind" FROM "public"."a"`) {
		u.Errorf("want only two columns to be fetched:\n%s", plan)
	}
	u.wantError(c.Run("SELECT sum(1 / small) FROM a"), "22012", "division by zero")
	// The merged query fails there, and each member then runs alone, in the same snapshot.
	u.same(c, "SELECT CASE WHEN count(*) > 0 THEN (SELECT count(*) FROM a) ELSE (SELECT sum(1 / small) FROM a) END FROM b")

	const zone = "SET TimeZone = 'Pacific/Auckland'"
	u.exec(zone)
	c.Must(zone)
	u.same(c, "SELECT at::date, date_trunc('day', at), count(*) FROM a WHERE extract(hour FROM at) < 3 AND at < '2024-01-09' AND at >= day GROUP BY 1, 2")
}

func upstreamMerging(u *upstream) {
	u.exec(`CREATE TABLE t AS SELECT g AS id, g % 7 AS v, repeat('x', 200) AS pad FROM generate_series(1, 20000) g; ANALYZE`)
	c := u.pail()
	for _, test := range []struct {
		sql      string
		scans    int
		declined []string
	}{
		{"SELECT (SELECT sum(id) FROM t WHERE v = 1), (SELECT max(id) FROM t WHERE v = 2)", 1, nil},
		{"SELECT (SELECT count(*) FROM t WHERE md5(id::text) < '8'), (SELECT max(id) FROM t WHERE v = 2)", 1, nil},
		// One scan would fetch the wide column for every row.
		{"SELECT (SELECT max(md5(pad)) FROM t WHERE id = 1), (SELECT max(md5(v::text)) FROM t)", 2, []string{"cost"}},
	} {
		u.same(c, test.sql)
		if facts := u.facts(c, test.sql); facts.Scans != test.scans || !slices.Equal(facts.Declined, test.declined) {
			u.Errorf("want %d scans, and declines %q:\n%s", test.scans, test.declined, c.Must("EXPLAIN "+test.sql))
		}
	}
}

// upstreamBesideLake joins the server's tables to bucketed files and to a managed table.
func upstreamBesideLake(u *upstream) {
	const rows = "SELECT nullif(g % 300, 7) AS k, g AS v FROM generate_series(1, 900) g"
	u.partitioned("parted", "(k int, w int) PARTITION BY HASH (k)", hashBounds(4)...)
	u.exec("INSERT INTO parted SELECT nullif(g, 9), g % 5 FROM generate_series(-50, 200) g; CREATE TABLE whole AS TABLE parted; ANALYZE")
	lake := u.TempDir()
	c := sqltest.Open(u, lake, u.server()+importPublic).Connect(u, "pail.verify_properties=on", "pail.broadcast_threshold=0")
	c.Must(fmt.Sprintf(`COPY (%s) TO '%s/k' (FORMAT parquet, %s); CREATE TABLE managed AS %[1]s;
		CREATE FOREIGN TABLE bucketed () SERVER files OPTIONS (location '%[2]s/k', %[3]s)`, rows, lake, "bucketed_by 'k', bucket_count '4'"))
	u.exec("CREATE TEMP TABLE bucketed AS " + rows + "; CREATE TEMP TABLE managed AS " + rows)
	for _, pair := range []string{"parted %s bucketed", "whole %s bucketed", "managed %s parted", "managed %s whole"} {
		for _, join := range []string{"JOIN", "LEFT JOIN", "FULL JOIN"} {
			u.same(c, "SELECT w, count(*), sum(v) FROM "+fmt.Sprintf(pair, join)+" USING (k) GROUP BY w")
		}
	}
	u.same(c, "SELECT v FROM bucketed WHERE k NOT IN (SELECT k FROM parted WHERE w = 1)")
	// Four partitions and four buckets come of different hashes.
	if sql := "SELECT * FROM parted JOIN bucketed USING (k)"; u.facts(c, sql).Shuffles != 1 {
		u.Errorf("want one shuffle:\n%s", c.Must("EXPLAIN "+sql))
	}
}

func upstreamCollations(u *upstream) {
	// Only ICU can ignore case, and the server may lack it. It is enough that its catalog says so.
	u.exec(`CREATE COLLATION blind FROM ucs_basic; CREATE COLLATION own (locale = '` + u.exec("SELECT datcollate FROM pg_database WHERE datname = current_database()")[0] + `');
		CREATE TABLE w (plain text, english text COLLATE own, bytes varchar COLLATE "C", blind text COLLATE blind, padded char(3), label name);
		INSERT INTO w SELECT s, s, s, s, s, s FROM unnest('{a,A,b,B,ä,Z,"a ",_,é,😀,"",NULL}'::text[]) s;
		CREATE TABLE plain AS SELECT plain FROM w`)
	if least := u.exec("SELECT min(plain) FROM w WHERE plain IN ('a', 'B')")[0]; least != "a" {
		u.Fatal("the server sorts as pail does")
	}
	u.exec("UPDATE pg_collation SET collisdeterministic = false WHERE collname = 'blind'")
	c, columns := u.pail(), []string{"plain", "english", "bytes", "padded", "label"}
	for _, sql := range []string{"SELECT 1 FROM w WHERE blind = 'a'", "SELECT DISTINCT blind FROM w", "SELECT 1 FROM w JOIN w x USING (blind)"} {
		u.wantError(c.Run(sql), sqlerr.FeatureNotSupported, "nondeterministic")
	}
	u.same(c, `SELECT blind FROM w WHERE blind COLLATE "C" = 'a'`)
	var queries []string
	for _, column := range columns {
		for _, sql := range []string{
			"SELECT @ FROM w WHERE @ < 'a'", "SELECT @ FROM w WHERE @ = 'a'", "SELECT count(*) FROM w WHERE @ BETWEEN 'B' AND 'b' OR @ LIKE 'a%'",
			"SELECT min(@), max(@), count(DISTINCT @) FROM w", "SELECT count(*) FROM w GROUP BY @", "SELECT @ FROM w ORDER BY @ LIMIT 4",
			"SELECT count(*) FROM w WHERE upper(@) = 'Ä' OR length(@) = 2", "SELECT count(*) FROM w WHERE english = (SELECT max(@) FROM w)",
			"SELECT count(*) FROM w JOIN (SELECT max(@) AS m FROM w) x ON m = english", "SELECT count(*) FROM w GROUP BY @ || english || bytes",
		} {
			queries = append(queries, strings.ReplaceAll(sql, "@", column))
		}
		for _, other := range columns {
			queries = append(queries, "SELECT count(*), count(*) FILTER (WHERE x."+column+" <= y."+other+") FROM w x JOIN w y ON x."+column+" = y."+other)
		}
	}
	u.sameAsCopies(c, []string{"w"}, queries...)
	u.sends(c, "SELECT max(plain) FROM plain WHERE plain > 'a' AND plain <> 'b'", `pg_catalog.max`, `"plain" COLLATE "C") >`, `"plain" <> $`)
}

func upstreamEncoding(u *upstream) {
	// In this encoding the euro sign comes before the accented letters. In Unicode it follows them.
	u.exec(`CREATE TABLE w (s text) PARTITION BY HASH (s); CREATE TABLE w0 PARTITION OF w FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE w1 PARTITION OF w FOR VALUES WITH (MODULUS 2, REMAINDER 1); INSERT INTO w VALUES ('€'), ('é'), ('ü'), ('ñ'), ('z')`)
	c := u.pail()
	u.same(c, "TABLE w")
	u.sameAsCopies(c, []string{"w"}, "SELECT max(s) FROM w", "SELECT s FROM w WHERE s > 'é'", "SELECT s FROM w WHERE s IN ('😀', 'é', 'ü')",
		"SELECT s FROM w ORDER BY s DESC LIMIT 1", "SELECT sum(octet_length(s)) FROM w", "SELECT s, count(*) OVER (PARTITION BY s) FROM w")
}
