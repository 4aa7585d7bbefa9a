package approximate

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCountsAreWithinTheirError(t *testing.T) {
	const standardError, trials = 0.0163, 40
	for _, n := range []uint64{1, 100, maxCodes, maxCodes + 1, 3000, 10_000, 200_000} {
		var squares float64
		for trial := range uint64(trials) {
			var s hyperLogLog
			for i := range 2 * n {
				s.add(mix(trial<<32 + i%n))
			}
			squares += math.Pow(float64(s.estimate())/float64(n)-1, 2)
		}
		if got := math.Sqrt(squares / trials); got > 1.3*standardError || n <= 100 && got > 0 {
			t.Errorf("the error for %d values is %.4f", n, got)
		}
	}
}

func TestPercentilesAreWithinTheirError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n, tolerance := range map[int]float64{maxBuckets: 0, 100_000: 0.004} {
		var h histogram
		values := make([]float64, n)
		for i := range values {
			values[i] = math.Exp2(31 * random.Float64())
			h.add(values[i])
		}
		slices.Sort(values)
		for _, fraction := range []float64{0.001, 0.25, 0.5, 0.99, 1} {
			want := values[int(math.Ceil(fraction*float64(n)))-1]
			if got := h.at(fraction); math.Abs(got/want-1) > tolerance || len(h.counts) > maxBuckets {
				t.Errorf("%v of %d values is %v, want %v, in %d buckets", fraction, n, got, want, len(h.counts))
			}
		}
	}
}

func TestMergedPartsAreTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, sizes := range [][]int{{3, 5}, {400, 400}, {10, 20_000}, {20_000, 10, 6000}} {
		var whole, merged hyperLogLog
		var wholeSpread, mergedSpread histogram
		for _, n := range sizes {
			var part hyperLogLog
			var spread histogram
			for range n {
				hash, f := random.Uint64(), random.NormFloat64()
				whole.add(hash)
				part.add(hash)
				wholeSpread.add(f)
				spread.add(f)
			}
			if !merged.mergeEncoded(string(part.encode(nil))) || !mergedSpread.mergeEncoded(string(spread.encode(nil))) {
				t.Fatal("a sketch was refused")
			}
		}
		if !slices.Equal(whole.encode(nil), merged.encode(nil)) || !slices.Equal(wholeSpread.encode(nil), mergedSpread.encode(nil)) {
			t.Errorf("parts of %v values merge to another sketch than the whole", sizes)
		}
	}
}

// Users keep sketches in their tables.
func TestStoredFormsDoNotChange(t *testing.T) {
	var s hyperLogLog
	var h histogram
	for n := range int64(2) {
		s.add(hashDecimal(10*n, 1, fifths(1)))
		h.add(float64(n))
	}
	const want = "01910a2dc1e220a80103000080808080808080f07f000280808080808080f07f02"
	if got := hex.EncodeToString(h.encode(s.encode(nil))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestADecimalHasOneHashAtEveryScale(t *testing.T) {
	seen := map[uint64]bool{}
	for n := int64(-2000); n <= 2000; n++ {
		hash := hashDecimal(n, 2, fifths(2))
		if seen[hash] || hash != hashDecimal(n*1000, 5, fifths(5)) || n%100 == 0 && hash != mix(uint64(n/100)) {
			t.Errorf("%d hundredths have the hash %x", n, hash)
		}
		seen[hash] = true
	}
}

func TestOtherBytesAreNoSketch(t *testing.T) {
	overfull := "\x02" + string(slices.Repeat([]byte{maxRank + 1}, registers))
	for _, encoded := range []string{"", "\x09", "\x01abc", "\x02\x00", overfull, "\x03\x40", "\x03\x00\x00\x00\x02\x00"} {
		if new(hyperLogLog).mergeEncoded(encoded) || new(histogram).mergeEncoded(encoded) {
			t.Errorf("%.20q was taken for a sketch", encoded)
		}
	}
}
