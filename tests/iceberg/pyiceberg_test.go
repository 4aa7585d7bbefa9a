//go:build pyiceberg

package iceberg

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/resttest"
	"github.com/pail/pail/tests/internal/s3test"
	"github.com/pail/pail/tests/internal/sqltest"
)

const source = `SELECT g::int8 AS id, g::int2 AS small, g % 2 = 0 AS flag, g / 4::float8 AS wide, (g / 2.0)::float4 AS single,
	(g * 1.25 - 30)::numeric(9, 2) AS price, (g * 1e20 + 0.5)::numeric(30, 1) AS huge, g / 8.0 AS exact,
	nullif(repeat('é', g % 3 * 20) || g % 4, '0') AS "my name", ('k' || g % 3)::varchar(4) AS kind, decode('00f' || g % 3, 'hex') AS raw,
	('00000000-0000-0000-0000-00000000000' || g % 3)::uuid AS token, date '1969-12-20' + g AS day, time '01:00' + g % 3 * interval '1s' AS alarm,
	timestamp '1969-12-31 22:00' + g * interval '17 min' AS wall, timestamptz '2024-01-01 00:00+00' + g * interval '5 hour' AS at,
	CASE g % 4 WHEN 0 THEN NULL WHEN 1 THEN '{}' ELSE ARRAY[g, NULL] END AS list, jsonb_build_object('g', g) AS document, g * interval '1 day' AS span
	FROM generate_series(1, 40) g`

// Each filter is read both by pail and by pyiceberg, which prunes by the partition values and the bounds that pail recorded.
func filters() []string {
	return []string{
		"id = 7", "id > 35", "price < -20.00", "kind = 'k1'", "day = '1969-12-31'", "wide >= 9.5",
		"wall < '1970-01-01T00:00:00'", "at >= '2024-01-08T00:00:00+00:00'", `"my name" IS NULL`, `"my name" > 'é'`,
	}
}

// witness starts a script, and returns the way to ask for its verdicts. ICEBERG_PYTHON names a Python that has pyiceberg and pyarrow.
func witness(t *testing.T, args ...string) func(description) string {
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("ICEBERG_PYTHON"), "python3"), args...)
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	must(t, err)
	replies, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // a failure shows as a missing reply
	verdicts := bufio.NewScanner(replies)
	return func(d description) string {
		must(t, json.NewEncoder(requests).Encode(d))
		verdicts.Scan()
		return verdicts.Text()
	}
}

func TestPyicebergReadsWhatPailWrites(t *testing.T) {
	c, judge := open(t, t.TempDir()).Connect(t), witness(t, "testdata/compare.py")
	for _, partitioning := range []string{
		"bucket(3, id), kind", `"my name", month(day)`, "day(at)", "hour(wall), flag", "truncate(1000, price), year(at)",
		`truncate(1, "my name"), bucket(2, huge), bucket(2, day)`, "alarm, raw", "bucket(2, token), truncate(20, small)", "",
	} {
		c.Must(`DROP TABLE IF EXISTS t; CREATE TABLE t WITH (partitioned_by = '` + partitioning + `', sorted_by = 'kind DESC, id') AS ` + source)
		for _, change := range []string{
			`SELECT`,
			`UPDATE t SET price = -price, kind = 'new' WHERE id % 5 = 0; DELETE FROM t WHERE id % 7 = 3`,
			`ALTER TABLE t ADD note text, DROP single, ALTER small TYPE int8, SET (partitioned_by = 'bucket(2, id)'); ALTER TABLE t RENAME span TO gap;
			 MERGE INTO t USING generate_series(38, 43) g ON id = g WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, note) VALUES (g, 'merged')`,
			`VACUUM t`,
		} {
			c.Must(change)
			if verdict := judge(describe(c, locationOf(c), filters())); verdict != "same" {
				t.Errorf("partitioned by %s, after %s: %s", partitioning, change, verdict)
			}
		}
	}
}

func locationOf(c *sqltest.Conn) string {
	return rows(c, `SELECT option_value FROM pg_class, pg_options_to_table(reloptions) WHERE relname = 't' AND option_name = 'location'`)
}

func TestPyicebergReadsRollbacksAndBackups(t *testing.T) {
	dataDir, backup := t.TempDir(), t.TempDir()
	server, judge := open(t, dataDir), witness(t, "testdata/compare.py")
	c, slow := server.Connect(t), server.Connect(t)
	check := func(c *sqltest.Conn, after string) {
		if verdict := judge(describe(c, locationOf(c), filters())); verdict != "same" {
			t.Errorf("after %s: %s", after, verdict)
		}
	}
	c.Must(`CREATE TABLE t WITH (partitioned_by = 'kind, day(at)') AS ` + source)
	slow.Must(`BEGIN; DELETE FROM t WHERE id % 7 = 3`)
	c.Must(`VACUUM FULL t`)
	slow.Must(`COMMIT`)
	check(c, "a delete beside a compaction")
	good := rows(c, `SELECT snapshot_id FROM iceberg_snapshots('t') WHERE is_current`)
	c.Must(`UPDATE t SET price = 0 WHERE id < 30`)
	c.Must(`CALL pail.rollback('t', ` + good + `)`)
	check(c, "a rollback")

	must(t, engine.Backup(t.Context(), engine.Config{DataDir: dataDir}, backup))
	c.Must(`DROP TABLE t`)
	restored := open(t, copyOf(t, backup))
	t.Run("where it was made", func(t *testing.T) { check(open(t, backup).Connect(t), "a backup") })
	must(t, os.RemoveAll(backup))
	restored.Engine.AdoptMovedTables(t.Context())
	check(restored.Connect(t), "a restore")
}

// pyiceberg also checks each request that changes the catalog against its own models.
func TestPyicebergReadsCatalogsTables(t *testing.T) {
	gate, catalog := resttest.NewFake(t, s3test.NewFake(t).Bucket)
	var mu sync.Mutex
	var requests []string
	gate.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); len(body) > 0 && !strings.HasSuffix(r.URL.Path, "/rename") {
			mu.Lock()
			requests = append(requests, string(body))
			mu.Unlock()
		}
		next.ServeHTTP(w, r)
	})
	catalog.Create("t", resttest.NestedColumns())
	c, judge := sqltest.OpenWith(t, engine.Config{Allow: []string{"s3://data"}}).Connect(t), witness(t, "testdata/catalog.py", gate.URL)
	c.Must("CREATE SERVER house FOREIGN DATA WRAPPER iceberg OPTIONS (uri '" + gate.URL + "'); CALL pail.mount('house', 'shop'); SET search_path = shop")
	check := func(filters []string, changes ...string) {
		for _, change := range changes {
			c.Must(change)
			d := describe(c, "shop.t", filters)
			mu.Lock()
			d.Requests, requests = requests, nil
			mu.Unlock()
			if verdict := judge(d); verdict != "same" {
				t.Fatalf("after %.200s: %s", change, verdict)
			}
		}
	}
	check([]string{"id > 25", "id = 7"},
		"INSERT INTO t "+resttest.NestedRows,
		`UPDATE t SET deep = '[{"inner": {"items": [9]}}]' WHERE id % 5 = 0; DELETE FROM t WHERE id % 7 = 3`,
		`ALTER TABLE t SET (partitioned_by = 'code, bucket(2, id)', "write.merge.mode" = 'merge-on-read', "write.object-storage.enabled" = true,
			"write.parquet.compression-codec" = 'zstd', "write.parquet.bloom-filter-enabled.column.id" = true, "history.expire.max-snapshot-age-ms" = 0);
		 UPDATE t SET id = id + 1;
		 MERGE INTO t USING generate_series(28, 33) g ON id = g WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, keyed) VALUES (g, '{"1": {}}')`,
		"VACUUM t",
		`ALTER TABLE t ADD note text, DROP tags, SET (sorted_by = 'id DESC'), RESET ("write.merge.mode"); ALTER TABLE t RENAME keyed TO prices`,
		"TRUNCATE t; INSERT INTO t (id) VALUES (7), (26)")
	check(filters(),
		`BEGIN; CREATE TABLE t__tmp WITH (partitioned_by = 'day(at), kind', sorted_by = 'id', "write.parquet.compression-codec" = 'lz4')
			AS SELECT id, price, kind, day, wide, wall, at, "my name" FROM (`+source+`) s;
		 ALTER TABLE t RENAME TO t__backup; ALTER TABLE t__tmp RENAME TO t; DROP TABLE t__backup; COMMIT`,
		`ALTER TABLE t ALTER price TYPE numeric(20, 2), ALTER id SET NOT NULL`)
}

// description is a table as pail reads it.
type description struct {
	// Location is a folder, or a name in a catalog. Requests are those that the catalog has been sent.
	Location string
	Requests []string
	Rows     json.RawMessage
	// IDs are those of the rows that pass each filter.
	IDs map[string][]string
}

func describe(c *sqltest.Conn, location string, filters []string) description {
	rows := *c.Must(`SELECT coalesce(jsonb_agg(t ORDER BY id), '[]') FROM t`).Rows[0][0]
	d := description{Location: location, Rows: json.RawMessage(rows), IDs: map[string][]string{}}
	for _, filter := range filters {
		d.IDs[filter] = append([]string{}, c.Must(`SELECT id FROM t WHERE `+filter+` ORDER BY id`).Lines()...)
	}
	return d
}
