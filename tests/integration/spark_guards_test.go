//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sparkserver"
	"github.com/pail/pail/tests/internal/sqltest"
)

func (e sparkEngines) requireRefusal(t *testing.T, sql, why string) {
	t.Helper()
	if p := e.plan(t, sql); !slices.ContainsFunc(p.refusals, func(refusal string) bool { return strings.Contains(refusal, why) }) {
		t.Errorf("%s\nwant it kept local for %q, got %q", sql, why, p.refusals)
	}
}

// Spark would answer each of these otherwise, so it only feeds them.
func (s sparkTests) refusals(t *testing.T) {
	t.Chdir("../cases/bucketing")
	e := s.open(t, "lake")
	for _, conn := range []*sqltest.Conn{e.local, e.spark} {
		conn.Must("SET timezone = 'Asia/Kathmandu'")
	}
	for sql, why := range map[string]string{
		"SELECT k, avg(v * 1e18) FROM kv GROUP BY k":                                 "a quotient",
		"SELECT (v * 1e20::float8)::text FROM kv":                                    "cast from double precision to text",
		`SELECT count(*) FROM kv WHERE v::text ~ '\m1'`:                              "~(text, text)",
		"SELECT k, array_agg(v ORDER BY v) FROM kv GROUP BY k":                       "an aggregate with ORDER BY",
		"SELECT k, sum(v) OVER (ORDER BY v GROUPS 1 PRECEDING) FROM kv":              "counts groups",
		"SELECT count(*) FROM (SELECT k, random() AS r FROM kv) r WHERE r + k > -10": "volatile",
		"SELECT (date '2024-01-01' + k::int)::timestamptz FROM kv":                   "time zone other than UTC",
	} {
		e.requireRefusal(t, sql, why)
		scansAndJoinsOnSpark(t, e.plan(t, sql))
		e.agree(t, sql)
	}
}

func (s sparkTests) guards(t *testing.T) {
	t.Chdir("../cases/bucketing")
	e := s.open(t, "lake", sqltest.ReadFile(t, "union.sql"), `
		CREATE FOREIGN TABLE lenient () SERVER files OPTIONS (location 'lake/t1', ignore_corrupt_files 'true');
		CREATE FOREIGN TABLE dropping (a int8, b int8) SERVER files OPTIONS (location '../merging/lake/bad_b.csv', header 'false', mode 'dropmalformed')`)

	// Spark knows of both tables' buckets, and must shuffle all the same.
	e.agree(t, "SELECT k, count(*) FROM (SELECT k FROM t1 UNION ALL SELECT k FROM t2) u WHERE k < 777003 GROUP BY k")
	ran := s.Await(t, "777003)", func(e sparkserver.Event) bool { return e.Settings != nil && strings.Contains(e.Plan, "Union") })
	if !strings.Contains(ran.Plan, "Exchange") {
		t.Errorf("Spark trusts the buckets of a union:\n%s", ran.Plan)
	}

	// Its merging of subqueries is off, and it never gets the reads that merging would change.
	if rules := ran.Settings["spark.sql.optimizer.excludedRules"]; !strings.Contains(rules, ".MergeScalarSubqueries") {
		t.Errorf("Spark excludes only %q", rules)
	}
	for table, why := range map[string]string{"lenient": "skips corrupt or missing files", "dropping": "depend on their reader"} {
		sql := "SELECT * FROM " + table
		e.spark.Must("SET pail.engine = spark")
		if result := e.spark.Run(sql); result.Err == nil || result.Err.Code != sqlerr.FeatureNotSupported || !strings.Contains(result.Err.Message, why) {
			t.Errorf("%s: got %s", sql, result)
		}
		e.spark.Must("SET pail.engine = auto; SET pail.spark_threshold = 0")
		e.requireRefusal(t, sql, why)
		e.agree(t, sql)
	}
}

// The cluster's defaults would lose the days that the Gregorian reform skipped, and make one row's variance NaN.
func (s sparkTests) defaults(t *testing.T) {
	lake := t.TempDir()
	e := s.open(t, lake)
	e.local.Must("COPY (SELECT date '1582-10-01' + n AS d, n::float8 AS f FROM generate_series(0, 19) n) TO '" +
		lake + "/days' (FORMAT parquet)")
	for _, sql := range []string{
		"SELECT count(*) FROM days WHERE d = '1582-10-10'",
		"SELECT d FROM days WHERE d IN ('1582-10-04', '1582-10-05', '1582-10-14') OR d > '1582-10-19'",
		"SELECT var_samp(f), stddev(f) FROM days WHERE f = 3",
	} {
		scansAndJoinsOnSpark(t, e.plan(t, sql))
		e.agree(t, sql)
	}
}

// Spark can read any file that its SQL names, so no text of a client's may become SQL.
func (s sparkTests) confinement(t *testing.T) {
	lake := t.TempDir()
	e := s.open(t, lake)
	for _, table := range []string{"named", "unnamed"} {
		e.local.Must(fmt.Sprintf("COPY (SELECT '%s' AS s) TO '%s/%[1]s' (FORMAT parquet)", table, lake))
	}
	escape := " || (SELECT max(s) FROM parquet.`" + lake + "/unnamed`) || "
	var items []string
	for _, text := range []string{
		"'" + escape + "'", `\'` + escape + `\'`, `"` + escape + `"`, `\u0027` + escape + `\u0027`, `\\u0027`, `\`, "''", "\n-- /* ;",
		"? :name $1 %s", "${java:version} ${env:HOME}", `\n\0\101\Z\%\_\U0001F600`, "é😀\u2028\uffff\U0010ffff", "777004",
	} {
		items = append(items, "s || '"+strings.ReplaceAll(text, "'", "''")+"'")
	}
	sql := "SELECT " + strings.Join(items, ", ") + ", s AS \"`" + escape[:30] + "\" FROM named"
	e.requireAllSent(t, sql)
	e.agree(t, sql)
	ran := s.Await(t, "777004", func(e sparkserver.Event) bool { return e.Plan != "" })
	if strings.Count(ran.Plan, "Location: ") != 1 || !strings.Contains(ran.Plan, "[file:"+lake+"/named/") {
		t.Errorf("Spark reads more than the one table:\n%s", ran.Plan)
	}
	for sql, code := range map[string]sqlerr.Code{
		`SELECT * FROM parquet."` + lake + `/unnamed"`: sqlerr.UndefinedTable,
		"SELECT input_file_name() FROM named":          sqlerr.UndefinedFunction,
	} {
		if result := e.spark.Run(sql); result.Err == nil || result.Err.Code != code {
			t.Errorf("%s: got %s", sql, result)
		}
	}
}
