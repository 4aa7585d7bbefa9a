package temporal

import (
	"math"
	"strings"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func fields() lift.Set {
	return lift.ForTypes("date time timetz timestamp timestamptz interval", func(t types.Type, of func(string) string) lift.Set {
		return lift.Set{
			lift.Stateful(of("extract(text, T) numeric")+stability(t), extractKernel),
			lift.Stateful(of("date_part(text, T) float8")+stability(t), extractKernel),
		}
	})
}

// unitMemo remembers the last unit that a call site named.
type unitMemo struct {
	name string
	unit datetime.Unit
}

func (m *unitMemo) parse(name string) datetime.Unit {
	if name != m.name {
		*m = unitMemo{strings.Clone(name), datetime.ParseUnit(name)}
	}
	return m.unit
}

func badUnit(name string, t types.Type) error {
	if datetime.ParseUnit(name) == datetime.NoUnit {
		return lift.Invalid(`unit "%s" not recognized for type %s`, strings.ToLower(name), t)
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, strings.ToLower(name), t)
}

// fieldScale is the number of digits that a field has after the point.
func fieldScale(unit datetime.Unit, t types.Type) int {
	switch {
	case unit == datetime.Millisecond:
		return 3
	case unit == datetime.Second || unit == datetime.Epoch && t.ID != types.DateID:
		return 6
	}
	return 0
}

func extractKernel(site function.Site) function.Kernel {
	general, t := lift.ValueFunc(extractValue).Kernel(site), site.Args[1]
	var memo unitMemo
	var digits []int64
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		if !args[0].Constant {
			return general(out, args, rows)
		}
		unit := memo.parse(args[0].Strings[rows[0]])
		if t.ID == types.IntervalID {
			if unit == datetime.Epoch && intervalSeconds(out, args[1].Intervals, rows) {
				return nil
			}
			return general(out, args, rows)
		}
		digits = vector.Resize(digits, rows.Span())
		if !extractDigits(digits, args[1].Ints, rows, t, unit, zoneOf(t, site.Env)) {
			return general(out, args, rows)
		}
		if site.Result.ID == types.NumericID {
			out.ResetDecimal(fieldScale(unit, t), rows.Span())
			copy(out.Ints, digits)
			return nil
		}
		divisor := math.Pow10(fieldScale(unit, t))
		switch {
		case unit == datetime.Second || unit == datetime.Millisecond:
			for _, i := range rows {
				out.Floats[i] = floatOfClock(digits[i], divisor)
			}
		case unit == datetime.Epoch && t.ID == types.TimetzID:
			return general(out, args, rows)
		default:
			for _, i := range rows {
				out.Floats[i] = float64(digits[i]) / divisor
			}
		}
		return nil
	}
}

// intervalSeconds fails, and leaves out as it was, if a decimal would need more than the days and the time of a modest interval.
func intervalSeconds(out *vector.Vector, values []interval, rows vector.Selection) bool {
	if out.Storage == types.AsFloat {
		for _, i := range rows {
			out.Floats[i] = floatSeconds(values[i])
		}
		return true
	}
	const mostDays, mostMicros = 1 << 24, 1 << 61
	for _, i := range rows {
		if v := &values[i]; v.Months != 0 || v.Days > mostDays || v.Days < -mostDays || v.Micros > mostMicros || v.Micros < -mostMicros {
			return false
		}
	}
	out.ResetDecimal(fieldScale(datetime.Epoch, types.Interval), rows.Span())
	for _, i := range rows {
		out.Ints[i] = int64(values[i].Days)*datetime.MicrosPerDay + values[i].Micros
	}
	return true
}

// extractDigits fails if any row is out of the ordinary.
func extractDigits(out, values []int64, rows vector.Selection, t types.Type, unit datetime.Unit, zone *time.Location) (ok bool) {
	if t.ID == types.DateID && unit == datetime.Year {
		for _, i := range rows {
			year, _, _ := datetime.Civil(values[i])
			if out[i] = int64(year); year <= 0 || !datetime.IsFinite(values[i]) {
				return false
			}
		}
		return true
	}
	// Times often come in order, and a field of the calendar is then that of the row before.
	daily := t.ID == types.TimestampID && unit >= datetime.Day && unit <= datetime.ISOYear && unit != datetime.Epoch
	var dayStart, dayEnd, ofDay int64
	for _, i := range rows {
		if dayStart <= values[i] && values[i] < dayEnd {
			out[i] = ofDay
			continue
		}
		if out[i], ok = field(values[i], t.ID, unit, zone); !ok || !datetime.IsFinite(values[i]) {
			return false
		}
		if daily {
			dayStart = values[i] - datetime.FloorMod(values[i], datetime.MicrosPerDay)
			dayEnd, ofDay = dayStart+datetime.MicrosPerDay, out[i]
		}
	}
	return true
}

// field returns the digits, at fieldScale, of a field of a finite date, time or timestamp.
func field(v int64, id types.ID, unit datetime.Unit, zone *time.Location) (int64, bool) {
	switch {
	case id == types.DateID && unit == datetime.Epoch:
		return v * datetime.SecondsPerDay, true
	case id == types.DateID:
		return datetime.DateField(v, unit)
	case id == types.TimetzID:
		return zonedTimeField(v, unit)
	case id == types.TimeID && unit == datetime.Epoch:
		return v, true
	case id == types.TimeID:
		return clockField(v, unit)
	case unit == datetime.Epoch:
		return datetime.ToUnix(v), datetime.FitsUnix(v)
	case unit >= datetime.ZoneOffset:
		_, offset := datetime.ZoneAt(zone, v)
		return offsetField(offset, unit), id == types.TimestamptzID
	}
	days, micros := datetime.Split(datetime.ToLocal(v, zone))
	if unit < datetime.Day {
		return clockField(micros, unit)
	}
	n, ok := datetime.DateField(days, unit)
	return n, ok && unit != datetime.Julian // that has a fraction here
}

func clockField(micros int64, unit datetime.Unit) (int64, bool) {
	switch unit {
	case datetime.Hour:
		return micros / datetime.MicrosPerHour, true
	case datetime.Minute:
		return micros / datetime.MicrosPerMinute % 60, true
	default:
		return micros % datetime.MicrosPerMinute, unit.Micros() != 0
	}
}

func extractValue(c *lift.Call, args []types.Value) (types.Value, error) {
	t, v, unit := c.Args[1], args[1], lift.Memo[unitMemo](c).parse(args[0].String)
	if t.ID == types.DateID && c.Result.ID == types.Float8ID { // date_part takes a date as its midnight
		var err error
		if v.Int, err = datetime.Join(v.Int, 0); err != nil {
			return v, err
		}
		t = types.Timestamp
	}
	n, ok := extractNumber(v, t, unit, zoneOf(t, c.Env))
	switch {
	case !ok:
		return v, badUnit(args[0].String, t)
	case n.IsNaN():
		return types.Null, nil
	case c.Result.ID == types.Float8ID:
		return lift.Float(floatField(n, v, t, unit, zoneOf(t, c.Env))), nil
	}
	return types.Value{Numeric: n}, nil
}

// floatField is date_part, given the exact field. PostgreSQL computes a field that has a fraction in several steps,
// and rounds at each, so its result is often not the float nearest to the exact one.
func floatField(exact numeric.Numeric, v types.Value, t types.Type, unit datetime.Unit, zone *time.Location) float64 {
	const microsPerSecond = datetime.MicrosPerSecond
	switch {
	case !exact.IsFinite():
	case unit == datetime.Second || unit == datetime.Millisecond:
		micros, _ := exact.Int64At(fieldScale(unit, t))
		return floatOfClock(micros, math.Pow10(fieldScale(unit, t)))
	case unit == datetime.Julian:
		days, micros := datetime.Split(datetime.ToLocal(v.Int, zone))
		return float64(days+datetime.JulianEpoch) + floatOfClock(micros, microsPerSecond)/datetime.SecondsPerDay
	case unit != datetime.Epoch:
	case t.ID == types.IntervalID:
		return floatSeconds(v.Interval)
	case t.ID == types.TimetzID:
		micros, offset := datetime.SplitZonedTime(v.Int)
		return float64(micros)/microsPerSecond - float64(offset)
	case t.IsTimestamp() && datetime.FitsUnix(v.Int):
		return float64(datetime.ToUnix(v.Int)) / microsPerSecond
	case t.IsTimestamp():
		return (float64(v.Int) - datetime.UnixEpoch) / microsPerSecond
	}
	return exact.Float64()
}

// floatOfClock converts microseconds to a larger unit as PostgreSQL does: the whole seconds and their fraction apart.
func floatOfClock(micros int64, microsPerUnit float64) float64 {
	fraction := micros % datetime.MicrosPerSecond
	return float64(micros-fraction)/microsPerUnit + float64(fraction)/microsPerUnit
}

const secondsPerYear = 365.25 * datetime.SecondsPerDay

// floatSeconds rounds at each step, as PostgreSQL does.
func floatSeconds(v interval) float64 {
	return float64(v.Micros)/datetime.MicrosPerSecond + float64(v.Months/12)*secondsPerYear +
		float64(v.Months%12)*datetime.DaysPerMonth*datetime.SecondsPerDay + float64(v.Days)*datetime.SecondsPerDay
}

// extractNumber returns NaN for a field that an infinity does not have.
func extractNumber(v types.Value, t types.Type, unit datetime.Unit, zone *time.Location) (numeric.Numeric, bool) {
	switch {
	case t.ID == types.IntervalID:
		return intervalField(v.Interval, unit)
	case !datetime.IsFinite(v.Int):
		if unit >= datetime.Year && unit <= datetime.Epoch || unit == datetime.ISOYear || unit == datetime.Julian {
			return numeric.Infinity(int(v.Int >> 63)), true
		}
		_, ok := field(0, t.ID, unit, zone)
		return numeric.NaN(), ok || unit >= datetime.ZoneOffset && t.ID != types.DateID
	case unit == datetime.Epoch && t.IsTimestamp() && !datetime.FitsUnix(v.Int): // PostgreSQL divides, and so loses digits
		micros := numeric.Sub(numeric.FromInt(v.Int), numeric.FromInt(datetime.UnixEpoch))
		seconds, _ := numeric.Div(micros, numeric.FromInt(datetime.MicrosPerSecond))
		return seconds.Round(fieldScale(unit, t)), true
	case unit == datetime.Julian && t.IsTimestamp():
		days, micros := datetime.Split(datetime.ToLocal(v.Int, zone))
		fraction, _ := numeric.Div(numeric.FromInt(micros), numeric.FromInt(datetime.MicrosPerDay))
		return numeric.Add(numeric.FromInt(days+datetime.JulianEpoch), fraction), true
	}
	digits, ok := field(v.Int, t.ID, unit, zone)
	return numeric.FromScaled(digits, fieldScale(unit, t)), ok
}

func intervalField(v interval, unit datetime.Unit) (numeric.Numeric, bool) {
	months := int64(v.Months)
	switch unit {
	case datetime.Epoch:
		seconds := months/12*secondsPerYear + (months%12*datetime.DaysPerMonth+int64(v.Days))*datetime.SecondsPerDay
		return numeric.Add(numeric.FromInt(seconds), numeric.FromScaled(v.Micros, 6)), true
	case datetime.Day:
		return numeric.FromInt(int64(v.Days)), true
	case datetime.Month:
		return numeric.FromInt(months % 12), true
	case datetime.Quarter:
		return numeric.FromInt(months%12/3 + 1), true
	case datetime.Year, datetime.Decade, datetime.Century, datetime.Millennium:
		return numeric.FromInt(months / unit.Months()), true
	default:
		digits, ok := clockField(v.Micros, unit)
		return numeric.FromScaled(digits, fieldScale(unit, types.Interval)), ok
	}
}
