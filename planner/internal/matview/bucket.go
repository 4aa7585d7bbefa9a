package matview

import (
	"regexp"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// bucket is a view's column that holds a time cut to a unit, as date_trunc('day', at) and at::date do.
// It gives coarser buckets, the fields of the time down to its unit, and comparisons with the start of a bucket.
type bucket struct {
	*match
	output
	unit datetime.Unit
	// time is what was cut, and start is the bucket's first moment, in time's type.
	time, start plan.Expr
}

func (m *match) bucketsOf(o output) []bucket {
	b := bucket{match: m, output: o, unit: datetime.Day, time: o.value, start: o.column}
	if moment := castFrom(b.time); moment != nil && b.time.ResultType() == types.Date {
		b.time, b.start = moment, m.cast(b.start, moment.ResultType().Base())
	}
	if unit, moment := truncation(b.time); moment != nil && (b.time == o.value || unit >= datetime.Day) {
		b.unit, b.time = unit, moment
	}
	if b.time == o.value || b.time.ResultType().ID == types.TimestamptzID && !keepsBuckets(m.Exprs.Env.Style.Zone, b.unit) {
		return nil
	}
	buckets := []bucket{b}
	if day := castFrom(b.time); day != nil && day.ResultType() == types.Date && b.unit >= datetime.Day {
		b.time, b.start = day, m.cast(b.start, types.Date)
		buckets = append(buckets, b)
	}
	return buckets
}

func (m *match) cast(e plan.Expr, to types.Type) plan.Expr {
	return plan.NewCall(m.Functions.Cast(e.ResultType().Base(), to), to, e)
}

func isMoment(t types.Type) bool {
	return t.ID == types.DateID || t.ID == types.TimestampID || t.ID == types.TimestamptzID
}

// castFrom returns the operand of a cast between dates and timestamps, or nil.
func castFrom(e plan.Expr) plan.Expr {
	c, ok := e.(*plan.Call)
	if !ok || c.Function.Cast == function.NotACast || !isMoment(c.Type) || !isMoment(c.Args[0].ResultType()) {
		return nil
	}
	return c.Args[0]
}

// textAndMoment returns the arguments of a call that takes a constant text and a date or a timestamp, in either order.
func textAndMoment(e plan.Expr, name string) (text string, moment plan.Expr) {
	c, ok := e.(*plan.Call)
	if !ok || c.Function.Name != name || len(c.Args) != 2 {
		return "", nil
	}
	for i, arg := range c.Args {
		if constant, ok := arg.(*plan.Const); ok && constant.Type.ID == types.TextID && isMoment(c.Args[1-i].ResultType()) {
			return constant.Value.String, c.Args[1-i]
		}
	}
	return "", nil
}

func truncation(e plan.Expr) (datetime.Unit, plan.Expr) {
	name, moment := textAndMoment(e, "date_trunc")
	if unit := datetime.ParseUnit(name); datetime.Second <= unit && unit <= datetime.Millennium {
		return unit, moment
	}
	return datetime.NoUnit, nil
}

// fieldOf reports whether e is a field of a time, from its minute up, and returns the unit within which that never changes.
func fieldOf(e plan.Expr) (_ datetime.Unit, ok bool) {
	name, moment := textAndMoment(e, "extract")
	if moment == nil {
		name, moment = textAndMoment(e, "date_part")
	}
	switch unit := datetime.ParseUnit(name); unit {
	case datetime.DayOfWeek, datetime.ISODayOfWeek, datetime.DayOfYear:
		return datetime.Day, moment != nil
	case datetime.ISOYear:
		return datetime.Week, moment != nil
	default:
		return unit, moment != nil && datetime.Minute <= unit && unit <= datetime.Millennium
	}
}

// The patterns of to_char that show nothing finer than a year, a month or a day.
var patterns = []struct {
	unit    datetime.Unit
	matches *regexp.Regexp
}{
	{datetime.Year, regexp.MustCompile(`^YYYY$`)},
	{datetime.Month, regexp.MustCompile(`^(?:YYYY|MM|Mon|Month|Q|[-/., ])*$`)},
	{datetime.Day, regexp.MustCompile(`^(?:YYYY|MM|Mon|Month|Q|DD|Day|Dy|[-/., ])*$`)},
}

// grainOf returns the unit within which a function of one time never changes, or NoUnit.
func grainOf(e plan.Expr) datetime.Unit {
	if unit, moment := truncation(e); moment != nil {
		return unit
	}
	if unit, ok := fieldOf(e); ok {
		return unit
	}
	if castFrom(e) != nil && e.ResultType() == types.Date {
		return datetime.Day
	}
	pattern, moment := textAndMoment(e, "to_char")
	for _, p := range patterns {
		if moment != nil && p.matches.MatchString(pattern) {
			return p.unit
		}
	}
	return datetime.NoUnit
}

// nests reports whether each bucket of one unit lies within one of another. Weeks straddle months, and decades centuries.
func nests(inner, outer datetime.Unit) bool {
	return inner == outer || inner < outer && inner != datetime.Week && inner != datetime.Decade
}

// derive restates an expression of the bucket's time, or returns nil.
func (b bucket) derive(e plan.Expr) plan.Expr {
	if compare, ok := e.(*plan.Compare); ok {
		return b.deriveRange(compare)
	}
	if !nests(b.unit, grainOf(e)) {
		return nil
	}
	derived := plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
		if plan.Equal(operand, b.time) {
			return b.start
		}
		return operand
	})
	if derived == e {
		return nil
	}
	return derived
}

// deriveRange turns at >= c into bucket >= bucket of c, if c is the first moment of its bucket. at > c is at >= c + 1.
func (b bucket) deriveRange(e *plan.Compare) plan.Expr {
	limit, ok := e.Right.(*plan.Const)
	if !ok || limit.Value.Null || !datetime.IsFinite(limit.Value.Int) || e.Op.Holds(-1) == e.Op.Holds(1) || !plan.Equal(e.Left, b.time) {
		return nil
	}
	first, op := limit.Value.Int, types.GreaterOrEqual
	if e.Op.Holds(0) == e.Op.Holds(-1) {
		first++
	}
	if e.Op.Holds(-1) {
		op = types.Less
	}
	before, from := b.bucketOf(first-1), b.bucketOf(first)
	if before == nil || from == nil || before.Value.Int >= from.Value.Int ||
		limit.Type.ID == types.TimestamptzID && dateRegressesNear(datetime.ToTime(first).In(b.Exprs.Env.Style.Zone)) {
		return nil
	}
	return &plan.Compare{Op: op, Left: b.column, Right: from}
}

// bucketOf evaluates the bucket for one time. It returns nil if that fails.
func (b bucket) bucketOf(moment int64) *plan.Const {
	value, err := b.Exprs.Constant(plan.Transform(b.value, func(e plan.Expr) plan.Expr {
		if plan.Equal(e, b.time) {
			return &plan.Const{Type: e.ResultType(), Value: types.Value{Int: moment}}
		}
		return e
	}))
	if err != nil || value.Null {
		return nil
	}
	return &plan.Const{Type: b.value.ResultType(), Value: value}
}

// keepsBuckets reports whether, in a zone, a time and the start of its bucket always agree on the local fields down to the unit.
// They do not where a whole day was skipped or repeated, or where the clocks were changed in the middle of an hour's bucket.
func keepsBuckets(zone *time.Location, unit datetime.Unit) bool {
	const day, firstYear, lastYear = 24 * 60 * 60, 1800, 2040 // from lastYear on, the same rules repeat
	for at := time.Date(firstYear, 1, 1, 0, 0, 0, 0, zone); at.Year() < lastYear; {
		_, before := at.Zone()
		_, end := at.ZoneBounds()
		switch {
		case end.IsZero():
			return true
		case !end.After(at): // package time ends a leap year's last span a day early
			end = at.Add(day * time.Second)
		}
		_, after := end.Zone()
		midBucket := unit < datetime.Day && (end.Unix()+int64(after))*datetime.MicrosPerSecond%unit.Micros() != 0
		if at = end; after != before && (midBucket || max(after-before, before-after) >= day/2) {
			return false
		}
	}
	return true
}

// dateRegressesNear reports whether the clocks went back across a midnight within two days of a time. Later times are then in earlier days.
func dateRegressesNear(at time.Time) bool {
	start, end := at.ZoneBounds()
	for _, change := range []time.Time{start, end} {
		if !change.IsZero() && change.Sub(at).Abs() < 48*time.Hour && change.Format(time.DateOnly) < change.Add(-time.Second).Format(time.DateOnly) {
			return true
		}
	}
	return false
}
