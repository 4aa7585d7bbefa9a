package datetime

import (
	"math"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
)

// fault is why text is not a value.
type fault uint8

const (
	noFault fault = iota
	badSyntax
	fieldOverflow
	monthOrDayOverflow
	zoneOverflow
	unknownZone
	intervalOverflow
)

func (f fault) report(typeName, text string) error {
	switch f {
	case noFault:
		return nil
	case fieldOverflow:
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	case monthOrDayOverflow:
		return sqlerr.From(fieldOverflow.report(typeName, text)).WithHint(`Perhaps you need a different "datestyle" setting.`)
	case zoneOverflow:
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	case intervalOverflow:
		return sqlerr.New(sqlerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	}
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
}

type tokenKind uint8

const (
	numberToken tokenKind = iota // 12, 12.5
	wordToken                    // jan, -infinity
	dateToken                    // 2024-01-02, jan-02-2024, europe/paris
	clockToken                   // 12:30
	signedToken                  // -08:00
)

type token struct {
	kind tokenKind
	text string
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
	spaces  = " \t\n\r\v\f"
)

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c-'a' < 26 }

// at is s[i], or 0 beyond the end.
func at(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// skip returns the first position from i on that holds none of the characters in set.
func skip(s string, i int, set string) int { return len(s) - len(strings.TrimLeft(s[i:], set)) }

func tokenize(s string) (tokens []token, ok bool) {
	for s = strings.ToLower(s); s != ""; {
		kind, end := numberToken, 0
		switch c := s[0]; {
		case isDigit(c):
			kind, end = scanDigits(s)
		case c == '.':
			end = skip(s, 1, digits)
		case isLetter(c):
			kind, end = scanWord(s)
		case c == '+' || c == '-':
			s = s[:1] + s[skip(s, 1, spaces):]
			if isDigit(at(s, 1)) {
				kind, end = signedToken, skip(s, 1, digits+":.-")
			} else if kind, end = wordToken, skip(s, 1, letters); end == 1 {
				return nil, false
			}
		case c > '~':
			return nil, false
		default: // other punctuation only separates
			s = s[1:]
			continue
		}
		tokens, s = append(tokens, token{kind, s[:end]}), s[end:]
	}
	return tokens, len(tokens) > 0
}

func scanDigits(s string) (tokenKind, int) {
	i := skip(s, 0, digits)
	switch separator := at(s, i); {
	case separator == ':':
		return clockToken, skip(s, i, digits+":.")
	case separator != '-' && separator != '/' && separator != '.':
		return numberToken, i
	case !isDigit(at(s, i+1)):
		return dateToken, skip(s, i, digits+letters+s[i:i+1])
	default:
		end := skip(s, i+1, digits)
		if at(s, end) == separator {
			return dateToken, skip(s, end, digits+s[i:i+1])
		}
		if separator == '.' {
			return numberToken, end
		}
		return dateToken, end
	}
}

func scanWord(s string) (tokenKind, int) {
	i := skip(s, 0, letters)
	c := at(s, i)
	if c == '-' || c == '/' || c == '.' || (c == '+' || isDigit(c)) && !isKeyword(s[:i]) {
		return dateToken, skip(s, i, digits+letters+"+-/_.:")
	}
	return wordToken, i
}

// parseWhole reads digits, after an optional sign.
func parseWhole(s string, bits int) (int64, fault) {
	n, err := strconv.ParseInt(s, 10, bits)
	switch {
	case err == nil:
		return n, noFault
	case n != 0:
		return 0, fieldOverflow
	}
	return 0, badSyntax
}

// parseDecimal reads a whole number and an optional fraction, which takes its sign.
func parseDecimal(s string) (whole int64, fraction float64, f fault) {
	before, after, _ := strings.Cut(s, ".")
	if skip(after, 0, digits) != len(after) {
		return 0, 0, badSyntax
	}
	if after != "" {
		if fraction, _ = strconv.ParseFloat("."+after, 64); at(s, 0) == '-' {
			fraction = -fraction
		}
		if before == "" || before == "-" {
			return 0, fraction, noFault
		}
	}
	whole, f = parseWhole(before, 64)
	return whole, fraction, f
}

func fractionMicros(fraction float64) int64 {
	return int64(math.RoundToEven(fraction * MicrosPerSecond))
}

// parseClock reads h:m, h:m:s or m:s.f. Two whole numbers are m:s if minutesFirst.
func parseClock(s string, minutesFirst bool) (int64, fault) {
	parts := strings.Split(s, ":")
	if len(parts) == 2 && (minutesFirst || strings.Contains(parts[1], ".")) {
		parts = []string{"0", parts[0], parts[1]}
	} else if len(parts) == 2 {
		parts = append(parts, "0")
	}
	if len(parts) != 3 {
		return 0, badSyntax
	}
	hour, f1 := parseWhole(parts[0], 64)
	minute, f2 := parseWhole("0"+parts[1], 32)
	second, fraction, f3 := parseDecimal("0" + parts[2])
	if f := max(f1, f2, f3); f != noFault {
		return 0, f
	}
	micros, ok := addChecked(hour*MicrosPerHour, minute*MicrosPerMinute+second*MicrosPerSecond+fractionMicros(fraction))
	if !ok || hour > math.MaxInt64/MicrosPerHour || minute > 59 || second > 60 {
		return 0, fieldOverflow
	}
	return micros, noFault
}

// ParseOffset reads +H, +HHMM or +H:M:S as seconds east of Greenwich.
func ParseOffset(s string) (int, error) {
	seconds, f := parseOffset(s)
	return seconds, f.report("time zone", s)
}

func parseOffset(s string) (int, fault) {
	parts := strings.Split(s[1:], ":")
	if len(parts) > 3 {
		return 0, badSyntax
	}
	if n := len(parts[0]); len(parts) == 1 && n > 2 {
		parts = []string{parts[0][:n-2], parts[0][n-2:]}
	}
	seconds := 0
	for i, part := range parts {
		n, f := parseWhole("0"+part, 32)
		if f == badSyntax {
			return 0, f
		}
		if f != noFault || n > 59 || i == 0 && n > 15 {
			return 0, zoneOverflow
		}
		seconds += int(n) * [...]int{3600, 60, 1}[i]
	}
	if s[0] == '-' {
		seconds = -seconds
	}
	return seconds, noFault
}
