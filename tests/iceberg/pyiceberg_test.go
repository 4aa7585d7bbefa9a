//go:build pyiceberg

package iceberg

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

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

// ICEBERG_PYTHON names a Python that has pyiceberg and pyarrow.
func TestPyicebergReadsWhatPailWrites(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("ICEBERG_PYTHON"), "python3"), "testdata/compare.py")
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	must(t, err)
	replies, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	defer cmd.Wait() //nolint:errcheck // a failure shows as a missing reply
	defer requests.Close()
	c, verdicts := open(t, t.TempDir()).Connect(t), bufio.NewScanner(replies)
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
			must(t, json.NewEncoder(requests).Encode(describe(c)))
			if !verdicts.Scan() || verdicts.Text() != "same" {
				t.Errorf("partitioned by %s, after %s: %s", partitioning, change, verdicts.Text())
			}
		}
	}
}

// description is a table as pail reads it.
type description struct {
	Location string
	Rows     json.RawMessage
	// IDs are those of the rows that pass each filter.
	IDs map[string][]string
}

func describe(c *sqltest.Conn) description {
	value := func(sql string) string { return *c.Must(sql).Rows[0][0] }
	d := description{
		Location: value(`SELECT option_value FROM pg_class, pg_options_to_table(reloptions) WHERE relname = 't' AND option_name = 'location'`),
		Rows:     json.RawMessage(value(`SELECT jsonb_agg(t ORDER BY id) FROM t`)),
		IDs:      map[string][]string{},
	}
	for _, filter := range filters() {
		d.IDs[filter] = append([]string{}, c.Must(`SELECT id FROM t WHERE `+filter+` ORDER BY id`).Lines()...)
	}
	return d
}
