// Package datetime is PostgreSQL's calendar: dates, times, timestamps, intervals and zones.
package datetime

import (
	"cmp"
	"math"
)

// Interval keeps its three parts apart, as months and days vary in length.
type Interval struct {
	Micros int64
	Days   int32
	Months int32
}

// Span is the length by which intervals compare: whole days, and the rest of a day.
func (v Interval) Span() (days, micros int64) {
	return int64(v.Months)*DaysPerMonth + int64(v.Days) + FloorDiv(v.Micros, MicrosPerDay), FloorMod(v.Micros, MicrosPerDay)
}

// CompareIntervals orders intervals as if each month had 30 days, and each day 24 hours.
func CompareIntervals(a, b Interval) int {
	daysA, microsA := a.Span()
	daysB, microsB := b.Span()
	return cmp.Or(cmp.Compare(daysA, daysB), cmp.Compare(microsA, microsB))
}

// NewInterval checks that the parts fit.
func NewInterval(months, days, micros int64) (Interval, error) {
	if months != int64(int32(months)) || days != int64(int32(days)) {
		return Interval{}, OutOfRange("interval")
	}
	return Interval{Micros: micros, Days: int32(days), Months: int32(months)}, nil
}

func addChecked(a, b int64) (sum int64, ok bool) {
	sum = a + b
	return sum, (a^sum)&(b^sum) >= 0
}

// Add returns v + w.
func (v Interval) Add(w Interval) (Interval, error) {
	micros, ok := addChecked(v.Micros, w.Micros)
	if !ok {
		return Interval{}, OutOfRange("interval")
	}
	return NewInterval(int64(v.Months)+int64(w.Months), int64(v.Days)+int64(w.Days), micros)
}

// Sub returns v - w.
func (v Interval) Sub(w Interval) (Interval, error) {
	micros := v.Micros - w.Micros
	if (v.Micros^w.Micros)&(v.Micros^micros) < 0 {
		return Interval{}, OutOfRange("interval")
	}
	return NewInterval(int64(v.Months)-int64(w.Months), int64(v.Days)-int64(w.Days), micros)
}

// Neg returns -v.
func (v Interval) Neg() (Interval, error) { return Interval{}.Sub(v) }

// Mul returns v * factor.
func (v Interval) Mul(factor float64) (Interval, error) {
	return fromFractions(float64(v.Months)*factor, float64(v.Days)*factor, float64(v.Micros)*factor)
}

// Div returns v / divisor, which is not zero.
func (v Interval) Div(divisor float64) (Interval, error) {
	return fromFractions(float64(v.Months)/divisor, float64(v.Days)/divisor, float64(v.Micros)/divisor)
}

// fromFractions spills the fraction of the months into days, and that of the days into time.
func fromFractions(months, days, micros float64) (Interval, error) {
	if m, d := int32(months), int32(days); float64(m) == months && float64(d) == days && math.Abs(micros) < 1<<62 {
		return Interval{Micros: int64(math.RoundToEven(micros)), Days: d, Months: m}, nil // nothing spills
	}
	round := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	wholeMonths, monthFraction := math.Modf(months)
	wholeDays, dayFraction := math.Modf(days)
	spill := round(monthFraction * DaysPerMonth)
	seconds := round((dayFraction + spill - math.Trunc(spill)) * SecondsPerDay)
	carry := math.Trunc(seconds / SecondsPerDay)
	micros = math.RoundToEven(micros + float64((seconds-carry*SecondsPerDay)*MicrosPerSecond))
	if !(math.Abs(months) < 1<<32 && math.Abs(days) < 1<<32 && -(1<<63) <= micros && micros < 1<<63) {
		return Interval{}, OutOfRange("interval")
	}
	return NewInterval(int64(wholeMonths), int64(wholeDays+carry+math.Trunc(spill)), int64(micros))
}

// JustifyHours turns each 24 hours into a day.
func (v Interval) JustifyHours() (Interval, error) {
	days, micros := carry(int64(v.Days), v.Micros, MicrosPerDay)
	return NewInterval(int64(v.Months), days, micros)
}

// JustifyDays turns each 30 days into a month.
func (v Interval) JustifyDays() (Interval, error) {
	months, days := carry(int64(v.Months), int64(v.Days), DaysPerMonth)
	return NewInterval(months, days, v.Micros)
}

// Justify does both, and gives all parts one sign.
func (v Interval) Justify() (Interval, error) {
	days, micros := carry(int64(v.Months)*DaysPerMonth+int64(v.Days), v.Micros, MicrosPerDay)
	return NewInterval(days/DaysPerMonth, days%DaysPerMonth, micros)
}

// carry moves whole units from low to high, and leaves the two with one sign.
func carry(high, low, unit int64) (int64, int64) {
	high, low = high+low/unit, low%unit
	switch {
	case high > 0 && low < 0:
		return high - 1, low + unit
	case high < 0 && low > 0:
		return high + 1, low - unit
	}
	return high, low
}

// The bits of the fields that an interval's modifier allows.
const (
	MonthField  = 1 << 1
	YearField   = 1 << 2
	DayField    = 1 << 3
	HourField   = 1 << 10
	MinuteField = 1 << 11
	SecondField = 1 << 12
	AllFields   = 0x7fff
)

// IntervalModifier unpacks a typmod. The precision is -1 if there is none.
func IntervalModifier(modifier int32) (fields, precision int) {
	if modifier < 0 {
		return AllFields, -1
	}
	return int(modifier>>16) & AllFields, int(int16(modifier))
}

// leastField returns the smallest unit that a set of fields allows.
func leastField(fields int) Unit {
	switch {
	case fields&SecondField != 0:
		return Second
	case fields&MinuteField != 0:
		return Minute
	case fields&HourField != 0:
		return Hour
	case fields&DayField != 0:
		return Day
	case fields&MonthField != 0:
		return Month
	}
	return Year
}

// Fit drops what a typmod does not allow.
func (v Interval) Fit(modifier int32) Interval {
	fields, precision := IntervalModifier(modifier)
	if unit := leastField(fields); unit != Second {
		v, _ = v.Truncate(unit)
	}
	v.Micros = RoundMicros(v.Micros, precision)
	return v
}

// Truncate drops the parts smaller than a unit, if intervals have that unit.
func (v Interval) Truncate(unit Unit) (Interval, bool) {
	switch {
	case unit.Months() != 0:
		return Interval{Months: v.Months - v.Months%int32(unit.Months())}, true
	case unit == Day:
		v.Micros = 0
	case unit.Micros() != 0:
		v.Micros -= v.Micros % unit.Micros()
	default:
		return v, false
	}
	return v, true
}
