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
	const bitmapBytes, listedFileBytes = 400_000 / 8, 8 << 10
	c := sqltest.OpenWith(t, engine.Config{}).Connect(t)
	c.Must(`CREATE TABLE t WITH (autovacuum_enabled = false) AS SELECT g AS id FROM generate_series(1, 400000) g`)
	wantRows(t, c, `SELECT count(*) FROM t`, "400000")
	idle := heldBytes(t, c)
	for newFiles, end := range []string{"ROLLBACK", "COMMIT"} {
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
		if held := heldBytes(t, c) - idle; held > newFiles*listedFileBytes {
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

func TestManagedTablesListsOfFilesCountAgainstTheMemoryLimit(t *testing.T) {
	const limit, files, leastFileBytes = 16 << 20, 200, 4 << 10
	dataDir := t.TempDir()
	run := func(name string, limit int64, test func(t *testing.T, c *sqltest.Conn)) {
		t.Run(name, func(t *testing.T) {
			test(t, sqltest.OpenWith(t, engine.Config{DataDir: dataDir, MemoryLimit: limit}).Connect(t))
		})
	}
	wantHeld := func(t *testing.T, c *sqltest.Conn, lists int) {
		t.Helper()
		if held := heldBytes(t, c); held < lists*files*leastFileBytes || held > 2*lists*files*leastFileBytes {
			t.Errorf("%d bytes are held, for %d times %d files", held, lists, files)
		}
	}
	insert := func(from, to int) string {
		return fmt.Sprintf("INSERT INTO t SELECT g, g FROM generate_series(%d, %d) g", from, to)
	}

	run("writing", limit, func(t *testing.T, c *sqltest.Conn) {
		c.Must(`CREATE TABLE t (a int, b int) WITH (partitioned_by = 'a', autovacuum_enabled = false)`)
		c.Must(insert(1, files))
		wantHeld(t, c, 1)
		c.Must("BEGIN; " + insert(files+1, 2*files))
		wantHeld(t, c, 2)
		c.Must("ROLLBACK")
		wantCode(t, c, insert(1, limit/leastFileBytes/2), sqlerr.OutOfMemory)
		wantHeld(t, c, 1)
	})
	run("with no room", files*leastFileBytes, func(t *testing.T, c *sqltest.Conn) {
		wantCode(t, c, "SELECT count(*) FROM t WHERE a = 1", sqlerr.OutOfMemory)
		wantHeld(t, c, 0)
	})
	run("after a restart", limit, func(t *testing.T, c *sqltest.Conn) {
		wantHeld(t, c, 0)
		wantRows(t, c, "SELECT count(*) FROM t", strconv.Itoa(files))
		wantHeld(t, c, 1)
		c.Must("DROP TABLE t")
		wantHeld(t, c, 0)
	})
}

func TestSavepointsCountTheDeletesThatTheyKeep(t *testing.T) {
	const bitmapBytes, savepoints = 400_000 / 8, 20
	c := sqltest.OpenWith(t, engine.Config{}).Connect(t)
	c.Must(`CREATE TABLE t WITH (autovacuum_enabled = false) AS SELECT g AS id FROM generate_series(1, 400000) g`)
	for _, end := range []string{"RELEASE s0", "ROLLBACK TO s0"} {
		c.Must(`BEGIN; DELETE FROM t WHERE id % 2 = 0`)
		for i := range savepoints {
			c.Must(fmt.Sprintf(`SAVEPOINT s%d; DELETE FROM t WHERE id = %d`, i, 2*i+1))
		}
		if held := heldBytes(t, c); held < savepoints*bitmapBytes {
			t.Errorf("the savepoints hold %d bytes", held)
		}
		c.Must(end)
		// At most two states are left, and each is charged for its own bitmaps and those of its changes.
		if held := heldBytes(t, c); held < bitmapBytes || held > 2*4*bitmapBytes {
			t.Errorf("after %s, %d bytes are held", end, held)
		}
		c.Must("ROLLBACK")
	}
}
