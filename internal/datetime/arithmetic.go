package datetime

import "time"

// AddInterval adds months and days on the calendar of a zone, and then the time.
func AddInterval(instant int64, v Interval, zone *time.Location) (int64, error) {
	if !IsFinite(instant) {
		return instant, nil
	}
	var err error
	if v.Months != 0 {
		days, micros := Split(ToLocal(instant, zone))
		year, month, day := Civil(days)
		months := int64(year)*12 + int64(month-1) + int64(v.Months)
		year, month = int(FloorDiv(months, 12)), int(FloorMod(months, 12))+1
		if instant, err = At(Date(year, month, min(day, DaysIn(year, month))), micros, zone); err != nil {
			return 0, err
		}
	}
	if v.Days != 0 {
		days, micros := Split(ToLocal(instant, zone))
		if days += int64(v.Days); days < minDate-1 { // PostgreSQL counts no earlier day, whatever the zone
			return 0, OutOfRange("timestamp")
		}
		if instant, err = At(days, micros, zone); err != nil {
			return 0, err
		}
	}
	instant, ok := addChecked(instant, v.Micros)
	if !ok || !ValidTimestamp(instant) {
		return 0, OutOfRange("timestamp")
	}
	return instant, nil
}

// At returns the instant of a date and a time of day in a zone.
func At(days, micros int64, zone *time.Location) (int64, error) {
	local, err := Join(days, micros)
	// West of Greenwich, the first instant falls on an earlier day. East of it, the last falls on a later one.
	const margin = maxZoneSeconds / SecondsPerDay
	if err != nil && zone != time.UTC && minDate-margin <= days && days < endDay+margin {
		local, err = Midnight(days)+micros, nil
	}
	if err != nil || zone == time.UTC {
		return local, err
	}
	return FromLocal(local, zone)
}

// Age subtracts two finite timestamps field by field.
func Age(later, earlier int64) Interval {
	if later < earlier {
		v := Age(earlier, later)
		return Interval{Micros: -v.Micros, Days: -v.Days, Months: -v.Months}
	}
	days1, micros1 := Split(later)
	days0, micros0 := Split(earlier)
	year1, month1, day1 := Civil(days1)
	year0, month0, day0 := Civil(days0)
	months, days, micros := (year1-year0)*12+month1-month0, day1-day0, micros1-micros0
	if micros < 0 {
		micros, days = micros+MicrosPerDay, days-1
	}
	for days < 0 {
		days, months = days+DaysIn(year0, month0), months-1
	}
	return Interval{Micros: micros, Days: int32(days), Months: int32(months)}
}

// TruncateDate returns the first day of the unit, from Day to Millennium, that holds a finite date.
func TruncateDate(days int64, unit Unit) int64 {
	switch unit {
	case Day:
		return days
	case Week:
		return days + int64(1-ISOWeekday(days))
	}
	year, month, day := Civil(days)
	switch unit {
	case Month:
		return days + int64(1-day)
	case Quarter:
		return Date(year, month-(month-1)%3, 1)
	case Decade:
		year -= int(FloorMod(int64(year), 10))
	case Century, Millennium: // these begin with a year that ends in 1
		year -= int(FloorMod(int64(year-1), unit.Months()/12))
	}
	return Date(year, 1, 1)
}

// Truncate returns the start of the unit, at most Millennium, that holds an instant in a zone.
func Truncate(instant int64, unit Unit, zone *time.Location) (int64, error) {
	if !IsFinite(instant) {
		return instant, nil
	}
	local := ToLocal(instant, zone)
	if unit < Day {
		return checked(instant - FloorMod(local, unit.Micros()))
	}
	if unit == Day && zone == time.UTC {
		return instant - FloorMod(instant, MicrosPerDay), nil
	}
	return At(TruncateDate(DateOf(local), unit), 0, zone)
}

// DateField returns a whole-numbered field of a finite date, and false for a unit that is none.
func DateField(days int64, unit Unit) (int64, bool) {
	year, month, day := Civil(days)
	n := 0
	switch unit {
	case Day:
		n = day
	case Month:
		n = month
	case Quarter:
		n = (month + 2) / 3
	case Year:
		n = skipZero(year)
	case Decade:
		return FloorDiv(int64(year), 10), true
	case Century, Millennium:
		n = skipZero(int(FloorDiv(int64(year-1), unit.Months()/12)) + 1)
	case Week:
		_, n = ISOWeek(days)
	case ISOYear:
		n, _ = ISOWeek(days)
		n = skipZero(n)
	case DayOfWeek:
		n = Weekday(days)
	case ISODayOfWeek:
		n = ISOWeekday(days)
	case DayOfYear:
		n = YearDay(days)
	case Julian:
		return days + JulianEpoch, true
	default:
		return 0, false
	}
	return int64(n), true
}

// skipZero numbers years, centuries and millennia as people do: -1 comes just before 1.
func skipZero(n int) int {
	if n <= 0 {
		return n - 1
	}
	return n
}
