package sorting

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// randomStrings returns one column in both forms. Its entries repeat, and some differ only after their first word.
func randomStrings(random *rand.Rand, rows int) (coded, flat *vector.Vector) {
	d := &vector.Dictionary{}
	for range 1 + random.IntN(60) {
		d.Values = append(d.Values, strings.Repeat("x", random.IntN(3)*6)+"abcd"[random.IntN(5):])
	}
	coded, flat = &vector.Vector{}, &vector.Vector{}
	coded.ResetDictionary(d, rows)
	flat.Reset(types.AsString, rows)
	hasNulls := random.IntN(2) == 0
	for row := range uint32(rows) {
		coded.Codes[row] = random.Uint32N(uint32(len(d.Values)))
		if flat.Strings[row] = coded.StringAt(row); hasNulls && random.IntN(7) == 0 {
			coded.SetNull(row)
			flat.SetNull(row)
		}
	}
	return coded, flat
}

func TestCodesSortAsTheirStringsDo(t *testing.T) {
	random, never := rand.New(rand.NewPCG(1, 2)), func() error { return nil }
	for round := range 300 {
		rows := random.IntN(600)
		var codedKeys, flatKeys []Key
		for range 1 + random.IntN(3) {
			coded, flat := randomStrings(random, rows)
			direction := types.Direction{Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0}
			codedKeys = append(codedKeys, Key{Column: coded, Type: types.Text, Direction: direction})
			flatKeys = append(flatKeys, Key{Column: flat, Type: types.Text, Direction: direction})
		}
		got, _ := Order(codedKeys, rows, never)
		if want, _ := Order(flatKeys, rows, never); !slices.Equal(got, want) {
			t.Fatalf("round %d gave %v, want %v", round, got, want)
		}
	}
}
