package regex

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pail/pail/internal/sqlerr"
)

// greed is whether an expression takes the longest or the shortest match. Its first quantifier decides.
type greed uint8

const (
	indifferent greed = iota
	longest
	shortest
)

const (
	// greedyMark follows each greedy quantifier in a translation, so that it can still be made lazy.
	greedyMark = "\x01"
	maxRepeat  = 255
	maxNesting = 500
)

func invalid(reason string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

// translator rewrites an expression in the syntax that both engines share. It keeps its first error.
type translator struct {
	// refers is set by a back reference. With relaxes, that stands for its group's pattern, which sources has.
	refers, relaxes bool
	sources         map[int]string
	Flags
	rest string
	err  error

	groups      int
	closed      []int
	depth       int
	lookarounds int // open ones, in which nothing captures
	backtracks  bool
	anchored    bool
	// hasChoices is set if a first match may well not be the preferred one.
	hasChoices bool
}

func (t *translator) fail(reason string) {
	t.err, t.rest = cmp.Or(t.err, invalid(reason)), ""
}

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

var embeddedOptions = regexp.MustCompile(`^\(\?([a-zA-Z]+)\)`)

func (t *translator) run() (translated string, preference greed, _ error) {
	if t.Syntax != 'q' && t.accept("***=") {
		t.Syntax = 'q'
	} else if t.Syntax != 'q' && t.accept("***:") {
		t.Syntax = 0
	}
	if m := embeddedOptions.FindStringSubmatch(t.rest); m != nil && t.Syntax == 0 {
		if t.rest = t.rest[len(m[0]):]; strings.ContainsFunc(m[1], func(letter rune) bool { return !t.set(letter) }) {
			t.fail("invalid embedded option")
		}
	}
	switch t.Syntax {
	case 'q':
		t.rest, t.Expanded = regexp.QuoteMeta(t.rest), false
	case 'b':
		t.rest = fromBasic.Replace(t.rest)
	}
	if translated, preference = t.alternatives(); t.rest != "" {
		t.fail("parentheses () not balanced")
	}
	if t.IgnoreCase {
		translated = "(?i:" + translated + ")"
	}
	return translated, preference, t.err
}

var fromBasic = strings.NewReplacer(`\\`, `\\`, `\(`, `(`, `\)`, `)`, `\{`, `{`, `\}`, `}`, `\<`, `\m`, `\>`, `\M`,
	`\|`, `\|`, `\+`, `\+`, `\?`, `\?`, `(`, `\(`, `)`, `\)`, `{`, `\{`, `|`, `\|`, `+`, `\+`, `?`, `\?`)

func (t *translator) skipComments() {
	for t.rest != "" {
		switch {
		case t.accept("(?#"):
			_, t.rest, _ = strings.Cut(t.rest, ")")
		case t.Expanded && t.accept("#"):
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case t.Expanded && t.rest[0] <= ' ':
			t.next()
		default:
			return
		}
	}
}

func (t *translator) alternatives() (string, greed) {
	var out strings.Builder
	preference := indifferent
	for t.skipComments(); t.rest != "" && t.rest[0] != ')'; t.skipComments() {
		if t.accept("|") {
			out.WriteByte('|')
			preference, t.hasChoices = longest, true
			continue
		}
		piece, own := t.piece()
		out.WriteString(piece)
		preference = cmp.Or(preference, own)
	}
	return out.String(), preference
}

func (t *translator) atQuantifier() bool {
	t.skipComments()
	return t.rest != "" && (strings.IndexByte("*+?", t.rest[0]) >= 0 || len(t.rest) > 1 && t.rest[0] == '{' && t.rest[1]-'0' <= 9)
}

// piece reads an assertion, or an atom with any quantifier.
func (t *translator) piece() (string, greed) {
	if t.atQuantifier() {
		t.fail("quantifier operand invalid")
		return "", indifferent
	}
	if assertion := t.assertion(); assertion != "" {
		t.anchored = true
		return assertion, indifferent
	}
	atom, preference := t.atom()
	if !t.atQuantifier() {
		return atom, preference
	}
	quantifier := t.quantifier()
	switch lazy := t.accept("?"); {
	case quantifier[0] == '{' && !strings.Contains(quantifier, ","):
		return atom + quantifier, preference
	case lazy:
		t.hasChoices = true
		return strings.ReplaceAll(atom, greedyMark, "?") + quantifier + "?", shortest
	}
	t.hasChoices = t.hasChoices || quantifier == "?"
	return atom + quantifier + greedyMark, longest
}

func (t *translator) quantifier() string {
	if r := t.next(); r != '{' {
		return string(r)
	}
	inside, rest, closed := strings.Cut(t.rest, "}")
	first, second, _ := strings.Cut(inside, ",")
	low, err1 := strconv.ParseUint(first, 10, 8)
	high, err2 := strconv.ParseUint(cmp.Or(second, strconv.Itoa(maxRepeat)), 10, 8)
	switch t.rest = rest; {
	case !closed:
		t.fail("braces {} not balanced")
	case err1 != nil || err2 != nil || low > high:
		t.fail("invalid repetition count(s)")
	}
	return "{" + inside + "}"
}

const (
	wordStart = `(?<![` + wordClass + `])(?=[` + wordClass + `])`
	wordEnd   = `(?<=[` + wordClass + `])(?![` + wordClass + `])`
)

var wordAssertions = [...][2]string{
	{`\m`, wordStart}, {`[[:<:]]`, wordStart}, {`\M`, wordEnd}, {`[[:>:]]`, wordEnd},
	{`\y`, `(?:` + wordStart + `|` + wordEnd + `)`}, {`\Y`, `(?!` + wordStart + `|` + wordEnd + `)`},
}

func (t *translator) assertion() string {
	switch {
	case t.AnchorAtLines && (t.rest[0] == '^' || t.rest[0] == '$'):
		return "(?m:" + string(t.next()) + ")"
	case t.accept("^") || t.accept(`\A`):
		return `\A`
	case t.accept("$") || t.accept(`\Z`):
		return `\z`
	}
	for _, pair := range wordAssertions {
		if t.accept(pair[0]) {
			t.backtracks = true
			return pair[1]
		}
	}
	for _, opening := range [...]string{"(?=", "(?!", "(?<=", "(?<!"} {
		if t.accept(opening) {
			t.backtracks = true
			t.lookarounds++
			inside, _ := t.group()
			t.lookarounds--
			return opening + inside
		}
	}
	return ""
}

// group reads up to and including a closing parenthesis.
func (t *translator) group() (string, greed) {
	if t.depth++; t.depth > maxNesting {
		t.fail("regular expression is too complex")
	}
	inside, preference := t.alternatives()
	if t.depth--; !t.accept(")") {
		t.fail("parentheses () not balanced")
	}
	return inside + ")", preference
}

func (t *translator) atom() (string, greed) {
	switch r := t.next(); {
	case r == '(' && (t.accept("?:") || t.lookarounds > 0):
		inside, preference := t.group()
		return "(?:" + inside, preference
	case r == '(':
		t.groups++
		number := t.groups
		inside, preference := t.group()
		t.closed = append(t.closed, number)
		if t.relaxes {
			t.sources[number] = inside
		}
		return "(" + inside, preference
	case r == '.' && t.StopAtLines:
		return `[^\n]`, indifferent
	case r == '.':
		return `(?s:.)`, indifferent
	case r == '[':
		return t.bracket(), indifferent
	case r == '\\':
		return t.escapedAtom(), indifferent
	default:
		return literal(r), indifferent
	}
}

func literal(r rune) string {
	if r < utf8.RuneSelf && !unicode.IsLetter(r) {
		return fmt.Sprintf(`\x%02x`, r)
	}
	return string(r)
}
