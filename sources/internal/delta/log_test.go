package delta

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/tableformat"
)

// checkpointOf writes actions as a Parquet file.
func checkpointOf(t testing.TB, actions ...string) string {
	bounds := arrow.StructOf(column("n", long))
	return parquetOf(t, strings.ReplaceAll(strings.Join(actions, "\n"), "\n", ","),
		column("protocol", arrow.StructOf(column("minReaderVersion", long), column("readerFeatures", arrow.ListOf(text)))),
		column("metaData", arrow.StructOf(column("schemaString", text))),
		column("sidecar", arrow.StructOf(column("path", text))),
		column("remove", arrow.StructOf(column("path", text))),
		column("add", arrow.StructOf(
			column("path", text), column("stats", text),
			column("stats_parsed", arrow.StructOf(column("minValues", bounds), column("maxValues", bounds))),
			column("deletionVector", arrow.StructOf(
				column("storageType", text), column("pathOrInlineDv", text), column("sizeInBytes", long), column("cardinality", long))))))
}

func TestEveryKindOfCheckpoint(t *testing.T) {
	const id = "0b6f2a52-58c4-4f0e-9d3a-7c1e5a9b2d40"
	sidecars := `{"sidecar":{"path":"one%20.parquet"}}` + "\n" + `{"sidecar":{"path":"s3://moved/t/_delta_log/_sidecars/two.parquet"}}`
	for name, files := range map[string]map[string]string{
		"single": {"checkpoint.parquet": checkpointOf(t, create, add("a"), add("b"), remove("b"))},
		"in parts": {
			"checkpoint.0000000001.0000000002.parquet": checkpointOf(t, add("a")),
			"checkpoint.0000000002.0000000002.parquet": checkpointOf(t, add("b"), create),
			"checkpoint.0000000002.0000000003.parquet": "of a writer that gave up",
		},
		"JSON":                  {"checkpoint." + id + ".json": create + "\n" + add("a") + "\n" + add("b")},
		"JSON with sidecars":    {"checkpoint." + id + ".json": create + "\n" + sidecars},
		"Parquet with sidecars": {"checkpoint." + id + ".parquet": checkpointOf(t, create, sidecars)},
	} {
		t.Run(name, func(t *testing.T) {
			x := newFixture(t)
			for suffix, content := range files {
				x.put(logName(5, suffix), content)
			}
			x.put("_delta_log/_sidecars/one .parquet", checkpointOf(t, add("a")))
			x.put("_delta_log/_sidecars/two.parquet", checkpointOf(t, add("b")))
			x.wantFiles("a b")
			x.commit(6, remove("a"), add("c"))
			x.put(logName(6, "checkpoint.0000000001.0000000002.parquet"), "unfinished")
			x.put(logName(6, "checkpoint.parquet"), "")
			x.put(logName(5, "00000000000000000006.compacted.json"), add("compacted"))
			x.put(logName(7, "crc"), "{}")
			x.wantFiles("b c")
			x.restart()
			x.wantFiles("b c")
			x.wantFiles("a b", "version=5")
			x.wantError(sqlerr.UndefinedObject, "no longer", "version=4")
			x.wantError(sqlerr.UndefinedObject, "no version", "version=7")
		})
	}
}

func TestCheckpointKeepsStatisticsAndVectors(t *testing.T) {
	x := newFixture(t)
	x.numbers("a", 0, 2)
	x.numbers("b", 7, 7)
	x.put(logName(1, "checkpoint.parquet"), checkpointOf(t, create,
		add("a", `"stats_parsed":{"minValues":{"n":0},"maxValues":{"n":2}}`, inline(1)),
		add("b", `"stats":"{\"minValues\":{\"n\":7},\"maxValues\":{\"n\":7}}"`)))
	x.wantRows("0 2 7")
	files, err := x.choose(table.Compare{Op: types.Equal, Value: types.Value{Int: 5}})
	if must(t, err); files.Len() != 0 {
		t.Errorf("%d files may have the value", files.Len())
	}
}

func TestFileIsItsPathAndItsVector(t *testing.T) {
	x := newFixture(t)
	x.numbers("a b%", 0, 2)
	x.commit(0, create, add("a%20b%25"))
	x.commit(1, add("a%20b%25", inline(0)), remove("a b%25"))
	x.commit(2, remove("a%20b%25", inline(0)), add("a%20b%25", inline(0, 1)))
	x.commit(3, remove("a%20b%25", inline(0)))
	x.commit(4, remove("a%20%62%25", inline(0, 1)))
	for version, rows := range []string{"0 1 2", "1 2", "2", "2", ""} {
		x.wantRows(rows, fmt.Sprint("version=", version))
	}
}

func TestNewCommitCostsOnlyItself(t *testing.T) {
	x := newFixture(t)
	wantTouched := func(files string, touched ...string) {
		t.Helper()
		x.touched = nil
		if x.wantFiles(files); !slices.Equal(x.touched, touched) {
			t.Errorf("read %q, want %q", x.touched, touched)
		}
	}
	x.commit(0, create, add("a"))
	wantTouched("a", "_delta_log", logName(0, "json"))
	wantTouched("a")
	x.commit(1, add("b"))
	wantTouched("a b", logName(1, "json"))

	x.commit(0, create, add("made"))
	x.commit(1, add("again"))
	x.wantFiles("made again")

	x.delete(logName(0, "json"))
	x.delete(logName(1, "json"))
	x.wantError(sqlerr.UndefinedTable, "")
	x.put(logName(9, "checkpoint.parquet"), checkpointOf(t, create, add("later")))
	x.wantFiles("later")
}

func TestAsOf(t *testing.T) {
	x := newFixture(t)
	stamp := func(seconds int) string { return fmt.Sprintf(`{"commitInfo":{"inCommitTimestamp":%d000}}`, seconds) }
	x.commit(0, create, add("a"))
	x.commit(1, add("b"))
	x.wantFiles("a", "as_of=1970-01-01 00:00:01.9999")
	x.commit(2, stamp(20), add("c"), metadata(`{"name":"n","type":"long"}`, `"configuration":{"delta.enableInCommitTimestamps":"true",`+
		`"delta.inCommitTimestampEnablementVersion":"2","delta.inCommitTimestampEnablementTimestamp":"20000"}`))
	x.commit(3, stamp(30), add("d"))
	x.commit(4, stamp(40), add("e"))
	for seconds, files := range map[int]string{1: "a", 2: "a b", 19: "a b", 20: "a b c", 39: "a b c d", 59: "a b c d e"} {
		x.wantFiles(files, fmt.Sprint("as_of=1970-01-01 00:00:", seconds))
	}
	x.wantError(sqlerr.UndefinedObject, "as_of", "as_of=1970-01-01")
	x.wantError(sqlerr.InvalidParameterValue, "together", "as_of=1970-01-01", "version=1")
}

func TestDamagedLogNamesItsFile(t *testing.T) {
	partitioned := metadata(`{"name":"n","type":"long"}`, `"partitionColumns":["n"]`)
	for _, damaged := range []string{
		"", `{"add":{"pa`, "[]", `{"add":{}}`, `{"remove":{}}`, add("%zz"), add("a", `"size":-1`), add("a", `"size":"1"`),
		`{"metaData":{}}`, metadata(""), metadata(`{"name":"n"}`), metadata(`{"name":"n","type":"long"},{"name":"n","type":"long"}`),
		metadata(`{"name":"m","type":"long"}`, `"partitionColumns":["n"]`), partitioned + "\n" + add("a", `"partitionValues":{"n":"x"}`),
	} {
		x := newFixture(t)
		x.commit(0, create)
		x.put(logName(1, "json"), damaged)
		x.wantError(sqlerr.DataCorrupted, logName(1, "json"))
	}
	whole := checkpointOf(t, create)
	for _, damaged := range []string{
		whole[:len(whole)-1], checkpointOf(t, add("a")), parquetOf(t, `{"add":1}`, column("add", long)), parquetOf(t, `{"n":1}`, column("n", long)),
	} {
		x := newFixture(t)
		x.put(logName(1, "checkpoint.parquet"), damaged)
		x.wantError(sqlerr.DataCorrupted, logName(1, "checkpoint.parquet"))
	}
	x := newFixture(t)
	x.commit(0, create)
	x.commit(2, add("a"))
	x.wantError(sqlerr.DataCorrupted, logName(1, "json"))
}

func TestUnknownIsRefusedByName(t *testing.T) {
	for name, action := range map[string]string{
		"catalogManaged": protocol("timestampNtz", "catalogManaged"),
		"version 4":      `{"protocol":{"minReaderVersion":4}}`,
		"geometry":       metadata(`{"name":"g","type":"geometry(OGC:CRS84)"}`),
		"orc":            metadata(`{"name":"n","type":"long"}`, `"format":{"provider":"orc"}`),
		"long to string": metadata(`{"name":"n","type":"string","metadata":{"delta.typeChanges":[{"fromType":"long","toType":"string"}]}}`),
	} {
		x := newFixture(t)
		x.commit(0, create, `{"unheardOf":[1]}`, `{"commitInfo":{"note":"\u0000"}}`)
		x.commit(1, action)
		x.wantError(sqlerr.FeatureNotSupported, name)
		x.wantFiles("", "version=0")
	}
}

func TestAReplayCountsAgainstTheMemoryLimit(t *testing.T) {
	x, actions := newFixture(t), []string{create}
	for n := range 1000 {
		actions = append(actions, add(fmt.Sprint(n)))
	}
	x.commit(0, actions...)
	pool := memory.NewPool(64 << 10)
	x.format = Definition.New(tableformat.Env{
		Store: x, Cache: metacache.New(pool), Memory: pool, Reader: func(string) format.Format { return x.reader },
	})
	if _, err := x.choose(nil); !sqlerr.Is(err, sqlerr.OutOfMemory) || pool.Used() != 0 {
		t.Errorf("got %v, with %d bytes left in use", err, pool.Used())
	}
}
