package temporal

import (
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
)

// zonedTimes declares the operators of time with time zone.
func zonedTimes() lift.Set {
	plus := func(t int64, v interval) int64 {
		micros, offset := datetime.SplitZonedTime(t)
		return datetime.ZonedTime(addToTime(micros, v), offset)
	}
	onDate := func(date, t int64) (int64, error) {
		micros, offset := datetime.SplitZonedTime(t)
		return datetime.At(date, micros, time.FixedZone("", offset))
	}
	return lift.Set{
		lift.Pure2("+(timetz, interval) timetz", plus),
		lift.Pure2("+(interval, timetz) timetz", func(v interval, t int64) int64 { return plus(t, v) }),
		lift.Pure2("-(timetz, interval) timetz", func(t int64, v interval) int64 { return plus(t, opposite(v)) }),
		lift.Try2("+(date, timetz) timestamptz", onDate),
		lift.Try2("timestamptz(date, timetz) timestamptz", onDate),
		lift.With2("timestamptz(date, time) timestamptz stable", func(c *lift.Call, date, micros int64) (int64, error) {
			return datetime.At(date, micros, c.Zone())
		}),
		lift.Try2("timestamp(date, time) timestamp", datetime.Join),
		lift.Try2("+(timetz, date) timestamptz", func(t, date int64) (int64, error) { return onDate(date, t) }),
		lift.With2("timezone(text, timetz) timetz stable", func(c *lift.Call, name string, t int64) (int64, error) {
			zone, err := namedZone(c, name)
			if err != nil {
				return 0, err
			}
			now := datetime.FromTime(c.Env.TransactionStart())
			_, offset := datetime.ZoneAt(zone.At(now), now)
			return atOffset(t, offset), nil
		}),
		lift.Try2("timezone(interval, timetz) timetz", func(offset interval, t int64) (int64, error) {
			micros, err := offsetMicros(offset)
			if err == nil && max(micros, -micros) > 7*datetime.MicrosPerDay {
				err = lift.Invalid("time zone displacement out of range")
			}
			return atOffset(t, int(micros/datetime.MicrosPerSecond)), err
		}),
	}
}

// atOffset is the same moment on another clock.
func atOffset(t int64, offset int) int64 {
	micros, from := datetime.SplitZonedTime(t)
	return datetime.ZonedTime(addToTime(micros, interval{Micros: int64(offset-from) * datetime.MicrosPerSecond}), offset)
}

func zonedTimeField(t int64, unit datetime.Unit) (int64, bool) {
	switch micros, offset := datetime.SplitZonedTime(t); {
	case unit == datetime.Epoch:
		return micros - int64(offset)*datetime.MicrosPerSecond, true
	case unit >= datetime.ZoneOffset:
		return offsetField(offset, unit), true
	default:
		return clockField(micros, unit)
	}
}

func offsetField(offset int, unit datetime.Unit) int64 {
	return int64([...]int{offset, offset / 3600, offset / 60 % 60}[unit-datetime.ZoneOffset])
}
