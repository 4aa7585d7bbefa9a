package numeric

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func FuzzDivScaled(f *testing.F) {
	edges := []int64{0, 1, -1, 3, 9999, 10000, -10001, 123456789, math.MaxInt64, math.MinInt64}
	for i, a := range edges {
		for j, b := range edges {
			f.Add(a, uint8(3*i), b, uint8(j%5))
		}
	}
	f.Fuzz(func(t *testing.T, a int64, aScale uint8, b int64, bScale uint8) {
		x, y := FromScaled(a, int(aScale)), FromScaled(b, int(bScale))
		got, ok := DivScaled(a, int(aScale), b, int(bScale))
		if !ok {
			return
		}
		if want := divide(x, y, quotientScale(x, y), true); got.String() != want.String() {
			t.Fatalf("%s / %s gave %s, want %s", x, y, got, want)
		}
	})
}

func TestLongDivisionAgreesWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 20000 {
		a := fromSmall(uint128{random.Uint64() >> random.IntN(65), random.Uint64()}, random.IntN(2) == 0, random.IntN(25))
		b := fromSmall(uint128{lo: random.Uint64()>>random.IntN(64) | 1<<random.IntN(3)}, random.IntN(2) == 0, random.IntN(25))
		scale, round := random.IntN(45), random.IntN(2) == 0
		long := b.pad(b.Scale() + 50) // the same number, with digits that need a big.Int
		if got, want := divide(a, b, scale, round), divide(a, long, scale, round); got.String() != want.String() {
			t.Fatalf("%s / %s at scale %d gave %s, want %s", a, b, scale, got, want)
		}
	}
}

func FuzzRoundedRoot(f *testing.F) {
	for _, n := range []uint64{0, 1, 2, 3, 6, 7, 1<<60 - 1, math.MaxUint64} {
		f.Add(n, n)
		f.Add(uint64(0), n)
	}
	f.Fuzz(func(t *testing.T, hi, lo uint64) {
		n := uint128{hi % (1 << 60), lo}
		want := new(big.Int).Sqrt(new(big.Int).Lsh(n.big(), 2)) // twice the root, to round by its last bit
		if got := n.roundedRoot(); got != (want.Uint64()+1)/2 {
			t.Fatalf("the root of %s is %d, want half of %s", n.big(), got, want)
		}
	})
}
