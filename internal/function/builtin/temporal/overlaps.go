package temporal

import (
	"cmp"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

func overlaps() lift.Set {
	return append(lift.ForTypes("time timestamp timestamptz", func(t types.Type, of func(string) string) (all lift.Set) {
		for _, parameters := range []string{"T, T, T, T", "T, interval, T, interval", "T, T, T, interval", "T, interval, T, T"} {
			all = append(all, lift.Values(of("overlaps("+parameters+") bool nullable")+stability(t), periodsOverlap))
		}
		return all
	}), lift.Values("overlaps(timetz, timetz, timetz, timetz) bool nullable", periodsOverlap))
}

// period orders the two ends of the period that args[i] begins. Only the end is null, unless both are.
func period(c *lift.Call, args []types.Value, i int) (start, end types.Value, err error) {
	start, end = args[i], args[i+1]
	if c.Args[i+1].ID == types.IntervalID {
		switch {
		case start.Null || end.Null:
			end = types.Null
		case c.Args[i].ID == types.TimeID:
			end.Int = addToTime(start.Int, end.Interval)
		default:
			end.Int, err = datetime.AddInterval(start.Int, end.Interval, zoneOf(c.Args[i], c.Env))
		}
	}
	if start.Null || !end.Null && end.Int < start.Int {
		return end, start, err
	}
	return start, end, err
}

func periodsOverlap(c *lift.Call, args []types.Value) (types.Value, error) {
	start1, end1, err1 := period(c, args, 0)
	start2, end2, err2 := period(c, args, 2)
	if err := cmp.Or(err1, err2); err != nil || start1.Null || start2.Null {
		return types.Null, err
	}
	if start1.Int > start2.Int {
		start1, end1, start2, end2 = start2, end2, start1, end1
	}
	switch {
	case start1.Int < start2.Int && !end1.Null && start2.Int < end1.Int:
		return lift.Bool(true), nil
	case end1.Null || end2.Null:
		return types.Null, nil
	}
	return lift.Bool(start1.Int == start2.Int), nil
}
