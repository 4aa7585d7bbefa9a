package regex

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	wordClass  = `\p{L}\p{Nd}_`
	spaceClass = "\\t-\\r \u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000"
)

var namedClasses = map[string]string{
	"alnum": `\p{L}\p{Nd}`, "alpha": `\p{L}`, "ascii": `\x00-\x7f`, "blank": `\t `, "cntrl": `\p{Cc}`, "digit": `0-9`,
	"graph": `\p{L}\p{M}\p{N}\p{P}\p{S}`, "lower": `\p{Ll}`, "print": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`, "punct": `\p{P}\p{S}`,
	"space": spaceClass, "upper": `\p{Lu}`, "word": wordClass, "xdigit": `0-9A-Fa-f`,
}

// classEscape reads the letter of \d, \s or \w, or of their complements.
func (t *translator) classEscape() (class string, negated bool) {
	if t.rest == "" || t.Syntax == 'e' {
		return "", false
	}
	if i := strings.IndexByte("dswDSW", t.rest[0]); i >= 0 {
		t.next()
		return [...]string{"0-9", spaceClass, wordClass}[i%3], i >= 3
	}
	return "", false
}

func (t *translator) escapedAtom() *node {
	if class, negated := t.classEscape(); negated {
		return &node{text: "[^" + class + "]"}
	} else if class != "" {
		return &node{text: "[" + class + "]"}
	}
	digits := t.rest[:len(t.rest)-len(strings.TrimLeft(t.rest, "0123456789"))]
	if n, _ := strconv.Atoi(digits); n > 0 && digits[0] != '0' && (n < 10 || n <= t.groups) && t.Syntax != 'e' {
		if t.accept(digits); !slices.Contains(t.closed, n) || t.lookarounds > 0 {
			t.fail("invalid backreference number")
		}
		return t.reference(n)
	}
	return &node{text: literal(t.escapedCharacter())}
}

var withoutAnchors = strings.NewReplacer(`\A`, "", `\z`, "", "(?m:^)", "", "(?m:$)", "")

func (t *translator) reference(group int) *node {
	const mostCopied = 1 << 22
	t.backtracks, t.refers = true, true
	text := `\` + strconv.Itoa(group)
	if t.sources != nil {
		// The group's assertions need not hold where its text is repeated.
		text = withoutAnchors.Replace(lookaround.ReplaceAllString(t.sources[group], ""))
		if t.copied += len(text); t.copied > mostCopied {
			t.fail("regular expression is too complex")
		}
	}
	return &node{shape: reference, text: "(?:" + text + ")", refers: true, group: group, least: 1, most: 1}
}

func (t *translator) escapedCharacter() rune {
	if t.rest != "" && t.rest[0]-'0' < 8 && t.Syntax != 'e' {
		return t.code(8, 1, 3)
	}
	empty := t.rest == ""
	r := t.next()
	switch i := strings.IndexRune("abBefnrtv", r); {
	case empty:
	case t.Syntax == 'e' || !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return r
	case i >= 0:
		return rune("\a\b\\\x1b\f\n\r\t\v"[i])
	case r == 'c' && t.rest != "":
		return t.next() & 0x1f
	case r == 'u':
		return t.code(16, 4, 4)
	case r == 'U':
		return t.code(16, 8, 8)
	case r == 'x':
		return t.code(16, 1, 8)
	}
	t.fail(`invalid escape \ sequence`)
	return 0
}

func (t *translator) code(base, fewest, most int) rune {
	for n := min(most, len(t.rest)); n >= fewest; n-- {
		if code, err := strconv.ParseUint(t.rest[:n], base, 32); err == nil && code >= math.MaxInt32 {
			break
		} else if err == nil {
			t.rest = t.rest[n:]
			return rune(code)
		}
	}
	t.fail(`invalid escape \ sequence`)
	return 0
}

// bracket reads what follows an opening bracket.
func (t *translator) bracket() string {
	out := "["
	if t.accept("^") {
		if out += "^"; t.StopAtLines {
			out += `\n`
		}
	}
	for first := true; first || !t.accept("]"); first = false {
		if t.rest == "" {
			t.fail("brackets [] not balanced")
			break
		}
		class, low := t.bracketItem()
		switch {
		case len(t.rest) > 1 && t.rest[1] != ']' && t.accept("-"):
			otherClass, high := t.bracketItem()
			if class+otherClass != "" || high < low {
				t.fail("invalid character range")
			}
			out += literal(low) + "-" + literal(high)
		case class != "":
			out += class
		default:
			out += literal(low)
		}
	}
	return out + "]"
}

// bracketItem reads a class or one character.
func (t *translator) bracketItem() (class string, r rune) {
	switch {
	case t.accept("[:"):
		name := t.until(":]")
		if t.IgnoreCase && (name == "lower" || name == "upper") {
			name = "alpha"
		}
		if class = namedClasses[name]; class == "" {
			t.fail("invalid character class")
		}
		return class, 0
	case t.accept("[."):
		return "", t.collatingElement(".]")
	case t.accept("[="):
		return "", t.collatingElement("=]")
	case t.Syntax == 'b' || t.Syntax == 'e' || !t.accept(`\`):
		return "", t.next()
	}
	before := t.rest
	if class, negated := t.classEscape(); negated {
		return `\` + before[:1], 0
	} else if class != "" {
		return class, 0
	}
	return "", t.escapedCharacter()
}

func (t *translator) until(end string) string {
	text, rest, found := strings.Cut(t.rest, end)
	if t.rest = rest; !found {
		t.fail("brackets [] not balanced")
	}
	return text
}

func (t *translator) collatingElement(end string) rune {
	name := t.until(end)
	r, size := utf8.DecodeRuneInString(name)
	if size == 0 || size != len(name) {
		t.fail("invalid collating element")
	}
	return r
}
