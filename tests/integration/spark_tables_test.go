//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sparkserver"
	"github.com/pail/pail/tests/internal/sqltest"
)

// joinPlan finds a join in Spark's log by a number in its filter.
func (s sparkTests) joinPlan(t *testing.T, marker int) string {
	t.Helper()
	return s.Await(t, fmt.Sprint(marker, ")"), func(e sparkserver.Event) bool { return strings.Contains(e.Plan, "Join") }).Plan
}

// oddBuckets joins a table whose files have different columns: with ORC in twice as many buckets, and on more than its keys.
func (s sparkTests) oddBuckets(t *testing.T) {
	lake := t.TempDir()
	e := s.open(t, lake)
	for folder, columns := range map[string]string{
		"grown/1": "n::int2 AS v, 1.5::numeric(3,1) AS price", "grown/2": "n::int8 AS v, 2.5::numeric(20,1) AS price, 'x' AS added", "source": "n::int8 AS v",
	} {
		e.local.Must(fmt.Sprintf("COPY (SELECT n, %s FROM generate_series(1, 40) n) TO '%s/%s' (FORMAT parquet, bucketed_by 'n', bucket_count %d)",
			columns, lake, folder, map[bool]int{true: 4, false: 2}[folder == "source"]))
	}
	files, _ := filepath.Glob(lake + "/source/*.parquet")
	var pairs []string
	for _, file := range files {
		pairs = append(pairs, file, filepath.Join(lake, "orc", strings.ReplaceAll(filepath.Base(file), "parquet", "orc")))
	}
	check(t, os.Mkdir(lake+"/orc", 0o700))
	toORC(t, pairs...)
	declare := func(name, location string, count int) {
		e.local.Must(fmt.Sprintf("CREATE FOREIGN TABLE %s () SERVER files OPTIONS (location '%s/%s', bucketed_by 'n', bucket_count '%d')",
			name, lake, location, count))
	}
	declare("a", "grown", 2)
	declare("b", "orc", 4)
	for marker, join := range map[int]string{777006: "b USING (n)", 777007: "a AS b USING (n, v)"} {
		e.runsOnSpark(t, fmt.Sprintf("SELECT * FROM a JOIN %s WHERE a.v < %d", join, marker))
		if plan := s.joinPlan(t, marker); strings.Contains(plan, "Exchange") {
			t.Errorf("Spark shuffles:\n%s", plan)
		}
	}

	// The pattern for these files also matches those of the folder beside them.
	for _, folder := range []string{"a,b", "a-b"} {
		check(t, os.CopyFS(filepath.Join(lake, folder), os.DirFS(lake+"/source")))
	}
	declare("c", "a,b", 4)
	e.runsOnSpark(t, "SELECT n, count(*) FROM c GROUP BY n")

	// No bucket is ruled out on the word of a false declaration.
	declare("lie", "source", 5)
	wantSparkError(t, e, "SELECT n FROM lie WHERE n IN (1, 2, 3)", sqlerr.DataCorrupted)
}

func (s sparkTests) buckets(t *testing.T) {
	t.Chdir("../cases/bucketing")
	e := s.open(t, "lake", sqltest.ReadFile(t, "catalog.sql"), sqltest.ReadFile(t, "lying.sql"))
	shuffles := func(marker int) bool {
		e.agree(t, fmt.Sprintf("SELECT o.cust, o.amount FROM orders o JOIN visits v USING (cust) WHERE o.amount < %d", marker))
		return strings.Contains(s.joinPlan(t, marker), "Exchange")
	}
	if shuffles(777001) {
		t.Error("Spark shuffles a join of bucketed tables")
	}
	e.agree(t, "SELECT r.*, c.* FROM regional r JOIN customers c USING (cust)")
	const lie = "SELECT other, count(*) FROM wrong_column GROUP BY other"
	if result := e.spark.Run(lie); result.Err == nil || result.Err.Code != sqlerr.DataCorrupted {
		t.Errorf("a false declaration gave %s", result)
	}
	e.spark.Must("SET pail.exchange_elision = off")
	if !shuffles(777002) {
		t.Error("Spark knows of buckets that it was not to be told of")
	}
}

func (s sparkTests) files(t *testing.T) {
	lake := t.TempDir()
	e := s.open(t, lake)
	for path, rows := range map[string]string{
		// As a pattern, the first name would match the second file.
		"odd/a*[1]{x,y}.parquet": "SELECT 1 AS n", "odd/ab1x.parquet": "SELECT 2 AS n", "odd/_hidden.parquet": "SELECT 3 AS n",
		`odd/{a/b}\?.parquet`: "SELECT 4 AS n", `odd/c\d, e.parquet`: "SELECT 5 AS n", "odd/12:00/1.parquet": "SELECT 6 AS n",
		"drift/1.parquet": "SELECT 1::int2 AS n, 1.5::numeric(3,1) AS price, 'a' AS \"we`ird.${java:version}\", 'x' AS \"Case\"",
		"drift/2.parquet": `SELECT 5000000000 AS n, 2.25::numeric(20,2) AS price, 'y' AS "case"`,
		"hive/k=caf%C3%A9 #+'?/d=2024-01-01/1.parquet":             "SELECT 1 AS n, 'overridden' AS k",
		"hive/k=é\u00a0😀[^]/d=2024-01-02 /1.parquet":               "SELECT 2 AS n",
		"hive/k=007/d=2024-01-02/more/1.parquet":                   "SELECT 3 AS n",
		"hive/k=__HIVE_DEFAULT_PARTITION__/d=2024-01-03/1.parquet": "SELECT 4 AS n",
	} {
		writeParquet(t, e.local, rows, filepath.Join(lake, path))
	}
	e.local.Must(`CREATE FOREIGN TABLE declared (n numeric(22,1), "Case" char(3), absent date) SERVER files OPTIONS (location '` + lake + `/drift')`)
	buckets := filepath.Join(lake, "_é 100%25 #''")
	for _, day := range []string{"1", "2"} {
		e.local.Must(fmt.Sprintf("COPY (SELECT generate_series(1, 9) AS n) TO '%s/d=%s' (FORMAT parquet, bucketed_by 'n', bucket_count 2)", buckets, day))
	}
	e.local.Must("CREATE FOREIGN TABLE bucketed () SERVER files OPTIONS (location '" + buckets + "', bucketed_by 'n', bucket_count '2')")
	for _, sql := range []string{
		"SELECT n, sum(d) FROM bucketed GROUP BY n", "SELECT * FROM odd", "SELECT * FROM drift", "SELECT * FROM declared", "SELECT * FROM hive",
		"SELECT k, count(*) FROM hive WHERE d > '2024-01-01' GROUP BY k", "SELECT count(*), sum(n) FROM hive WHERE k = 'none'",
		`SELECT n, n || '\'' ? :x ${java:version} --' FROM odd`,
	} {
		e.runsOnSpark(t, sql)
	}
}
