package datetime

import (
	"math"

	"github.com/pail/pail/internal/sqlerr"
)

// Lengths of time.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
	SecondsPerDay   = 86400
	DaysPerMonth    = 30 // in intervals
)

// The infinities of dates and of timestamps.
const (
	Infinity         = math.MaxInt64
	NegativeInfinity = math.MinInt64
)

const (
	// JulianEpoch is the Julian day of 1970-01-01.
	JulianEpoch = 2440588

	minDate = -JulianEpoch             // 4714-11-24 BC
	endDate = 2147483494 - JulianEpoch // 5874898-01-01
	endDay  = 109203528 - JulianEpoch  // 294277-01-01, where timestamps end
)

// IsFinite reports whether a date or timestamp is not an infinity.
func IsFinite(v int64) bool { return v != Infinity && v != NegativeInfinity }

// ValidDate reports whether a finite date is in range.
func ValidDate(days int64) bool { return minDate <= days && days < endDate }

// ValidTimestamp reports whether a finite timestamp is in range.
func ValidTimestamp(micros int64) bool {
	return (minDate-PostgresEpoch)*MicrosPerDay <= micros && micros < (endDay-PostgresEpoch)*MicrosPerDay
}

// checked returns a finite timestamp if it is in range.
func checked(micros int64) (int64, error) {
	if !ValidTimestamp(micros) {
		return 0, OutOfRange("timestamp")
	}
	return micros, nil
}

// OutOfRange is the error for a result that its type cannot hold.
func OutOfRange(typeName string) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s out of range", typeName)
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(a, b int64) int64 { return a/b + (a%b)>>63 }

// FloorMod is the remainder of FloorDiv, which is never negative.
func FloorMod(a, b int64) int64 { return a%b + b&((a%b)>>63) }

const (
	daysPerEra = 146097 // 400 years
	// The conversions count from a first of March that is early enough for all numbers to be positive.
	eraShift = 20000
	dayShift = 719468 + eraShift*daysPerEra
)

// Date returns the days since 1970 of a Gregorian date. The year 0 is 1 BC.
func Date(year, month, day int) int64 {
	if month <= 2 {
		year, month = year-1, month+12
	}
	y := int64(year) + eraShift*400
	return y*365 + y/4 - y/100 + y/400 + int64((153*(month-3)+2)/5+day-1) - dayShift
}

// Civil is the inverse of Date.
func Civil(days int64) (year, month, day int) {
	n := 4*uint64(days+dayShift) + 3
	inCentury := n%daysPerEra | 3
	year = int(n/daysPerEra*100+inCentury/1461) - eraShift*400
	inYear := 5*(inCentury%1461/4) + 2
	month, day = int(inYear/153)+3, int(inYear%153/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// DaysIn is the length of a month.
func DaysIn(year, month int) int { return int(Date(year, month+1, 1) - Date(year, month, 1)) }

// ValidCivil reports whether the calendar has a day.
func ValidCivil(year, month, day int) bool {
	return 1 <= month && month <= 12 && 1 <= day && day <= DaysIn(year, month)
}

// Weekday counts from 0 for Sunday.
func Weekday(days int64) int { return int(FloorMod(days+4, 7)) }

// ISOWeekday counts from 1 for Monday.
func ISOWeekday(days int64) int { return int(FloorMod(days+3, 7)) + 1 }

// YearDay counts from 1 for the first of January.
func YearDay(days int64) int {
	year, _, _ := Civil(days)
	return int(days-Date(year, 1, 1)) + 1
}

// ISOWeek returns the week of ISO 8601 that holds a date.
func ISOWeek(days int64) (year, week int) {
	thursday := days + int64(4-ISOWeekday(days))
	year, _, _ = Civil(thursday)
	return year, int(thursday-Date(year, 1, 1))/7 + 1
}

// ISOWeekStart returns the Monday of a week of ISO 8601.
func ISOWeekStart(year, week int) int64 {
	fourth := Date(year, 1, 4)
	return fourth + int64((week-1)*7+1-ISOWeekday(fourth))
}

// Split divides a finite timestamp into its date and its time of day.
func Split(timestamp int64) (days, micros int64) {
	days = DateOf(timestamp)
	return days, timestamp - Midnight(days)
}

// Join is the inverse of Split. It keeps infinities, and checks the range.
func Join(days, micros int64) (int64, error) {
	if !IsFinite(days) {
		return days, nil
	}
	if days < minDate-1 || days >= endDay || !ValidTimestamp(Midnight(days)+micros) {
		return 0, OutOfRange("timestamp")
	}
	return Midnight(days) + micros, nil
}

// Clock divides a length of time into a clock's fields, which all have its sign.
func Clock(micros int64) (hour, minute, second, fraction int64) {
	return micros / MicrosPerHour, micros / MicrosPerMinute % 60, micros / MicrosPerSecond % 60, micros % MicrosPerSecond
}

// RoundMicros keeps some digits of the seconds' fraction. A half goes away from zero.
func RoundMicros(micros int64, precision int) int64 {
	if precision < 0 || precision >= 6 {
		return micros
	}
	unit := int64(math.Pow10(6 - precision))
	return micros - micros%unit + micros%unit*2/unit*unit
}

// RoundTimestamp is RoundMicros for a timestamp, where a half goes away from the year 2000.
func RoundTimestamp(timestamp int64, precision int) int64 {
	if !IsFinite(timestamp) {
		return timestamp
	}
	return RoundMicros(timestamp, precision)
}

var (
	monthNames = [...]string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	weekdayNames = [...]string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)

// MonthName is the English name of a month, counted from 1.
func MonthName(month int) string { return monthNames[month-1] }

// WeekdayName is the English name of a Weekday.
func WeekdayName(weekday int) string { return weekdayNames[weekday] }
