package item

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func TestRunsOfNumbersAreCodedAsSingleOnesAre(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		var in, out vector.Vector
		n := 1 + random.IntN(40)
		in.Reset(types.AsInt, n)
		out.Reset(types.AsInt, n+1)
		if random.IntN(2) == 0 {
			in.ResetDecimal(random.IntN(maxShortScale+1), n)
			out.ResetDecimal(in.Scale+random.IntN(2), n+1) // another scale must not be taken for its own
		}
		var want []byte
		for i := range uint32(n) {
			in.Ints[i] = int64(random.Uint64()) >> random.IntN(64)
			want = Append(want, in.Storage, in.Value(i))
		}
		var run Run
		if !run.Encode(&in) || !bytes.Equal(run.Items(0, n), want) {
			t.Fatalf("%v is encoded as %x, want %x", in.Ints, run.Items(0, n), want)
		}
		reader := Reader(want)
		reader.Spread(&out, 0, n+1)
		for i := range uint32(n) {
			if out.Value(i) != in.Value(i) || !out.IsNull(uint32(n)) {
				t.Fatalf("item %d of %v is read as %v", i, in.Ints, out.Value(i))
			}
		}
	}
}
