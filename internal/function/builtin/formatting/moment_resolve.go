package formatting

import (
	"cmp"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

func parseDate(c *lift.Call, text, template string) (int64, error) {
	days, _, err := readMoment(c, text, template).resolve()
	if err == nil && !datetime.ValidDate(days) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date out of range: "%s"`, text)
	}
	return days, err
}

func parseTimestamp(c *lift.Call, text, template string) (int64, error) {
	r := readMoment(c, text, template)
	days, micros, err := r.resolve()
	if err != nil {
		return 0, err
	}
	zone, err := r.zone(c.Zone())
	if err != nil {
		return 0, err
	}
	instant, err := datetime.At(days, micros, zone)
	return datetime.RoundTimestamp(instant, r.precision), err
}

func (r *momentReader) zone(otherwise *time.Location) (*time.Location, error) {
	switch hours, minutes := r.parts[zoneHourPart], r.parts[zoneMinutePart]; {
	case uint64(hours) > 15 || uint64(minutes) > 59:
		return nil, sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, r.text)
	case r.zoneSign == 0:
		return otherwise, nil
	default:
		return time.FixedZone("", int(r.zoneSign*(hours*3600+minutes*60))), nil
	}
}

func (r *momentReader) resolve() (days, micros int64, _ error) {
	micros, validTime := r.timeOfDay()
	days, validDate := r.date()
	if r.err == nil && (!validTime || !validDate) {
		r.err = sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, r.text)
	}
	return days, micros, r.err
}

func (r *momentReader) timeOfDay() (micros int64, valid bool) {
	p := &r.parts
	hour := cmp.Or(p[hourPart], p[daySecondPart]/3600)
	minute, second := cmp.Or(p[minutePart], p[daySecondPart]/60%60), cmp.Or(p[secondPart], p[daySecondPart]%60)
	if r.twelveHours {
		if hour < 1 || hour > 12 {
			r.fail(`hour "%d" is invalid for the 12-hour clock`, hour)
		}
		hour = hour%12 + 12*p[afternoonPart]
	}
	fraction := p[milliPart]*1000 + p[microPart]
	valid = min(hour, minute, second, fraction) >= 0 && hour < 24 && minute < 60 && second < 60 && fraction < datetime.MicrosPerSecond
	return (hour*3600+minute*60+second)*datetime.MicrosPerSecond + fraction, valid
}

// year counts 1 BC as 0.
func (r *momentReader) year() int {
	sign := 1 - 2*r.parts[eraPart]
	year, century := r.parts[yearPart], r.parts[centuryPart]*sign
	if century != 0 && (year == 0 || r.shortYear) {
		inCentury := int64(1)
		if year != 0 {
			inCentury = cmp.Or(year%100, 100)
		}
		if year = (century-1)*100 + inCentury; century < 0 {
			year = (century+1)*100 - inCentury
		}
	} else {
		year *= sign
	}
	return int(year) + vector.Bit(year < 0)
}

func (r *momentReader) date() (days int64, valid bool) {
	p, year := &r.parts, r.year()
	day, yearDay := p[dayPart], p[yearDayPart]
	switch {
	case p[julianPart] != 0:
		return p[julianPart] - datetime.JulianEpoch, true
	case p[weekPart] != 0 && r.iso:
		return datetime.ISOWeekStart(year, int(p[weekPart])) + (cmp.Or(p[weekdayPart], 2)+5)%7, true
	case p[weekPart] != 0:
		yearDay = p[weekPart]*7 - 6
	}
	if p[monthWeekPart] != 0 {
		day = p[monthWeekPart]*7 - 6
	}
	if yearDay == 0 || p[monthPart] > 1 && day > 1 {
		month, day := int(cmp.Or(p[monthPart], 1)), int(cmp.Or(day, 1))
		return datetime.Date(year, month, day), datetime.ValidCivil(year, month, day)
	}
	if year == 0 && p[eraPart] == 0 {
		r.fail("cannot calculate day of year without year information")
	}
	if r.iso {
		return datetime.ISOWeekStart(year, 1) + yearDay - 1, true
	}
	days = datetime.Date(year, 1, int(yearDay))
	return days, yearDay > 0 && days < datetime.Date(year+1, 1, 1)
}
