package codec

import (
	"math"
	"math/big"
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// ParseBinary reads a value's binary form, and applies t's modifier as an assignment would. It does not keep data.
func ParseBinary(t types.Type, data []byte) (types.Value, error) {
	r := binaryReader{rest: data}
	v, err := r.value(t)
	switch {
	case r.short:
		return v, sqlerr.New(sqlerr.ProtocolViolation, "insufficient data left in message")
	case err != nil:
		return v, err
	case len(r.rest) > 0:
		return v, invalidBinary("incorrect binary data format")
	}
	return Fit(t, v, false)
}

func invalidBinary(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, format, args...)
}

// binaryReader yields zeros once it has run short.
type binaryReader struct {
	rest  []byte
	short bool
}

func (r *binaryReader) take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.short = true
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *binaryReader) integer(size int) (n int64) {
	for _, b := range r.take(size) {
		n = n<<8 | int64(b)
	}
	return n << (64 - 8*size) >> (64 - 8*size)
}

func (r *binaryReader) value(t types.Type) (v types.Value, err error) {
	if t.IsUnsigned() {
		return types.Value{Int: int64(uint32(r.integer(4)))}, nil
	}
	if t.HasRanges() {
		v.String, err = r.ranges(t)
		return v, err
	}
	switch t.ID {
	case types.InetID, types.CidrID:
		v.String, err = r.network(t)
	case types.BoolID:
		v.Bool = r.integer(1) != 0
	case types.Int2ID, types.Int4ID, types.Int8ID:
		v.Int = r.integer(int(t.Size()))
	case types.CharID:
		v.String = Char(byte(r.integer(1)))
	case types.Float4ID:
		v.Float = float64(math.Float32frombits(uint32(r.integer(4))))
	case types.Float8ID:
		v.Float = math.Float64frombits(uint64(r.integer(8)))
	case types.NumericID:
		v.Numeric, err = r.number()
	case types.DateID, types.TimeID, types.TimestampID, types.TimestamptzID:
		v.Int, err = fromPostgresEpoch(t, r.integer(int(t.Size())))
	case types.TimetzID:
		v.Int, err = r.zonedTime()
	case types.BitID, types.VarbitID:
		v.String, err = r.bits()
	case types.IntervalID:
		v.Interval = datetime.Interval{Micros: r.integer(8), Days: int32(r.integer(4)), Months: int32(r.integer(4))}
	case types.UUIDID:
		v.String = string(r.take(16))
	case types.ByteaID:
		v.String = string(r.take(len(r.rest)))
	case types.ArrayID:
		v.String, err = r.elements(t.Element())
	case types.RecordID:
		v.String, err = r.fields(t)
	default:
		return r.text(t)
	}
	return v, err
}

func (r *binaryReader) text(t types.Type) (types.Value, error) {
	if t.ID == types.JSONBID || t.ID == types.JSONPathID {
		if version := r.integer(1); version != jsonbVersion {
			return types.Null, invalidBinary("unsupported %s version number %d", t, version)
		}
	}
	s := string(r.take(len(r.rest)))
	if err := CheckUTF8(s); err != nil {
		return types.Null, err
	}
	return parseText(t, s, nil)
}

func (r *binaryReader) zonedTime() (int64, error) {
	const offsetLimit = 16 * 3600
	micros, err := fromPostgresEpoch(types.Time, r.integer(8))
	west := r.integer(4)
	if err == nil && max(west, -west) >= offsetLimit {
		err = sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	return datetime.ZonedTime(micros, int(-west)), err
}

func fromPostgresEpoch(t types.Type, n int64) (int64, error) {
	var valid bool
	switch {
	case t.ID == types.TimeID:
		valid = 0 <= n && n <= datetime.MicrosPerDay
	case !datetime.IsFinite(n):
		return n, nil
	case t.ID != types.DateID:
		valid = datetime.ValidTimestamp(n)
	case n == math.MaxInt32:
		return datetime.Infinity, nil
	case n == math.MinInt32:
		return datetime.NegativeInfinity, nil
	default:
		n += datetime.PostgresEpoch
		valid = datetime.ValidDate(n)
	}
	if !valid {
		return 0, datetime.OutOfRange(strings.Fields(t.String())[0])
	}
	return n, nil
}

func (r *binaryReader) number() (numeric.Numeric, error) {
	count, weight, sign, scale := uint16(r.integer(2)), int(r.integer(2)), uint16(r.integer(2)), int(r.integer(2))
	digits := []byte{'0'}
	for range count {
		group := r.integer(2)
		if group < 0 || group > 9999 {
			return numeric.Numeric{}, invalidBinary(`invalid digit in external "numeric" value`)
		}
		digits = datetime.AppendPadded(digits, group, groupDigits)
	}
	switch {
	case sign == nanNumeric:
		return numeric.NaN(), nil
	case sign == infiniteNumeric:
		return numeric.Infinity(1), nil
	case sign == minusInfNumeric:
		return numeric.Infinity(-1), nil
	case sign != 0 && sign != negativeNumeric:
		return numeric.Numeric{}, invalidBinary(`invalid sign in external "numeric" value`)
	case scale < 0 || scale > numeric.MaxScale:
		return numeric.Numeric{}, invalidBinary(`invalid scale in external "numeric" value`)
	}
	coef, _ := new(big.Int).SetString(string(digits), 10)
	if sign == negativeNumeric {
		coef.Neg(coef)
	}
	return numeric.FromBig(coef, (int(count)-weight-1)*groupDigits).Trunc(scale), nil
}

func (r *binaryReader) elements(element types.Type) (string, error) {
	rank, flags, oid := r.integer(4), r.integer(4), uint32(r.integer(4))
	if rank < 0 || flags&^1 != 0 {
		return "", invalidBinary("invalid array header")
	}
	if oid != element.OID() {
		return "", sqlerr.New(sqlerr.DatatypeMismatch,
			"binary data has array element type %d instead of expected %d (%s)", oid, element.OID(), element)
	}
	var a array.Array
	for range min(rank, array.MaxDimensions+1) {
		a.Dimensions = append(a.Dimensions, array.Dimension{Length: int(r.integer(4)), Lower: int(r.integer(4))})
	}
	err := array.Check(a.Dimensions)
	for n := array.Count(a.Dimensions); n > 0 && err == nil && !r.short; n-- {
		var v types.Value
		v, err = r.sized(element)
		a.Elements = append(a.Elements, v)
	}
	if err != nil {
		return "", err
	}
	return a.Encode(element), nil
}

// sized undoes appendSized.
func (r *binaryReader) sized(t types.Type) (types.Value, error) {
	if size := r.integer(4); size != -1 {
		return ParseBinary(t, r.take(int(size)))
	}
	return types.Null, nil
}

func (r *binaryReader) fields(t types.Type) (string, error) {
	if t.Definition() == nil {
		return "", errAnonymousRecord()
	}
	if count := r.integer(4); int(count) != len(t.Fields()) {
		return "", sqlerr.New(sqlerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", count, len(t.Fields()))
	}
	var encoded []byte
	for i, f := range t.Fields() {
		if oid := uint32(r.integer(4)); oid != f.Type.OID() && oid != f.Declared().OID() {
			return "", sqlerr.New(sqlerr.DatatypeMismatch, "binary data has type %d instead of expected %d (%s) in record column %d",
				oid, f.Declared().OID(), f.Declared(), i+1)
		}
		v, err := r.sized(f.Type)
		if err != nil {
			return "", err
		}
		encoded = record.AppendField(encoded, f.Type, v)
	}
	return string(encoded), nil
}
