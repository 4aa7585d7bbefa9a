package parquet

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func soundFiles(t testing.TB) [][]byte {
	files := [][]byte{encodeFile(t, columnOf(t, arrow.MapOf(arrow.BinaryTypes.String, arrow.ListOf(arrow.PrimitiveTypes.Int32)),
		`[[{"key": "a", "value": [1, null]}, {"key": "b", "value": []}], null, []]`))}
	// The first six are not compressed, so that damage reaches the decoders.
	for _, seed := range []int{0, 7, 14, 21, 28, 35, 1, 2, 5} {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		files = append(files, encodeFile(t, randomRecord(random, 120), randomProperties(random, seed)...))
	}
	return files
}

// readDamaged reads all that it can. Each failure must be an error that names the file.
func readDamaged(t *testing.T, shared *Format, data []byte) (failures int) {
	check := func(err error) {
		if err == nil || sqlerr.Is(err, sqlerr.OutOfMemory) {
			return
		}
		if failures++; sqlerr.Is(err, sqlerr.InternalError) || !strings.Contains(err.Error(), "test.parquet") {
			t.Fatal(err)
		}
	}
	f, err := describeBytes(shared, data)
	if check(err); err != nil || len(f.Blocks()) == 0 {
		return failures
	}
	for column, c := range f.Columns() {
		if f.Distinct(context.Background(), 0, column); c.Type == types.Unknown {
			continue
		}
		for _, step := range []int{1, 9} {
			_, err := readText(t.Context(), f, column, step)
			check(err)
		}
	}
	return failures
}

func TestDamageIsAnError(t *testing.T) {
	shared, random := &Format{}, rand.New(rand.NewPCG(1, 2))
	for i, sound := range soundFiles(t) {
		if readDamaged(t, shared, sound) != 0 || readDamaged(t, shared, sound[:len(sound)-1]) != 1 {
			t.Fatalf("file %d must fail just if it is cut short", i)
		}
		failures := 0
		for range 200 {
			data := slices.Clone(sound)
			for range 1 + random.IntN(6) {
				data[random.IntN(len(data))] = byte(random.Uint32())
			}
			failures += readDamaged(t, shared, data)
		}
		if failures == 0 {
			t.Errorf("no damage to file %d was noticed", i)
		}
	}
}

func TestANegativeScaleIsAnError(t *testing.T) {
	const field, scale, negative = 0x15, 2 * 13, 2*7 - 1 // as Thrift writes a next int32, 13 and -7
	sound := encodeFile(t, columnOf(t, &arrow.Decimal128Type{Precision: 15, Scale: 13}, `["1.5"]`))
	for skipped := range bytes.Count(sound, []byte{field, scale}) {
		parts := bytes.SplitAfterN(sound, []byte{field, scale}, skipped+1)
		parts[skipped] = bytes.ReplaceAll(parts[skipped], []byte{field, scale}, []byte{field, negative})
		if readDamaged(t, &Format{}, bytes.Join(parts, nil)) > 0 {
			return
		}
	}
	t.Error("the scale was not noticed")
}

func FuzzRead(f *testing.F) {
	for _, sound := range soundFiles(f) {
		f.Add(sound)
	}
	shared := &Format{}
	f.Fuzz(func(t *testing.T, data []byte) { readDamaged(t, shared, data) })
}
