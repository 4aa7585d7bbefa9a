package write

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
)

// writeGroups returns a file of one column, and the statistics of its two row groups.
func writeGroups(t *testing.T, c Column, options *Options, v *vector.Vector, rows []uint32) (*bytes.Reader, []format.Summary) {
	var file bytes.Buffer
	schema, err := NewSchema([]Column{c})
	if err != nil {
		t.Fatal(err)
	}
	out := bufio.NewWriter(&file)
	w := schema.NewWriter(out, "file", options)
	for _, group := range [][]uint32{rows[:len(rows)/2], rows[len(rows)/2:]} {
		if err := w.WriteRowGroup(func(int) (*vector.Vector, []uint32) { return v, group }); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil || out.Flush() != nil {
		t.Fatal(err)
	}
	leaves, err := w.Summaries()
	if err != nil {
		t.Fatal(err)
	}
	for i := range leaves[0].Groups {
		leaves[0].Groups[i].Bytes, leaves[0].Groups[i].Width = 0, 0
	}
	return bytes.NewReader(file.Bytes()), leaves[0].Groups
}

// A vector that has flags for nulls, though it has no nulls, takes the usual way.
func TestOwnDictionariesGiveTheUsualValuesAndStatistics(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	kinds := []types.Type{
		types.Int2, types.Int4, types.Int8, types.Date, types.Timestamp,
		types.NumericOf(9, 2), types.NumericOf(18, 2), types.Text, types.Bytea,
	}
	for i := range 54 {
		c := Column{Name: "c", ID: 1, Type: kinds[i%len(kinds)], Required: random.IntN(2) == 0}
		options := &Options{PageBytes: 5000 * random.Int64N(3), DictionaryBytes: 3000 * random.Int64N(2)}
		options.Leaves = map[int]LeafOptions{1: {Bloom: random.IntN(2) == 0, NoStatistics: random.IntN(8) == 0}}
		distinct, rows := []int{1, 5, 300, 3000}[random.IntN(4)], make([]uint32, 2*runRows+random.IntN(runRows))
		var v vector.Vector
		if v.Reset(c.Type.Storage(), len(rows)); c.Type.ID == types.NumericID {
			v.ResetDecimal(2, len(rows))
		}
		for k, row := range random.Perm(len(rows)) {
			n := random.IntN(distinct)
			if rows[k] = uint32(row); v.Storage == types.AsString {
				v.Strings[row] = strings.Repeat(fmt.Sprint("é", n, "x"), n%3)
			} else {
				v.Ints[row] = int64(n*7 - 1000)
			}
		}
		coded, got := writeGroups(t, c, options, &v, rows)
		v.NullFlags()
		usual, want := writeGroups(t, c, options, &v, rows)
		a, errA := pqarrow.ReadTable(t.Context(), coded, nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		b, errB := pqarrow.ReadTable(t.Context(), usual, nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		if errA != nil || errB != nil || !array.TableEqual(a, b) || !reflect.DeepEqual(got, want) {
			t.Errorf("%d values of %s with %+v: %v, %v\ngot  %+v\nwant %+v", distinct, c.Type, options, errA, errB, got, want)
		}
	}
}
