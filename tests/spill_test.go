package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

const wideRows = `(SELECT i, i % 30000 AS k, repeat('x', 100) || i AS s FROM generate_series(1, 60000) i)`

// openSmall serves within 8 MiB.
func openSmall(t *testing.T) *sqltest.Server {
	t.Helper()
	return sqltest.OpenWith(t, engine.Config{MemoryLimit: 8 << 20, Threads: 2, DataDir: t.TempDir()})
}

func spilled(c *sqltest.Conn) int { return c.Counters()["pail_spill_bytes_total"] }

// wantSameThroughFiles fails unless each query spills on the first connection, and gives the second's rows.
func wantSameThroughFiles(t *testing.T, small, roomy *sqltest.Conn, queries map[string]string) {
	t.Helper()
	for name, sql := range queries {
		before := spilled(small)
		if got, want := small.Run(sql), roomy.Must(sql).Lines(); got.Err != nil || !slices.Equal(got.Lines(), want) {
			t.Errorf("%s: got %.500s, want %.500s", name, got, want)
		} else if spilled(small) == before {
			t.Errorf("%s: nothing spilled", name)
		}
	}
}

func TestSpillingKeepsAnswersWithinALimit(t *testing.T) {
	small := openSmall(t).Connect(t, "pail.batch_rows=256")
	wantSameThroughFiles(t, small, sqltest.Open(t, "").Connect(t), map[string]string{
		"sort":      `SELECT i FROM ` + wideRows + ` t ORDER BY s DESC OFFSET 59998`,
		"aggregate": `SELECT count(*), sum(n), max(s) FROM (SELECT s, sum(i) AS n FROM ` + wideRows + ` t GROUP BY s) g`,
		"distinct":  `SELECT count(DISTINCT s), count(DISTINCT s || i), count(*) FROM (SELECT * FROM ` + wideRows + ` t, generate_series(1, 2)) t`,
		"join":      `SELECT count(*), sum(a.i), sum(b.k) FROM ` + wideRows + ` a FULL JOIN ` + wideRows + ` b ON a.s = b.s AND a.k > 5`,
		"not in":    `SELECT count(*) FROM ` + wideRows + ` a WHERE s NOT IN (SELECT s FROM ` + wideRows + ` b WHERE k > 0)`,
		"window":    `SELECT sum(r * i), max(s) FROM (SELECT i, s, rank() OVER (PARTITION BY k ORDER BY s) AS r FROM ` + wideRows + ` t) w`,
		"one window partition": `SELECT count(*), sum(hashed) FROM (SELECT strpos(md5(concat_ws(',', i, s, rank() OVER w, cume_dist() OVER w, ntile(7) OVER w,
			lag(s, 20000, 'none') OVER w, lead(s, k) OVER w, sum(i) OVER w, count(*) OVER (), last_value(s) OVER w,
			max(s) OVER (ORDER BY k, i ROWS BETWEEN 600 PRECEDING AND 3 FOLLOWING), sum(k) OVER (ORDER BY k RANGE BETWEEN 300 PRECEDING AND 5 PRECEDING),
			sum(k) OVER (ORDER BY k RANGE BETWEEN UNBOUNDED PRECEDING AND 900 FOLLOWING))), 'a') AS hashed
			FROM ` + wideRows + ` t WINDOW w AS (ORDER BY k, i)) w`,
		"shared":    `WITH t AS MATERIALIZED ` + wideRows + ` SELECT max(s) FROM t UNION ALL SELECT min(s) FROM t WHERE k = 7 ORDER BY 1`,
		"cursor":    `BEGIN; DECLARE c SCROLL CURSOR WITH HOLD FOR ` + wideRows + `; COMMIT; MOVE LAST IN c; FETCH BACKWARD 300 FROM c`,
		"top":       `SELECT count(*), max(s) FROM (SELECT s FROM ` + wideRows + ` t ORDER BY s LIMIT 50000) t`,
		"distincts": `SELECT k % 2, count(DISTINCT s), sum(DISTINCT k), count(DISTINCT s || k) FILTER (WHERE i > 9), avg(i) FROM ` + wideRows + ` t, generate_series(1, 2) GROUP BY 1 ORDER BY 1`,
		"own set": `SELECT sum((SELECT count(DISTINCT n || repeat(w, 100)) + length(string_agg(repeat(w, 20), ''))
			FROM string_to_table(repeat('x ', CASE i WHEN 7 THEN 90000 ELSE 300 END), ' ') WITH ORDINALITY u (w, n))) FROM generate_series(1, 600) i`,
		"ordered": `SELECT md5(string_agg(right(s, 1), '' ORDER BY k DESC, s)), md5(array_agg(DISTINCT k)::text), dense_rank('y', 5) WITHIN GROUP (ORDER BY s, k) FROM ` + wideRows + ` t, generate_series(1, 2)`,
		"percentiles": `SELECT percentile_cont('{0,0.3333,1}'::float8[]) WITHIN GROUP (ORDER BY i * n DESC), percentile_disc(0.7) WITHIN GROUP (ORDER BY s),
			percentile_cont(0.41) WITHIN GROUP (ORDER BY i * interval '1 s'), mode() WITHIN GROUP (ORDER BY s DESC), mode() WITHIN GROUP (ORDER BY i * n % 977)
			FROM ` + wideRows + ` t, generate_series(1, 2) n GROUP BY i % 2 ORDER BY i % 2`,
		"long frames": `SELECT sum(m), sum(n) FROM (SELECT min(i * 7919 % 100003) OVER w AS m, sum(i) OVER w AS n FROM generate_series(1, 200000::int8) i
			WINDOW w AS (ORDER BY i ROWS BETWEEN 3 FOLLOWING AND 150000 FOLLOWING)) t`,
		"recursion": `WITH RECURSIVE r AS (SELECT i, s FROM ` + wideRows + ` t UNION ALL SELECT i - 25000, s FROM r WHERE i > 0) SELECT count(*), sum(i), max(s) FROM r`,
		"recursion without repeats": `WITH RECURSIVE r AS (SELECT i, repeat('x', 100) AS s FROM generate_series(1, 30000) i
			UNION SELECT i * n % 90001, s FROM r, generate_series(2, 3) n) SELECT count(*), sum(i) FROM r`,
		"temporary table": `BEGIN; CREATE TEMP TABLE big AS ` + wideRows + `; INSERT INTO big SELECT * FROM big; COMMIT; BEGIN; DELETE FROM big; ROLLBACK;
			UPDATE big SET s = NULL WHERE i % 3 = 0; DELETE FROM big WHERE k % 5 = 0; SELECT count(*), count(s), sum(i), max(s) FROM big`,
	})
	if result := small.Run(`SELECT length(string_agg(s, '')) FROM ` + wideRows + ` t, generate_series(1, 3)`); result.Err == nil || result.Err.Code != sqlerr.OutOfMemory {
		t.Errorf("one value that cannot fit gave %s", result)
	}
	small.Must("SELECT 1")
}

// skewed has tables in sorted partitions, which they number differently. Most rows have the key 5.
const skewed = `
	CREATE TABLE a WITH (partitioned_by = 'truncate(4, k)', sorted_by = 'k, i') AS
		SELECT CASE WHEN i % 3 = 0 THEN 5 WHEN i % 7 > 0 THEN i % 11 END AS k, i FROM generate_series(1, 90) i;
	CREATE TABLE b WITH (partitioned_by = 'truncate(4, k)', sorted_by = 'k, j') AS
		SELECT CASE WHEN j % 4 > 0 THEN 5 WHEN j % 5 > 0 THEN j % 13 + 2 END AS k, nullif(j, 33) AS j FROM generate_series(1, 80) j`

func TestJoinsOfOneLargeKeyGoByChunks(t *testing.T) {
	server := sqltest.OpenWith(t, engine.Config{DataDir: t.TempDir()})
	small, roomy := server.Connect(t, "pail.batch_rows=3", "pail.query_memory=1"), server.Connect(t)
	roomy.Must(skewed)
	merges := 0
	for _, on := range []string{"a.k = b.k", "a.k = b.k AND i < j", "a.k + 0 = b.k + 0 AND i < j", "i < j", "i BETWEEN j AND j + 2", "i + j = 100 OR i = j"} {
		for _, sql := range []string{
			"SELECT * FROM a JOIN b ON %s", "SELECT * FROM a LEFT JOIN b ON %s", "SELECT * FROM b LEFT JOIN a ON %s", "SELECT * FROM a FULL JOIN b ON %s AND a.k = b.k",
			"SELECT * FROM a WHERE EXISTS (SELECT FROM b WHERE %s)", "SELECT * FROM a WHERE NOT EXISTS (SELECT FROM b WHERE %s)",
			"SELECT * FROM b WHERE NOT EXISTS (SELECT FROM a WHERE %s)", "SELECT i, i + 40 > ALL (SELECT j FROM b WHERE %s) FROM a",
			"SELECT * FROM a LEFT JOIN (SELECT * FROM b WHERE j IN (SELECT generate_series(1, 70))) b ON %s",
			"SELECT i, (SELECT j FROM b WHERE %s) FROM a", "SELECT i, row_number() OVER (PARTITION BY a.k ORDER BY i) FROM a JOIN b ON %s",
		} {
			sql = fmt.Sprintf(sql, on)
			got, want := small.Run(sql), roomy.Run(sql)
			if (got.Err == nil) != (want.Err == nil) || want.Err == nil && !slices.Equal(got.SortedLines(), want.SortedLines()) {
				t.Errorf("%s: got %.300s, want %.300s", sql, got, want)
			}
			merges += strings.Count(fmt.Sprint(small.Must("EXPLAIN "+sql).Lines()), "[merge]")
		}
	}
	if merges == 0 {
		t.Error("no join was a merge join")
	}
}

func TestWideValuesAreMadeAFewAtATime(t *testing.T) {
	small := openSmall(t).Connect(t, "pail.batch_rows=64")
	const wide = `(SELECT g, repeat(lpad(g::text, 4, '0'), g % 3 * 20000) AS s FROM generate_series(1, 300) g)`
	for sql, want := range map[string]string{
		`SELECT count(*) FROM generate_series(1, 300) g WHERE length(repeat('x', g * 1000)) % 2000 = 0`:                           "150",
		`SELECT sum(length(s)), count(DISTINCT s), length(max(s)) FROM ` + wide + ` t`:                                            "24000000|201|160000",
		`SELECT g, length(s) FROM (SELECT * FROM ` + wide + ` t ORDER BY s DESC OFFSET 199) t LIMIT 1`:                            "1|80000",
		`SELECT count(*), sum(length(a.s)) FROM ` + wide + ` a JOIN ` + wide + ` b USING (s, g)`:                                  "300|24000000",
		`SELECT sum(length(l)) FROM (SELECT lag(s) OVER (ORDER BY g) AS l FROM ` + wide + ` t) t`:                                 "24000000",
		`SELECT sum(length(e)) FROM ` + wide + ` t, jsonb_array_elements_text(jsonb_build_array(s, s)) e`:                         "48000000",
		`SELECT sum(length(a)) FROM (SELECT string_agg(lpad('', 999), ',') OVER (ORDER BY g) a FROM generate_series(1, 300) g) t`: "45149700",
	} {
		if got := small.Run(sql); got.Err != nil || !slices.Equal(got.Lines(), []string{want}) {
			t.Errorf("%s: got %.200s, want %s", sql, got, want)
		}
	}
	for _, sql := range []string{"SELECT length(repeat('x', 9000000))", "SELECT length(repeat('x', g)) FROM generate_series(9000000, 9000001) g"} {
		if result := small.Run(sql); result.Err == nil || result.Err.Code != sqlerr.OutOfMemory {
			t.Errorf("%s: got %s", sql, result)
		}
	}
}

func TestWideRowsThatLieTogetherAreReadAFewAtATime(t *testing.T) {
	lake := t.TempDir()
	sqltest.Open(t, lake).Connect(t).Must(`COPY (SELECT i, CASE WHEN i BETWEEN 30001 AND 30400 THEN repeat('x', 100000) || i ELSE i::text END AS s
		FROM generate_series(1, 60000) i) TO '` + filepath.Join(lake, "t") + `' (FORMAT parquet)`)
	small := sqltest.OpenWith(t, engine.Config{Lake: lake, MemoryLimit: 16 << 20, Threads: 1}).Connect(t)
	got := small.Run("SELECT count(*), sum(i), sum(length(s)) FROM t WHERE i % 2 = 0")
	if want := "30000|900030000|20144449"; got.Err != nil || !slices.Equal(got.Lines(), []string{want}) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAQueryRunsAheadOfItsIdleClientWhenAnotherNeedsItsMemory(t *testing.T) {
	server := openSmall(t)
	idle, other := server.Connect(t, "pail.batch_rows=256"), server.Connect(t)
	idle.Must(`BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT i, lpad('', 100) FROM generate_series(1, 16000) i ORDER BY -i`)
	rows := idle.Must("FETCH 300 FROM c").Lines()
	if spilled(idle) > 0 {
		t.Fatal("the sort is not in memory")
	}
	other.Must(`SELECT length(repeat('x', g)) FROM generate_series(7000000, 7000000) g`)
	if rows = append(rows, idle.Must("FETCH ALL FROM c").Lines()...); len(rows) != 16000 || spilled(idle) == 0 {
		t.Fatalf("got %d rows, of which %d bytes went through a file", len(rows), spilled(idle))
	}
	for n, row := range rows {
		if !strings.HasPrefix(row, fmt.Sprint(16000-n, "|")) {
			t.Fatalf("row %d is %s", n, row)
		}
	}
}

func TestSpillFilesOfACrashGoAtStart(t *testing.T) {
	left := filepath.Join(t.TempDir(), "spill", "left")
	if err := os.MkdirAll(left, 0o700); err != nil {
		t.Fatal(err)
	}
	sqltest.OpenWith(t, engine.Config{DataDir: filepath.Dir(filepath.Dir(left))})
	if _, err := os.Stat(left); !os.IsNotExist(err) {
		t.Errorf("got %v", err)
	}
}
