package spell

import (
	"regexp"
	"strconv"
	"strings"
)

const (
	// safeDigits always fit an int64.
	safeDigits   = 18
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
// Leading zeros and a plus are signs of a code, such as a telephone number.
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
		if whole > safeDigits && !fitsInt8(s) {
			return decimal | float | neutral
		}
		return anyNumber | neutral | wholeInEnglish | wholeInEuropean
	case s[point] != '.':
		return exponentForms(s, point)
	}
	switch end := skipDigits(s, point+1); {
	case end == point+1:
		return 0
	case end < len(s):
		return exponentForms(s, end)
	case end == point+4 && 1 <= whole && whole <= 3 && s[start] != '0':
		return decimal | float | anyNotation | doubtful | wholeInEuropean
	}
	return decimal | float | Plain | English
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
	if strings.Contains(s, ".") {
		return float | Plain | English
	}
	return float | neutral
}

func isNumberWord(s string) bool {
	unsigned := strings.TrimPrefix(s, "-")
	return strings.EqualFold(s, "nan") || strings.EqualFold(unsigned, "inf") || strings.EqualFold(unsigned, "infinity")
}

var (
	englishGroups  = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	europeanGroups = regexp.MustCompile(`^-?[1-9]\d{0,2}([. \x{a0}\x{202f}]\d{3})+(,\d+)?$`)
)

// groupedNumber returns the forms of a number with a decimal comma or marks between its thousands.
func groupedNumber(s string) Forms {
	if s == "" || !isDigit(s[len(s)-1]) {
		return 0
	}
	if whole, fraction, ok := strings.Cut(s, ","); ok && !strings.Contains(s, ".") {
		switch forms := Number(whole + "." + fraction); {
		case forms&European != 0:
			return decimal | float | English | European | doubtful | pointless | wholeInEnglish
		case forms != 0:
			return forms&anyNumber | European | pointless
		}
	}
	forms, whole := decimal|float, wholeInEnglish|wholeInEuropean
	if len(s) > safeDigits {
		whole = 0
	}
	if !strings.Contains(s, ".") {
		forms |= pointless
	}
	switch {
	case englishGroups.MatchString(s) && forms&pointless != 0:
		return forms | English | whole&wholeInEnglish
	case englishGroups.MatchString(s):
		return forms | English
	case !europeanGroups.MatchString(s):
		return 0
	case strings.Contains(s, ","):
		return forms | European
	}
	return forms | European | doubtful | whole&wholeInEuropean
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
		case c != '.' && c != ',' && c != ' ' && c < 0x80:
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
