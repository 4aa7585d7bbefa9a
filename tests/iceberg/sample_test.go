package iceberg

import (
	"path/filepath"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

const sampleRows = `1|2024-02-29 12:00:00+00|view|1.50|{t1}|{"g": 1} 2|2024-03-01 12:00:00+00|buy|3.00|{t2}|{"g": 2} ` +
	`3|2024-03-02 12:00:00+00|view|4.50|{t3}|{"g": 3} 4|2024-03-03 12:00:00+00|view|6.00|{t4}|{"g": 4}`

// testdata/sample.sql wrote the sample, elsewhere. Every release must open it as it is.
func TestDataDirectoryOfFormat3(t *testing.T) {
	dataDir := copyOf(t, "testdata/data-directory-3")
	c := open(t, dataDir).Connect(t)
	wantRows(t, c, `TABLE events`, sampleRows)
	wantRows(t, c, `SELECT details ->> 'g' FROM events WHERE id = 3`, "3")
	wantCode(t, c, `INSERT INTO events (kind) VALUES ('x')`, "23502")
	if facts, err := c.Facts(`SELECT count(*) OVER (PARTITION BY id) FROM events`); err != nil || facts.Shuffles+facts.Sorts > 0 {
		t.Errorf("the layout is lost: %+v, %v", facts, err)
	}
	c.Must(`INSERT INTO events (id) VALUES (5); DELETE FROM events WHERE id = 1`)
	c.Must(`VACUUM`)
	wantRows(t, open(t, copyOf(t, dataDir)).Connect(t), `SELECT id, kind FROM events`, "2|buy 3|view 4|view 5|view")
}

func TestCopyOfAManagedTableIsATableOfALake(t *testing.T) {
	tables, err := filepath.Abs("testdata/data-directory-3/tables")
	must(t, err)
	server := sqltest.Open(t, tables)
	wantRows(t, server.Connect(t), `TABLE "`+server.Engine.Tables()[0]+`"`, sampleRows)
}

func TestManyCommitsKeepMetadataSmall(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE t (id int) WITH (keep_snapshots = 1)`)
	for range 110 {
		c.Must(`INSERT INTO t VALUES (1)`)
	}
	wantFiles(t, dataDir, ".metadata.json", 10)
	wantRows(t, open(t, copyOf(t, dataDir)).Connect(t), `SELECT sum(id), (SELECT count(*) FROM iceberg_snapshots('t')) FROM t`, "110|100")
}

// The sample's table was copied from a Parquet file, by a release that let text have a zero byte.
func TestStoredTextKeepsItsZeroByte(t *testing.T) {
	c := open(t, copyOf(t, "testdata/zero-byte-4")).Connect(t)
	wantRows(t, c, `SELECT encode(convert_to(s, 'UTF8'), 'hex') FROM t`, "6f6e650074776f")
}
