package objects

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"github.com/pail/pail/internal/sqlerr"
)

// with makes a table of another writer's, whose properties are names and values in turn.
func (h house) with(name string, properties ...string) {
	set := iceberg.Properties{}
	for i := 0; i < len(properties); i += 2 {
		set[properties[i]] = properties[i+1]
	}
	const place = `place {"type": "struct", "fields": [{"id": 9, "name": "zip", "type": "int", "required": false}]}`
	h.catalog.Create(name, []string{`id "long"`, `note "string"`, place}, catalog.WithProperties(set))
}

func (h house) parquet(t *testing.T, f iceberg.DataFile) *file.Reader {
	t.Helper()
	reader, err := file.NewParquetReader(bytes.NewReader(h.store.Get(strings.TrimPrefix(f.FilePath(), "s3://data/"))))
	must(t, err)
	return reader
}

func TestPathProperties(t *testing.T) {
	h := newMountedHouse(t)
	h.with("p", "write.data.path", "s3://data/house/rows/", "write.metadata.path", "s3a://data/house/lists",
		"write.delete.mode", "copy-on-write", "write.metadata.metrics.default", "none")
	h.Must("INSERT INTO shop.p VALUES (1), (2)")
	h.Must("DELETE FROM shop.p WHERE id = 1")
	want(t, h.Conn, "SELECT id FROM shop.p WHERE id > 0", "2")
	rows, lists := h.store.Keys("house/rows/"), h.store.Keys("house/lists/")
	if len(h.store.Keys("house/p/")) > 0 || len(rows) != 2 || count(rows, "deletes") > 0 || len(lists) == 0 || count(lists, ".avro") != len(lists) {
		t.Errorf("%q", h.store.Keys(""))
	}

	for folder, code := range map[string]sqlerr.Code{
		"s3://data/elsewhere": sqlerr.InsufficientPrivilege, "s3://data/house/../elsewhere": sqlerr.InvalidParameterValue,
		t.TempDir(): sqlerr.FeatureNotSupported,
	} {
		for _, property := range []string{"write.data.path", "write.metadata.path"} {
			h.with("outside", property, folder)
			wantError(t, h.Conn, "INSERT INTO shop.outside VALUES (1)", code)
			h.catalog.Drop("outside")
		}
	}
	if left := append(h.store.Keys("elsewhere"), h.store.Keys("house/outside")...); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestObjectStorageLayout(t *testing.T) {
	h := newMountedHouse(t)
	const hash, name = `[01]{4}/[01]{4}/[01]{4}/[01]{8}`, `[0-9a-f-]{36}\.parquet$`
	for i, c := range []struct{ options, pattern string }{
		{"", `/data/` + hash + `/note_1000=a%2Fb/at_1001=2024-02/` + name},
		{`, "write.object-storage.partitioned-paths" = false`, `/data/` + hash + `-` + name},
		{`, "write.data.path" = 's3://data/house/all'`, `^s3://data/house/all/` + hash + `/house/o2-\w+/note_1000=a%2Fb/at_1001=2024-02/` + name},
	} {
		o := fmt.Sprint("o", i)
		h.Must(`CREATE TABLE shop.` + o + ` WITH (partitioned_by = 'note, month(at)', "write.object-storage.enabled" = true` + c.options + `)
			AS SELECT 'a/b' AS note, date '2024-02-29' AS at`)
		want(t, h.Conn, "TABLE shop."+o, "a/b|2024-02-29")
		data, _ := h.catalog.Files(o)
		written := data[0].FilePath()
		if !regexp.MustCompile(c.pattern).MatchString(written) {
			t.Errorf("%s is not like %s", written, c.pattern)
		}
		if theirs, _ := h.catalog.Load(o).LocationProvider(); i == 1 && theirs.NewDataLocation(path.Base(written)[9:]) != written {
			t.Errorf("%s has another hash than iceberg-go's", written)
		}
	}
}

func TestModeProperties(t *testing.T) {
	h := newMountedHouse(t)
	statements := map[string]string{
		"delete": "DELETE FROM shop.m WHERE id = 2",
		"update": "UPDATE shop.m SET id = -id WHERE id = 2",
		"merge":  "EXPLAIN ANALYZE MERGE INTO shop.m USING (VALUES (2)) v (k) ON id = k WHEN MATCHED THEN DELETE",
	}
	for merging := range statements {
		for command, sql := range statements {
			h.with("m", "write."+merging+".mode", "merge-on-read")
			h.Must("INSERT INTO shop.m VALUES (1), (2), (3)")
			h.Must(sql)
			if _, deletes := h.catalog.Files("m"); (len(deletes) > 0) != (command == merging) {
				t.Errorf("with write.%s.mode, %s leaves %d files of deletes", merging, command, len(deletes))
			}
			// A copy also leaves out the rows that were deleted before, and their file of deletes.
			h.Must(`ALTER TABLE shop.m RESET ("write.delete.mode"); DELETE FROM shop.m WHERE id = 3`)
			got := h.catalog.Rows("m", iceberg.GreaterThan(iceberg.Reference("id"), int64(0)))
			if _, deletes := h.catalog.Files("m"); got != `1|\N|\N` || len(deletes) > 0 {
				t.Errorf("after %s, the rows are %s, with %d files of deletes", command, got, len(deletes))
			}
			h.Must("DROP TABLE shop.m")
		}
	}
}

func TestCopyOnWriteSkipsNoBadFile(t *testing.T) {
	h := newMountedHouse(t)
	h.Must("INSERT INTO shop.t VALUES (2)")
	data, _ := h.catalog.Files("t")
	h.store.Remove(strings.TrimPrefix(data[0].FilePath(), "s3://data/"))
	h.Must("SET pail.ignore_missing_files = on")
	wantError(t, h.Conn, "VACUUM FULL shop.t", sqlerr.UndefinedFile)
	wantError(t, h.Conn, "DELETE FROM shop.t WHERE random() < 2", sqlerr.UndefinedFile)
}

func TestMetricsProperties(t *testing.T) {
	h := newMountedHouse(t)
	const long = "ééééééééééééééééé\U0010FFFF!"
	for i, c := range []struct {
		properties []string
		want       string
	}{
		{nil, "1:counted,bounded 2:counted,éééééééééééééééé..éééééééééééééééê 4:counted,bounded"},
		{[]string{"write.metadata.metrics.default", "none"}, "1: 2: 4:"},
		{[]string{"write.metadata.metrics.default", "counts", "write.metadata.metrics.column.note", "truncate(2)"}, "1:counted 2:counted,éé..éê 4:counted"},
		{[]string{"write.metadata.metrics.default", "Full", "write.metadata.metrics.column.place.zip", "none"}, "1:counted,bounded 2:counted," + long + ".." + long + " 4:"},
		{[]string{"write.metadata.metrics.max-inferred-column-defaults", "1"}, "1:counted,bounded 2: 4:"},
		{[]string{"write.metadata.metrics.column.note", "truncate(18)", "write.parquet.stats-enabled.column.id", "false"},
			"1: 2:counted," + long[:len(long)-1] + "..ééééééééééééééééê 4:counted,bounded"},
	} {
		name := fmt.Sprint("m", i)
		h.with(name, c.properties...)
		h.Must("INSERT INTO shop." + name + " VALUES (1, '" + long + `', '{"zip": 7}'), (2, NULL, NULL)`)
		data, _ := h.catalog.Files(name)
		var got []string
		for _, id := range []int{1, 2, 4} {
			text := fmt.Sprint(id, ":")
			if nulls, counted := data[0].NullValueCounts()[id]; counted && data[0].ValueCounts()[id] == 2 && nulls == int64(min(id-1, 1)) {
				text += "counted"
			}
			if low, high := data[0].LowerBoundValues()[id], data[0].UpperBoundValues()[id]; low != nil && id == 2 {
				text += fmt.Sprintf(",%s..%s", low, high)
			} else if low != nil {
				text += ",bounded"
			}
			got = append(got, text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q\ngot  %s\nwant %s", c.properties, strings.Join(got, " "), c.want)
		}
		want(t, h.Conn, "SELECT id FROM shop."+name+" WHERE note = '"+long+"' AND id = 1", "1")
	}
}

const manyRows = " SELECT g, md5(g::text), jsonb_build_object('zip', g % 100) FROM generate_series(1, 20000) g"

func TestCompressionProperties(t *testing.T) {
	h := newMountedHouse(t)
	sizes := map[string]int64{}
	for _, c := range [][3]string{
		{"zstd", "", "ZSTD"}, {"gzip", "0", "GZIP"}, {"GZIP", "6", "GZIP"}, {"brotli", "1", "BROTLI"}, {"lz4", "", "LZ4_RAW"},
		{"snappy", "3", "SNAPPY"}, {"uncompressed", "", "UNCOMPRESSED"},
	} {
		h.with("c", "write.parquet.compression-codec", c[0], "write.parquet.compression-level", c[1],
			"write.delete.mode", "merge-on-read", "write.delete.parquet.compression-codec", "snappy")
		h.Must("INSERT INTO shop.c" + manyRows + " WHERE g <= 5000")
		h.Must("DELETE FROM shop.c WHERE id = 1") // in one transaction the two would be merged, leaving no file of deletes
		want(t, h.Conn, "SELECT count(DISTINCT note), sum(id) FROM shop.c", "4999|12502499")
		data, deletes := h.catalog.Files("c")
		for f, codec := range map[iceberg.DataFile]string{data[0]: c[2], deletes[0]: "SNAPPY"} {
			if chunk, _ := h.parquet(t, f).MetaData().RowGroup(0).ColumnChunk(0); chunk.Compression().String() != codec {
				t.Errorf("with %q, %s has %s", c, f.FilePath(), chunk.Compression())
			}
		}
		sizes[c[1]] = data[0].FileSizeBytes()
		h.Must("DROP TABLE shop.c")
	}
	if sizes["6"] >= sizes["0"]*2/3 {
		t.Errorf("the level has no effect: %v", sizes)
	}
}

func TestSizeProperties(t *testing.T) {
	h := newMountedHouse(t)
	const fileBytes, groupBytes, pageBytes = 300_000, 120_000, 20_000
	h.with("s", "write.target-file-size-bytes", fmt.Sprint(fileBytes), "write.parquet.row-group-size-bytes", fmt.Sprint(groupBytes),
		"write.parquet.page-size-bytes", fmt.Sprint(pageBytes), "write.parquet.dict-size-bytes", "1000",
		"write.parquet.bloom-filter-enabled.column.id", "true", "write.parquet.bloom-filter-enabled.column.place.zip", "true")
	h.Must("INSERT INTO shop.s" + manyRows)
	want(t, h.Conn, "SELECT count(*), (SELECT note FROM shop.s WHERE id = 777) = md5('777') FROM shop.s", "20000|t")
	data, _ := h.catalog.Files("s")
	if len(data) < 3 || len(data) > 4 {
		t.Errorf("%d files", len(data))
	}
	for _, f := range data {
		reader := h.parquet(t, f)
		if f.FileSizeBytes() > fileBytes*6/5 {
			t.Errorf("a file has %d bytes", f.FileSizeBytes())
		}
		for g := range reader.NumRowGroups() {
			group := reader.MetaData().RowGroup(g)
			if group.TotalCompressedSize() > groupBytes*6/5 {
				t.Errorf("a row group has %d bytes", group.TotalCompressedSize())
			}
			for column := range 3 {
				if chunk, _ := group.ColumnChunk(column); (chunk.BloomFilterOffset() > 0) != (column != 1) {
					t.Errorf("column %d has its Bloom filter at %d", column, chunk.BloomFilterOffset())
				}
			}
			pages, err := reader.RowGroup(g).GetColumnPageReader(1)
			for must(t, err); pages.Next(); {
				if size := len(pages.Page().Data()); size > 2*pageBytes {
					t.Errorf("a page has %d bytes", size)
				}
			}
		}
	}
	// Files of about the target's size are not worth merging.
	h.Must("VACUUM shop.s")
	want(t, h.Conn, "SELECT count(*) FROM iceberg_snapshots('shop.s')", "1")
}

func TestPropertiesThatCannotBeObeyed(t *testing.T) {
	h := newMountedHouse(t)
	for _, c := range []struct {
		name, value string
		code        sqlerr.Code
	}{
		{"write.format.default", "orc", sqlerr.FeatureNotSupported},
		{"write.parquet.compression-codec", "lzo", sqlerr.FeatureNotSupported},
		{"write.location-provider.impl", "com.example.Places", sqlerr.FeatureNotSupported},
		{"write.parquet.compression-level", "99", sqlerr.InvalidParameterValue},
		{"write.target-file-size-bytes", "1GB", sqlerr.InvalidParameterValue},
		{"write.metadata.metrics.column.id", "truncate(0)", sqlerr.InvalidParameterValue},
		{"write.parquet.bloom-filter-fpp.column.id", "1", sqlerr.InvalidParameterValue},
		{"write.update.mode", "lazily", sqlerr.InvalidParameterValue},
	} {
		h.with("b")
		h.Must("INSERT INTO shop.b VALUES (1), (2)")
		wantError(t, h.Conn, fmt.Sprintf(`ALTER TABLE shop.b SET (%q = '%s')`, c.name, c.value), c.code, c.name)
		h.catalog.Update("b", table.NewSetPropertiesUpdate(iceberg.Properties{c.name: c.value}))
		wantError(t, h.Conn, "UPDATE shop.b SET id = 3 WHERE id = 2", c.code, c.name, c.value)
		h.Must(fmt.Sprintf(`ALTER TABLE shop.b RESET (%q)`, c.name))
		want(t, h.Conn, "UPDATE shop.b SET id = 3 WHERE id = 2; SELECT id FROM shop.b", "1 3")
		h.Must("DROP TABLE shop.b")
	}
	wantError(t, h.Conn, `ALTER TABLE shop.t SET ("write.metadata.metrics.column.absent" = 'none')`, sqlerr.UndefinedColumn)
}
