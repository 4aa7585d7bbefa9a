package delta

import (
	"math"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/delta/txlog"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/prune"
)

const microsPerMilli = 1000

// partNames are those of the parts of arrays and maps. delta-rs counts their nulls as if they were columns of these names.
var partNames = []string{"item", "element", "key", "value"}

// rangeOf returns what a file's statistics prove of a column. They count its deleted rows too, which does no harm.
func (s *shape) rangeOf(statistics jsonb.Value, column int) (r prune.Range) {
	f := &s.fields[column]
	if f.kind != format.ScalarField {
		return r
	}
	of := func(statistic string) jsonb.Value {
		return txlog.Member(txlog.Member(statistics, statistic), f.physicalName)
	}
	if slices.Contains(partNames, f.physicalName) && slices.ContainsFunc(s.fields, isNested) {
		return r
	}
	if nulls, counted := integerOf(of("nullCount")); counted {
		rows, measured := rowsOf(statistics)
		r.NoNulls, r.AllNulls = nulls == 0, measured && nulls == rows
	}
	low, hasLow := bound(f.scalar, of("minValues"), lower)
	high, hasHigh := bound(f.scalar, of("maxValues"), upper)
	r.Min, r.Max, r.Bounded, r.MayBeNaN = low, high, hasLow && hasHigh, f.scalar.IsFloat()
	return r
}

func isNested(f field) bool { return f.kind != format.ScalarField }

func rowsOf(statistics jsonb.Value) (rows int64, ok bool) {
	rows, ok = integerOf(txlog.Member(statistics, "numRecords"))
	return rows, ok && rows >= 0
}

func integerOf(v jsonb.Value) (n int64, ok bool) {
	if v.Kind() != jsonb.NumberKind {
		return 0, false
	}
	return v.Number().Int64At(0)
}

// side is the direction in which a bound is loosened.
type side int64

const (
	lower side = -1
	upper side = 1
)

// bound loosens a written bound until it holds, however its writer rounded it. It may be of a type that the column has outgrown.
func bound(t types.Type, written jsonb.Value, side side) (v types.Value, ok bool) {
	switch kind := written.Kind(); {
	case kind == jsonb.BoolKind && t == types.Bool:
		return types.Value{Bool: written.Bool()}, true
	case kind == jsonb.NumberKind:
		return numberBound(t, written.Number(), side)
	case kind != jsonb.StringKind:
	case t == types.Text && side == lower:
		return types.Value{String: written.Text()}, true
	case t == types.Text:
		// It may be only a prefix of the greatest. Spark then adds U+FFFD, which is below an emoji, and may have cut one in two,
		// which leaves a question mark. No UTF-8 has the byte 0xff.
		return types.Value{String: strings.TrimRight(written.Text(), "?\x7f\uFFFD") + "\xff"}, true
	case t == types.Date:
		return parseScalar(t, written.Text())
	case t == types.Timestamp, t == types.Timestamptz:
		v, ok = parseScalar(t, written.Text())
		return types.Value{Int: v.Int + int64(side)*timestampSlack(v.Int, side)}, ok
	}
	return v, false
}

// timestampSlack allows for a bound that was cut to milliseconds. Spark also writes a zone's offset without its seconds,
// which some zones had until 1972.
func timestampSlack(micros int64, side side) int64 {
	switch {
	case micros < datetime.Midnight(datetime.Date(1973, 1, 1)):
		return datetime.MicrosPerMinute
	case side == upper:
		return microsPerMilli - 1
	}
	return 0
}

func numberBound(t types.Type, written numeric.Numeric, side side) (v types.Value, ok bool) {
	// doubleDigits are as many as survive delta-rs's arithmetic on a decimal, which is in doubles.
	const doubleDigits = 14
	switch _, scale, isDecimal := t.PrecisionScale(); {
	case t.IsInteger():
		v.Int, ok = written.Int64At(0)
	case t.IsFloat():
		// Spark writes the fewest digits that tell a float from the others, which as a double are another number.
		near := float32(written.Float64())
		v.Float = float64(math.Nextafter32(near, float32(math.Inf(int(side)))))
		ok = !math.IsInf(float64(near), 0)
	case isDecimal:
		slack := numeric.Mul(written.Abs(), numeric.FromScaled(int64(side), doubleDigits))
		// delta-rs clamps a decimal without a fraction to a bigint.
		whole, fits := written.Int64At(0)
		v.Numeric, ok = numeric.Add(written, slack).Round(scale), !fits || whole != math.MaxInt64 && whole != math.MinInt64
	}
	return v, ok
}
