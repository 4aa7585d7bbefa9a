package iceberg

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// inLake serves an empty lake, which is the working directory.
func inLake(t *testing.T) (*sqltest.Conn, string) {
	lake := t.TempDir()
	t.Chdir(lake)
	return sqltest.Open(t, lake).Connect(t), lake
}

func TestCopyWritesComputedNumericsAsDecimals(t *testing.T) {
	c, _ := inLake(t)
	c.Must(`COPY (SELECT g, CASE g WHEN 200000 THEN 0.125 ELSE g * 0.5 END AS x, ARRAY[g * 0.1] AS list, 1e25 + g * 1.0000000000000000 AS long
		FROM generate_series(1, 200000) g) TO 't' (FORMAT parquet, sorted_by 'x')`)
	wantRows(t, c, `SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 1`,
		"numeric(38,0) numeric(38,1)[] numeric(38,3)")
	wantRows(t, c, `SELECT * FROM t LIMIT 1`, "200000|0.125|{20000.0}|10000000000000000000200000")
	for _, values := range []string{`(1e30), (1e-20)`, `('NaN'::numeric)`} {
		wantCode(t, c, `COPY (VALUES `+values+`) TO 'u' (FORMAT parquet)`, sqlerr.NumericValueOutOfRange)
	}
	wantCode(t, c, `TABLE u`, sqlerr.UndefinedTable)
}

func TestCopysPartitionsAreReadBackAsTheyWere(t *testing.T) {
	c, lake := inLake(t)
	const query = `SELECT g, code, g % 2 = 0 AS even, (g % 2)::int8 AS "a/b", timestamptz '2024-01-01 10:30+00' AS at
		FROM unnest(ARRAY['007', '', NULL, 'NULL', '../x', 'a=b%20', '__HIVE_DEFAULT_PARTITION__', 'é ']) WITH ORDINALITY v(code, g)`
	must(t, os.Mkdir("existing", 0o755))
	for _, folder := range []string{"absent", "existing"} {
		c.Must(`COPY (` + query + `) TO '` + folder + `' (FORMAT parquet, partitioned_by 'code, even, "a/b", at', compression 'zstd', compression_level 9)`)
		if got, want := c.Must(`TABLE `+folder), c.Must(query); got.Header() != want.Header() || !slices.Equal(got.SortedLines(), want.SortedLines()) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	wantFiles(t, lake, ".zstd.parquet", 16)
	c.Must(`COPY (SELECT 1 AS v, '007' AS code) TO 'digits' (FORMAT parquet, partitioned_by 'code')`)
	wantRows(t, c, `TABLE digits`, "1|007")
	c.Must(`COPY (SELECT 1 AS v, current_date AS day WHERE false) TO 'empty' (FORMAT parquet, partitioned_by 'day')`)
	wantRows(t, c, `SELECT count(*), pg_typeof(max(day)) FROM empty`, "0|date")

	for options, code := range map[string]sqlerr.Code{
		`partitioned_by 'x'`: sqlerr.UndefinedColumn, `partitioned_by 'a, b, f'`: sqlerr.DatatypeMismatch, `compression 'rar'`: sqlerr.InvalidParameterValue,
		`compression_level 3`: sqlerr.InvalidParameterValue, `partitioned_by 'a', bucketed_by 'a', bucket_count 2`: sqlerr.InvalidParameterValue,
	} {
		wantCode(t, c, `COPY (SELECT 1 a, 2 b, 0.5::float8 f) TO 'bad' (FORMAT parquet, `+options+`)`, code)
	}
}

func TestCopysBucketsAreFoundAndVerified(t *testing.T) {
	c, lake := inLake(t)
	const query = `SELECT k, count(*) OVER (PARTITION BY k) FROM t`
	c.Must(`COPY (SELECT g % 50 AS k, g % 3 AS p FROM generate_series(1, 300) g) TO 't' (FORMAT parquet, partitioned_by 'p', bucketed_by 'k', bucket_count 4, sorted_by 'k')`)
	if facts, err := c.Facts(query); err != nil || facts.Shuffles+facts.Sorts > 0 || facts.Files != 12 {
		t.Errorf("the layout is not found: %+v, %v", facts, err)
	}
	wantRows(t, c, `SELECT DISTINCT count FROM (`+query+`) q`, "6")

	file := filesIn(t, lake, "_00000.c000.snappy.parquet")[0]
	misnamed := strings.Replace(file, "_00000.c000", "_00001.c001", 1)
	must(t, os.Rename(file, misnamed))
	wantCode(t, c, query, sqlerr.DataCorrupted)
	must(t, os.Rename(misnamed, filepath.Dir(file)+"/plain.parquet"))
	wantRows(t, c, `SELECT DISTINCT count FROM (`+query+`) q`, "6")
}

func TestTheOrderOfPaddedTextIsNotClaimed(t *testing.T) {
	c, _ := inLake(t)
	c.Must(`COPY (SELECT s::char(2) FROM (VALUES ('a'), (e'a\t')) v(s)) TO 't' (FORMAT parquet, sorted_by 's')`)
	wantRows(t, c, `SELECT array_agg(ascii(substr(s, 2))) FROM (SELECT s FROM t ORDER BY s NULLS FIRST OFFSET 0) q`, "{9,32}")
}

func TestCopyOverwritesAllAtOnce(t *testing.T) {
	c, lake := inLake(t)
	const overwrite = `COPY (SELECT g %% 8 AS p, %d AS n FROM generate_series(1, 16) g) TO 't' (FORMAT parquet, partitioned_by 'p', overwrite)`
	c.Must(fmt.Sprintf(overwrite, 0))
	var reading sync.WaitGroup
	var done atomic.Bool
	reader := c.Server.Connect(t)
	reading.Go(func() {
		for !done.Load() {
			got := reader.Run(`SELECT count(*), count(DISTINCT n) FROM t`)
			if got.Err == nil && got.Lines()[0] != "16|1" || got.Err != nil && got.Err.Code != sqlerr.UndefinedFile {
				t.Errorf("a reader got %s", got)
			}
		}
	})
	for n := range 10 {
		if result := c.Run(fmt.Sprintf(overwrite, n)); result.Err != nil {
			t.Error(result)
		}
	}
	done.Store(true)
	reading.Wait()
	wantCode(t, c, `COPY (SELECT 1 / (n - 9) AS n FROM t) TO 't' (FORMAT parquet, overwrite)`, sqlerr.DivisionByZero)
	c.Must(`COPY (SELECT sum(n) AS n FROM t) TO 't' (FORMAT parquet, overwrite)`)
	wantRows(t, c, `TABLE t`, "144")
	wantFiles(t, lake, ".parquet", 1)

	must(t, os.WriteFile("t/notes.txt", []byte("mine"), 0o644))
	for _, folder := range []string{"t", "."} {
		wantCode(t, c, `COPY (SELECT 1) TO '`+folder+`' (FORMAT parquet, overwrite)`, "58P02")
	}
	wantFiles(t, lake, "notes.txt", 1)
}
