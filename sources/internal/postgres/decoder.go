package postgres

import (
	"encoding/binary"
	"math"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// decoder fills a vector from the binary forms of one column's values.
type decoder struct {
	vector.Vector
	sent types.Type
	// scaled is set once a batch of numerics has a value, and so a scale.
	scaled bool
}

func (d *decoder) begin(rows int) {
	if d.scaled = false; d.sent.ID == types.NumericID {
		d.ResetDecimal(0, rows)
	} else {
		d.Reset(d.sent.Storage(), rows)
	}
}

// finish cuts the vector to the rows that were set.
func (d *decoder) finish(rows int) {
	nulls := d.Nulls
	if d.Reset(d.Storage, rows); nulls != nil {
		d.Nulls = nulls[:rows]
	}
}

// set decodes the common types itself. It leaves the others, and odd values, to package codec.
func (d *decoder) set(row int, data []byte, strings *vector.Arena) error {
	if data == nil {
		d.SetNull(uint32(row))
		return nil
	}
	switch id := d.sent.ID; {
	case id == types.TextID || id == types.VarcharID || id == types.BpcharID || id == types.ByteaID || id == types.UUIDID && len(data) == 16:
		d.Strings[row] = strings.CopyBytes(data)
	case id == types.NumericID:
		return d.setNumeric(row, data)
	case id == types.BoolID && len(data) == 1:
		d.Bools[row] = data[0] != 0
	case id == types.Int2ID && len(data) == 2:
		d.Ints[row] = int64(int16(binary.BigEndian.Uint16(data)))
	case len(data) == 4 && d.setWord(row, binary.BigEndian.Uint32(data)):
	case len(data) == 8 && d.setLong(row, binary.BigEndian.Uint64(data)):
	default:
		value, err := codec.ParseBinary(d.sent, data)
		d.Set(uint32(row), value)
		return err
	}
	return nil
}

func (d *decoder) setWord(row int, word uint32) bool {
	switch n := int32(word); {
	case d.sent.ID == types.Int4ID:
		d.Ints[row] = int64(n)
	case d.sent.ID == types.DateID && n != math.MinInt32 && n != math.MaxInt32:
		d.Ints[row] = int64(n) + datetime.PostgresEpoch
	case d.sent.ID == types.Float4ID:
		d.Floats[row] = float64(math.Float32frombits(word))
	default:
		return false
	}
	return true
}

func (d *decoder) setLong(row int, long uint64) bool {
	switch n, id := int64(long), d.sent.ID; {
	case id == types.Int8ID, d.sent.IsTimestamp() && datetime.ValidTimestamp(n):
		d.Ints[row] = n
	case id == types.Float8ID:
		d.Floats[row] = math.Float64frombits(long)
	default:
		return false
	}
	return true
}

// setNumeric keeps the vector decimal for as long as its values have one scale.
func (d *decoder) setNumeric(row int, data []byte) error {
	digits, scale, small := parseDecimal(data)
	if d.Storage == types.AsDecimal {
		if small && (!d.scaled || scale == d.Scale) {
			d.Ints[row], d.Scale, d.scaled = digits, scale, true
			return nil
		}
		d.Storage, d.Numerics = types.AsNumeric, vector.Resize(d.Numerics, d.Len())
		for i, earlier := range d.Ints[:row] {
			d.Numerics[i] = numeric.FromScaled(earlier, d.Scale)
		}
	}
	if small {
		d.Numerics[row] = numeric.FromScaled(digits, scale)
		return nil
	}
	value, err := codec.ParseBinary(types.Numeric, data)
	d.Numerics[row] = value.Numeric
	return err
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16}

// parseDecimal reads a finite numeric of up to 16 digits, counted in the form's groups of four.
func parseDecimal(data []byte) (digits int64, scale int, ok bool) {
	const headerBytes, groupDigits, maxDigits, negative = 8, 4, 16, 0x4000
	if len(data) < headerBytes {
		return 0, 0, false
	}
	header := binary.BigEndian.Uint64(data)
	groups, weight, sign, scale := int(header>>48), int(int16(header>>32)), uint16(header>>16), int(uint16(header))
	// shift is the zeros that follow the last group, or if negative, those that end it beyond the scale.
	shift := scale + (weight+1-groups)*groupDigits
	if len(data) != headerBytes+2*groups || sign&^negative != 0 || scale > maxDigits || shift <= -groupDigits || groups*groupDigits+max(shift, 0) > maxDigits {
		return 0, scale, groups == 0 && sign == 0 && scale <= maxDigits
	}
	for data = data[headerBytes:]; len(data) >= 2; data = data[2:] {
		digits = digits*10_000 + int64(binary.BigEndian.Uint16(data))
	}
	switch shift { // dividing by a constant is several times faster
	case -1:
		digits /= 10
	case -2:
		digits /= 100
	case -3:
		digits /= 1000
	default:
		digits *= powersOfTen[shift]
	}
	if sign == negative {
		digits = -digits
	}
	return digits, scale, true
}
