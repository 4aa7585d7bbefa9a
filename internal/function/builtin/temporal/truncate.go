package temporal

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func truncation() lift.Set {
	return lift.Set{
		lift.Stateful("date_trunc(text, timestamp) timestamp", truncateKernel),
		lift.Stateful("date_trunc(text, timestamptz) timestamptz stable", truncateKernel),
		lift.With3("date_trunc(text, timestamptz, text) timestamptz", func(c *lift.Call, name string, t int64, zoneName string) (int64, error) {
			if !datetime.IsFinite(t) {
				return t, nil
			}
			zone, err := namedZone(c, zoneName)
			unit := datetime.ParseUnit(name)
			if err = cmp.Or(err, checkTruncation(unit, name, c.Result)); err != nil {
				return 0, err
			}
			return datetime.Truncate(t, unit, zone.Location)
		}),
		lift.With2("date_trunc(text, interval) interval", func(c *lift.Call, name string, v interval) (interval, error) {
			unit := lift.Memo[unitMemo](c).parse(name)
			v, ok := v.Truncate(unit)
			if !ok {
				return v, cmp.Or(checkTruncation(unit, name, types.Interval), badUnit(name, types.Interval))
			}
			return v, nil
		}),
		lift.Try3("date_bin(interval, timestamp, timestamp) timestamp", bin),
		lift.Try3("date_bin(interval, timestamptz, timestamptz) timestamptz", bin),
	}
}

func checkTruncation(unit datetime.Unit, name string, t types.Type) error {
	switch {
	case unit >= datetime.Epoch && unit < datetime.ZoneOffset:
		return lift.Invalid(`unit "%s" not recognized for type %s`, strings.ToLower(name), t)
	case unit == datetime.NoUnit || unit > datetime.Millennium:
		return badUnit(name, t)
	}
	return nil
}

func truncateKernel(site function.Site) function.Kernel {
	var memo unitMemo
	var truncator *datetime.Truncator
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
		names, values, zone := args[0].Strings, args[1].Ints, zoneOf(site.Result, site.Env)
		const fewRows = 16 // which do not repay a truncator
		if name := names[rows[0]]; args[0].Constant && len(rows) > fewRows && checkTruncation(memo.parse(name), name, site.Result) == nil {
			if truncator == nil || truncator.Unit() != memo.unit {
				truncator = datetime.NewTruncator(memo.unit, zone)
			}
			// Rows that come in the order of their times mostly share a bucket, and are then grouped at once.
			same, err := truncator.Truncate(out.Ints, values, rows)
			if same {
				out.Fill(site.Result, types.Value{Int: out.Ints[rows[0]]}, out.Len())
			}
			return err
		}
		for _, i := range rows {
			refusal := checkTruncation(memo.parse(names[i]), names[i], site.Result)
			if !datetime.IsFinite(values[i]) {
				out.Ints[i] = values[i]
			} else if refusal != nil {
				return refusal
			} else if out.Ints[i], err = datetime.Truncate(values[i], memo.unit, zone); err != nil {
				return err
			}
		}
		return nil
	}
}

func bin(stride interval, t, origin int64) (int64, error) {
	days, micros := stride.Span()
	switch {
	case !datetime.IsFinite(t):
		return t, nil
	case !datetime.IsFinite(origin):
		return 0, fieldOverflow("origin out of range")
	case stride.Months != 0:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case days < 0 || days == 0 && micros == 0:
		return 0, fieldOverflow("stride must be greater than zero")
	case days >= math.MaxInt64/datetime.MicrosPerDay:
		return 0, datetime.OutOfRange("interval")
	}
	distance, err := interval{Micros: t}.Sub(interval{Micros: origin})
	if err != nil {
		return 0, err
	}
	return datetime.AddInterval(t, interval{Micros: -datetime.FloorMod(distance.Micros, days*datetime.MicrosPerDay+micros)}, time.UTC)
}
