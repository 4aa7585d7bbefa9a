package textual

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

func characterCodes() lift.Set {
	return lift.Set{
		lift.Pure1("ascii(text) int4", func(s string) int64 {
			r, size := utf8.DecodeRuneInString(s)
			return int64(r) * int64(min(size, 1))
		}),
		lift.Try1("chr(int4) text", character),
		lift.Try2("normalize(text, text = NFC) text", func(s, name string) (string, error) {
			form, err := normalForm(name)
			return form.String(s), err
		}),
		lift.Try2("is_normalized(text, text = NFC) bool", func(s, name string) (bool, error) {
			form, err := normalForm(name)
			return form.IsNormalString(s), err
		}),
		lift.Try1("unistr(text) text", unescapeUnicode),
		lift.Pure1("to_hex(int4) text", func(n int64) string { return strconv.FormatUint(uint64(uint32(n)), 16) }),
		lift.Pure1("to_hex(int8) text", func(n int64) string { return strconv.FormatUint(uint64(n), 16) }),
	}
}

func character(code int64) (string, error) {
	switch {
	case code < 0:
		return "", lift.Invalid("character number must be positive")
	case code == 0:
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "null character not permitted")
	case code > unicode.MaxRune:
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case !utf8.ValidRune(rune(code)):
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return string(rune(code)), nil
}

func normalForm(name string) (norm.Form, error) {
	i := slices.Index([]string{"NFC", "NFD", "NFKC", "NFKD"}, strings.ToUpper(name))
	if i < 0 {
		return norm.NFC, lift.Invalid("invalid normalization form: %s", name)
	}
	return [...]norm.Form{norm.NFC, norm.NFD, norm.NFKC, norm.NFKD}[i], nil
}

var unicodeEscape = regexp.MustCompile(`^\\(?:u?([[:xdigit:]]{4})|\+([[:xdigit:]]{6})|U([[:xdigit:]]{8}))`)

// cutEscape reads the code that s begins with. It is negative if there is none.
func cutEscape(s string) (code int64, rest string) {
	m := unicodeEscape.FindStringSubmatch(s)
	if m == nil {
		return -1, s
	}
	code, _ = strconv.ParseInt(m[1]+m[2]+m[3], 16, 64)
	return code, s[len(m[0]):]
}

func unescapeUnicode(s string) (string, error) {
	var text []byte
	for s != "" {
		if s[0] != '\\' || strings.HasPrefix(s, `\\`) {
			text, s = append(text, s[0]), s[1+vector.Bit(s[0] == '\\'):]
			continue
		}
		var code, low int64
		switch code, s = cutEscape(s); {
		case code < 0:
			return "", sqlerr.New(sqlerr.SyntaxError, "invalid Unicode escape")
		case code == 0 || code > unicode.MaxRune:
			return "", lift.Invalid("invalid Unicode code point: %04X", code)
		case utf16.IsSurrogate(rune(code)):
			low, s = cutEscape(s)
			if code = int64(utf16.DecodeRune(rune(code), rune(low))); code == utf8.RuneError {
				return "", sqlerr.New(sqlerr.SyntaxError, "invalid Unicode surrogate pair")
			}
		}
		text = utf8.AppendRune(text, rune(code))
	}
	return string(text), nil
}
