//go:build integration

package integration

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/metastoretest"
	"github.com/pail/pail/tests/internal/s3test"
	"github.com/pail/pail/tests/internal/sqltest"
)

func (s sparkTests) deletes(t *testing.T) {
	lake := t.TempDir()
	h := newSparkHouse(t, lake)
	e := s.openLake(t, h.sparkLake)
	const numbers = "(SELECT n - 1 AS n, 'p' || n % 2 AS p FROM generate_series(1, 200) n) numbers"
	deltaTable{source: numbers, deletes: func(position uint64) bool { return position%63 == 0 || position == 127 }}.
		write(t, e.local, filepath.Join(lake, "vectors"))
	e.local.Must("CREATE TABLE public.managed WITH (partitioned_by = 'p') AS SELECT n, p::char(3) FROM " + numbers)
	e.local.Must("DELETE FROM managed WHERE n % 63 = 0")
	e.local.Must("CREATE TABLE shop.keyed AS SELECT nullif(n, 5) AS n, p FROM " + numbers)
	for range 2 { // a key comes back after each delete
		h.catalog.DeleteEqual("keyed", `[{"n": 0}, {"n": null}, {"n": 7}]`)
		e.local.Must("INSERT INTO keyed VALUES (7, 'again')")
	}
	h.publish()
	for _, table := range []string{"vectors", "managed", "keyed"} {
		// The row of 0 is deleted, so it must not reach the division.
		e.runsOnSpark(t, "SELECT * FROM "+table+" WHERE 1000 / n > 0 OR n IS NULL")
	}
	e.runsOnSpark(t, "SELECT count(*) FROM managed WHERE p = 'p1' AND (n IN (1, 63, 5000000000) OR n > 188.5)")

	check(t, os.RemoveAll(h.mirror))
	wantSparkError(t, e, "TABLE keyed", sqlerr.UndefinedFile)

	t.Chdir("../cases/iceberg")
	e = s.openLake(t, sparkLake{config: engine.Config{Lake: "lake", GuessIcebergVersions: true}})
	for _, table := range []string{"eq_deletes", "pos_deletes", "vectors"} {
		e.runsOnSpark(t, "TABLE "+table)
	}
}

func wantSparkError(t *testing.T, e sparkEngines, sql string, code sqlerr.Code) {
	t.Helper()
	if result := e.spark.Run(sql); result.Err == nil || result.Err.Code != code {
		t.Errorf("%s: got %.300s, want %s", sql, result, code)
	}
}

// stores reads a bucket as s3a://, and requires that pail itself fetch little more than footers.
func (s sparkTests) stores(t *testing.T) {
	store, staging := s3test.NewFake(t), t.TempDir()
	c := sqltest.Open(t, staging).Connect(t)
	const rows = "SELECT n, (n * 1.5)::numeric(38,2) AS price, md5(n::text) AS s FROM generate_series(1, 60000) n"
	for _, folder := range []string{"k=a, {b}", "k=é%25 ''"} {
		c.Must(fmt.Sprintf("COPY (%s) TO '%s/big/%s' (FORMAT parquet, bucketed_by 's', bucket_count 2)", rows, staging, folder))
	}
	store.Upload(staging, "lake")
	store.Download(s.Bucket)
	e := s.openLake(t, sparkLake{config: engine.Config{Lake: "s3://data/lake"}, script: `
		CREATE FOREIGN TABLE bucketed () SERVER files OPTIONS (location 's3://data/lake/big', bucketed_by 's', bucket_count '2')`})
	var fetched atomic.Int64
	store.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if bytes, err := strconv.ParseInt(w.Header().Get("Content-Length"), 10, 64); err == nil && r.Method == http.MethodGet {
			fetched.Add(bytes)
		}
	})
	queries := []string{
		"SELECT a.k, sum(a.price * b.price) FROM bucketed a JOIN bucketed b USING (s) WHERE a.n < 777005 GROUP BY 1",
		"SELECT n, k FROM bucketed WHERE s = md5('7')",
	}
	got := []sqltest.Result{e.spark.Must(queries[0]), e.spark.Must(queries[1])}
	bySpark := fetched.Swap(0)
	for i, sql := range queries {
		if want := e.local.Must(sql); !slices.Equal(got[i].SortedLines(), want.SortedLines()) {
			t.Errorf("%s\ngot %s, want %s", sql, got[i], want)
		}
	}
	if locally := fetched.Load(); bySpark == 0 || bySpark > locally/5 {
		t.Errorf("pail fetched %d bytes for Spark's queries, and %d for its own", bySpark, locally)
	}
	if plan := s.joinPlan(t, 777005); strings.Count(plan, "Bucketed: true") < 2 || !strings.Contains(plan, "s3a://data/lake/big") {
		t.Errorf("Spark reads no buckets in the store:\n%s", plan)
	}
}

// metastore has partitions of two formats, wherever the catalog says that they are.
func (s sparkTests) metastore(t *testing.T) {
	lake := t.TempDir()
	c := sqltest.Open(t, lake).Connect(t)
	at := func(name string) string { return filepath.Join(lake, "_house", name) }
	const rows = "SELECT n, 'é' || n AS s, date '1582-10-20' + n AS d, date '1582-10-01' + n AS old, timestamp '2024-03-10 02:30' AS at " +
		"FROM generate_series(1, 9) n"
	writeParquet(t, c, rows, at("first/1.parquet"))
	check(t, os.Mkdir(at("elsewhere"), 0o700))
	toORC(t, at("first/1.parquet"), at("elsewhere/000000_0"))
	orc := metastoretest.Format{Input: "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat", SerDe: "org.apache.hadoop.hive.ql.io.orc.OrcSerde"}
	var house metastoretest.Warehouse
	house.Put("shop", metastoretest.NewTable("t", metastoretest.Parquet, at("t"), "n bigint; s string; d date; old date; at timestamp", "k int").
		With(metastoretest.Parquet.Storage(at("first")), "1").
		With(metastoretest.Parquet.Storage(at("first")), "2"). // the same files again
		With(orc.Storage(at("elsewhere")), "3"))
	e := s.openLake(t, sparkLake{config: engine.Config{Lake: lake}, schema: "shop", script: fmt.Sprintf(
		"CREATE SERVER h FOREIGN DATA WRAPPER hive OPTIONS (uri '%s'); CALL pail.mount('h')", house.ServeHive(t, nil, nil).URI)})
	e.runsOnSpark(t, "SELECT n, s, d, k FROM t")
	e.runsOnSpark(t, "SELECT * FROM t WHERE k < 3")
	e.spark.Must("SET pail.engine = auto; SET pail.spark_threshold = 0")
	for column, why := range map[string]string{"old": "before 16 October 1582", "at": "each machine's time zone"} {
		e.requireRefusal(t, "SELECT "+column+" FROM t", why)
	}
}

// manyFiles has more than a query's text could name.
func (s sparkTests) manyFiles(t *testing.T) {
	lake := t.TempDir()
	e := s.open(t, lake)
	files, one := 100, filepath.Join(lake, "_one.parquet")
	if *sparkLong {
		files = 10_000
	}
	writeParquet(t, e.local, "SELECT generate_series(1, 3) AS n", one)
	for i := range files {
		folder := filepath.Join(lake, "many", fmt.Sprintf("day=2024-01-%02d/k=%d", 1+i%28, i))
		check(t, errors.Join(os.MkdirAll(folder, 0o700), os.Link(one, filepath.Join(folder, "1.parquet"))))
	}
	const sql = "SELECT day, sum(n * k) FROM many GROUP BY day"
	e.runsOnSpark(t, sql)
	if plan := e.spark.Must("EXPLAIN " + sql).String(); len(plan) > 2000 {
		t.Errorf("the query names each file:\n%.2000s", plan)
	}
}
