package temporal

import (
	"cmp"
	"math"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func constructors() lift.Set {
	const parts = "year int4, month int4, mday int4, hour int4, min int4, sec float8"
	return lift.Set{
		lift.Try3("make_date(year int4, month int4, day int4) date", makeDate),
		lift.Try3("make_time(hour int4, min int4, sec float8) time", makeTime),
		lift.Values("make_timestamp("+parts+") timestamp", makeTimestamp),
		lift.Values("make_timestamptz("+parts+") timestamptz stable", makeTimestamp),
		lift.Values("make_timestamptz("+parts+", timezone text) timestamptz stable", makeTimestamp),
		lift.Values("make_interval(years int4 = 0, months int4 = 0, weeks int4 = 0, days int4 = 0, "+
			"hours int4 = 0, mins int4 = 0, secs float8 = 0) interval", makeInterval),
		lift.Try1("to_timestamp(float8) timestamptz", fromEpoch),
	}
}

func makeDate(year, month, day int64) (int64, error) {
	counted := int(year) + vector.Bit(year < 0)
	if year == 0 || !datetime.ValidCivil(counted, int(month), int(day)) {
		return 0, fieldOverflow("date field value out of range: %d-%02d-%02d", year, month, day)
	}
	days := datetime.Date(counted, int(month), int(day))
	if !datetime.ValidDate(days) {
		return 0, fieldOverflow("date out of range: %d-%02d-%02d", year, month, day)
	}
	return days, nil
}

func makeTime(hour, minute int64, second float64) (int64, error) {
	micros := hour*datetime.MicrosPerHour + minute*datetime.MicrosPerMinute + int64(math.RoundToEven(second*datetime.MicrosPerSecond))
	if hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(second >= 0 && second <= 60) || micros > datetime.MicrosPerDay {
		return 0, fieldOverflow("time field value out of range: %d:%02d:%02g", hour, minute, second)
	}
	return micros, nil
}

func makeTimestamp(c *lift.Call, args []types.Value) (result types.Value, err error) {
	days, err1 := makeDate(args[0].Int, args[1].Int, args[2].Int)
	micros, err2 := makeTime(args[3].Int, args[4].Int, args[5].Float)
	zone := zoneOf(c.Result, c.Env)
	if len(args) > 6 {
		zone, err = zoneOrOffset(c, args[6].String, datetime.Midnight(days)+micros)
	}
	local, err3 := datetime.Join(days, micros)
	if err = cmp.Or(err1, err2, err3, err); err == nil {
		result.Int, err = datetime.FromLocal(local, zone)
	}
	return result, err
}

// zoneOrOffset takes a signed number as hours east of Greenwich, where AT TIME ZONE counts westward.
func zoneOrOffset(c *lift.Call, name string, local int64) (*time.Location, error) {
	switch {
	case name != "" && name[0]-'0' <= 9:
		return nil, lift.Invalid(`invalid input syntax for type numeric time zone: "%s"`, name)
	case name != "" && (name[0] == '+' || name[0] == '-'):
		seconds, err := datetime.ParseOffset(name)
		if err != nil {
			return nil, lift.Invalid(`numeric time zone "%s" out of range`, name)
		}
		return time.FixedZone("", seconds), nil
	}
	zone, err := namedZone(c, name)
	return zone.AtLocal(local), err
}

func makeInterval(_ *lift.Call, args []types.Value) (types.Value, error) {
	micros := math.RoundToEven(args[6].Float * datetime.MicrosPerSecond)
	v, err := datetime.NewInterval(args[0].Int*12+args[1].Int, args[2].Int*7+args[3].Int,
		args[4].Int*datetime.MicrosPerHour+args[5].Int*datetime.MicrosPerMinute)
	if err != nil || !(math.Abs(micros) < 1<<63) {
		return types.Null, datetime.OutOfRange("interval")
	}
	v, err = v.Add(interval{Micros: int64(micros)})
	return types.Value{Interval: v}, err
}

func fromEpoch(seconds float64) (int64, error) {
	switch {
	case math.IsNaN(seconds):
		return 0, fieldOverflow("timestamp cannot be NaN")
	case math.IsInf(seconds, 1):
		return datetime.Infinity, nil
	case math.IsInf(seconds, -1):
		return datetime.NegativeInfinity, nil
	}
	micros := math.RoundToEven((seconds - datetime.PostgresEpoch*datetime.SecondsPerDay) * datetime.MicrosPerSecond)
	if math.Abs(micros) >= math.MaxInt64 || !datetime.ValidTimestamp(int64(micros)) {
		return 0, fieldOverflow(`timestamp out of range: "%g"`, seconds)
	}
	return int64(micros), nil
}
