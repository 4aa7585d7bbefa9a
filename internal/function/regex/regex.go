// Package regex runs PostgreSQL's regular expressions: in linear time, unless they need backtracking.
package regex

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/sqlerr"
)

// Flags are the options of a regular expression.
type Flags struct {
	Global     bool
	IgnoreCase bool
	// StopAtLines keeps . and [^...] from matching a newline, and AnchorAtLines lets ^ and $ match at one.
	StopAtLines, AnchorAtLines bool
	Expanded                   bool
	// Syntax is 0 for advanced expressions, or else the flag b, e or q.
	Syntax rune
}

// ParseFlags reads the letters that functions take.
func ParseFlags(letters string) (f Flags, _ error) {
	for _, letter := range letters {
		if letter == 'g' {
			f.Global = true
		} else if !f.set(letter) {
			return f, sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, letter)
		}
	}
	return f, nil
}

func (f *Flags) set(letter rune) bool {
	switch letter {
	case 'b', 'e', 'q':
		f.Syntax = letter
	case 'c', 'i':
		f.IgnoreCase = letter == 'i'
	case 'm', 'n', 'p', 's', 'w':
		f.StopAtLines, f.AnchorAtLines = letter != 's' && letter != 'w', letter != 's' && letter != 'p'
	case 't', 'x':
		f.Expanded = letter == 'x'
	default:
		return false
	}
	return true
}

// Regex is a compiled expression, for one goroutine.
type Regex struct {
	groups int
	// search finds a match, and resume does so after one character that is only context.
	search, resume *regexp.Regexp
	// divide, if set, shares a shortest match among the groups, which may themselves be greedy.
	divide       *regexp.Regexp
	backtracking *backtracker
	// resolver is set if there are back references.
	resolver *resolver
	// automaton is nil until Matches has been called often enough to repay building it. So is finder, for Find.
	automaton *automaton
	asked     int
	finder    *finder
	searches  int
	// bounds is the memory of the match that the finder returned last.
	bounds []int

	root         *node
	divider      divider
	innerAnchors bool
	// uncertainEnd is set if the engine's match may be another than the preferred one that starts there.
	uncertainEnd bool
	// checked is set at the first match, by check. The other two say what the divider must then correct.
	checked, correctsEnd, correctsGroups bool
}

// often is how many texts repay the building of an automaton.
const often = 64

// Compile checks and translates an expression.
func Compile(source string, flags Flags) (*Regex, error) {
	t := translator{Flags: flags, rest: source}
	root, err := t.run()
	if err != nil {
		return nil, err
	}
	r := &Regex{groups: t.groups, root: root, divider: divider{ignoreCase: t.IgnoreCase}, innerAnchors: t.innerAnchors}
	preference, asWritten := root.preference, expression(root.text, t.IgnoreCase)
	searched := asWritten
	if preference == shortest {
		searched = expression(strings.ReplaceAll(root.text, greedyMark, "?"), t.IgnoreCase)
	}
	if !t.backtracks && r.compileLinear(searched, asWritten, preference, t.anchored) == nil {
		r.uncertainEnd = preference == shortest
		return r, nil
	}
	// Asking the engine for a better match could take exponential time if it is large counts that led here.
	if !t.hasChoices || !t.backtracks {
		preference, r.uncertainEnd = indifferent, t.hasChoices || t.variableCounts > 1
	}
	r.search, r.divide = nil, nil
	if r.backtracking, err = newBacktracker(asWritten, preference); t.refers && err == nil {
		r.resolver, err = newResolver(source, flags)
	}
	return r, err
}

func (r *Regex) compileLinear(searched, asWritten string, preference greed, anchored bool) (err error) {
	compile := func(expression string) *regexp.Regexp {
		compiled, failure := regexp.Compile(expression)
		if err = cmp.Or(err, failure); failure == nil && preference != shortest {
			compiled.Longest()
		}
		return compiled
	}
	if r.search = compile(searched); anchored {
		r.resume = compile(`(?s:.)(` + searched + `)`)
	}
	if searched != asWritten && r.groups > 0 {
		r.divide = compile(`\A(?:` + asWritten + `)\z`)
	}
	return err
}

// Groups is the number of capturing groups.
func (r *Regex) Groups() int { return r.groups }

// Matches reports whether s has a match.
func (r *Regex) Matches(ctx context.Context, s string) (_ bool, err error) {
	if r.resolver != nil {
		m, err := r.resolver.find(ctx, r.backtracking, s, 0, indifferent)
		return m != nil, err
	}
	if r.search == nil {
		m, err := search(ctx, r.backtracking.first, s, 0)
		return m != nil, err
	}
	if r.asked++; r.asked == often {
		if r.automaton, err = newAutomaton(r.search.String()); err != nil {
			return false, err
		}
	}
	if r.automaton != nil {
		if verdict := r.automaton.run(s); verdict != undecided {
			return verdict == matched, nil
		}
	}
	return r.search.MatchString(s), nil
}

// Match holds the start and end, in bytes, of a match and then of each group; -1 for a group that took no part.
type Match []int

// Group returns the text of the whole match, for 0, or of a group.
func (m Match) Group(s string, n int) (text string, ok bool) {
	if 2*n >= len(m) || m[2*n] < 0 {
		return "", false
	}
	return s[m[2*n]:m[2*n+1]], true
}

func (m Match) shifted(by int) Match {
	for i := range m {
		if m[i] >= 0 {
			m[i] += by
		}
	}
	return m
}

func (m Match) clearGroups() {
	for i := 2; i < len(m); i++ {
		m[i] = -1
	}
}

// following returns the byte after the character at a byte. The end of the text counts as a character.
func following(s string, at int) int {
	_, size := utf8.DecodeRuneInString(s[at:])
	return at + max(size, 1)
}

// findLinear is find for an expression that needs no backtracking.
func (r *Regex) findLinear(s string, from int) (m Match) {
	if r.searches++; r.searches == often {
		r.finder = newFinder(r.search.String(), r.root.preference == shortest)
	}
	if r.finder != nil {
		start, slots := len(r.bounds), 2*(r.search.NumSubexp()+1)
		r.bounds = slices.Grow(r.bounds, slots)[:start+slots]
		switch m = r.bounds[start:]; r.finder.find(s, from, m) {
		case matched:
			return m
		case failed:
			return nil
		}
	}
	if from == 0 || r.resume == nil {
		return Match(r.search.FindStringSubmatchIndex(s[from:])).shifted(from)
	}
	_, size := utf8.DecodeLastRuneInString(s[:from])
	if found := r.resume.FindStringSubmatchIndex(s[from-size:]); found != nil {
		return Match(found[2:]).shifted(from - size)
	}
	return nil
}

// check finds out where the engine could give another answer than PostgreSQL.
func (r *Regex) check() {
	ignoreCase := r.divider.ignoreCase
	switch {
	case !r.uncertainEnd:
	case r.search != nil:
		r.correctsEnd = !orderOf(r.search.String()).shortestFirst
	default:
		r.correctsEnd = !r.root.order(ignoreCase).follows(r.root.preference)
	}
	// divide sees the match without the text around it, which would mislead an inner anchor.
	r.correctsGroups = r.groups > 0 && (r.correctsEnd || r.divide != nil && r.innerAnchors || !r.root.dividesLikePerl(ignoreCase))
	r.checked = true
}

// correct has the divider set the end of a match, or its groups, or both.
func (r *Regex) correct(ctx context.Context, s string, m Match, withGroups bool) error {
	d := &r.divider
	if d.begin(ctx, s); r.correctsEnd {
		m[1] = max(d.preferredEnd(r.root, m[0], r.root.preference), m[0])
	}
	if withGroups && r.correctsGroups {
		m.clearGroups()
		d.match = m
		d.divide(r.root, m[0], m[1])
	}
	return d.finish(nil)
}

// find returns the first match that starts at a byte or later, or nil.
func (r *Regex) find(ctx context.Context, s string, from int, withGroups bool) (m Match, err error) {
	switch {
	case r.search != nil:
		m = r.findLinear(s, from)
	case r.resolver != nil:
		return r.resolver.find(ctx, r.backtracking, s, from, r.root.preference)
	default:
		m, err = r.backtracking.find(ctx, s, from)
	}
	if m == nil || err != nil {
		return nil, err
	}
	if !r.checked {
		r.check()
	}
	if r.correctsEnd || withGroups && r.correctsGroups {
		if err := r.correct(ctx, s, m, withGroups); err != nil {
			return nil, err
		}
	} else if withGroups && r.divide != nil {
		if divided := r.divide.FindStringSubmatchIndex(s[m[0]:m[1]]); divided != nil {
			return Match(divided).shifted(m[0]), nil
		}
	}
	return m, nil
}

// Find gives visit the matches from a byte on, until it returns false. They do not overlap, and each is valid until
// the next. Without withGroups, only the bounds of the whole match can be relied on.
func (r *Regex) Find(ctx context.Context, s string, from int, withGroups bool, visit func(Match) bool) error {
	for from <= len(s) {
		r.bounds = r.bounds[:0]
		m, err := r.find(ctx, s, from, withGroups)
		if m == nil || !visit(m) {
			return err
		}
		if from = m[1]; m[0] == m[1] {
			from = following(s, from)
		}
	}
	return nil
}
