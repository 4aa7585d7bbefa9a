package metadata

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

const nanosPerMicro = 1000

// Bound decodes a lower or upper bound, which may date from before the column was widened.
func (c *Column) Bound(raw []byte) (v types.Value, ok bool) {
	switch storage := c.Stored.Storage(); {
	case raw == nil || !c.ComparesAsStored():
		return v, false
	case storage == types.AsString:
		// Java has compared UUIDs as signed, and a geometry's bounds are no values of it.
		return types.Value{String: string(raw)}, c.Stored == types.Text || c.Field.Type.Primitive == "binary"
	case storage == types.AsBool && len(raw) == 1:
		v.Bool = raw[0] != 0
	case storage == types.AsNumeric && len(raw) > 0:
		n := new(big.Int).SetBytes(raw)
		if int8(raw[0]) < 0 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		_, scale, _ := c.Stored.PrecisionScale()
		v.Numeric = numeric.FromBig(n, scale)
	case storage == types.AsInt && len(raw) == 4 && (c.Stored.IsInteger() || c.Stored == types.Date):
		v.Int = int64(int32(binary.LittleEndian.Uint32(raw)))
	case storage == types.AsInt && len(raw) == 8:
		v.Int = int64(binary.LittleEndian.Uint64(raw))
		if c.Field.Type.InNanoseconds() {
			v.Int = datetime.FloorDiv(v.Int, nanosPerMicro)
		}
	case storage == types.AsFloat && len(raw) == 4:
		v.Float = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw)))
	case storage == types.AsFloat && len(raw) == 8:
		v.Float = math.Float64frombits(binary.LittleEndian.Uint64(raw))
	default:
		return v, false
	}
	switch {
	case c.Stored == types.Date:
		v.Int = datetime.FromDate32(v.Int)
	case c.Stored.IsTimestamp():
		v.Int = datetime.FromUnix(v.Int)
	}
	return v, !math.IsNaN(v.Float)
}

// EncodeBound returns a bound on stored values. That of a text or a bytea has at most length characters or bytes,
// and is nil if there is none so short.
func EncodeBound(stored types.Type, v types.Value, upper bool, length int) []byte {
	switch stored.ID {
	case types.BoolID:
		if v.Bool {
			return []byte{1}
		}
		return []byte{0}
	case types.Int4ID:
		return binary.LittleEndian.AppendUint32(nil, uint32(v.Int))
	case types.DateID:
		return binary.LittleEndian.AppendUint32(nil, uint32(datetime.ToDate32(v.Int)))
	case types.TimestampID, types.TimestamptzID:
		return binary.LittleEndian.AppendUint64(nil, uint64(datetime.ToUnix(v.Int)))
	case types.Float4ID:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v.Float)))
	case types.Float8ID:
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(v.Float))
	case types.NumericID:
		raw, _ := iceberg.DecimalLiteral(decimalOf(stored, v)).MarshalBinary() // it never fails
		return raw
	case types.TextID:
		return cutText(v.String, upper, length)
	case types.ByteaID:
		return cutBytes(v.String, upper, length)
	case types.UUIDID:
		return []byte(v.String)
	default:
		return binary.LittleEndian.AppendUint64(nil, uint64(v.Int))
	}
}

// cutText keeps an upper bound above its value by raising the last character that can be raised.
func cutText(s string, upper bool, length int) []byte {
	if utf8.RuneCountInString(s) <= length {
		return append([]byte{}, s...)
	}
	kept := []rune(s)[:length]
	if !upper {
		return []byte(string(kept))
	}
	for i, r := range slices.Backward(kept) {
		if utf8.ValidRune(r + 1) {
			return []byte(string(append(kept[:i], r+1)))
		}
	}
	return nil
}

func cutBytes(s string, upper bool, length int) []byte {
	kept := append([]byte{}, s[:min(len(s), length)]...)
	if !upper || len(s) <= length {
		return kept
	}
	for i, b := range slices.Backward(kept) {
		if b < math.MaxUint8 {
			return append(kept[:i], b+1)
		}
	}
	return nil
}

func decimalOf(stored types.Type, v types.Value) iceberg.Decimal {
	_, scale, _ := stored.PrecisionScale()
	unscaled, _ := v.Numeric.Unscaled(scale)
	return iceberg.Decimal{Val: decimal128.FromBigInt(unscaled), Scale: scale}
}

// encodeKey gives the result of a transform the Go type that iceberg-go expects.
func (c *Column) encodeKey(t layout.Transform, v types.Value) any {
	switch {
	case v.Null:
		return nil
	case t.Kind == layout.Day:
		return iceberg.Date(v.Int)
	case t.Kind != layout.Identity && t.Kind != layout.Truncate:
		return int32(v.Int)
	case c.Spelled():
		return codec.Format(c.Type, v, codec.DefaultStyle())
	}
	switch c.Stored.ID {
	case types.BoolID:
		return v.Bool
	case types.Int4ID:
		return int32(v.Int)
	case types.Int8ID:
		return v.Int
	case types.Float4ID:
		return float32(v.Float)
	case types.Float8ID:
		return v.Float
	case types.DateID:
		return iceberg.Date(v.Int)
	case types.TimeID:
		return iceberg.Time(v.Int)
	case types.TimestampID, types.TimestamptzID:
		return iceberg.Timestamp(datetime.ToUnix(v.Int))
	case types.NumericID:
		return decimalOf(c.Stored, v)
	case types.UUIDID:
		return uuid.UUID([]byte(v.String))
	case types.ByteaID:
		return []byte(v.String)
	default:
		return v.String
	}
}

// wrappedAround reports whether a key is that of the least ints, which truncate to less than an int holds.
func wrappedAround(key, width int64) bool {
	return key > math.MaxInt32-width && key <= math.MaxInt32 && key%width != 0
}

// decodeKey reads a file's value for a transform of the column.
func (c *Column) decodeKey(t layout.Transform, key any) (v types.Value, err error) {
	storage := types.AsString
	switch key := key.(type) {
	case nil:
		return types.Null, nil
	case iceberg.DecimalLiteral:
		storage, v.Numeric = types.AsNumeric, numeric.FromBig(key.Val.BigInt(), key.Scale)
	case iceberg.Decimal:
		storage, v.Numeric = types.AsNumeric, numeric.FromBig(key.Val.BigInt(), key.Scale)
	case iceberg.TimestampNano:
		storage, v.Int = types.AsInt, datetime.FloorDiv(int64(key), nanosPerMicro)
	case bool:
		storage, v.Bool = types.AsBool, key
	case string:
		v.String = key
	default:
		switch value := reflect.ValueOf(key); {
		case value.CanInt():
			storage, v.Int = types.AsInt, value.Int()
		case value.CanFloat():
			storage, v.Float = types.AsFloat, value.Float()
		case (value.Kind() == reflect.Slice || value.Kind() == reflect.Array) && value.Type().Elem().Kind() == reflect.Uint8:
			raw := make([]byte, value.Len())
			reflect.Copy(reflect.ValueOf(raw), value)
			v.String = string(raw)
		default:
			return v, fmt.Errorf("a partition value of column %q is a %T", c.Name, key)
		}
	}
	switch {
	case storage != t.Result(c.Stored).Storage():
		return v, fmt.Errorf("a partition value of column %q is a %T", c.Name, key)
	case t.Kind == layout.Truncate && storage == types.AsInt && wrappedAround(v.Int, int64(t.Width)):
		v.Int -= 1 << 32
	case t.Kind != layout.Identity:
		return v, nil
	case c.Spelled() || c.Stored == types.UUID && len(v.String) != len(uuid.UUID{}):
		return codec.ParseText(c.Type, v.String, codec.DefaultStyle())
	case c.Stored.IsTimestamp():
		v.Int = datetime.FromUnix(v.Int)
	}
	return v, nil
}
