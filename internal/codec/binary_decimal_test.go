package codec

import (
	"bytes"
	"math"
	"testing"

	"github.com/pail/pail/internal/vector"
)

func TestDecimalsEncodeAsOtherNumericsDo(t *testing.T) {
	var v vector.Vector
	for scale := range 25 {
		for _, coefficient := range []int64{0, 1, -5, 10, 9999, 10000, 100_000_000, -1234560, 100_0000_0001, math.MaxInt64, -math.MaxInt64} {
			v.ResetDecimal(scale, 1)
			v.Ints[0] = coefficient
			if got, want := encodeBinaryNumeric(nil, &v, 0), appendBinaryNumeric(nil, v.NumericAt(0)); !bytes.Equal(got, want) {
				t.Errorf("%d at scale %d: got %x, want %x", coefficient, scale, got, want)
			}
		}
	}
}
