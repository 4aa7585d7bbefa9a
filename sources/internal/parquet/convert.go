package parquet

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/julian"
)

// converts reports whether finish has more to do than to move timestamps to another epoch.
func (l *leaf) converts() bool {
	return l.convert != convertNothing || l.julian != nil || l.mayBeInfinite
}

// finish turns stored values into those of the leaf's type, in place. The rows are not null.
func (l *leaf) finish(v *vector.Vector, rows vector.Selection) error {
	if l.mayBeInfinite {
		rows = finishInfinities(v, rows, l.greatestStored())
	}
	switch l.convert {
	case convertNothing:
	case convertMillis:
		for _, i := range rows {
			v.Ints[i] = millisToMicros(v.Ints[i])
		}
	case convertNanos:
		for _, i := range rows {
			v.Ints[i] = datetime.FloorDiv(v.Ints[i], 1000)
		}
	case convertUint64:
		finishUint64(v, rows)
	case convertDecimalBytes:
		finishDecimals(v, rows, l.scale)
	case convertInterval:
		finishIntervals(v, rows)
	case convertDuration:
		return finishDurations(v, rows, l.unit)
	case convertJSON:
		if slices.ContainsFunc(rows, func(i uint32) bool { return !json.Valid([]byte(v.Strings[i])) }) {
			return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json")
		}
	}
	if l.inUnixTime {
		values := v.Ints
		for _, i := range rows {
			values[i] = datetime.FromUnix(values[i])
		}
	}
	if l.julian == nil {
		return nil
	}
	return l.rebase(v.Ints, rows)
}

func (l *leaf) rebase(values []int64, rows vector.Selection) (err error) {
	limit := julian.FirstUnchanged(l.typ)
	for _, i := range rows {
		if values[i] >= limit {
			continue
		}
		if values[i], err = l.julian.Rebase(l.typ, values[i]); err != nil {
			return err
		}
	}
	return nil
}

// finishInfinities makes infinities of the greatest value and its negative, and returns the other rows.
func finishInfinities(v *vector.Vector, rows vector.Selection, greatest int64) vector.Selection {
	if !slices.ContainsFunc(rows, func(i uint32) bool { return v.Ints[i] >= greatest || v.Ints[i] <= -greatest }) {
		return rows
	}
	var finite vector.Selection
	for _, i := range rows {
		switch {
		case v.Ints[i] >= greatest:
			v.Ints[i] = datetime.Infinity
		case v.Ints[i] <= -greatest:
			v.Ints[i] = datetime.NegativeInfinity
		default:
			finite = append(finite, i)
		}
	}
	return finite
}

// finishDurations keeps hours as hours, since a day of an interval need not have 24.
func finishDurations(v *vector.Vector, rows vector.Selection, unit durationUnit) error {
	factor := [...]int64{inSeconds: 1e6, inMillis: 1e3, inMicros: 1, inNanos: 1, inMonths: 1}[unit]
	changeStorage(v, types.AsInterval)
	for _, i := range rows {
		switch n := v.Ints[i]; {
		case unit == inMonths:
			v.Intervals[i] = datetime.Interval{Months: int32(n)}
		case unit == inNanos:
			v.Intervals[i] = datetime.Interval{Micros: datetime.FloorDiv(n, 1000)}
		case n*factor/factor != n:
			return datetime.OutOfRange("interval")
		default:
			v.Intervals[i] = datetime.Interval{Micros: n * factor}
		}
	}
	return nil
}

// millisToMicros makes an infinity of what is out of range, which is how writers store infinities.
func millisToMicros(millis int64) int64 {
	switch {
	case millis > math.MaxInt64/1000:
		return math.MaxInt64
	case millis < math.MinInt64/1000:
		return math.MinInt64
	}
	return millis * 1000
}

// changeStorage readies v for values of another form. The old values and the nulls stay.
func changeStorage(v *vector.Vector, storage types.Storage) {
	nulls := v.Nulls
	v.Reset(storage, v.Len())
	v.Nulls = nulls
}

func finishUint64(v *vector.Vector, rows vector.Selection) {
	if !slices.ContainsFunc(rows, func(i uint32) bool { return v.Ints[i] < 0 }) {
		return
	}
	changeStorage(v, types.AsNumeric)
	for _, i := range rows {
		v.Numerics[i] = numeric.FromInt128(0, uint64(v.Ints[i]), 0)
	}
}

func finishDecimals(v *vector.Vector, rows vector.Selection, scale int) {
	changeStorage(v, types.AsDecimal)
	fits := true
	for _, i := range rows {
		digits := trimSign(v.Strings[i])
		if fits = len(digits) <= 8; !fits {
			break
		}
		v.Ints[i] = bigEndian(digits)
	}
	if fits {
		return
	}
	changeStorage(v, types.AsNumeric)
	for _, i := range rows {
		v.Numerics[i] = wideDecimal(trimSign(v.Strings[i]), scale)
	}
}

// trimSign drops the bytes beyond the last 8 that only repeat the sign.
func trimSign(s string) string {
	for len(s) > 8 && int8(s[0]) == int8(s[1])>>7 {
		s = s[1:]
	}
	return s
}

func wideDecimal(s string, scale int) numeric.Numeric {
	switch high := len(s) - 8; {
	case high <= 0:
		return numeric.FromScaled(bigEndian(s), scale)
	case high <= 8:
		return numeric.FromInt128(bigEndian(s[:high]), uint64(bigEndian(s[high:])), scale)
	}
	n := new(big.Int).SetBytes([]byte(s))
	if int8(s[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(s))))
	}
	return numeric.FromBig(n, scale)
}

func finishIntervals(v *vector.Vector, rows vector.Selection) {
	part := func(s string) uint32 { return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24 }
	changeStorage(v, types.AsInterval)
	for _, i := range rows {
		s := v.Strings[i]
		v.Intervals[i] = datetime.Interval{Months: int32(part(s)), Days: int32(part(s[4:])), Micros: int64(part(s[8:])) * 1000}
	}
}
