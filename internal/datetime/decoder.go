package datetime

import (
	"cmp"
	"strings"
	"time"
)

// part is a set of the parts of a timestamp. Text may give each once.
type part uint16

const (
	yearPart part = 1 << iota
	monthPart
	dayPart
	yearDayPart
	timePart
	zonePart
	weekdayPart
	meridiemPart
	eraPart
	daylightPart
	dateParts = yearPart | monthPart | dayPart
)

var (
	monthWords = byWord(map[int]string{
		1: "jan january", 2: "feb february", 3: "mar march", 4: "apr april", 5: "may", 6: "jun june", 7: "jul july",
		8: "aug august", 9: "sep sept september", 10: "oct october", 11: "nov november", 12: "dec december",
	})
	otherWords = byWord(map[part]string{
		0:           "at on",
		weekdayPart: "sun sunday mon monday tue tues tuesday wed weds wednesday thu thur thurs thursday fri friday sat saturday",
		eraPart:     "ad bc", meridiemPart: "am pm", timePart: "t", dateParts: "j jd julian",
		daylightPart: "dst",
	})
)

// isKeyword reports whether digits may follow a word without making it the name of a zone.
func isKeyword(word string) bool {
	_, other := otherWords[word]
	return other || monthWords[word] != 0 || len(word) == 1 && strings.Contains("ymdhs", word)
}

// decoder decides what each token means, from its form and from the parts already seen.
type decoder struct {
	Parser
	timeOnly bool

	seen             part
	expected         part // announced by T or J
	year, month, day int
	yearDay          int
	textMonth        bool
	shortYear        bool
	resolved         bool // days is set, and year, month and day do not count
	bc, pm           bool
	zoneName         string
	// named is set if the text has a zone's name, and changing if it has an abbreviation whose offset depends on the date.
	named    bool
	changing NamedZone
	// saving is set by DST after the zone, which adds an hour to it.
	saving bool

	days, micros int64
	zone         *time.Location
}

func (d *decoder) run(s string) fault {
	tokens, ok := tokenize(s)
	if !ok {
		return badSyntax
	}
	for i, t := range tokens {
		var f fault
		switch t.kind {
		case numberToken:
			f = d.numberToken(t.text)
		case wordToken:
			f = d.word(t.text)
		case dateToken:
			f = d.dateToken(t.text, i == 0 && len(tokens) > 1)
		case clockToken:
			d.expected = 0
			d.micros, f = parseClock(t.text, false)
			f = cmp.Or(f, d.mark(timePart))
		case signedToken:
			f = d.offset(t.text)
		}
		if f != noFault {
			return f
		}
	}
	return cmp.Or(d.finishDate(), d.finishTime(), d.finishZone())
}

func (d *decoder) mark(p part) fault {
	if d.seen&p != 0 {
		return badSyntax
	}
	d.seen |= p
	return noFault
}

func (d *decoder) has(p part) bool { return d.seen&p == p }

func (d *decoder) offset(s string) fault {
	seconds, f := parseOffset(s)
	d.zone = time.FixedZone("", seconds)
	return cmp.Or(f, d.mark(zonePart))
}

func (d *decoder) abbreviation(a abbreviation) fault {
	switch d.zone = a.zone().Location; a.kind {
	case daylightTime:
		return d.mark(zonePart | daylightPart)
	case changingTime:
		d.changing = a.zone()
	case standardTime:
	}
	return d.mark(zonePart)
}

func (d *decoder) word(word string) fault {
	if a, ok := abbreviations[word]; ok {
		return d.abbreviation(a)
	}
	if month := monthWords[word]; month != 0 {
		if d.has(monthPart) && !d.textMonth && !d.has(dayPart) && d.month >= 1 && d.month <= 31 {
			d.day, d.seen = d.month, d.seen&^monthPart|dayPart // the number before it was the day
		}
		d.month, d.textMonth = month, true
		return d.mark(monthPart)
	}
	p, ok := otherWords[word]
	switch {
	case !ok:
		return d.special(word)
	case p == timePart && !d.timeOnly && !d.has(dateParts), (p == timePart || p == dateParts) && d.expected != 0:
		return badSyntax
	case p == timePart || p == dateParts:
		d.expected = p
		return noFault
	}
	d.bc, d.pm = d.bc || word == "bc", d.pm || word == "pm"
	d.saving = d.saving || p == daylightPart && d.has(zonePart)
	return d.mark(p)
}

func (d *decoder) special(word string) fault {
	const everything = dateParts | timePart | zonePart
	switch word {
	case "now":
		now := d.now()
		today, micros := Split(ToLocal(now, d.Zone))
		_, offset := ZoneAt(d.Zone, now)
		d.micros, d.zone = micros, time.FixedZone("", offset)
		return d.resolve(today, everything)
	case "allballs":
		d.zone = time.UTC
		return d.mark(timePart | zonePart)
	case "yesterday", "today", "tomorrow":
		today, _ := Split(ToLocal(d.now(), d.Zone))
		return d.resolve(today+map[string]int64{"yesterday": -1, "tomorrow": 1}[word], dateParts)
	}
	days, ok := map[string]int64{"epoch": 0, "infinity": Infinity, "+infinity": Infinity, "-infinity": NegativeInfinity}[word]
	if ok && !d.timeOnly {
		d.zone = time.UTC
		return d.resolve(days, everything)
	}
	if d.zone, ok = findZone(word); !ok {
		return badSyntax
	}
	d.named = true
	return d.mark(zonePart)
}

func (d *decoder) resolve(days int64, p part) fault {
	d.days, d.resolved = days, true
	return d.mark(p)
}

// dateToken reads a date or, after one, a zone's name or a time with an offset such as 040506-08.
func (d *decoder) dateToken(s string, leads bool) fault {
	if d.expected == 0 && !d.has(monthPart|dayPart) && (!d.timeOnly || leads) {
		return d.date(s)
	}
	if isDigit(s[0]) {
		i := strings.IndexByte(s, '-')
		if i < 0 {
			return badSyntax
		}
		return cmp.Or(d.offset(s[i:]), d.numberToken(s[:i]))
	}
	var ok bool
	if d.zone, ok = findZone(s); !ok {
		d.zoneName = s
		return unknownZone
	}
	d.named = true
	return d.mark(zonePart)
}

func (d *decoder) date(s string) fault {
	fields := strings.FieldsFunc(s, func(r rune) bool { return !isDigit(byte(r)) && !isLetter(byte(r)) })
	for _, field := range fields {
		if isLetter(field[0]) {
			if d.month, d.textMonth = monthWords[field], true; d.month == 0 || d.mark(monthPart) != noFault {
				return badSyntax
			}
		}
	}
	for _, field := range fields {
		if isDigit(field[0]) {
			if f := d.dateNumber(field); f != noFault {
				return f
			}
		}
	}
	if d.seen&^(yearDayPart|zonePart) != dateParts {
		return badSyntax
	}
	return noFault
}

func (d *decoder) numberToken(s string) fault {
	expected := d.expected
	d.expected = 0
	point := strings.IndexByte(s, '.')
	switch {
	case expected == dateParts:
		day, fraction, f := parseDecimal(s)
		if point >= 0 {
			d.micros, expected = int64(fraction*MicrosPerDay), dateParts|timePart
		}
		return cmp.Or(f, d.resolve(day-JulianEpoch, expected))
	case expected == timePart || d.timeOnly || point > 2 && d.seen&dateParts != 0:
		return d.packedTime(s)
	case point >= 0 && d.seen&dateParts == 0:
		return d.date(s)
	case point < 0 && len(s) >= 6 && (d.seen&dateParts == 0 || !d.has(timePart)) && !d.has(dateParts):
		n, f := parseWhole(s, 64)
		d.year, d.month, d.day, d.shortYear = int(n/10000), int(n/100%100), int(n%100), len(s) == 6
		return cmp.Or(f, d.mark(dateParts))
	}
	return d.dateNumber(s)
}

// packedTime reads HHMM or HHMMSS, with an optional fraction.
func (d *decoder) packedTime(s string) fault {
	whole, fraction, _ := strings.Cut(s, ".")
	if len(whole) != 4 && len(whole) != 6 {
		return badSyntax
	}
	var f fault
	d.micros, f = parseClock(whole[:2]+":"+whole[2:4]+":"+whole[4:]+"."+fraction, false)
	return cmp.Or(f, d.mark(timePart))
}

// dateNumber reads a number that is one field of a date.
func (d *decoder) dateNumber(s string) fault {
	if d.has(dateParts) {
		return d.packedTime(s)
	}
	whole, f := parseWhole(s, 32)
	if f != noFault {
		return f
	}
	n := int(whole)
	if len(s) == 3 && d.seen&dateParts == yearPart && n >= 1 && n <= 366 {
		d.yearDay = n
		return d.mark(yearDayPart | monthPart | dayPart)
	}
	p := d.nextPart(len(s) >= 3)
	switch {
	case p == yearPart:
		d.year, d.shortYear = n, len(s) <= 2
	case p == monthPart:
		d.month = n
	case p == dayPart && d.has(yearPart) && d.textMonth && d.shortYear && len(s) >= 3:
		d.year, d.day, d.shortYear = n, d.year, false // what looked like a year was the day
	case p == dayPart:
		d.day = n
	default:
		return badSyntax
	}
	return d.mark(p)
}

func (d *decoder) nextPart(long bool) part {
	yearFirst := long || d.Order == YMD
	switch d.seen & dateParts {
	case 0:
		if yearFirst {
			return yearPart
		}
		if d.Order == DMY {
			return dayPart
		}
		return monthPart
	case yearPart, dayPart:
		return monthPart
	case monthPart:
		if d.textMonth && yearFirst {
			return yearPart
		}
		return dayPart
	case yearPart | monthPart:
		return dayPart
	case monthPart | dayPart:
		return yearPart
	}
	return 0
}

func (d *decoder) finishDate() fault {
	if d.resolved {
		return noFault
	}
	switch {
	case !d.has(yearPart):
	case d.shortYear && !d.bc:
		d.year = 1970 + (d.year+30)%100
	case d.year <= 0:
		return fieldOverflow
	case d.bc:
		d.year = 1 - d.year
	}
	if d.has(yearDayPart) {
		d.year, d.month, d.day = Civil(Date(d.year, 1, d.yearDay))
	}
	switch {
	case d.has(monthPart) && (d.month < 1 || d.month > 12), d.has(dayPart) && (d.day < 1 || d.day > 31):
		return monthOrDayOverflow
	case d.timeOnly && d.seen&dateParts == 0:
		return noFault
	case !d.has(dateParts):
		return badSyntax
	case !ValidCivil(d.year, d.month, d.day):
		return fieldOverflow
	}
	d.days = Date(d.year, d.month, d.day)
	return noFault
}

func (d *decoder) finishTime() fault {
	if d.has(meridiemPart) {
		if d.micros >= 13*MicrosPerHour {
			return fieldOverflow
		}
		if d.micros %= 12 * MicrosPerHour; d.pm {
			d.micros += 12 * MicrosPerHour
		}
	}
	switch {
	case d.micros > MicrosPerDay:
		return fieldOverflow
	case d.expected != 0 || d.timeOnly && !d.has(timePart):
		return badSyntax
	}
	return noFault
}

// finishZone settles what depends on the rest of the text.
func (d *decoder) finishZone() fault {
	changes := d.changing.Location != nil
	switch {
	case d.has(daylightPart) && (d.named || changes || !d.has(zonePart)):
		return badSyntax
	case d.named && !d.has(dateParts) && !isFixed(d.zone):
		return badSyntax
	case d.saving:
		_, offset := ZoneAt(d.zone, UnixEpoch)
		d.zone = time.FixedZone("", offset+3600)
	case changes && d.has(dateParts):
		if local, err := Join(d.days, d.micros); err == nil {
			d.zone = d.changing.AtLocal(local)
		}
	case changes:
		d.zone = d.changing.At(d.now())
	}
	return noFault
}
