package tests

import (
	"bytes"
	"log/slog"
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

func TestSpillingKeepsAnswersWithinALimit(t *testing.T) {
	small := sqltest.OpenWith(t, engine.Config{MemoryLimit: 8 << 20, Threads: 2}).Connect(t, "pail.batch_rows=256")
	roomy := sqltest.Open(t, "").Connect(t)
	for name, sql := range map[string]string{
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
		"shared": `WITH t AS MATERIALIZED ` + wideRows + ` SELECT max(s) FROM t UNION ALL SELECT min(s) FROM t WHERE k = 7 ORDER BY 1`,
		"cursor": `BEGIN; DECLARE c SCROLL CURSOR WITH HOLD FOR ` + wideRows + `; COMMIT; MOVE LAST IN c; FETCH BACKWARD 300 FROM c`,
	} {
		if got, want := small.Must(sql).Lines(), roomy.Must(sql).Lines(); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	if result := small.Run(`SELECT length(string_agg(s, '')) FROM ` + wideRows + ` t, generate_series(1, 3)`); result.Err == nil || result.Err.Code != sqlerr.OutOfMemory {
		t.Errorf("what cannot spill gave %s", result)
	}
	small.Must("SELECT 1")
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

func TestLimitsRefuseOnlyWhatIsBeyondThem(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	from := "SELECT FROM (SELECT)" + strings.Repeat(", (SELECT)", 499)
	conn.Must(from)
	for sql, code := range map[string]sqlerr.Code{from + ", (SELECT)": sqlerr.StatementTooComplex, "SELECT repeat('x', 1e9::int)": sqlerr.ProgramLimitExceeded} {
		if result := conn.Run(sql); result.Err == nil || result.Err.Code != code {
			t.Errorf("%.40s: got %s", sql, result)
		}
	}
}

func TestSlowQueriesAreLoggedWithoutStrings(t *testing.T) {
	var log bytes.Buffer
	conn := sqltest.OpenWith(t, engine.Config{Logger: slog.New(slog.NewJSONHandler(&log, nil)), SlowQuery: 1}).Connect(t)
	conn.Run(`SELECT 'secret'::int, $$secret$$, E'secret', U&'secret' /* secret */`)
	if line := log.String(); strings.Contains(line, "secret") || !strings.Contains(line, `SELECT '?'::int, '?'`) || !strings.Contains(line, "22P02") {
		t.Errorf("got %s", line)
	}
}
