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
	// These enclose each lookaround and word boundary, which package regexp cannot parse.
	lookaroundStart, lookaroundEnd = "\x02", "\x03"

	maxRepeat  = 255
	maxNesting = 500
)

func invalid(reason string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

func tooComplex() error { return invalid("regular expression is too complex") }

// translator rewrites an expression in the syntax that both engines share. It keeps its first error.
type translator struct {
	// refers is set by a back reference.
	refers bool
	// sources, if set, collects the groups' patterns, and each back reference is translated as its group's.
	sources map[int]string
	Flags
	rest string
	err  error

	groups      int
	closed      []int
	depth       int
	lookarounds int // open ones, in which nothing captures
	backtracks  bool
	anchored    bool
	// innerAnchors is set by an anchor that is neither the first nor the last thing in the expression.
	innerAnchors bool
	// hasChoices is set if a first match may well not be the preferred one.
	hasChoices bool
	// variableCounts is the number of quantifiers other than {n}.
	variableCounts int
	// copied is how many bytes of sources the back references have repeated.
	copied int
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

func (t *translator) run() (*node, error) {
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
	root := t.alternatives()
	if t.rest != "" {
		t.fail("parentheses () not balanced")
	}
	return root, t.err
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

func (t *translator) alternatives() *node {
	var branches, pieces []*node
	for t.skipComments(); t.rest != "" && t.rest[0] != ')'; t.skipComments() {
		if t.accept("|") {
			branches, pieces, t.hasChoices = append(branches, newSequence(pieces)), nil, true
		} else {
			pieces = append(pieces, t.piece(t.depth == 0 && pieces == nil))
		}
	}
	if branches == nil {
		return newSequence(pieces)
	}
	return join(choice, append(branches, newSequence(pieces)))
}

func (t *translator) atQuantifier() bool {
	t.skipComments()
	return t.rest != "" && (strings.IndexByte("*+?", t.rest[0]) >= 0 || len(t.rest) > 1 && t.rest[0] == '{' && t.rest[1]-'0' <= 9)
}

// piece reads an assertion, or an atom with any quantifier.
func (t *translator) piece(isFirst bool) *node {
	if t.atQuantifier() {
		t.fail("quantifier operand invalid")
		return &node{}
	}
	if assertion := t.assertion(); assertion != "" {
		t.anchored, t.innerAnchors = true, t.innerAnchors || !isFirst && t.rest != ""
		return &node{text: assertion}
	}
	atom := t.atom()
	if !t.atQuantifier() {
		return atom
	}
	quantifier, least, most := t.quantifier()
	lazy := t.accept("?")
	isFixed := quantifier[0] == '{' && !strings.Contains(quantifier, ",")
	// PostgreSQL forgets the preference of {1,1} on a group that has none itself and ends its alternative.
	if least == 1 && most == 1 && atom.preference == indifferent && atom.shape != plain && atom.shape != reference {
		t.skipComments()
		isFixed = isFixed || t.rest == "" || t.rest[0] == '|' || t.rest[0] == ')'
	}
	if isFixed {
		return newRepetition(atom, atom.text+quantifier, least, most, indifferent)
	}
	if t.variableCounts++; lazy {
		t.hasChoices = true
		return newRepetition(atom, strings.ReplaceAll(atom.text, greedyMark, "?")+quantifier+"?", least, most, shortest)
	}
	t.hasChoices = t.hasChoices || quantifier == "?"
	return newRepetition(atom, atom.text+quantifier+greedyMark, least, most, longest)
}

func (t *translator) quantifier() (text string, least, most int) {
	switch t.next() {
	case '*':
		return "*", 0, unbounded
	case '+':
		return "+", 1, unbounded
	case '?':
		return "?", 0, 1
	}
	inside, rest, closed := strings.Cut(t.rest, "}")
	first, second, isRange := strings.Cut(inside, ",")
	low, err1 := strconv.ParseUint(first, 10, 8)
	high, err2 := strconv.ParseUint(cmp.Or(second, strconv.Itoa(maxRepeat)), 10, 8)
	switch t.rest = rest; {
	case !closed:
		t.fail("braces {} not balanced")
	case err1 != nil || err2 != nil || low > high:
		t.fail("invalid repetition count(s)")
	}
	switch {
	case !isRange:
		return fmt.Sprintf("{%d}", low), int(low), int(low)
	case second == "":
		return fmt.Sprintf("{%d,}", low), int(low), unbounded
	}
	return fmt.Sprintf("{%d,%d}", low, high), int(low), int(high)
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
			return t.markLookaround(pair[1])
		}
	}
	for _, opening := range [...]string{"(?=", "(?!", "(?<=", "(?<!"} {
		if t.accept(opening) {
			t.backtracks = true
			t.lookarounds++
			inside := t.group()
			t.lookarounds--
			return t.markLookaround(opening + inside.text + ")")
		}
	}
	return ""
}

func (t *translator) markLookaround(text string) string {
	if t.lookarounds > 0 {
		return text
	}
	return lookaroundStart + text + lookaroundEnd
}

// group reads up to and including a closing parenthesis.
func (t *translator) group() *node {
	if t.depth++; t.depth > maxNesting {
		t.fail("regular expression is too complex")
	}
	inside := t.alternatives()
	if t.depth--; !t.accept(")") {
		t.fail("parentheses () not balanced")
	}
	return inside
}

func (t *translator) atom() *node {
	switch r := t.next(); {
	case r == '(' && (t.accept("?:") || t.lookarounds > 0):
		group := join(sequence, []*node{t.group()})
		group.text = "(?:" + group.text + ")"
		return group
	case r == '(':
		t.groups++
		n := &node{shape: capture, group: t.groups}
		inside := t.group()
		t.closed = append(t.closed, n.group)
		if t.sources != nil {
			t.sources[n.group] = inside.text
		}
		n.text, n.preference, n.mixed, n.parts = "("+inside.text+")", inside.preference, inside.mixed, []*node{inside}
		n.refers = inside.refers
		return n
	case r == '.' && t.StopAtLines:
		return &node{text: `[^\n]`}
	case r == '.':
		return &node{text: `(?s:.)`}
	case r == '[':
		return &node{text: t.bracket()}
	case r == '\\':
		return t.escapedAtom()
	default:
		return &node{text: literal(r)}
	}
}

func literal(r rune) string {
	if r < utf8.RuneSelf && !unicode.IsLetter(r) {
		return fmt.Sprintf(`\x%02x`, r)
	}
	return string(r)
}
