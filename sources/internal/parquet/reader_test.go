package parquet

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/prune"
)

// meter is an account with a limit.
type meter struct{ held, fetched int64 }

func (m *meter) Release(bytes int64) { m.held -= bytes }
func (m *meter) Fetched(bytes int64) { m.fetched += bytes }

func (m *meter) Reserve(bytes int64) error {
	if m.held+bytes > 64<<20 {
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory")
	}
	m.held += bytes
	return nil
}

func readOptions(batchRows int, account table.Account) format.ReadOptions {
	return format.ReadOptions{ReadOptions: table.ReadOptions{BatchRows: batchRows, Account: account}}
}

func randomProperties(random *rand.Rand, seed int) []parquet.WriterProperty {
	c := compress.Codecs
	codecs := []compress.Compression{c.Uncompressed, c.Snappy, c.Zstd, c.Snappy, c.Gzip, c.Lz4Raw, c.Brotli}
	properties := []parquet.WriterProperty{
		parquet.WithCompression(codecs[seed%len(codecs)]), parquet.WithCompressionLevel(1),
		parquet.WithDataPageVersion([]parquet.DataPageVersion{parquet.DataPageV1, parquet.DataPageV2}[seed%2]),
		parquet.WithDataPageSize(200 << random.IntN(10)), parquet.WithBatchSize(100),
		parquet.WithDictionaryDefault(seed%3 == 0), parquet.WithDictionaryPageSizeLimit(500 << random.IntN(8)),
		parquet.WithStoreDecimalAsInteger(random.IntN(2) == 0),
	}
	for i, s := range samples() {
		properties = append(properties, parquet.WithDictionaryCostFallbackFor(fmt.Sprint("c", i), false))
		if seed%3 == 1 {
			properties = append(properties, parquet.WithEncodingFor(fmt.Sprint("c", i), s.rare))
		}
	}
	return properties
}

func arrowValue(column arrow.Array, i int) types.Value {
	if column.IsNull(i) {
		return types.Null
	}
	switch c := column.(type) {
	case *array.Boolean:
		return types.Value{Bool: c.Value(i)}
	case *array.Int32:
		return types.Value{Int: int64(c.Value(i))}
	case *array.Int64:
		return types.Value{Int: c.Value(i)}
	case *array.Uint32:
		return types.Value{Int: int64(c.Value(i))}
	case *array.Uint64:
		return types.Value{Numeric: numeric.FromInt128(0, c.Value(i), 0)}
	case *array.Float16:
		return types.Value{Float: float64(c.Value(i).Float32())}
	case *array.Float32:
		return types.Value{Float: float64(c.Value(i))}
	case *array.Float64:
		return types.Value{Float: c.Value(i)}
	case *array.String:
		return types.Value{String: c.Value(i)}
	case *array.Decimal128:
		return types.Value{Numeric: numeric.FromBig(c.Value(i).BigInt(), int(c.DataType().(*arrow.Decimal128Type).Scale))}
	case *array.Timestamp:
		return types.Value{Int: datetime.FromTime(c.Value(i).ToTime(c.DataType().(*arrow.TimestampType).Unit))}
	}
	return types.Value{String: string(column.(interface{ Value(int) []byte }).Value(i))}
}

func randomSelection(random *rand.Rand, n int) (rows vector.Selection) {
	share := []float64{0, 0.002, 0.05, 0.5, 1, 1}[random.IntN(6)]
	for i := range uint32(n) {
		if random.Float64() < share {
			rows = append(rows, i)
		}
	}
	return rows
}

func TestReaderEqualsArrows(t *testing.T) {
	const rows = 6000
	shared := &Format{} // so that each file meets the buffers of the one before
	for seed := range 42 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		data := encodeFile(t, randomRecord(random, rows), randomProperties(random, seed)...)
		want, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		if err != nil {
			t.Fatal(seed, err)
		}
		f, err := describeBytes(shared, data)
		if err != nil {
			t.Fatal(seed, err)
		}
		for _, batchRows := range []int{vector.MaxRows, 1 + random.IntN(300)} {
			t.Run(fmt.Sprint(seed, "/", batchRows), func(t *testing.T) {
				compareSpan(t, random, f, want, format.Span{From: random.Int64N(2) * random.Int64N(rows), To: rows}, batchRows)
			})
		}
	}
}

func compareSpan(t *testing.T, random *rand.Rand, f format.File, want arrow.Table, span format.Span, batchRows int) {
	account := &meter{}
	r, err := f.Open(t.Context(), span, readOptions(batchRows, account))
	if err != nil {
		t.Fatal(err)
	}
	first := int(span.From)
	for n, _ := r.Next(); n > 0; n, _ = r.Next() {
		for column, c := range f.Columns() {
			rows := randomSelection(random, n)
			v, err := r.Column(column, rows)
			if err != nil {
				t.Fatal(err)
			}
			for _, i := range rows {
				got, want := v.Value(i), arrowValue(want.Column(column).Data().Chunk(0), first+int(i))
				if got.Null != want.Null || !got.Null && codec.Compare(c.Type, got, want) != 0 {
					t.Fatalf("%s, row %d: got %+v, want %+v", c.Name, first+int(i), got, want)
				}
				if !mayHold(f, column, got) {
					t.Fatalf("the statistics of %s rule out %+v", c.Name, got)
				}
			}
		}
		first += n
	}
	if r.Close(); first != int(span.To) || account.held != 0 {
		t.Errorf("ended at row %d, holding %d bytes", first, account.held)
	}
}

func mayHold(f format.File, column int, v types.Value) bool {
	var p table.Predicate = table.Compare{Column: column, Op: types.Equal, Value: v}
	if v.Null {
		p = table.IsNull{Column: column}
	}
	return prune.MayMatch(p, f.Columns(), func(column int) *prune.Range { return &f.Blocks()[0].Columns[column].Range })
}

// readText returns a column's first rows as text, taking every step'th.
func readText(ctx context.Context, f format.File, column, step int) (string, error) {
	r, err := f.Open(ctx, format.Span{To: min(f.Blocks()[0].Rows, vector.MaxRows)}, readOptions(vector.MaxRows, &meter{}))
	if err != nil {
		return "", err
	}
	defer r.Close()
	var rows vector.Selection
	for n, _ := r.Next(); len(rows)*step < n; {
		rows = append(rows, uint32(len(rows)*step))
	}
	v, err := r.Column(column, rows)
	if err != nil {
		return "", err
	}
	texts := make([]string, len(rows))
	for k, i := range rows {
		if texts[k] = "NULL"; !v.IsNull(i) {
			texts[k] = codec.Format(f.Columns()[column].Type, v.Value(i), codec.DefaultStyle())
		}
	}
	return strings.Join(texts, " | "), nil
}

func TestNestedValues(t *testing.T) {
	integers, text := arrow.ListOf(arrow.PrimitiveTypes.Int32), arrow.BinaryTypes.String
	record := arrow.StructOf(
		arrow.Field{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Millisecond}, Nullable: true},
		arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Float32, Nullable: true})
	for _, c := range []struct {
		typ               arrow.DataType
		values            string
		sqlType, all, odd string
	}{
		{integers, `[[1, null], null, [], [4]]`, "integer[]", "{1,NULL} | NULL | {} | {4}", "{1,NULL} | {}"},
		{arrow.ListOf(integers), `[[[1], null], [[2, 3], []], [[4]]]`, "jsonb", "[[1], null] | [[2, 3], []] | [[4]]", "[[1], null] | [[4]]"},
		{
			arrow.MapOf(arrow.PrimitiveTypes.Int32, text), `[[], [{"key": 1, "value": "a"}, {"key": 2, "value": null}], null]`,
			"jsonb", `{} | {"1": "a", "2": null} | NULL`, "{} | NULL",
		},
		{
			record, `[null, {}, {"at": "2024-02-29 08:30:00.25", "x": 0.1}]`, "jsonb",
			`NULL | {"x": null, "at": null} | {"x": 0.1, "at": "2024-02-29T08:30:00.25"}`, `NULL | {"x": 0.1, "at": "2024-02-29T08:30:00.25"}`,
		},
	} {
		f := mustDescribe(t, encodeFile(t, columnOf(t, c.typ, c.values), parquet.WithDataPageSize(1), parquet.WithBatchSize(1)))
		if got := f.Columns()[0].Type.String(); got != c.sqlType {
			t.Errorf("%s is %s, want %s", c.typ, got, c.sqlType)
		}
		for step, want := range map[int]string{1: c.all, 2: c.odd} {
			if got, err := readText(t.Context(), f, 0, step); err != nil || got != want {
				t.Errorf("%s: got %s, %v; want %s", c.typ, got, err, want)
			}
		}
	}
}

func TestInvalidTextIsAnError(t *testing.T) {
	// The length after it begins with the byte that would complete its last character.
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.AppendValues([]string{"caf\xc3", strings.Repeat("x", 0xa9)}, nil)
	record := recordOf(b.NewArray())
	for _, dictionary := range []bool{false, true} {
		_, err := readText(t.Context(), mustDescribe(t, encodeFile(t, record, parquet.WithDictionaryDefault(dictionary))), 0, 1)
		if !sqlerr.Is(err, sqlerr.CharacterNotInRepertoire) || !strings.Contains(err.Error(), "test.parquet") {
			t.Errorf("got %v", err)
		}
	}
}

func TestStatisticsLeaveRoomForNaN(t *testing.T) {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	b.AppendValues([]float64{1, math.NaN(), 1}, nil)
	f := mustDescribe(t, encodeFile(t, recordOf(b.NewArray())))
	if !mayHold(f, 0, types.Value{Float: math.NaN()}) || mayHold(f, 0, types.Value{Float: 2}) {
		t.Errorf("got %+v", f.Blocks()[0].Columns[0])
	}
}

func TestSkippedPagesAreNotFetched(t *testing.T) {
	b := array.NewInt64Builder(memory.DefaultAllocator)
	for i := range int64(500_000) {
		b.Append(i)
	}
	data := encodeFile(t, recordOf(b.NewArray()), parquet.WithDictionaryDefault(false), parquet.WithDataPageSize(256<<10))
	account := &meter{}
	r, _ := mustDescribe(t, data).Open(t.Context(), format.Span{From: 400_000, To: 500_000}, readOptions(10, account))
	defer r.Close()
	var v *vector.Vector
	next := func() {
		n, _ := r.Next()
		v, _ = r.Column(0, vector.All(n))
	}
	if next(); v.Ints[0] != 400_000 || account.fetched > int64(len(data)/5) {
		t.Errorf("got %d, fetching %d of %d bytes", v.Ints[0], account.fetched, len(data))
	}
	if allocations := testing.AllocsPerRun(100, next); allocations != 0 {
		t.Errorf("a batch makes %v allocations", allocations)
	}
}
