package spell

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/builtin/formatting"
)

const (
	dateLength   = len(time.DateOnly)
	minuteLength = len("2006-01-02 15:04")
)

// twoDigits reads s[i:i+2], and is negative if those are not digits.
func twoDigits(s string, i int) int {
	if i+1 >= len(s) || !isDigit(s[i]) || !isDigit(s[i+1]) {
		return -10000
	}
	return int(s[i]-'0')*10 + int(s[i+1]-'0')
}

// Date is the fast way to read YYYY-MM-DD.
func Date(s string) (days int64, ok bool) {
	if len(s) != dateLength || s[4] != '-' || s[7] != '-' {
		return 0, false
	}
	year, month, day := twoDigits(s, 0)*100+twoDigits(s, 2), twoDigits(s, 5), twoDigits(s, 8)
	const shortestMonth = 28
	if year < 1 || month < 1 || month > 12 || day < 1 || day > shortestMonth && day > datetime.DaysIn(year, month) {
		return 0, false
	}
	return datetime.Date(year, month, day), true
}

// moment is a time of ISO 8601, in microseconds.
type moment struct {
	local, offset int64
	kinds         Forms
	// rounded says that digits beyond the microsecond were dropped.
	rounded bool
}

func readISO(s string) (m moment) {
	days, ok := Date(s[:min(len(s), dateLength)])
	switch m.local = datetime.Midnight(days); {
	case !ok:
		return moment{}
	case len(s) == dateLength:
		m.kinds = date | timestamp
		return m
	case len(s) < minuteLength || s[10] != ' ' && s[10] != 'T' || s[13] != ':':
		return moment{}
	}
	hour, minute, second, rest := twoDigits(s, 11), twoDigits(s, 14), 0, s[minuteLength:]
	if len(rest) >= 3 && rest[0] == ':' {
		second, rest = twoDigits(rest, 1), m.readFraction(rest[3:])
	}
	if uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 {
		return moment{}
	}
	m.local += int64(hour*3600+minute*60+second) * datetime.MicrosPerSecond
	if rest == "" {
		m.kinds = timestamp
	} else if m.readOffset(strings.TrimPrefix(rest, " ")) {
		m.kinds = instant
	}
	return m
}

func (m *moment) readFraction(s string) (rest string) {
	if len(s) < 2 || s[0] != '.' || !isDigit(s[1]) {
		return s
	}
	end, unit := skipDigits(s, 1), int64(datetime.MicrosPerSecond)
	for _, c := range []byte(s[1:end]) {
		unit /= 10
		m.local, m.rounded = m.local+int64(c-'0')*unit, m.rounded || unit == 0 && c != '0'
	}
	return s[end:]
}

func (m *moment) readOffset(s string) bool {
	if s == "Z" || s == "UTC" {
		return true
	}
	if len(s) < 3 || s[0] != '+' && s[0] != '-' {
		return false
	}
	hours, minutes := twoDigits(s, 1), 0
	if len(s) > 3 {
		digits := strings.TrimPrefix(s[3:], ":")
		if minutes = twoDigits(digits, 0); len(digits) != 2 {
			return false
		}
	}
	if m.offset = int64(hours*3600+minutes*60) * datetime.MicrosPerSecond; s[0] == '-' {
		m.offset = -m.offset
	}
	return uint(hours) <= 15 && uint(minutes) <= 59
}

// ISO returns the forms of a date or a time of ISO 8601, and none for any other text.
func ISO(s string) Forms {
	if kinds := readISO(s).kinds; kinds != 0 {
		return kinds | orderly | canonical
	}
	return 0
}

// Timestamp is the fast way to read ISO 8601. As in PostgreSQL, an offset counts only for an instant.
func Timestamp(s string, isInstant bool) (micros int64, ok bool) {
	m := readISO(s)
	if isInstant {
		m.local -= m.offset
	}
	return m.local, m.kinds != 0 && !m.rounded
}

// numericMoment is the fast way to read 1/2/2024 or 1/2/24, with or without 3:04 or 3:04:05.
// It gives the first two numbers as they come.
func numericMoment(s string) (first, second, year int, clock int64, kinds Forms) {
	var numbers [6]int
	count, start := 0, 0
	for ; count < len(numbers) && start <= len(s); count++ {
		end := skipDigits(s, start)
		widths := [...][2]int{{1, 2}, {1, 2}, {2, 4}, {1, 2}, {2, 2}, {2, 2}}[count]
		marks := [...]string{"/.-", "/.-", " ", ":", ":", ""}[count]
		if end-start < widths[0] || end-start > widths[1] || end < len(s) && strings.IndexByte(marks, s[end]) < 0 {
			return 0, 0, 0, 0, 0
		}
		for _, digit := range []byte(s[start:end]) {
			numbers[count] = numbers[count]*10 + int(digit-'0')
		}
		if count == 2 && end-start == 2 {
			numbers[count] = fullYear(numbers[count])
		} else if count == 2 && end-start == 3 {
			return 0, 0, 0, 0, 0
		}
		start = end + 1
	}
	switch {
	case numbers[2] == 0 || count == 4 || numbers[3] > 23 || numbers[4] > 59 || numbers[5] > 59:
	case count == 3:
		kinds = date | timestamp
	default:
		kinds = timestamp
	}
	return numbers[0], numbers[1], numbers[2], int64(numbers[3]*3600+numbers[4]*60+numbers[5]) * datetime.MicrosPerSecond, kinds
}

// fullYear follows PostgreSQL: a year of two digits lies from 1970 to 2069.
func fullYear(short int) int {
	if short < 70 {
		return 2000 + short
	}
	return 1900 + short
}

// localPattern matches a date that ends in its year, or one whose order is plain, and then a time.
var localPattern = regexp.MustCompile(`^(\d\d?[/.-]\d\d?[/.-](?:\d\d){1,2}|\d{4}/\d\d?/\d\d?|\d{4}\.\d\d\.\d\d|` +
	`\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|\d\d?-[A-Za-z]{3}-\d\d|[A-Za-z]{3,9} \d\d?,? \d{4})` +
	`(,? \d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)?$`)

// localMoment returns the forms of a date or a timestamp as people write it.
func localMoment(s string) Forms {
	if first, second, year, _, kinds := numericMoment(s); kinds != 0 {
		day, _, _ := strings.Cut(s, " ")
		return numericForms(day, first, second, year, kinds)
	}
	// Most texts are words, which are spared the regular expression.
	if !strings.Contains(s, ":") && twoDigits(s, max(len(s)-2, 0)) < 0 && !strings.Contains(s, "/") || !strings.ContainsAny(s, " /.-") {
		return 0
	}
	m := localPattern.FindStringSubmatch(s)
	if m == nil {
		return 0
	}
	_, monthFirst := datetime.Parser{Zone: time.UTC, Order: datetime.MDY}.Timestamp(s)
	_, dayFirst := datetime.Parser{Zone: time.UTC, Order: datetime.DMY}.Timestamp(s)
	kinds := timestamp
	if m[2] == "" {
		kinds |= date
	}
	if first, second, year, _, numeric := numericMoment(m[1]); numeric != 0 && (monthFirst == nil || dayFirst == nil) {
		return numericForms(m[1], first, second, year, kinds)
	}
	if monthFirst != nil || dayFirst != nil {
		return 0
	}
	return kinds | orderly | canonical
}

// numericForms returns the forms of a date of three numbers, with the notations in which it is valid.
func numericForms(day string, first, second, year int, kinds Forms) Forms {
	monthFirst, dayFirst := datetime.ValidCivil(year, first, second), datetime.ValidCivil(year, second, first)
	forms := kinds | longYear | canonical
	mark := day[skipDigits(day, 0)]
	if day[len(day)-3] == mark {
		// Some write the year first: often with dashes, seldom with slashes, and never with dots.
		padded, recent := len(day) == len("24-01-31"), 20 <= first && first <= 29
		forms = kinds | shortYear
		if padded && (mark == '-' || mark == '/' && recent) && datetime.ValidCivil(fullYear(first), second, year%100) {
			forms |= yearFirst
		}
		if mark == '.' && (!padded || !dayFirst) { // such as the version 1.14.10
			return 0
		}
	} else if skipDigits(day, len(day)-3) < len(day) { // its two marks differ
		return 0
	}
	forms |= slashed << strings.IndexByte("/.-", mark)
	switch {
	case monthFirst && first == second:
		return forms | anyNotation | evident
	case monthFirst && dayFirst:
		return forms | English | European
	case monthFirst:
		return forms | English | evident
	case dayFirst:
		return forms | European | evident
	}
	return 0
}

// Template is a pattern of to_date. It is for one goroutine at a time.
type Template struct {
	pattern, marks string
	kinds          Forms
	parse          func(string) (int64, error)
}

// NewTemplate returns nil for an empty pattern.
func NewTemplate(pattern string) *Template {
	if pattern == "" {
		return nil
	}
	t := &Template{pattern: pattern, marks: marksOf(pattern), kinds: date | timestamp, parse: formatting.TimestampParser(pattern)}
	if strings.Contains(strings.ToUpper(pattern), "HH") {
		t.kinds = timestamp
	}
	return t
}

func marksOf(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '"' {
			return -1
		}
		return r
	}, s)
}

// resembles stands guard before to_date, which makes a date of nearly any number.
func (t *Template) resembles(s string) bool {
	return t != nil && marksOf(s) == t.marks && (t.marks != "" || len(s) == len(t.pattern))
}

// Classify is the package's Classify, but for a text that the template reads. t may be nil.
func (t *Template) Classify(s string) Forms {
	if t.resembles(s) {
		if _, err := t.parse(s); err == nil {
			return t.kinds | Templated
		}
	}
	return Classify(s)
}
