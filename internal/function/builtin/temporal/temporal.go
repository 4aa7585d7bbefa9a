// Package temporal holds the operators and functions of dates, times and intervals.
package temporal

import (
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

type interval = datetime.Interval

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(
		dateOperators(), timestampOperators(), timeOperators(), intervalOperators(),
		fields(), truncation(), constructors(), clocks(), zones(), overlaps(), zonedTimes(),
	)
}

// zoneOf returns the time zone in which the calendar fields of a type's values are computed.
func zoneOf(t types.Type, env *function.Env) *time.Location {
	if t.ID == types.TimestamptzID {
		return env.Style.Zone
	}
	return time.UTC
}

// stability returns the volatility, as a signature spells it, of a function that takes calendar fields from a value of
// type t.
func stability(t types.Type) string {
	if t.ID == types.TimestamptzID {
		return " stable"
	}
	return ""
}

func fieldOverflow(format string, args ...any) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, format, args...)
}

func clocks() lift.Set {
	clock := func(signature string, read func(*function.Env) time.Time) *function.Function {
		return lift.Values(signature+" safe", func(c *lift.Call, _ []types.Value) (types.Value, error) {
			return lift.Int(datetime.FromTime(read(c.Env))), nil
		})
	}
	return append(
		lift.Alias(clock("now() timestamptz stable", func(e *function.Env) time.Time { return e.TransactionStart() }), "transaction_timestamp"),
		clock("statement_timestamp() timestamptz stable", func(e *function.Env) time.Time { return e.StatementStart }),
		clock("clock_timestamp() timestamptz volatile", func(*function.Env) time.Time { return time.Now() }),
		lift.Values("timeofday() text volatile safe", func(c *lift.Call, _ []types.Value) (types.Value, error) {
			return lift.String(time.Now().In(c.Zone()).Format("Mon Jan 02 15:04:05.000000 2006 MST")), nil
		}),
	)
}

type zoneMemo struct {
	name string
	zone datetime.NamedZone
}

// namedZone looks a zone up once for a run of rows that name the same.
func namedZone(c *lift.Call, name string) (datetime.NamedZone, error) {
	memo := lift.Memo[zoneMemo](c)
	if memo.zone.Location == nil || memo.name != name {
		name = strings.Clone(name)
		zone, err := datetime.LookupZone(name)
		if err != nil {
			return zone, err
		}
		*memo = zoneMemo{name, zone}
	}
	return memo.zone, nil
}

func offsetMicros(offset interval) (int64, error) {
	if offset.Months != 0 || offset.Days != 0 {
		return 0, lift.Invalid(`interval time zone "%s" must not include months or days`,
			datetime.AppendInterval(nil, offset, datetime.PostgresIntervals))
	}
	return offset.Micros - offset.Micros%datetime.MicrosPerSecond, nil
}

// zones declares AT TIME ZONE.
func zones() lift.Set {
	shift := func(sign int64) func(interval, int64) (int64, error) {
		return func(offset interval, t int64) (int64, error) {
			if !datetime.IsFinite(t) {
				return t, nil
			}
			micros, err := offsetMicros(offset)
			if err != nil {
				return 0, err
			}
			return datetime.AddInterval(t, interval{Micros: sign * micros}, time.UTC)
		}
	}
	return lift.Set{
		lift.With2("timezone(text, timestamptz) timestamp", func(c *lift.Call, name string, t int64) (int64, error) {
			if !datetime.IsFinite(t) {
				return t, nil
			}
			zone, err := namedZone(c, name)
			if err != nil {
				return 0, err
			}
			return datetime.ToTimestamp(t, zone.At(t))
		}),
		lift.With2("timezone(text, timestamp) timestamptz", func(c *lift.Call, name string, t int64) (int64, error) {
			if !datetime.IsFinite(t) {
				return t, nil
			}
			zone, err := namedZone(c, name)
			if err != nil {
				return 0, err
			}
			return datetime.FromLocal(t, zone.AtLocal(t))
		}),
		lift.Try2("timezone(interval, timestamptz) timestamp", shift(1)),
		lift.Try2("timezone(interval, timestamp) timestamptz", shift(-1)),
	}
}
