//go:build integration

package integration

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/resttest"
	"github.com/pail/pail/tests/internal/s3test"
	"github.com/pail/pail/tests/internal/sqltest"
)

var tpchTables = strings.Fields("customer lineitem nation orders part partsupp region supplier")

// sparkLake is a way to open some tables.
type sparkLake struct {
	config engine.Config
	// script runs at the start, and schema has the tables.
	script, schema string
}

func (s sparkTests) openLake(t *testing.T, lake sparkLake) sparkEngines {
	t.Helper()
	lake.config.Spark = s.URL()
	e := newSparkEngines(t, sqltest.OpenWith(t, lake.config, lake.script))
	if lake.schema != "" {
		e.both("SET search_path = " + lake.schema + ", public")
	}
	return e
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sparkHouse is a REST catalog in an S3. After publish, its objects are also a folder, where Spark is told to find them.
type sparkHouse struct {
	sparkLake
	store   s3test.Fake
	catalog *resttest.Catalog
	mirror  string
}

func newSparkHouse(t *testing.T, lake string) sparkHouse {
	h := sparkHouse{store: s3test.NewFake(t), mirror: t.TempDir()}
	gate, catalog := resttest.NewFake(t, h.store.Bucket)
	h.catalog, h.schema = catalog, resttest.Namespace
	h.config = engine.Config{Lake: lake, Allow: []string{"s3://data"}, SparkPaths: []string{"s3://data=" + h.mirror}}
	h.script = "CREATE SERVER house FOREIGN DATA WRAPPER iceberg OPTIONS (uri '" + gate.URL + "'); CALL pail.mount('house', 'shop')"
	return h
}

func (h sparkHouse) publish() { h.store.Download(h.mirror) }

const mergeOnRead = `"write.delete.mode" = 'merge-on-read', "write.update.mode" = 'merge-on-read'`

// icebergTPCH has position deletes by pail, equality deletes by iceberg-go, and columns that were renamed and widened.
func (s sparkTests) icebergTPCH(t *testing.T, source string) sparkLake {
	h := newSparkHouse(t, source)
	c := s.openLake(t, h.sparkLake).local
	for _, name := range tpchTables {
		options := mergeOnRead
		if name == "lineitem" {
			options += ", partitioned_by = 'l_returnflag'"
		}
		c.Must(fmt.Sprintf("CREATE TABLE shop.%s WITH (%s) AS TABLE public.%[1]s", name, options))
	}
	keys := c.Must("SELECT json_agg(o) FROM (SELECT o_orderkey FROM orders WHERE o_orderkey % 5 = 0) o")
	h.catalog.DeleteEqual("orders", *keys.Rows[0][0])
	for _, sql := range []string{
		"DELETE FROM lineitem WHERE l_partkey % 9 = 0",
		"UPDATE customer SET c_acctbal = -c_acctbal WHERE c_custkey % 7 = 0",
		"ALTER TABLE orders RENAME o_clerk TO swapped", "ALTER TABLE orders RENAME o_comment TO o_clerk",
		"ALTER TABLE orders RENAME swapped TO o_comment", "ALTER TABLE orders ALTER o_shippriority TYPE int8",
		"INSERT INTO orders SELECT * FROM public.orders WHERE o_orderkey % 10 = 0",
	} {
		c.Must(sql)
	}
	for _, name := range []string{"lineitem", "customer", "orders"} {
		if _, deletes := h.catalog.Files(name); len(deletes) == 0 {
			t.Fatalf("%s has no deletes", name)
		}
	}
	h.publish()
	return h.sparkLake
}

// deltaTPCH has column mapping, partitions and deletion vectors.
func deltaTPCH(t *testing.T, source string) sparkLake {
	lake := t.TempDir()
	c := sqltest.OpenWith(t, engine.Config{Lake: source, Allow: []string{lake}}).Connect(t)
	for _, name := range tpchTables {
		table := deltaTable{source: name, partition: map[string]string{"lineitem": "l_returnflag", "customer": "c_mktsegment"}[name]}
		if name == "lineitem" || name == "orders" {
			table.deletes = func(position uint64) bool { return position%7 == 0 }
		}
		table.write(t, c, filepath.Join(lake, name))
	}
	return sparkLake{config: engine.Config{Lake: lake}}
}

func orcTPCH(t *testing.T, source string) sparkLake {
	lake := t.TempDir()
	for _, name := range tpchTables {
		toORC(t, filepath.Join(source, name+".parquet"), filepath.Join(lake, name+".orc"))
	}
	return sparkLake{config: engine.Config{Lake: lake}}
}

// toORC converts Parquet files, each followed by the path for its copy.
func toORC(t *testing.T, paths ...string) {
	t.Helper()
	const script = `import sys, pyarrow.orc as o, pyarrow.parquet as p
for source, copy in zip(sys.argv[1::2], sys.argv[2::2]): o.write_table(p.ParquetFile(source).read(), copy)`
	if output, err := exec.CommandContext(t.Context(), os.Getenv("SPARK_PYTHON"), append([]string{"-c", script}, paths...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s\nSPARK_PYTHON must name a Python with pyarrow", err, output)
	}
}

// deltaTable is a copy of a source, whose columns have other names in its files.
type deltaTable struct {
	source string
	// partition is a column, or is empty.
	partition string
	// deletes picks the rows of each file that its vector deletes. It may be nil.
	deletes func(position uint64) bool
}

// deltaNames are those of TPC-H's types.
var deltaNames = strings.NewReplacer("int4", "integer", "int8", "long", "text", "string", "numeric", "decimal(15,2)")

func (d deltaTable) write(t *testing.T, c *sqltest.Conn, folder string) {
	t.Helper()
	var fields, stored []string
	for i, column := range c.Must("SELECT * FROM " + d.source + " LIMIT 0").Columns {
		kind := deltaNames.Replace(column.TypeName())
		fields = append(fields, fmt.Sprintf(`{"name": %q, "type": %q, "nullable": true, "metadata": `+
			`{"delta.columnMapping.id": %d, "delta.columnMapping.physicalName": "col-%[1]s"}}`, column.Name, kind, i+1))
		if column.Name != d.partition {
			stored = append(stored, fmt.Sprintf(`%s AS "col-%[1]s"`, column.Name))
		}
	}
	schema, _ := json.Marshal(`{"type": "struct", "fields": [` + strings.Join(fields, ", ") + `]}`) // a string always encodes
	keys, conditions := "", map[string]string{"": "true"}
	if d.partition != "" {
		keys, conditions = `"`+d.partition+`"`, map[string]string{}
		for _, value := range c.Must("SELECT DISTINCT " + d.partition + " FROM " + d.source).Lines() {
			conditions[fmt.Sprintf(`"col-%s": %q`, d.partition, value)] = fmt.Sprintf("%s = '%s'", d.partition, value)
		}
	}
	const features = `["columnMapping", "deletionVectors"]`
	log := []string{
		`{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ` + features + `, "writerFeatures": ` + features + `}}`,
		fmt.Sprintf(`{"metaData": {"id": "t", "format": {"provider": "parquet"}, "schemaString": %s, "partitionColumns": [%s], `+
			`"configuration": {"delta.columnMapping.mode": "name"}}}`, schema, keys),
	}
	for values, condition := range conditions {
		name := fmt.Sprintf("%d 100%%25 [it's]*.parquet", len(log))
		rows := writeParquet(t, c, "SELECT "+strings.Join(stored, ", ")+" FROM "+d.source+" WHERE "+condition, filepath.Join(folder, name))
		info, err := os.Stat(filepath.Join(folder, name))
		check(t, err)
		log = append(log, fmt.Sprintf(`{"add": {"path": %q, "partitionValues": {%s}, "size": %d, "modificationTime": 0, "dataChange": true%s}}`,
			url.PathEscape(name), values, info.Size(), d.writeVector(t, filepath.Join(folder, fmt.Sprint(len(log), ".bin")), rows)))
	}
	check(t, os.Mkdir(filepath.Join(folder, "_delta_log"), 0o700))
	check(t, os.WriteFile(filepath.Join(folder, "_delta_log", "00000000000000000000.json"), []byte(strings.Join(log, "\n")), 0o600))
}

// writeVector returns the member of a file's entry that names its vector, if it has one.
func (d deltaTable) writeVector(t *testing.T, path string, rows uint64) string {
	t.Helper()
	if d.deletes == nil {
		return ""
	}
	positions := roaring64.New()
	for position := range rows {
		if d.deletes(position) {
			positions.Add(position)
		}
	}
	bitmap, err := positions.ToBytes()
	check(t, err)
	vector := append([]byte("\xd1\xd3\x39\x64"), bitmap...)
	framed := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(vector))), vector...)
	check(t, os.WriteFile(path, binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(vector)), 0o600))
	return fmt.Sprintf(`, "deletionVector": {"storageType": "p", "pathOrInlineDv": "file://%s", "offset": 1, "sizeInBytes": %d, "cardinality": %d}`,
		path, len(vector), positions.GetCardinality())
}

// writeParquet writes a query's rows as one file of any name, and counts them.
func writeParquet(t *testing.T, c *sqltest.Conn, sql, path string) (rows uint64) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	folder := filepath.Join(filepath.Dir(path), "_copy")
	_, err := fmt.Sscanf(c.Must(fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet)", sql, strings.ReplaceAll(folder, "'", "''"))).Tag, "COPY %d", &rows)
	check(t, err)
	written, err := fs.Glob(os.DirFS(folder), "*.parquet")
	if check(t, err); len(written) != 1 {
		t.Fatalf("COPY wrote %q", written)
	}
	check(t, os.Rename(filepath.Join(folder, written[0]), path))
	check(t, os.RemoveAll(folder))
	return rows
}
