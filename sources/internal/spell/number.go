package spell

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	// safeDigits always fit an int64.
	safeDigits = 18
	// floatDigits always come back from a float8.
	floatDigits  = 15
	printedMinus = "\u2212"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipDigits(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

// Number returns the forms of a number in the plain notation, and none for any other text.
// Leading zeros are a sign of a code, such as a postcode.
func Number(s string) Forms {
	start := 0
	if s != "" && s[0] == '-' {
		start = 1
	}
	point := skipDigits(s, start)
	whole := point - start
	switch {
	case whole > 1 && s[start] == '0', whole == 0 && point == len(s):
		return 0
	case point == len(s):
		switch {
		case whole <= floatDigits:
			return anyNumber | neutral | wholeInEnglish | wholeInEuropean
		case whole <= safeDigits || fitsInt8(s):
			return integer | decimal | number | neutral | wholeInEnglish | wholeInEuropean
		}
		return decimal | number | neutral
	case s[point] != '.':
		return exponentForms(s, point)
	}
	switch end := skipDigits(s, point+1); {
	case end == point+1:
		return 0
	case end < len(s):
		return exponentForms(s, end)
	case end == point+4 && 1 <= whole && whole <= 3 && s[start] != '0':
		return decimal | float | number | anyNotation | ambiguousMark | wholeInEuropean
	case end-start-1 > floatDigits && !nearFloat(s[start:point], s[point+1:]) && !spellsFloat(s):
		return decimal | number | Plain | English
	}
	return decimal | float | number | Plain | English
}

// nearFloat is the fast way to show that spellsFloat holds: some float8 lies within half of the number's last digit.
func nearFloat(whole, fraction string) bool {
	const exactPowers, limit = 22, 1e17
	var coef int64
	for _, digits := range [...]string{whole, fraction} {
		for i := range len(digits) {
			if coef = coef*10 + int64(digits[i]-'0'); coef >= limit {
				return false
			}
		}
	}
	// In units of the last digit, f is off by miss, and the floats near it are a step apart.
	power, rounded := math.Pow10(len(fraction)), float64(coef)
	f := rounded / power
	miss := math.FMA(f, power, -rounded) - float64(coef-int64(rounded))
	step := (math.Float64frombits(math.Float64bits(f)+1) - f) * power
	return len(fraction) <= exactPowers && math.Abs(miss-step*math.RoundToEven(miss/step)) < 0.499
}

// spellsFloat reports whether a number is how a float8 prints, to so many digits or to the fewest that tell it.
// 0.30000000000000004 is, and 0.30000000000000005 is not.
func spellsFloat(s string) bool {
	var written, printed, buffer [32]byte
	digits := appendSignificant(written[:0], s)
	if len(digits) <= floatDigits {
		return true
	}
	f, _ := strconv.ParseFloat(s, 64)
	for _, precision := range [...]int{-1, len(digits) - 1} {
		if bytes.Equal(digits, appendSignificant(printed[:0], strconv.AppendFloat(buffer[:0], f, 'e', precision, 64))) {
			return true
		}
	}
	return false
}

// appendSignificant appends the digits before any exponent, less the zeros at both ends.
func appendSignificant[T string | []byte](dst []byte, s T) []byte {
	for i := 0; i < len(s) && s[i]|' ' != 'e'; i++ {
		if isDigit(s[i]) && (s[i] != '0' || len(dst) > 0) {
			dst = append(dst, s[i])
		}
	}
	return bytes.TrimRight(dst, "0")
}

func fitsInt8(s string) bool {
	_, err := strconv.ParseInt(s, 10, 64)
	return err == nil
}

// exponentForms judges a number whose digits end at s[end].
func exponentForms(s string, end int) Forms {
	if s[end]|' ' != 'e' || strings.Contains(s, "_") {
		return 0
	}
	// A value that overflows or underflows is more likely a hexadecimal code.
	if f, err := strconv.ParseFloat(s, 64); err != nil || f == 0 && strings.Trim(s[:end], "-.0") != "" {
		return 0
	}
	forms := number | neutral
	if strings.Contains(s, ".") {
		forms = number | Plain | English
	}
	if end <= floatDigits || spellsFloat(s) {
		forms |= float
	}
	return forms
}

func isNumberWord(s string) bool {
	unsigned := strings.TrimPrefix(s, "-")
	return strings.EqualFold(s, "nan") || strings.EqualFold(unsigned, "inf") || strings.EqualFold(unsigned, "infinity")
}

var (
	// englishGroups has India's 1,23,456 too.
	englishGroups = regexp.MustCompile(`^([1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?$`)
	// pointedGroups are Switzerland's 1'234.5 and the standards' 1 234.5.
	pointedGroups  = regexp.MustCompile(`^[1-9]\d{0,2}((['’]\d{3})+(\.\d+)?|([ \x{a0}\x{202f}]\d{3})+\.\d+)$`)
	europeanGroups = regexp.MustCompile(`^[1-9]\d{0,2}([. \x{a0}\x{202f}]\d{3})+(,\d+)?$`)
)

// groupedNumber returns the forms of an unsigned number with a decimal comma or marks between its thousands.
func groupedNumber(s string) Forms {
	if s == "" || !isDigit(s[0]) && s[0] != ',' || !isDigit(s[len(s)-1]) {
		return 0
	}
	if whole, fraction, ok := strings.Cut(s, ","); ok && !strings.Contains(s, ".") {
		switch forms := Number(whole + "." + fraction); {
		case forms&European != 0:
			return decimal | float | number | English | European | ambiguousMark | noPoint | wholeInEnglish
		case forms != 0:
			return forms&anyNumber | European | noPoint
		}
	}
	forms, whole := decimal|number, wholeInEnglish|wholeInEuropean
	if len(s) > safeDigits {
		whole = 0
	}
	if len(s) <= floatDigits {
		forms |= float
	}
	if !strings.Contains(s, ".") {
		forms |= noPoint
	}
	switch english := englishGroups.MatchString(s) || pointedGroups.MatchString(s); {
	case english && forms&noPoint != 0:
		return forms | English | whole&wholeInEnglish
	case english:
		return forms | English
	case !europeanGroups.MatchString(s):
		return 0
	case strings.Contains(s, ","):
		return forms | European
	}
	return forms | European | ambiguousMark | whole&wholeInEuropean
}

// appendPlain rewrites a number of another notation.
func appendPlain(dst []byte, s string, notation Forms) []byte {
	mark := byte('.')
	if notation == European {
		mark = ','
	}
	for _, c := range []byte(s) {
		switch {
		case c == mark:
			dst = append(dst, '.')
		case c != '.' && c != ',' && c != ' ' && c != '\'' && c < 0x80:
			dst = append(dst, c)
		}
	}
	return dst
}

// Scaled is the fast way to read up to 18 digits, with a minus and a point at most.
func Scaled(s string) (coef int64, scale int, ok bool) {
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if s == "" || len(s) > safeDigits {
		return 0, 0, false
	}
	for i := range len(s) {
		if digit := s[i] - '0'; digit <= 9 {
			coef = coef*10 + int64(digit)
		} else if s[i] != '.' || scale != 0 || i == len(s)-1 {
			return 0, 0, false
		} else {
			scale = len(s) - 1 - i
		}
	}
	if negative {
		coef = -coef
	}
	return coef, scale, true
}
