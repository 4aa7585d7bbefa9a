package layout

import (
	"fmt"
	"math"
	"math/big"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// TransformKind is a function from a column's values to partition keys, as Iceberg defines them.
type TransformKind uint8

// The kinds of transform. Those of time count from 1970, in UTC.
const (
	Identity TransformKind = iota
	Bucket
	Truncate
	Year
	Month
	Day
	Hour
)

// Transform is one key's function in a keyed scheme. Equal transforms are the same function.
type Transform struct {
	Kind TransformKind
	// Width is the count of a Bucket, or the width of a Truncate.
	Width int
}

// Of spells the transform of a column, as partitioned_by does.
func (t Transform) Of(column string) string {
	switch t.Kind {
	case Identity:
		return column
	case Bucket:
		return fmt.Sprintf("bucket(%d, %s)", t.Width, column)
	case Truncate:
		return fmt.Sprintf("truncate(%d, %s)", t.Width, column)
	default:
		return fmt.Sprintf("%s(%s)", [...]string{"year", "month", "day", "hour"}[t.Kind-Year], column)
	}
}

// Result is the type of the keys that the transform makes of a type's values.
func (t Transform) Result(source types.Type) types.Type {
	if t.Kind == Identity || t.Kind == Truncate {
		return Canonical(source)
	}
	return types.Int8
}

// Apply returns the key of a value, as it is stored in a column of type source.
func (t Transform) Apply(source types.Type, v types.Value) types.Value {
	switch {
	case v.Null || t.Kind == Identity:
		return v
	case t.Kind == Bucket:
		return types.Value{Int: int64(icebergHash(source, v)&math.MaxInt32) % int64(t.Width)}
	case t.Kind == Truncate:
		return truncate(source, v, t.Width)
	case t.Kind == Hour:
		return types.Value{Int: datetime.FloorDiv(datetime.ToUnix(v.Int), datetime.MicrosPerHour)}
	}
	days := v.Int
	if source.ID != types.DateID {
		days = datetime.DateOf(v.Int)
	}
	if t.Kind == Day {
		return types.Value{Int: days}
	}
	year, month, _ := datetime.Civil(days)
	if t.Kind == Year {
		return types.Value{Int: int64(year - 1970)}
	}
	return types.Value{Int: int64((year-1970)*12 + month - 1)}
}

// ApplyToRows gives some rows of out the keys of those of a vector.
func (t Transform) ApplyToRows(source types.Type, v *vector.Vector, rows vector.Selection, out *vector.Vector) {
	if t.Kind == Bucket && v.Storage == types.AsInt && v.Nulls == nil && !source.IsTimestamp() {
		for _, i := range rows {
			out.Ints[i] = int64(murmur64(0, uint64(v.Ints[i])) & math.MaxInt32 % uint32(t.Width))
		}
		return
	}
	for _, i := range rows {
		out.Set(i, t.Apply(source, v.Value(i)))
	}
}

// icebergHash is standard Murmur3 from seed 0. A decimal that its column cannot hold hashes to 0.
func icebergHash(t types.Type, v types.Value) uint32 {
	switch t.Storage() {
	case types.AsInt:
		if t.IsTimestamp() {
			v.Int = datetime.ToUnix(v.Int)
		}
		return murmur64(0, uint64(v.Int))
	case types.AsString:
		return murmurBytes(0, v.String)
	default:
		_, scale, _ := t.PrecisionScale()
		if unscaled, ok := v.Numeric.Unscaled(scale); ok {
			return murmurBytes(0, vector.Borrow(twosComplement(unscaled)))
		}
		return 0
	}
}

func truncate(t types.Type, v types.Value, width int) types.Value {
	switch {
	case t.Storage() == types.AsInt:
		return types.Value{Int: v.Int - datetime.FloorMod(v.Int, int64(width))}
	case t.ID == types.ByteaID:
		return types.Value{String: v.String[:min(width, len(v.String))]}
	case t.Storage() == types.AsString:
		for at := range v.String {
			if width--; width < 0 {
				return types.Value{String: v.String[:at]}
			}
		}
		return v
	}
	_, scale, _ := t.PrecisionScale()
	unscaled, ok := v.Numeric.Unscaled(scale)
	if !ok {
		return v
	}
	rest := new(big.Int).Mod(unscaled, big.NewInt(int64(width)))
	return types.Value{Numeric: numeric.FromBig(rest.Sub(unscaled, rest), scale)}
}
