package shortcuts

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/sqltest"
)

func TestExtremesAndFirstRowsLeaveMostFilesUnread(t *testing.T) {
	conn := open(t, 1) // more workers would each begin a file before any had a bound
	bytesRead := func(sql string) int {
		before := conn.Counters()["pail_scan_bytes_total"]
		conn.Must(sql)
		return conn.Counters()["pail_scan_bytes_total"] - before
	}
	for _, sql := range []string{
		"SELECT max(id) FROM (SELECT * FROM sales @) s",
		"SELECT min(id) FROM (SELECT * FROM sales @) s",
		"SELECT min(id), max(id), count(*) FROM (SELECT * FROM sales @) s",
		"SELECT max(day), max(id) FROM (SELECT * FROM sales WHERE units = 4 @) s",
		"SELECT max(id) FROM (SELECT id FROM sales LEFT JOIN shops USING (shop) WHERE coalesce(region, 1) = 1 @) s",
		"SELECT id, note FROM (SELECT * FROM sales @) s ORDER BY id DESC LIMIT 3",
		"SELECT id, note FROM (SELECT * FROM sales @) s ORDER BY day, id DESC LIMIT 3",
	} {
		checkAnswer(t, conn, sql)
		if got, all := bytesRead(unfenced(sql)), bytesRead(fenced(sql)); got > all/2 {
			t.Errorf("%s read %d bytes of %d", sql, got, all)
		}
	}
}

// openScattered returns a connection to a table of 24 files, each of which has keys from all over their range.
func openScattered(t *testing.T, threads int) *sqltest.Conn {
	t.Helper()
	lake := t.TempDir()
	sqltest.Open(t, lake).Connect(t).Must(fmt.Sprintf(`
		COPY (SELECT id %% 24 AS part, id, k, k / 300000 AS tied, CASE WHEN id <> 77 THEN k END AS one_null,
		             CASE WHEN id IN (5, 6) THEN id END AS rare, md5(id::text) || md5((-id)::text) AS wide
		      FROM generate_series(1, 72000) id, LATERAL (SELECT ('x' || left(md5(id::text), 8))::bit(32)::int4) hashed (k))
		TO '%s' (FORMAT parquet, partitioned_by 'part')`, filepath.Join(lake, "scattered")))
	return sqltest.OpenWith(t, engine.Config{Lake: lake, Threads: threads}).Connect(t)
}

func TestOnlyTheSplitsOfATopNsWinnersAreReadInFull(t *testing.T) {
	conn := openScattered(t, 1)
	bytesRead := func(sql string) int {
		before := conn.Counters()["pail_scan_bytes_total"]
		conn.Must(sql)
		return conn.Counters()["pail_scan_bytes_total"] - before
	}
	got := bytesRead("SELECT wide FROM scattered ORDER BY k LIMIT 4")
	keys, all := bytesRead("SELECT sum(k) FROM scattered"), bytesRead("SELECT sum(k), max(wide) FROM scattered")
	if most := keys + all*9/2/24; got > most { // the keys, and four of the files
		t.Errorf("read %d bytes, want at most %d", got, most)
	}
}

func TestScoutingKeepsEveryRowThatMatters(t *testing.T) {
	conn := openScattered(t, 3)
	for _, sql := range []string{
		"SELECT id, wide FROM (SELECT * FROM scattered @) s ORDER BY k LIMIT 1",
		"SELECT id, wide FROM (SELECT * FROM scattered @) s ORDER BY k DESC LIMIT 7 OFFSET 9",
		"SELECT id, wide FROM (SELECT * FROM scattered @) s ORDER BY tied, id DESC LIMIT 3",
		"SELECT id, wide FROM (SELECT * FROM scattered @) s ORDER BY one_null DESC LIMIT 3",
		"SELECT id, wide FROM (SELECT * FROM scattered @) s ORDER BY one_null DESC NULLS LAST LIMIT 3",
		"SELECT id, wide FROM (SELECT * FROM scattered @) s ORDER BY rare, id LIMIT 5",
		"SELECT id, wide FROM (SELECT * FROM scattered WHERE id % 5 = 0 @) s ORDER BY k LIMIT 5",
		"SELECT id, wide FROM (SELECT * FROM scattered JOIN (VALUES (1), (2), (3), (4)) v (id) USING (id) @) s ORDER BY k LIMIT 3",
		"SELECT id, wide FROM (SELECT * FROM scattered WHERE id % 9000 NOT IN (SELECT generate_series(1, 8999)) @) s ORDER BY k LIMIT 3",
	} {
		checkAnswer(t, conn, sql)
	}
}

func TestBoundsKeepEveryRowThatMatters(t *testing.T) {
	conn := open(t, 3)
	for _, sql := range []string{
		"SELECT min(day), max(day), min(units), max(shop), min(id) FROM (SELECT * FROM sales @) s",
		"SELECT max(id), sum(units), count(day), min(day), avg(price) FROM (SELECT * FROM sales @) s",
		"SELECT max(id), min(note) FROM (SELECT * FROM sales @) s",
		"SELECT max(id) FILTER (WHERE id < 10), min(id) FILTER (WHERE id > 80000) FROM (SELECT * FROM sales @) s",
		"SELECT max(id), min(day) FROM (SELECT * FROM sales WHERE note = 'none' @) s",
		"SELECT max(id), max(size) FROM (SELECT id, size FROM sales JOIN shops USING (shop) WHERE id < 30 OR size = 0 @) s",
		"SELECT max(n), max(day) FROM (SELECT day, count(*) AS n FROM sales GROUP BY 1 @) s",
		"SELECT item, max(id) FROM (SELECT * FROM sales @) s GROUP BY 1",
		"SELECT part, max(id) FROM (SELECT * FROM sales @) s GROUP BY 1",
		"SELECT day FROM (SELECT * FROM sales @) s ORDER BY day DESC NULLS LAST LIMIT 600",
		"SELECT day, id FROM (SELECT * FROM sales @) s ORDER BY day DESC, id LIMIT 5",
		"SELECT units, id FROM (SELECT * FROM sales @) s ORDER BY units, id DESC LIMIT 5",
		"SELECT price, id FROM (SELECT * FROM sales @) s ORDER BY price DESC NULLS LAST, id LIMIT 3000 OFFSET 70",
		"SELECT note, id FROM (SELECT * FROM sales @) s ORDER BY note NULLS FIRST, id DESC LIMIT 200",
		"SELECT weight, id FROM (SELECT id, weight FROM sales JOIN shops USING (shop) @) s ORDER BY weight DESC, id LIMIT 900",
	} {
		checkAnswer(t, conn, sql)
	}
}

func TestLookupsSkipByDictionariesWithAndWithoutTheCache(t *testing.T) {
	lake := t.TempDir()
	sqltest.Open(t, lake).Connect(t).Must(fmt.Sprintf(`
		COPY (SELECT id / 50000 AS part, id, md5((id / 100)::text) AS session FROM generate_series(0, 199999) id)
		TO '%s' (FORMAT parquet, partitioned_by 'part')`, filepath.Join(lake, "visits")))
	for _, size := range []int64{0, 1 << 10, 64 << 20} {
		conn := sqltest.OpenWith(t, engine.Config{Lake: lake, Threads: 2, CacheSize: size}).Connect(t)
		conn.Must("SET pail.result_cache = off")
		for _, session := range []int{0, 499, 1234, 1999, 1234} {
			sql := fmt.Sprintf("SELECT count(*), min(id) FROM visits WHERE session IN (md5('%d'), 'absent')", session)
			if got, want := conn.Must(sql).Lines()[0], fmt.Sprintf("100|%d", session*100); got != want {
				t.Errorf("with a cache of %d bytes, %s gave %s, want %s", size, sql, got, want)
			}
		}
	}
}
