package cast

import (
	"errors"
	"sync"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func betweenTimes(from, to types.Type) (c conversion) {
	switch [2]types.ID{from.ID, to.ID} {
	case [2]types.ID{types.DateID, types.TimestampID}:
		c = zoned(function.Implicit, dateToTimestamp, false)
		c.kernel = datesToTimestamps
	case [2]types.ID{types.DateID, types.TimestamptzID}:
		c = zoned(function.Implicit, dateToTimestamp, true)
	case [2]types.ID{types.TimestampID, types.TimestamptzID}:
		c = zoned(function.Implicit, datetime.FromLocal, true)
	case [2]types.ID{types.TimestamptzID, types.TimestampID}:
		return zoned(function.Assignment, datetime.ToTimestamp, true) // it fails within hours of the calendar's ends
	case [2]types.ID{types.TimestampID, types.DateID}:
		c = zoned(function.Assignment, timestampToDate, false)
		c.kernel = timestampsToDates
	case [2]types.ID{types.TimestamptzID, types.DateID}:
		c = zoned(function.Assignment, timestampToDate, true)
	case [2]types.ID{types.TimestampID, types.TimeID}, [2]types.ID{types.TimestamptzID, types.TimeID}:
		c = zoned(function.Assignment, timestampToTime, from.ID == types.TimestamptzID)
	case [2]types.ID{types.TimestamptzID, types.TimetzID}:
		c = zoned(function.Assignment, instantToZonedTime, true)
	case [2]types.ID{types.TimetzID, types.TimeID}:
		c = zoned(function.Assignment, func(t int64, _ *time.Location) (int64, error) {
			micros, _ := datetime.SplitZonedTime(t)
			return micros, nil
		}, false)
	case [2]types.ID{types.TimeID, types.TimetzID}:
		c = conversion{context: function.Implicit, volatility: function.Stable, convert: timeToZonedTime}
	case [2]types.ID{types.TimeID, types.IntervalID}:
		c = conversion{context: function.Implicit, neverFails: true, convert: func(_ *lift.Call, v types.Value) (types.Value, error) {
			return types.Value{Interval: datetime.Interval{Micros: v.Int}}, nil
		}}
	case [2]types.ID{types.IntervalID, types.TimeID}:
		c = conversion{context: function.Assignment, convert: func(_ *lift.Call, v types.Value) (types.Value, error) {
			return lift.Int(datetime.FloorMod(v.Interval.Micros, datetime.MicrosPerDay)), nil
		}}
	}
	c.neverFails = c.neverFails || c.context == function.Assignment
	return c
}

// zoned converts in the connection's zone, or else in UTC.
func zoned(context function.CastContext, convert func(int64, *time.Location) (int64, error), local bool) conversion {
	c := conversion{context: context, convert: func(call *lift.Call, v types.Value) (types.Value, error) {
		zone := time.UTC
		if local {
			zone = call.Zone()
		}
		n, err := convert(v.Int, zone)
		if errors.Is(err, lift.ErrNull) {
			return types.Null, nil
		}
		return lift.Int(n), err
	}}
	if local {
		c.volatility = function.Stable
		c.kernelIn = func(style *codec.Style) function.Kernel { return zonedKernel(convert, style.Zone) }
	} else {
		c.kernel = zonedKernel(convert, time.UTC)
	}
	return c
}

func zonedKernel(convert func(int64, *time.Location) (int64, error), zone *time.Location) function.Kernel {
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
		for _, i := range rows {
			if out.Ints[i], err = convert(args[0].Ints[i], zone); err != nil {
				if !errors.Is(err, lift.ErrNull) {
					return err
				}
				out.SetNull(i)
			}
		}
		return nil
	}
}

var errDateTooLate = sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range for timestamp")

func dateToTimestamp(days int64, zone *time.Location) (int64, error) {
	t, err := datetime.Join(days, 0)
	if err == nil && zone != time.UTC {
		t, err = datetime.FromLocal(t, zone)
	}
	if err != nil {
		return 0, errDateTooLate
	}
	return t, nil
}

func datesToTimestamps(out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
	days := args[0].Ints
	for _, i := range rows {
		if out.Ints[i], err = datetime.Join(days[i], 0); err != nil {
			return errDateTooLate
		}
	}
	return nil
}

func dateOf(timestamp int64) int64 {
	if !datetime.IsFinite(timestamp) {
		return timestamp
	}
	return datetime.DateOf(timestamp)
}

func timestampToDate(t int64, zone *time.Location) (int64, error) {
	return dateOf(datetime.ToLocal(t, zone)), nil
}

func timestampsToDates(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	timestamps := args[0].Ints
	for _, i := range rows {
		out.Ints[i] = dateOf(timestamps[i])
	}
	return nil
}

func timestampToTime(t int64, zone *time.Location) (int64, error) {
	if !datetime.IsFinite(t) {
		return 0, lift.ErrNull
	}
	return datetime.FloorMod(datetime.ToLocal(t, zone), datetime.MicrosPerDay), nil
}

func instantToZonedTime(t int64, zone *time.Location) (int64, error) {
	micros, err := timestampToTime(t, zone)
	if err != nil {
		return 0, err
	}
	_, offset := datetime.ZoneAt(zone, t)
	return datetime.ZonedTime(micros, offset), nil
}

func timeToZonedTime(c *lift.Call, v types.Value) (types.Value, error) {
	today := dateOf(datetime.ToLocal(datetime.FromTime(c.Env.TransactionStart()), c.Zone()))
	zoned, err := datetime.InZone(today, v.Int, c.Zone())
	return lift.Int(zoned), err
}

// ForComparison returns the cast that a comparison applies in place of the usual one, or nil. It takes any date or
// timestamp. One that is out of range becomes a value that is no timestamp, and lies between them all and an infinity.
func ForComparison(from, to types.Type) *function.Function {
	return forComparison()[[2]types.ID{from.ID, to.ID}]
}

var forComparison = sync.OnceValue(func() map[[2]types.ID]*function.Function {
	casts := map[[2]types.ID]*function.Function{}
	for _, pair := range []struct {
		from, to types.Type
		convert  func(int64, *time.Location) (int64, error)
	}{
		{types.Date, types.Timestamp, dateToTimestamp},
		{types.Date, types.Timestamptz, dateToTimestamp},
		{types.Timestamp, types.Timestamptz, datetime.FromLocal},
	} {
		c := zoned(function.Implicit, func(v int64, zone *time.Location) (int64, error) {
			t, err := pair.convert(v, zone)
			switch {
			case err == nil:
				return t, nil
			case v < 0:
				return datetime.NegativeInfinity + 1, nil
			}
			return datetime.Infinity - 1, nil
		}, pair.to == types.Timestamptz)
		f := Make(pair.from, pair.to)
		usual := f.Scalar
		f.Scalar = func(site function.Site) function.Kernel {
			kernel := usual(site)
			return lift.Shortcut(func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
				return kernel(out, args, rows) == nil
			}).Else(c.makeKernel(site))
		}
		casts[[2]types.ID{pair.from.ID, pair.to.ID}] = f
	}
	return casts
})
