package pattern

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func likeOperators() lift.Set {
	return slices.Concat(
		lift.ForTypes("text bpchar name", func(_ types.Type, of func(string) string) lift.Set {
			return lift.Set{
				like{}.declare(of("~~(T, text) bool")),
				like{negated: true}.declare(of("!~~(T, text) bool")),
				like{folded: true}.declare(of("~~*(T, text) bool")),
				like{folded: true, negated: true}.declare(of("!~~*(T, text) bool")),
			}
		}),
		lift.Set{
			lift.Stateful("like(text, text) bool", like{}.kernel),
			lift.Stateful("notlike(text, text) bool", like{negated: true}.kernel),
			lift.Stateful("~~(bytea, bytea) bool", like{bytewise: true}.kernel),
			lift.Stateful("!~~(bytea, bytea) bool", like{bytewise: true, negated: true}.kernel),
			lift.Try2("like_escape(text, text) text", likeEscape),
			lift.Try2("like_escape(bytea, bytea) bytea", func(source, escape string) (string, error) {
				if len(escape) > 1 {
					return "", errEscapeTooLong
				}
				return likeEscape(source, escape)
			}),
		},
	)
}

// like is one of the LIKE operators, and its latest pattern.
type like struct {
	negated, folded, bytewise bool

	source, pattern string // as given, and in lower case if folded
	// segments are the literal texts around the % signs, or nil if the pattern needs more than these.
	segments []string
	lowered  []byte
}

func (l like) declare(signature string) *function.Function {
	f := lift.Stateful(signature, l.kernel)
	f.SafePattern = func(pattern string) bool { return !strings.HasSuffix(pattern, `\`) }
	return f
}

func (l like) kernel(function.Site) function.Kernel {
	l.compile("")
	return l.run
}

func (l *like) compile(source string) {
	l.source = strings.Clone(source)
	if l.pattern, l.segments = l.source, nil; l.folded {
		l.pattern = strings.ToLower(l.pattern)
	}
	var segments []string
	var literal []byte
	for i := 0; i < len(l.pattern); i++ {
		switch c := l.pattern[i]; {
		case c == '_' || c == '\\' && i+1 == len(l.pattern):
			return
		case c == '%':
			segments, literal = append(segments, string(literal)), literal[:0]
		default:
			i += vector.Bit(c == '\\')
			literal = append(literal, l.pattern[i])
		}
	}
	l.segments = append(segments, string(literal))
}

func (l *like) run(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	texts, patterns, constant := args[0].Strings, args[1].Strings, args[1].Constant
	for k, i := range rows {
		if (k == 0 || !constant) && patterns[i] != l.source {
			l.compile(patterns[i])
		}
		s := texts[i]
		if l.folded {
			s = l.lower(s)
		}
		if l.segments != nil {
			out.Bools[i] = matchSegments(s, l.segments) != l.negated
			continue
		}
		matched, err := l.matchWildcards(s)
		if err != nil {
			return err
		}
		out.Bools[i] = matched != l.negated
	}
	return nil
}

func (l *like) lower(s string) string {
	l.lowered = append(l.lowered[:0], s...)
	for i, c := range l.lowered {
		if c >= utf8.RuneSelf {
			return strings.ToLower(s)
		}
		l.lowered[i] = c | byte(vector.Bit(c-'A' < 26))<<5
	}
	return vector.Borrow(l.lowered)
}

func matchSegments(s string, segments []string) bool {
	first, last := segments[0], segments[len(segments)-1]
	if len(segments) == 1 {
		return s == first
	}
	if len(s) < len(first)+len(last) || first != "" && s[:len(first)] != first || last != "" && s[len(s)-len(last):] != last {
		return false
	}
	s = s[len(first) : len(s)-len(last)]
	for _, segment := range segments[1 : len(segments)-1] {
		at := strings.Index(s, segment)
		if at < 0 {
			return false
		}
		s = s[at+len(segment):]
	}
	return true
}

// matchWildcards goes back only to the latest %, since what an earlier one could match, that can too.
func (l *like) matchWildcards(s string) (bool, error) {
	p := l.pattern
	var retryText, retryPattern string
	for s != "" {
		escape := vector.Bit(p != "" && p[0] == '\\')
		switch {
		case p == `\`:
			return false, sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
		case p == "%":
			return true, nil
		case p != "" && p[0] == '%':
			p, retryText, retryPattern = p[1:], s, p[1:]
		case p != "" && p[0] == '_':
			s, p = s[l.width(s):], p[1:]
		case p != "" && p[escape] == s[0]:
			s, p = s[1:], p[escape+1:]
		case retryText == "":
			return false, nil
		default:
			retryText = retryText[l.width(retryText):]
			s, p = retryText, retryPattern
		}
	}
	return strings.TrimLeft(p, "%") == "", nil
}

func (l *like) width(s string) int {
	if l.bytewise {
		return 1
	}
	_, size := utf8.DecodeRuneInString(s)
	return size
}

var errEscapeTooLong = sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")

func checkEscape(escape string) error {
	if utf8.RuneCountInString(escape) > 1 {
		return errEscapeTooLong
	}
	return nil
}

// likeEscape rewrites a pattern so that its escape character is the backslash.
func likeEscape(source, escape string) (string, error) {
	if err := checkEscape(escape); err != nil {
		return "", err
	}
	var rewritten []byte
	for escaped := false; source != ""; {
		if rest, found := strings.CutPrefix(source, escape); found && escape != "" && !escaped {
			rewritten, source, escaped = append(rewritten, '\\'), rest, true
			continue
		}
		if source[0] == '\\' && !escaped {
			rewritten = append(rewritten, '\\')
		}
		rewritten, source, escaped = append(rewritten, source[0]), source[1:], false
	}
	return string(rewritten), nil
}
