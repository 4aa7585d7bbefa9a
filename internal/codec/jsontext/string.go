package jsontext

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pail/pail/internal/sqlerr"
)

const escapeLetters, escapedBytes = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// plainEnd returns the place of the next quote, backslash or control character, or the end. It takes eight bytes at a time.
func plainEnd(s string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(s); i += 8 {
		word := binary.LittleEndian.Uint64([]byte(s[i : i+8]))
		// Subtracting sets the high bit of the first byte that is too low, and perhaps of later ones.
		low := ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')
		if marks := low &^ word & highs; marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// checkString returns the length of the quoted string that s begins with.
func checkString(s string) (int, error) {
	for i := plainEnd(s, 1); i < len(s); i = plainEnd(s, i+1) {
		switch c := s[i]; {
		case c == '"':
			return i + 1, nil
		case c < ' ':
			return 0, syntaxError("Character with value 0x%02x must be escaped.", c)
		case c != '\\' || i+1 == len(s):
		case s[i+1] == 'u':
			if _, ok := hexRune(s[i:]); !ok {
				return 0, syntaxError(`"\u" must be followed by four hexadecimal digits.`)
			}
		case strings.IndexByte(escapeLetters, s[i+1]) < 0:
			r, _ := utf8.DecodeRuneInString(s[i+1:])
			return 0, syntaxError(`Escape sequence "\%c" is invalid.`, r)
		default:
			i++
		}
	}
	return 0, syntaxError(`Token "%s" is invalid.`, s)
}

// hexRune reads \uXXXX.
func hexRune(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}

// Unquote returns the text of a string whose syntax is valid.
func Unquote(quoted string) (string, error) {
	s := quoted[1 : len(quoted)-1]
	var text []byte
	for {
		i := strings.IndexByte(s, '\\')
		switch {
		case i < 0 && text == nil:
			return s, nil
		case i < 0:
			return string(append(text, s...)), nil
		}
		text, s = append(text, s[:i]...), s[i:]
		r, isHex := hexRune(s)
		if !isHex {
			text, s = append(text, escapedBytes[strings.IndexByte(escapeLetters, s[1])]), s[2:]
			continue
		}
		if s = s[6:]; utf16.IsSurrogate(r) {
			low, _ := hexRune(s)
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return "", syntaxError("Unicode low surrogate must follow a high surrogate.")
			}
			s = s[6:]
		}
		if r == 0 {
			return "", sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
				WithDetail(`\u0000 cannot be converted to text.`)
		}
		text = utf8.AppendRune(text, r)
	}
}

// AppendQuoted appends s as a JSON string.
func AppendQuoted(dst []byte, s string) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	for i := plainEnd(s, 0); i < len(s); i = plainEnd(s, 0) {
		c := s[i]
		dst, s = append(dst, s[:i]...), s[i+1:]
		if k := strings.IndexByte(escapedBytes, c); k >= 0 {
			dst = append(dst, '\\', escapeLetters[k])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(append(dst, s...), '"')
}
