package shortcuts

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/sqltest"
)

// In sales, the file of the greatest id is neither the first nor the last, and one file has no day at all.
const (
	salesFiles = 12
	salesFile  = `
		SELECT id, CASE WHEN %[1]d <> 3 AND id %% 11 > 0 THEN date '2020-01-01' + id / 500 END AS day,
		       nullif(id * 7919 %% 211, 5) AS shop, id * 31 %% 40 AS item, nullif(id * 17 %% 23, 2) AS units,
		       (nullif(id * 13 %% 1009, 1) / 7.0)::numeric(9, 2) AS price, id * 37 %% 101 / 4::float8 AS weight,
		       nullif('a long shared prefix ' || id * 41 %% 997, 'a long shared prefix 7') AS note
		FROM generate_series(%[1]d * 7000, %[1]d * 7000 + 6999) id`
	dimensions = `
		CREATE TABLE shops AS SELECT shop, nullif(shop % 7, 3) AS region, shop % 4 AS size FROM generate_series(3, 230) shop;
		CREATE TABLE tags AS SELECT item, 'tag ' || n AS tag FROM generate_series(1, 45) item, generate_series(1, 3) n WHERE (item + n) % 5 > 0`
)

// open returns a connection to the tables sales, shops and tags, with no column cache.
func open(t *testing.T, threads int) *sqltest.Conn {
	t.Helper()
	lake := t.TempDir()
	writer := sqltest.Open(t, lake).Connect(t)
	for file := range salesFiles {
		folder := filepath.Join(lake, "sales", fmt.Sprint("part=", file))
		writer.Must(fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet)", fmt.Sprintf(salesFile, (file*5+2)%salesFiles), folder))
	}
	return sqltest.OpenWith(t, engine.Config{Lake: lake, Threads: threads}, dimensions).Connect(t)
}

// fenced puts a node that no optimization passes where a query has the mark @.
func fenced(sql string) string { return strings.ReplaceAll(sql, "@", "OFFSET 0") }

func unfenced(sql string) string { return strings.ReplaceAll(sql, "@", "") }

// checkAnswer compares a query's rows with those that it gives with every optional rule off. If it ends in ORDER BY, that must
// leave no ties, and the order is compared too.
func checkAnswer(t *testing.T, conn *sqltest.Conn, sql string) {
	t.Helper()
	conn.Must("SET pail.disabled_rules = 'all'")
	want, lines := conn.Must(fenced(sql)), sqltest.Result.SortedLines
	conn.Must("RESET ALL")
	if strings.LastIndex(sql, "ORDER BY") > strings.LastIndex(sql, ")") {
		lines = sqltest.Result.Lines
	}
	for _, setting := range []string{"pail.verify_properties = on", "pail.batch_rows = 100", "pail.query_memory = '300kB'"} {
		conn.Must("SET " + setting)
		if got := conn.Must(unfenced(sql)); len(want.Rows) == 0 || got.Header() != want.Header() || !slices.Equal(lines(got), lines(want)) {
			t.Errorf("%s\nwith %s gave %.500s\nwant %.500s", sql, setting, got, want)
		}
		conn.Must("RESET ALL")
	}
}

func explain(conn *sqltest.Conn, sql string) string {
	return strings.Join(conn.Must("EXPLAIN "+sql).Lines(), "\n")
}
