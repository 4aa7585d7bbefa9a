package iceberg

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/sqltest"
)

// heldBytes is the reserved memory that is not a cache's.
func heldBytes(t *testing.T, c *sqltest.Conn) int {
	t.Helper()
	page := c.Metrics()
	gauge := func(name string) int {
		bytes, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(page)[1], 64)
		must(t, err)
		return int(bytes)
	}
	return gauge("pail_memory_bytes") - gauge("pail_cache_bytes") - gauge("pail_metadata_cache_bytes")
}

func TestUncommittedDeletesCountAgainstTheMemoryLimit(t *testing.T) {
	const bitmapBytes = 400_000 / 8
	c := sqltest.OpenWith(t, engine.Config{}).Connect(t)
	c.Must(`CREATE TABLE t WITH (autovacuum_enabled = false) AS SELECT g AS id FROM generate_series(1, 400000) g`)
	wantRows(t, c, `SELECT count(*) FROM t`, "400000")
	idle := heldBytes(t, c)
	for _, end := range []string{"ROLLBACK", "COMMIT"} {
		c.Must(`BEGIN; DELETE FROM t WHERE id % 10 = 0`)
		if held := heldBytes(t, c) - idle; held < bitmapBytes {
			t.Errorf("the deletes hold %d bytes", held)
		}
		for id := 1; id < 10; id++ {
			c.Must(`DELETE FROM t WHERE id = ` + strconv.Itoa(id))
		}
		if held := heldBytes(t, c) - idle; held > 5*bitmapBytes {
			t.Errorf("after more statements, the deletes hold %d bytes", held)
		}
		c.Must(end)
		if held := heldBytes(t, c) - idle; held != 0 {
			t.Errorf("after %s, %d bytes are held", end, held)
		}
	}
	wantRows(t, c, `SELECT count(*) FROM t`, "359991")
}
