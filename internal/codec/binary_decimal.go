package codec

import (
	"encoding/binary"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// encodeBinaryNumeric takes decimals, which fill most columns, straight from their digits.
func encodeBinaryNumeric(dst []byte, v *vector.Vector, row uint32) []byte {
	if v.Storage != types.AsDecimal || v.Scale < 0 {
		return appendBinaryNumeric(dst, v.NumericAt(row))
	}
	const base = 10_000
	rest, sign := uint64(v.Ints[row]), 0
	if v.Ints[row] < 0 {
		rest, sign = -rest, negativeNumeric
	}
	// The groups are found from the last, which the scale may leave short of digits.
	var room [6]uint16
	groups, weight := room[:0], -(v.Scale+groupDigits-1)/groupDigits-1
	for unit := [...]uint64{base, 10, 100, 1000}[v.Scale%groupDigits]; rest > 0; rest, unit = rest/unit, base {
		if weight++; len(groups) > 0 || rest%unit != 0 {
			groups = append(groups, uint16(rest%unit*(base/unit)))
		}
	}
	if len(groups) == 0 {
		weight = 0
	}
	dst = binary.BigEndian.AppendUint64(dst, uint64(len(groups))<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(v.Scale))
	for i := len(groups) - 1; i >= 0; i-- {
		dst = binary.BigEndian.AppendUint16(dst, groups[i])
	}
	return dst
}
