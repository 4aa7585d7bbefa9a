package jsonpath

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pail/pail/internal/function/regex"
	"github.com/pail/pail/internal/sqlerr"
)

var escapeForm = regexp.MustCompile(`^\\(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|u\{([[:xdigit:]]{1,6})\}|((?s:[^xu])))`)

// unescape reads the escapes of JavaScript in a string or a name.
func unescape(s string) (string, error) {
	var text []byte
	var high rune // the first half of a surrogate pair
	for {
		plain, _, escaped := strings.Cut(s, `\`)
		if high != 0 && (plain != "" || !escaped) {
			return "", errSurrogate
		}
		if text, s = append(text, plain...), s[len(plain):]; !escaped {
			return string(text), nil
		}
		m := escapeForm.FindStringSubmatch(s)
		if m == nil {
			return "", sqlerr.New(sqlerr.SyntaxError, `invalid escape sequence at or near "%.6s" of jsonpath input`, s)
		}
		code, _ := strconv.ParseInt(m[1]+m[2]+m[3], 16, 32)
		r := rune(code)
		if s = s[len(m[0]):]; m[4] != "" {
			r = []rune(m[4])[0]
			if i := strings.IndexRune("bfnrtv", r); i >= 0 {
				r = rune("\b\f\n\r\t\v"[i])
			}
		}
		switch {
		case r == 0:
			return "", sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
				WithDetail(`\u0000 cannot be converted to text.`)
		case r > unicode.MaxRune:
			return "", sqlerr.New(sqlerr.SyntaxError, "invalid Unicode code point")
		case high != 0:
			if r, high = utf16.DecodeRune(high, r), 0; r == utf8.RuneError {
				return "", errSurrogate
			}
		case utf16.IsSurrogate(r):
			high = r
			continue
		}
		text = utf8.AppendRune(text, r)
	}
}

var errSurrogate = sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type jsonpath").
	WithDetail("Unicode low surrogate must follow a high surrogate.")

// regexFlags are in the order in which they are printed.
const regexFlags = "ismxq"

// checkRegex puts the flags of a LikeRegex in order, and checks them and its pattern.
func (n *Node) checkRegex() error {
	if unknown := strings.TrimLeft(n.Flags, regexFlags); unknown != "" {
		return sqlerr.New(sqlerr.SyntaxError, "invalid input syntax for type jsonpath").
			WithDetail(`Unrecognized flag character "%.1s" in LIKE_REGEX predicate.`, unknown)
	}
	n.Flags = string(slices.DeleteFunc([]rune(regexFlags), func(flag rune) bool { return !strings.ContainsRune(n.Flags, flag) }))
	if strings.HasSuffix(n.Flags, "x") {
		return sqlerr.New(sqlerr.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`)
	}
	_, err := n.Regex()
	return err
}

// Regex compiles the pattern of a LikeRegex.
func (n *Node) Regex() (*regex.Regex, error) {
	has := func(flag string) bool { return strings.Contains(n.Flags, flag) }
	flags := regex.Flags{IgnoreCase: has("i"), StopAtLines: !has("s"), AnchorAtLines: has("m")}
	if has("q") {
		flags.Syntax = 'q'
	}
	return regex.Compile(n.Text, flags)
}
