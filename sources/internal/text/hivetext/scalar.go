package hivetext

import (
	"encoding/base64"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/hivetype"
	"github.com/pail/pail/sources/internal/spell"
)

// Each parser here is false for a text that Hive reads as null.

const digits = "0123456789"

// trim drops what Java takes for blanks.
func trim(s string) string { return strings.TrimFunc(s, func(c rune) bool { return c <= ' ' }) }

func consistsOf(s, allowed string) bool { return strings.Trim(s, allowed) == "" }

func parseBool(s string) (value, ok bool) {
	value = strings.EqualFold(s, "true")
	return value, value || len(s) == len("false") && strings.EqualFold(s, "false")
}

func integerBits(kind hivetype.Kind) int { return 8 << (kind - hivetype.TinyInt) }

// parseInteger drops a fraction, and allows no blanks.
func parseInteger(s string, bits int) (int64, bool) {
	if n, scale, ok := spell.Scaled(s); ok && scale == 0 {
		return n, n>>(bits-1) == n>>63
	}
	whole, fraction, pointed := strings.Cut(s, ".")
	if !consistsOf(fraction, digits) {
		return 0, false
	}
	if pointed && fraction != "" && (whole == "" || whole == "-" || whole == "+") {
		return 0, true
	}
	n, err := strconv.ParseInt(whole, 10, bits)
	return n, err == nil
}

// parseFloat follows Java, in which a number that is too large is infinite and one may end in f or d.
func parseFloat(s string, bits int) (float64, bool) {
	// Up to here both operands of the division are exact, so its result is correctly rounded.
	const exact = 1 << 53
	if n, scale, ok := spell.Scaled(s); ok && bits == 64 && n != 0 && -exact < n && n < exact {
		return float64(n) / math.Pow10(scale), true
	}
	switch s = trim(s); s {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), true
	case "Infinity", "+Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	}
	if strings.ContainsAny(s, "_nN") { // Go's own spellings, such as 1_000 and inf
		return 0, false
	}
	if s != "" && strings.IndexByte("fFdD", s[len(s)-1]) >= 0 {
		s = s[:len(s)-1]
	}
	f, err := strconv.ParseFloat(s, bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseDecimal rounds half away from zero. A number with blanks, or too many whole digits, is null.
func parseDecimal(s string, t *hivetype.Type) (n numeric.Numeric, ok bool) {
	var err error
	if coef, scale, plain := spell.Scaled(s); plain {
		n = numeric.FromScaled(coef, scale)
	} else if !consistsOf(s, digits+"+-.eE") {
		return n, false
	} else if n, err = numeric.Parse(s); err != nil {
		return n, false
	}
	if t.Precision > 0 {
		n, err = n.Fit(t.Precision, t.Scale)
	}
	return n, err == nil
}

var (
	datePattern = regexp.MustCompile(`^(\d{1,4})-(\d\d?)-(\d\d?)(\D.*)?$`)
	// clockPattern takes the time after a date: Hive's own, with seconds, or that of ISO 8601.
	clockPattern = regexp.MustCompile(`^(?: (\d\d?):(\d\d?):(\d\d?)|T(\d\d):(\d\d)(?::(\d\d))?)(?:\.(\d{1,9}))?$`)
)

// number reads some digits, or none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// cutDate reads the date that a text begins with.
func cutDate(s string) (days int64, rest string, ok bool) {
	m := datePattern.FindStringSubmatch(trim(s))
	if m == nil {
		return 0, "", false
	}
	year, month, day := number(m[1]), number(m[2]), number(m[3])
	if month < 1 || month > 12 || day < 1 || day > datetime.DaysIn(year, month) {
		return 0, "", false
	}
	return datetime.Date(year, month, day), m[4], true
}

// parseDate ignores what follows the date, such as a time.
func parseDate(s string) (days int64, ok bool) {
	if days, ok = spell.Date(s); !ok {
		days, _, ok = cutDate(s)
	}
	return days, ok
}

// parseTimestamp drops the digits beyond the microsecond.
func parseTimestamp(s string) (int64, bool) {
	if micros, ok := usualTimestamp(s); ok {
		return micros, true
	}
	days, rest, ok := cutDate(s)
	if !ok || rest == "" {
		return datetime.Midnight(days), ok
	}
	m := clockPattern.FindStringSubmatch(rest)
	if m == nil {
		return 0, false
	}
	return moment(days, number(m[1]+m[4]), number(m[2]+m[5]), number(m[3]+m[6]), m[7])
}

// usualTimestamp is the fast way to read what Hive itself writes.
func usualTimestamp(s string) (int64, bool) {
	const shape, longest = "0000-00-00 00:00:00.000000000", 29
	if len(s) < len("0000-00-00 00:00:00") || len(s) > longest || s[len(s)-1] == '.' {
		return 0, false
	}
	for i := len("0000-00-00"); i < len(s); i++ {
		if s[i] != shape[i] && (shape[i] != '0' || s[i]-'0' > 9) {
			return 0, false
		}
	}
	days, ok := spell.Date(s[:10])
	micros, valid := moment(days, number(s[11:13]), number(s[14:16]), number(s[17:19]), s[min(20, len(s)):])
	return micros, ok && valid
}

func moment(days int64, hour, minute, second int, fraction string) (micros int64, ok bool) {
	const microDigits = 6
	micros = int64((hour*60+minute)*60 + second)
	for i := range microDigits {
		if micros *= 10; i < len(fraction) {
			micros += int64(fraction[i] - '0')
		}
	}
	return datetime.Midnight(days) + micros, hour < 24 && minute < 60 && second < 60
}

// parseInstant takes a zone after the time, and else UTC.
func parseInstant(s string) (int64, bool) {
	if micros, ok := parseTimestamp(s); ok {
		return micros, true
	}
	if _, _, ok := cutDate(s); !ok {
		return 0, false
	}
	v, err := codec.ParseText(types.Timestamptz, s, codec.DefaultStyle())
	return v.Int, err == nil
}

// cutToLength keeps the first characters of a varchar or a char. A char's padding is dropped, as in ORC.
func cutToLength(s string, t *hivetype.Type) string {
	if len(s) > t.Length {
		count := 0
		for i := range s {
			if count++; count > t.Length {
				s = s[:i]
				break
			}
		}
	}
	if t.Kind == hivetype.Char {
		return strings.TrimRight(s, " ")
	}
	return s
}

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_= \t"

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "")

// appendBinary decodes Base64 as leniently as Hive. It takes a text as it is if that has other characters, or gives no byte.
func appendBinary(dst []byte, s string) []byte {
	encoded, _, _ := strings.Cut(toStandardBase64.Replace(s), "=")
	if len(encoded)%4 == 1 { // six bits make no byte
		encoded = encoded[:len(encoded)-1]
	}
	if encoded == "" || !consistsOf(s, base64Alphabet) {
		return append(dst, s...)
	}
	dst, _ = base64.RawStdEncoding.AppendDecode(dst, []byte(encoded))
	return dst
}
