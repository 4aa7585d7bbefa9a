package json

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pail/pail/sources/internal/text"
)

const (
	// failed is the end of something that is malformed, or cut short.
	failed = -1
	// longestWord bounds how far before the end of a text a failure may be due to that end.
	longestWord = len("-Infinity")
)

// lexer finds the ends of values, and checks their syntax. Like Spark and Python, it takes NaN and Infinity.
type lexer struct {
	// escaped says that the last string had a backslash.
	escaped bool
	// problem is that of the last failure, which was at the offset at.
	problem string
	at      int
}

func (l *lexer) fail(at int, problem string) int {
	l.at, l.problem = at, problem
	return failed
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(s string, i int) int {
	for i < len(s) && isSpace(s[i]) {
		i++
	}
	return i
}

func skipDigits(s string, i int) int {
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return i
}

func (l *lexer) value(s string, i, depth int) int {
	switch {
	case i == len(s):
	case s[i] == '"':
		return l.quoted(s, i)
	case s[i]-'0' <= 9:
		return l.number(s, i)
	case s[i] == '-' && i+1 < len(s) && s[i+1]-'0' <= 9:
		return l.number(s, i+1)
	case s[i] == '{':
		return l.container(s, i, '}', depth)
	case s[i] == '[':
		return l.container(s, i, ']', depth)
	}
	for _, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
		if strings.HasPrefix(s[i:], word) {
			return i + len(word)
		}
	}
	return l.fail(i, "expected a value")
}

func (l *lexer) number(s string, start int) int {
	i := skipDigits(s, start+1)
	if s[start] == '0' && i > start+1 {
		return l.fail(start, "a number has a leading zero")
	}
	if i < len(s) && s[i] == '.' {
		if start, i = i+1, skipDigits(s, i+1); i == start {
			return l.fail(i, "expected a digit")
		}
	}
	if i < len(s) && s[i]|' ' == 'e' {
		if i++; i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		if start, i = i, skipDigits(s, i); i == start {
			return l.fail(i, "expected a digit")
		}
	}
	return i
}

func (l *lexer) quoted(s string, i int) int {
	l.escaped = false
	for i++; i < len(s); i++ {
		for ; i+text.WordSize < len(s); i += text.WordSize {
			word := text.Word(s, i)
			if marks := text.Equal(word, '"') | text.Equal(word, '\\') | text.Below(word, ' '); marks != 0 {
				i += text.First(marks)
				break
			}
		}
		switch c := s[i]; {
		case c == '"':
			return i + 1
		case c < ' ':
			return l.fail(i, "a string has a line end or another control character")
		case c == '\\':
			if l.escaped = true; !validEscape(s[i+1:]) {
				return l.fail(i, "a string has an invalid escape")
			}
			i++
		}
	}
	return l.fail(len(s), "a string never ends")
}

func validEscape(s string) bool {
	if len(s) > 4 && s[0] == 'u' {
		_, err := strconv.ParseUint(s[1:5], 16, 16)
		return err == nil
	}
	return s != "" && strings.IndexByte(`"\/bfnrt`, s[0]) >= 0
}

// key returns a member's quoted name, and the end of its colon.
func (l *lexer) key(s string, i int) (quoted string, end int) {
	start := skipSpace(s, i)
	if start == len(s) || s[start] != '"' {
		return "", l.fail(start, "expected a key in double quotes")
	}
	if i = l.quoted(s, start); i == failed {
		return "", failed
	}
	if end = skipSpace(s, i); end == len(s) || s[end] != ':' {
		return "", l.fail(end, `expected ":"`)
	}
	return s[start:i], end + 1
}

func (l *lexer) container(s string, i int, closer byte, depth int) int {
	if depth > text.MaxDepth {
		return l.fail(i, fmt.Sprintf("a value is nested more than %d deep", text.MaxDepth))
	}
	if first := skipSpace(s, i+1); first < len(s) && s[first] == closer {
		return first + 1
	}
	for {
		if i++; closer == '}' {
			if _, i = l.key(s, i); i == failed {
				return failed
			}
		}
		if i = l.value(s, skipSpace(s, i), depth+1); i == failed {
			return failed
		}
		switch i = skipSpace(s, i); {
		case i < len(s) && s[i] == closer:
			return i + 1
		case i == len(s) || s[i] != ',':
			return l.fail(i, `expected "," or "`+string(closer)+`"`)
		}
	}
}
