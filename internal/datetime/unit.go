package datetime

import "strings"

// Unit is a length of time, or a field that extract knows.
type Unit uint8

// The units. Those after Millennium are only fields.
const (
	NoUnit Unit = iota
	Microsecond
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Decade
	Century
	Millennium
	Epoch
	DayOfWeek
	ISODayOfWeek
	DayOfYear
	ISOYear
	Julian
	ZoneOffset
	ZoneHour
	ZoneMinute
)

// significantLetters is how much of a unit's name PostgreSQL looks at.
const significantLetters = 10

var units = byWord(map[Unit]string{
	Microsecond: "microsecon us usec usecs usecond useconds",
	Millisecond: "millisecon ms msec msecs msecond mseconds",
	Second:      "second seconds s sec secs",
	Minute:      "minute minutes m min mins",
	Hour:        "hour hours h hr hrs",
	Day:         "day days d",
	Week:        "week weeks w",
	Month:       "month months mon mons",
	Quarter:     "quarter qtr",
	Year:        "year years y yr yrs",
	Decade:      "decade decades dec decs",
	Century:     "century centuries c cent",
	Millennium:  "millennium millennia mil mils",
	Epoch:       "epoch", DayOfWeek: "dow", ISODayOfWeek: "isodow", DayOfYear: "doy", ISOYear: "isoyear",
	Julian: "julian j jd", ZoneOffset: "timezone", ZoneHour: "timezone_h", ZoneMinute: "timezone_m",
})

// byWord inverts a table whose values are lists of words.
func byWord[T comparable](table map[T]string) map[string]T {
	index := map[string]T{}
	for value, words := range table {
		for word := range strings.FieldsSeq(words) {
			index[word] = value
		}
	}
	return index
}

// ParseUnit returns NoUnit for a name that it does not know.
func ParseUnit(name string) Unit {
	return units[strings.ToLower(name[:min(len(name), significantLetters)])]
}

// Micros is the length of a unit shorter than a day, and otherwise 0.
func (u Unit) Micros() int64 {
	if u >= Day {
		return 0
	}
	return [...]int64{0, 1, 1000, MicrosPerSecond, MicrosPerMinute, MicrosPerHour}[u]
}

// Months is the length of a unit made of months, and otherwise 0.
func (u Unit) Months() int64 {
	if u < Month || u > Millennium {
		return 0
	}
	return [...]int64{1, 3, 12, 120, 1200, 12000}[u-Month]
}
