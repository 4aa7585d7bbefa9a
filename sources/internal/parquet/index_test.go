package parquet

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format/formattest"
)

// indexed writes two rows to a page.
func indexed(t testing.TB, record arrow.RecordBatch) []byte {
	return encodeFile(t, record, parquet.WithDataPageSize(1), parquet.WithBatchSize(2), parquet.WithDictionaryDefault(false),
		parquet.WithPageIndexEnabled(true), parquet.WithBloomFilterEnabled(true), parquet.WithMaxBloomFilterBytes(256))
}

func rowsLeft(t *testing.T, data []byte, filter table.Predicate) string {
	rows, err := formattest.Rows(t.Context(), mustDescribe(t, data), filter, math.MaxInt)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(rows, " ")
}

func TestPageIndexesAndBloomFiltersNarrowARead(t *testing.T) {
	data := indexed(t, columnOf(t, arrow.PrimitiveTypes.Int32, `[10, 20, 30, 40, 50, null, 70, 80, null, null]`))
	compare := func(op types.Comparison, n int64) table.Predicate {
		return table.Compare{Op: op, Value: types.Value{Int: n}}
	}
	for want, filter := range map[string]table.Predicate{
		"30 40":             compare(types.Equal, 40),
		"":                  table.In{Values: []types.Value{{Int: 15}, {Int: 35}}},
		"10 20 70 80":       table.Or{compare(types.Less, 11), compare(types.Greater, 50)},
		"30 40 50 NULL":     table.And{compare(types.Greater, 20), nil, compare(types.Less, 70)},
		"50 NULL NULL NULL": table.IsNull{},
	} {
		if got := rowsLeft(t, data, filter); got != want {
			t.Errorf("%v: got %q, want %q", filter, got, want)
		}
	}
}

func TestPagesLeaveRoomForNaN(t *testing.T) {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	b.AppendValues([]float64{1, math.NaN(), 2, 3, math.Copysign(0, -1), 9}, nil)
	data := indexed(t, recordOf(b.NewArray()))
	for want, filter := range map[string]table.Compare{"NaN": {Op: types.Greater, Value: types.Value{Float: 5}}, "-0": {Op: types.Equal}} {
		if got := rowsLeft(t, data, filter); !strings.Contains(got, want) {
			t.Errorf("%v lost %s: %s", filter, want, got)
		}
	}
}

func TestBloomFiltersHoldEveryValue(t *testing.T) {
	for _, c := range []struct {
		typ            arrow.DataType
		values         string
		present, other types.Value
	}{
		{arrow.PrimitiveTypes.Uint32, `[1, 4294967295]`, types.Value{Int: math.MaxUint32}, types.Value{Int: 2}},
		{arrow.PrimitiveTypes.Int64, `[-5, 5]`, types.Value{Int: -5}, types.Value{}},
		{arrow.BinaryTypes.String, `["", "z"]`, types.Value{}, types.Value{String: "m"}},
		{&arrow.Decimal128Type{Precision: 9, Scale: 2}, `["-1.50", "9"]`, types.Value{Numeric: numeric.FromScaled(-15, 1)}, types.Value{Numeric: numeric.FromInt(1)}},
	} {
		data := indexed(t, columnOf(t, c.typ, c.values))
		if rowsLeft(t, data, table.Compare{Op: types.Equal, Value: c.present}) == "" || rowsLeft(t, data, table.Compare{Op: types.Equal, Value: c.other}) != "" {
			t.Errorf("%s: want rows just for the value that is present", c.typ)
		}
	}
}

func TestPagesAreSkippedWhileTheirDictionaryLacksAString(t *testing.T) {
	// The dictionary is full at x, so the pages from y on are plain.
	values := `[` + strings.Repeat(`"a", null, `, 10) + `"b", "x, which is long enough to fill it", "y", "a", "z", null]`
	data := encodeFile(t, columnOf(t, arrow.BinaryTypes.String, values),
		parquet.WithDataPageSize(1), parquet.WithBatchSize(2), parquet.WithDictionaryPageSizeLimit(30))
	is := func(s string) table.Predicate { return table.Compare{Op: types.Equal, Value: types.Value{String: s}} }
	const firstBatchAndPlain = "a NULL a NULL a y a z NULL"
	all := rowsLeft(t, data, nil)
	for _, c := range []struct {
		filter table.Predicate
		want   string
	}{
		{is("z"), firstBatchAndPlain},
		{table.And{nil, table.In{Values: []types.Value{{String: "c"}, {String: "y"}}}}, firstBatchAndPlain},
		{is("b"), all},
		{table.In{Values: []types.Value{{String: "c"}, {String: "b"}}}, all},
		{table.Or{is("z"), table.IsNull{}}, all},
		{table.Compare{Op: types.NotEqual, Value: types.Value{String: "c"}}, all},
	} {
		if got := rowsLeft(t, data, c.filter); got != c.want {
			t.Errorf("%v: got %q, want %q", c.filter, got, c.want)
		}
	}
}

// FuzzIndex damages the bytes between a file's pages and its footer.
func FuzzIndex(f *testing.F) {
	sound := indexed(f, columnOf(f, arrow.PrimitiveTypes.Int32, `[1, 2, null, null, 5, 6]`))
	c := mustDescribe(f, sound).(*file).chunks[0][0]
	start, end := c.End, max(c.offsetIndex.offset+c.offsetIndex.length, c.columnIndex.offset+c.columnIndex.length)
	f.Add(sound[start:end])
	f.Fuzz(func(t *testing.T, indexes []byte) {
		data := slices.Clone(sound)
		copy(data[start:end], indexes)
		if got := rowsLeft(t, data, table.Or{table.IsNull{}, table.Compare{Op: types.Equal, Value: types.Value{Int: 5}}}); len(got) > len("1 2 NULL NULL 5 6") {
			t.Fatalf("rows were repeated: %s", got)
		}
	})
}
