package iceberg

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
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

func TestManifestsCountAgainstTheMemoryLimitWhileTheyAreHeld(t *testing.T) {
	const files, columns, leastColumnBytes = 60, 60, 100
	var definition []string
	for i := range columns {
		definition = append(definition, fmt.Sprintf("g AS c%d", i))
	}
	w := write(t, fmt.Sprintf("WITH (partitioned_by = 'c0') AS SELECT %s FROM generate_series(1, %d) g", strings.Join(definition, ", "), files))
	// The filter reads the manifest, and then rules out every file.
	count := "SELECT count(*) FROM read_iceberg('" + w.folder + "') WHERE c1 < 0"
	limitedTo := func(limit int64) *sqltest.Conn {
		return sqltest.OpenWith(t, engine.Config{Lake: filepath.Dir(w.folder), MemoryLimit: limit}).Connect(t)
	}

	c := limitedTo(2 << 20) // of which the metadata cache takes too little
	c.Must("BEGIN ISOLATION LEVEL REPEATABLE READ")
	wantRows(t, c, count, "0")
	if held := heldBytes(t, c); held < files*columns*leastColumnBytes {
		t.Errorf("the manifests hold %d bytes", held)
	}
	c.Must("COMMIT")
	if held := heldBytes(t, c); held != 0 {
		t.Errorf("after the transaction, %d bytes are held", held)
	}

	c = limitedTo(files * columns * leastColumnBytes)
	wantCode(t, c, count, sqlerr.OutOfMemory)
	if held := heldBytes(t, c); held != 0 {
		t.Errorf("after the failure, %d bytes are held", held)
	}
}
