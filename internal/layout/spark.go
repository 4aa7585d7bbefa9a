package layout

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	sparkSeed = 42
	// sparkLongDigits is the greatest precision that Spark hashes as an int64.
	sparkLongDigits = 18
	sparkMaxDigits  = 38
)

// SparkHashable reports whether Spark has a type like t to hash. Floats are
// hashable, but Spark's versions disagree on -0, so no plan should rely on them.
func SparkHashable(t types.Type) bool {
	switch t.ID {
	case types.BoolID, types.Int2ID, types.Int4ID, types.Int8ID, types.Float4ID, types.Float8ID,
		types.TextID, types.VarcharID, types.ByteaID, types.DateID, types.TimestampID, types.TimestamptzID:
		return true
	default:
		precision, scale, ok := t.PrecisionScale()
		return ok && scale >= 0 && precision <= sparkMaxDigits
	}
}

// SparkHasher computes Spark's buckets. It is not safe for concurrent use.
type SparkHasher struct {
	keys    []types.Type
	present vector.Selection
	// misfits are the rows with a value that its key's type cannot hold.
	misfits []uint32
	digits  []byte
}

// NewSparkHasher returns a hasher for keys stored as the given types, which are SparkHashable.
func NewSparkHasher(keys []types.Type) *SparkHasher { return &SparkHasher{keys: keys} }

// Buckets sets out[i] to the bucket of each selected row i. Values are hashed
// as the hasher's types; a row that does not fit them goes to bucket 0.
func (h *SparkHasher) Buckets(keys []*vector.Vector, rows vector.Selection, count int, out []uint32) {
	h.hash(keys, rows, out)
	if n := int32(count); n&(n-1) == 0 {
		for _, i := range rows {
			out[i] &= uint32(n - 1)
		}
	} else {
		for _, i := range rows {
			rest := int32(out[i]) % n
			out[i] = uint32(rest + n&(rest>>31))
		}
	}
	for _, i := range h.misfits {
		out[i] = 0
	}
}

// Hashes sets out[i] to the hash of each selected row i, which Spark takes as a signed number.
func (h *SparkHasher) Hashes(keys []*vector.Vector, rows vector.Selection, out []uint32) {
	h.hash(keys, rows, out)
}

func (h *SparkHasher) hash(keys []*vector.Vector, rows vector.Selection, out []uint32) {
	h.misfits = h.misfits[:0]
	for _, i := range rows {
		out[i] = sparkSeed
	}
	for k, v := range keys {
		present := rows
		if v.Nulls != nil { // a null leaves the hash as it was
			h.present = rows.Where(v.Nulls, false, h.present)
			present = h.present
		}
		h.hashKey(h.keys[k], v, present, out)
	}
}

func (h *SparkHasher) hashKey(t types.Type, v *vector.Vector, rows vector.Selection, out []uint32) {
	switch t.ID {
	case types.BoolID:
		for _, i := range rows {
			out[i] = murmur32(out[i], uint32(vector.Bit(v.Bools[i])))
		}
	case types.Int2ID:
		h.hashNarrow(v, rows, math.MaxInt16, out)
	case types.Int4ID, types.DateID:
		h.hashNarrow(v, rows, math.MaxInt32, out)
	case types.Int8ID:
		h.hashLong(v, rows, out)
	case types.TimestampID, types.TimestamptzID:
		for _, i := range rows {
			out[i] = murmur64(out[i], uint64(datetime.ToUnix(v.Ints[i])))
		}
	case types.Float4ID, types.Float8ID:
		for _, i := range rows {
			out[i] = hashFloat(out[i], v.Floats[i], t.ID == types.Float4ID)
		}
	case types.NumericID:
		precision, scale, _ := t.PrecisionScale()
		for _, i := range rows {
			out[i] = h.hashDecimal(out[i], v, i, precision, scale)
		}
	default:
		for _, i := range rows {
			out[i] = sparkMurmurBytes(out[i], v.StringAt(i))
		}
	}
}

func (h *SparkHasher) hashNarrow(v *vector.Vector, rows vector.Selection, limit int64, out []uint32) {
	for _, i := range rows {
		n, ok := unscaledAt(v, i, 0)
		if !ok || n > limit || n < -limit-1 {
			h.misfits = append(h.misfits, i)
		}
		out[i] = murmur32(out[i], uint32(n))
	}
}

func (h *SparkHasher) hashLong(v *vector.Vector, rows vector.Selection, out []uint32) {
	if v.Storage == types.AsInt {
		for _, i := range rows {
			out[i] = murmurFinish(murmurMix(murmurMix(out[i], uint32(v.Ints[i])), uint32(v.Ints[i]>>32)), 8)
		}
		return
	}
	for _, i := range rows {
		n, ok := unscaledAt(v, i, 0)
		if !ok {
			h.misfits = append(h.misfits, i)
		}
		out[i] = murmur64(out[i], uint64(n))
	}
}

// hashFloat hashes both zeros alike, and every NaN as Java's.
func hashFloat(seed uint32, f float64, single bool) uint32 {
	switch {
	case f == 0:
		f = 0
	case math.IsNaN(f):
		f = math.Float64frombits(0x7ff8 << 48)
	}
	if single {
		return murmur32(seed, math.Float32bits(float32(f)))
	}
	return murmur64(seed, math.Float64bits(f))
}

// hashDecimal hashes the unscaled digits: as an int64, or for a wide type as
// their shortest big-endian two's complement.
func (h *SparkHasher) hashDecimal(seed uint32, v *vector.Vector, i uint32, precision, scale int) uint32 {
	n, ok := unscaledAt(v, i, scale)
	switch {
	case ok && precision <= sparkLongDigits:
		return murmur64(seed, uint64(n))
	case ok:
		h.digits = binary.BigEndian.AppendUint64(h.digits[:0], uint64(n))
		return sparkMurmurBytes(seed, vector.Borrow(h.digits[7-bits.Len64(uint64(n^n>>63))/8:]))
	case precision > sparkLongDigits:
		if wide, ok := numericAt(v, i).Unscaled(scale); ok {
			return sparkMurmurBytes(seed, vector.Borrow(twosComplement(wide)))
		}
	}
	h.misfits = append(h.misfits, i)
	return seed
}

func twosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	b := twosComplement(new(big.Int).Not(n))
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}

// unscaledAt returns an integer or numeric times 10^scale, if that is an int64.
func unscaledAt(v *vector.Vector, i uint32, scale int) (int64, bool) {
	if v.Storage == types.AsInt && scale == 0 || v.Storage == types.AsDecimal && v.Scale == scale {
		return v.Ints[i], true
	}
	return numericAt(v, i).Int64At(scale)
}

func numericAt(v *vector.Vector, i uint32) numeric.Numeric {
	if v.Storage == types.AsInt {
		return numeric.FromScaled(v.Ints[i], 0)
	}
	return v.NumericAt(i)
}
