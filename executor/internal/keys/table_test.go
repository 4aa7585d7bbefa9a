package keys

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// randomKeys returns a batch of columns that each have one of so many values, or else a null.
func randomKeys(random *rand.Rand, keyTypes []types.Type, distinct int, nulls float64) []*vector.Vector {
	const rows = 300
	columns := vector.NewVectors(len(keyTypes))
	for c, v := range columns {
		v.Reset(keyTypes[c].Storage(), rows)
		for i := range uint32(rows) {
			n := random.IntN(distinct)
			v.Set(i, types.Value{Int: int64(n * n), Bool: n%2 == 0, String: strings.Repeat(fmt.Sprint(n), n%400), Null: random.Float64() < nulls})
		}
		if v.Storage == types.AsString && random.IntN(2) == 0 {
			coded := &vector.Vector{}
			coded.GatherAsCodes(v, &vector.Dictionary{Values: v.Strings}, vector.All(rows), vector.All(rows))
			columns[c] = coded
		}
	}
	return columns
}

func keyAt(columns []*vector.Vector, row uint32) string {
	var key strings.Builder
	for _, v := range columns {
		fmt.Fprint(&key, v.Value(row))
	}
	return key.String()
}

func TestATableNumbersKeysAsAMapWouldAndGivesThemBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := [][]types.Type{{types.Text}, {types.Int8}, {types.Bytea}, {types.Bool, types.Int4}, {types.Text, types.Int4}, {types.Bool, types.Bytea, types.Text}}
	for round := range 64 {
		keyTypes, distinct := shapes[round%len(shapes)], []int{1, 9, 5000}[random.IntN(3)]
		table, numbers, ids := NewTable(keyTypes, 0), map[string]uint32{}, make([]uint32, vector.MaxRows)
		for range 1 + random.IntN(4) {
			batch := randomKeys(random, keyTypes, distinct, []float64{0, 0, 0, 0.1, 1}[random.IntN(5)])
			rows := vector.All(batch[0].Len())[random.IntN(9):]
			var known, fresh vector.Selection
			for _, i := range rows {
				if _, ok := numbers[keyAt(batch, i)]; ok {
					known = append(known, i)
				}
			}
			if found := table.NewFinder().Find(batch, rows, ids); !slices.Equal(found, known) {
				t.Fatalf("%v: found %v, want %v", keyTypes, found, known)
			}
			added := table.Insert(batch, rows, ids)
			for _, i := range rows {
				key := keyAt(batch, i)
				if _, ok := numbers[key]; !ok {
					numbers[key], fresh = uint32(len(numbers)), append(fresh, i)
				}
				if ids[i] != numbers[key] {
					t.Fatalf("%v: row %d has the number %d, want %d", keyTypes, i, ids[i], numbers[key])
				}
			}
			if !slices.Equal(added, fresh) {
				t.Fatalf("%v: added %v, want %v", keyTypes, added, fresh)
			}
		}
		decoded := table.Decode()
		for key, id := range numbers {
			if got := keyAt(decoded, id); got != key || decoded[0].Len() != len(numbers) {
				t.Fatalf("%v: key %d of %d is %.80s, want %.80s", keyTypes, id, decoded[0].Len(), got, key)
			}
		}
	}
}

func TestKeysWhoseEqualValuesLookDifferentAreNotDecodable(t *testing.T) {
	for _, typ := range []types.Type{types.Float8, types.Numeric, types.Bpchar, types.Interval, types.JSONB} {
		if Decodable([]types.Type{typ}) || Decodable([]types.Type{types.Int4, typ}) {
			t.Errorf("%s is taken to be decodable", typ)
		}
	}
}
