// Package jsontext reads and writes JSON text by PostgreSQL's rules.
package jsontext

import (
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
)

// maxDepth bounds the recursion over a document.
const maxDepth = 10000

// Handler receives a document's parts in order. An object's keys arrive as strings.
type Handler interface {
	Null()
	Bool(b bool)
	Number(n numeric.Numeric)
	String(s string)
	BeginArray()
	BeginObject()
	End()
}

// Validate checks the syntax alone, as the type json does.
func Validate(text string) error { return Parse(text, nil) }

// Parse feeds a document to a handler.
func Parse(text string, h Handler) error {
	p := parser{rest: text, handler: h}
	if err := p.value(0); err != nil {
		return err
	}
	if p.peek(); p.rest != "" {
		return p.unexpected("end of input")
	}
	return nil
}

type parser struct {
	rest    string
	handler Handler
}

func syntaxError(detail string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(detail, args...)
}

func trimSpace(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\n' || s[0] == '\t' || s[0] == '\r') {
		s = s[1:]
	}
	return s
}

func (p *parser) peek() byte {
	if p.rest = trimSpace(p.rest); p.rest == "" {
		return 0
	}
	return p.rest[0]
}

func (p *parser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *parser) unexpected(wanted string) error {
	if p.rest == "" {
		return syntaxError("The input string ended unexpectedly.")
	}
	return syntaxError(`Expected %s, but found "%s".`, wanted, p.rest[:max(1, wordLength(p.rest))])
}

func (p *parser) value(depth int) error {
	switch p.peek() {
	case '[':
		return p.container(']', depth)
	case '{':
		return p.container('}', depth)
	case '"':
		return p.quoted()
	}
	word := p.rest[:wordLength(p.rest)]
	switch {
	case word == "":
		return p.unexpected("JSON value")
	case word != "null" && word != "true" && word != "false" && !IsNumber(word):
		return syntaxError(`Token "%s" is invalid.`, word)
	case p.handler == nil:
	case word == "null":
		p.handler.Null()
	case word == "true" || word == "false":
		p.handler.Bool(word == "true")
	default:
		n, err := numeric.Parse(word)
		if err != nil {
			return err
		}
		p.handler.Number(n)
	}
	p.rest = p.rest[len(word):]
	return nil
}

func (p *parser) container(closer byte, depth int) error {
	if depth >= maxDepth {
		return sqlerr.New(sqlerr.StatementTooComplex, "stack depth limit exceeded")
	}
	if p.rest = p.rest[1:]; p.handler != nil && closer == ']' {
		p.handler.BeginArray()
	} else if p.handler != nil {
		p.handler.BeginObject()
	}
	for first := true; !p.accept(closer); first = false {
		if !first && !p.accept(',') {
			return p.unexpected(`"," or "` + string(closer) + `"`)
		}
		if closer == '}' {
			if err := p.key(); err != nil {
				return err
			}
		}
		if err := p.value(depth + 1); err != nil {
			return err
		}
	}
	if p.handler != nil {
		p.handler.End()
	}
	return nil
}

func (p *parser) key() error {
	if p.peek() != '"' {
		return p.unexpected("string")
	}
	if err := p.quoted(); err != nil {
		return err
	}
	if !p.accept(':') {
		return p.unexpected(`":"`)
	}
	return nil
}

func (p *parser) quoted() error {
	n, err := checkString(p.rest)
	if err == nil && p.handler != nil {
		var s string
		s, err = Unquote(p.rest[:n])
		p.handler.String(s)
	}
	p.rest = p.rest[n:]
	return err
}

// wordLength measures a number, a keyword, or what is meant as one.
func wordLength(s string) int {
	for i := range len(s) {
		if c := s[i]; c|0x20-'a' >= 26 && c-'0' > 9 && c != '-' && c != '+' && c != '.' && c != '_' && c < utf8.RuneSelf {
			return i
		}
	}
	return len(s)
}

// IsNumber reports whether s is a number in JSON's syntax.
func IsNumber(s string) bool {
	s = strings.TrimPrefix(s, "-")
	digits := func() bool {
		before := len(s)
		s = strings.TrimLeft(s, "0123456789")
		return len(s) < before
	}
	accept := func(set string) bool {
		found := s != "" && strings.IndexByte(set, s[0]) >= 0
		if found {
			s = s[1:]
		}
		return found
	}
	if !accept("0") && !digits() || accept(".") && !digits() {
		return false
	}
	if accept("eE") {
		accept("+-")
		return digits() && s == ""
	}
	return s == ""
}
