package datetime

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ParseInterval reads an interval. Its type's typmod gives the unit of a bare number, and is applied.
func ParseInterval(s string, modifier int32, style IntervalStyle) (Interval, error) {
	fields, _ := IntervalModifier(modifier)
	var sum intervalSum
	f := sum.readFields(s, fields, style)
	if f == badSyntax {
		sum = intervalSum{}
		f = sum.readISO8601(s)
	}
	if f == fieldOverflow || f == noFault && sum.overflow {
		f = intervalOverflow
	}
	if f != noFault {
		return Interval{}, f.report("interval", s)
	}
	v, err := NewInterval(sum.years*12+sum.months, sum.days, sum.micros)
	return v.Fit(modifier), err
}

// intervalSum adds up the parts of an interval's text.
type intervalSum struct {
	years, months, days, micros int64
	seen                        uint32 // a bit for each Unit
	overflow                    bool
}

const secondUnits = 1<<Second | 1<<Millisecond | 1<<Microsecond

func (sum *intervalSum) mark(units uint32) fault {
	if sum.seen&units != 0 {
		return badSyntax
	}
	sum.seen |= units
	return noFault
}

func (sum *intervalSum) addTo(total *int64, n, factor int64) {
	var ok bool
	*total, ok = addChecked(*total, n*factor)
	sum.overflow = sum.overflow || !ok || n*factor/factor != n || total != &sum.micros && *total != int64(int32(*total))
}

// add spills a fraction into the smaller units.
func (sum *intervalSum) add(n int64, fraction float64, unit Unit) fault {
	switch {
	case unit.Micros() != 0:
		sum.addTo(&sum.micros, n, unit.Micros())
		sum.addMicros(fraction * float64(unit.Micros()))
	case unit == Day:
		sum.addTo(&sum.days, n, 1)
		sum.addDays(fraction)
	case unit == Week:
		sum.addTo(&sum.days, n, 7)
		sum.addDays(fraction * 7)
	case unit == Month:
		sum.addTo(&sum.months, n, 1)
		sum.addDays(fraction * DaysPerMonth)
	case unit.Months() >= 12:
		sum.addTo(&sum.years, n, unit.Months()/12)
		sum.addTo(&sum.months, int64(math.RoundToEven(fraction*float64(unit.Months()))), 1)
	default:
		return badSyntax
	}
	return noFault
}

func (sum *intervalSum) addDays(days float64) {
	whole, fraction := math.Modf(days)
	sum.addTo(&sum.days, int64(whole), 1)
	sum.addMicros(fraction * MicrosPerDay)
}

func (sum *intervalSum) addMicros(micros float64) {
	whole, fraction := math.Modf(micros)
	sum.addTo(&sum.micros, int64(whole+math.RoundToEven(fraction)), 1)
}

// readFields goes from right to left, since a unit follows its number.
func (sum *intervalSum) readFields(s string, fields int, style IntervalStyle) fault {
	tokens, ok := tokenize(s)
	if !ok {
		return badSyntax
	}
	if style == SQLStandardIntervals {
		spreadSign(tokens)
	}
	unit, ago := leastField(fields), false
	for _, t := range slices.Backward(tokens) {
		var f fault
		switch {
		case t.text == "ago":
			ago = true
		case t.kind == wordToken:
			if unit = ParseUnit(t.text); unit == NoUnit {
				f = badSyntax
			}
		case strings.Contains(t.text, ":"):
			unit, f = Day, sum.readClock(t.text, fields == MinuteField|SecondField)
		default:
			if f = sum.readNumber(t.text, unit); strings.LastIndexByte(t.text, '-') > 0 {
				unit = Month
			} else if unit == Hour {
				unit = Day
			}
		}
		if f != noFault {
			return f
		}
	}
	if sum.seen == 0 {
		return badSyntax
	}
	if ago {
		sum.overflow = sum.overflow || sum.micros == math.MinInt64
		sum.years, sum.months, sum.days, sum.micros = -sum.years, -sum.months, -sum.days, -sum.micros
	}
	return noFault
}

// spreadSign applies a leading minus to all fields, if no other has a sign.
func spreadSign(tokens []token) {
	if tokens[0].text[0] != '-' || slices.ContainsFunc(tokens[1:], func(t token) bool { return t.kind == signedToken }) {
		return
	}
	for i, t := range tokens[1:] {
		if t.kind != wordToken {
			tokens[i+1].text = "-" + t.text
		}
	}
}

func (sum *intervalSum) readClock(s string, minutesFirst bool) fault {
	micros, f := parseClock(strings.TrimLeft(s, "+-"), minutesFirst)
	if s[0] == '-' {
		micros = -micros
	}
	sum.micros = micros // as in PostgreSQL, in place of any fraction of a day to its right
	return cmp.Or(f, sum.mark(1<<Hour|1<<Minute|secondUnits))
}

func (sum *intervalSum) readNumber(s string, unit Unit) fault {
	if i := strings.LastIndexByte(s, '-'); i > 0 { // years-months
		years, f1 := parseWhole(s[:i], 32)
		months, f2 := parseWhole(s[i+1:], 32)
		if months > 11 {
			f2 = fieldOverflow
		}
		if s[0] == '-' {
			months = -months
		}
		return cmp.Or(f1, f2, sum.add(years*12+months, 0, Month), sum.mark(1<<Month))
	}
	n, fraction, f := parseDecimal(s)
	units := uint32(1) << unit
	if unit == Second && fraction != 0 {
		units = secondUnits
	}
	return cmp.Or(f, sum.add(n, fraction, unit), sum.mark(units))
}

// readISO8601 reads P1Y2M3DT4H5M6S, P0001-02-03T04:05:06 or P00010203T040506.
func (sum *intervalSum) readISO8601(s string) fault {
	if len(s) < 2 || s[0] != 'P' {
		return badSyntax
	}
	date, clock, _ := strings.Cut(s[1:], "T")
	return cmp.Or(
		sum.readISOHalf(date, "YMDW", []Unit{Year, Month, Day, Week}, "-", len("YYYYMMDD")),
		sum.readISOHalf(clock, "HMS", []Unit{Hour, Minute, Second}, ":", len("HHMMSS")))
}

func (sum *intervalSum) readISOHalf(s, designators string, units []Unit, separator string, packed int) fault {
	if s != "" && !strings.ContainsAny(s, designators) {
		numbers := strings.Split(s, separator)
		if len(numbers) == 1 && skip(s, 0, digits) == packed {
			numbers = []string{s[:packed-4], s[packed-4 : packed-2], s[packed-2:]}
		}
		for i, number := range numbers {
			if i > 2 || sum.readISONumber(number, units[i]) != noFault {
				return badSyntax
			}
		}
		return noFault
	}
	for s != "" {
		i := strings.IndexAny(s, designators)
		if i < 0 {
			return badSyntax
		}
		if f := sum.readISONumber(s[:i], units[strings.IndexByte(designators, s[i])]); f != noFault {
			return f
		}
		s = s[i+1:]
	}
	return noFault
}

func (sum *intervalSum) readISONumber(s string, unit Unit) fault {
	value, err := strconv.ParseFloat(s, 64)
	switch {
	case err != nil || s[0] == '+':
		return badSyntax
	case !(math.Abs(value) <= 1e15):
		return fieldOverflow
	}
	whole, fraction := math.Modf(value)
	return sum.add(int64(whole), fraction, unit)
}
