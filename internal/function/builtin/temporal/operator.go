package temporal

import (
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

func addDays(date, days int64) (int64, error) {
	switch {
	case !datetime.IsFinite(date):
		return date, nil
	case !datetime.ValidDate(date + days):
		return 0, datetime.OutOfRange("date")
	}
	return date + days, nil
}

func dateOperators() lift.Set {
	plusInterval := func(date int64, v interval) (int64, error) {
		midnight, err := datetime.Join(date, 0)
		if err != nil {
			return 0, fieldOverflow("date out of range for timestamp")
		}
		return datetime.AddInterval(midnight, v, time.UTC)
	}
	return lift.Set{
		lift.Try2("+(date, int4) date", addDays),
		lift.Try2("+(int4, date) date", func(days, date int64) (int64, error) { return addDays(date, days) }),
		lift.Try2("-(date, int4) date", func(date, days int64) (int64, error) { return addDays(date, -days) }),
		lift.Try2("-(date, date) int4", func(a, b int64) (int64, error) {
			if !datetime.IsFinite(a) || !datetime.IsFinite(b) {
				return 0, fieldOverflow("cannot subtract infinite dates")
			}
			return a - b, nil
		}),
		lift.Try2("+(date, interval) timestamp", plusInterval),
		lift.Try2("+(interval, date) timestamp", func(v interval, date int64) (int64, error) { return plusInterval(date, v) }),
		lift.Try2("-(date, interval) timestamp", func(date int64, v interval) (int64, error) { return plusInterval(date, opposite(v)) }),
		lift.Try2("+(date, time) timestamp", datetime.Join),
		lift.Try2("+(time, date) timestamp", func(micros, date int64) (int64, error) { return datetime.Join(date, micros) }),
		lift.Pure1("isfinite(date) bool", datetime.IsFinite),
	}
}

// opposite is Neg for an interval that is then added to a timestamp, which catches any overflow.
func opposite(v interval) interval {
	return interval{Micros: -v.Micros, Days: -v.Days, Months: -v.Months}
}

func timestampOperators() lift.Set {
	return append(lift.ForTypes("timestamp timestamptz", func(t types.Type, of func(string) string) lift.Set {
		plus := func(c *lift.Call, at int64, v interval) (int64, error) {
			return datetime.AddInterval(at, v, zoneOf(t, c.Env))
		}
		age := func(c *lift.Call, a, b int64) (interval, error) {
			if !datetime.IsFinite(a) || !datetime.IsFinite(b) {
				return interval{}, datetime.OutOfRange("timestamp")
			}
			return datetime.Age(datetime.ToLocal(a, zoneOf(t, c.Env)), datetime.ToLocal(b, zoneOf(t, c.Env))), nil
		}
		return lift.Set{
			lift.With2(of("+(T, interval) T")+stability(t), plus),
			lift.With2(of("+(interval, T) T")+stability(t), func(c *lift.Call, v interval, at int64) (int64, error) { return plus(c, at, v) }),
			lift.With2(of("-(T, interval) T")+stability(t), func(c *lift.Call, at int64, v interval) (int64, error) {
				return plus(c, at, opposite(v))
			}),
			lift.Try2(of("-(T, T) interval"), subtractTimestamps),
			lift.With2(of("age(T, T) interval")+stability(t), age),
			lift.With1(of("age(T) interval stable"), func(c *lift.Call, at int64) (interval, error) {
				today, _ := datetime.Split(datetime.ToLocal(datetime.FromTime(c.Env.TransactionStart()), c.Zone()))
				midnight, _ := datetime.At(today, 0, zoneOf(t, c.Env))
				return age(c, midnight, at)
			}),
			lift.Pure1(of("isfinite(T) bool"), datetime.IsFinite),
		}
	}),
		lift.Values("date_add(timestamptz, interval) timestamptz stable", addInZone(false)),
		lift.Values("date_add(timestamptz, interval, text) timestamptz", addInZone(false)),
		lift.Values("date_subtract(timestamptz, interval) timestamptz stable", addInZone(true)),
		lift.Values("date_subtract(timestamptz, interval, text) timestamptz", addInZone(true)),
	)
}

func addInZone(subtract bool) lift.ValueFunc {
	return func(c *lift.Call, args []types.Value) (result types.Value, err error) {
		zone, v := c.Zone(), args[1].Interval
		if len(args) > 2 {
			named, err := namedZone(c, args[2].String)
			if zone = named.Location; err != nil {
				return result, err
			}
		}
		if subtract {
			v = opposite(v)
		}
		result.Int, err = datetime.AddInterval(args[0].Int, v, zone)
		return result, err
	}
}

func subtractTimestamps(a, b int64) (interval, error) {
	if !datetime.IsFinite(a) || !datetime.IsFinite(b) {
		return interval{}, fieldOverflow("cannot subtract infinite timestamps")
	}
	difference, err := interval{Micros: a}.Sub(interval{Micros: b})
	if err != nil {
		return difference, err
	}
	return difference.JustifyHours()
}

func addToTime(micros int64, v interval) int64 {
	return datetime.FloorMod(micros+v.Micros%datetime.MicrosPerDay, datetime.MicrosPerDay)
}

func timeOperators() lift.Set {
	return lift.Set{
		lift.Pure2("+(time, interval) time", addToTime),
		lift.Pure2("+(interval, time) time", func(v interval, micros int64) int64 { return addToTime(micros, v) }),
		lift.Pure2("-(time, interval) time", func(micros int64, v interval) int64 { return addToTime(micros, opposite(v)) }),
		lift.Pure2("-(time, time) interval", func(a, b int64) interval { return interval{Micros: a - b} }),
	}
}

func intervalOperators() lift.Set {
	return lift.Set{
		lift.Try2("+(interval, interval) interval", interval.Add),
		lift.Try2("-(interval, interval) interval", interval.Sub),
		lift.Try1("-(interval) interval", interval.Neg),
		lift.Try2("*(interval, float8) interval", interval.Mul),
		lift.Try2("*(float8, interval) interval", func(factor float64, v interval) (interval, error) { return v.Mul(factor) }),
		lift.Try2("/(interval, float8) interval", func(v interval, divisor float64) (interval, error) {
			if divisor == 0 {
				return v, lift.ErrDivisionByZero
			}
			return v.Div(divisor)
		}),
		lift.Try1("justify_hours(interval) interval", interval.JustifyHours),
		lift.Try1("justify_days(interval) interval", interval.JustifyDays),
		lift.Try1("justify_interval(interval) interval", interval.Justify),
		lift.Pure1("isfinite(interval) bool", func(interval) bool { return true }),
	}
}
