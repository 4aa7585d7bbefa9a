// Package regex runs PostgreSQL's regular expressions: in linear time, unless they need backtracking.
package regex

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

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
	backtracking *regexp2.Regexp
}

// Compile checks and translates an expression.
func Compile(source string, flags Flags) (*Regex, error) {
	t := translator{Flags: flags, rest: source}
	translated, preference, err := t.run()
	if err != nil {
		return nil, err
	}
	r, asWritten := &Regex{groups: t.groups}, strings.ReplaceAll(translated, greedyMark, "")
	searched := asWritten
	if preference == shortest {
		searched = strings.ReplaceAll(translated, greedyMark, "?")
	}
	if !t.backtracks && r.compileLinear(searched, asWritten, preference, t.anchored) == nil {
		return r, nil
	}
	const stackSlots = 1 << 24
	r.search = nil
	if r.backtracking, err = regexp2.Compile(asWritten, regexp2.OptionMaxBacktrackingStackSize(stackSlots)); err != nil {
		return nil, invalid("regular expression is too complex")
	}
	return r, nil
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
func (r *Regex) Matches(ctx context.Context, s string) (bool, error) {
	if r.search != nil {
		return r.search.MatchString(s), nil
	}
	m, err := r.Find(ctx, s, 0)
	return m != nil, err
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

// Find returns the first match that starts at a byte or later, or nil.
func (r *Regex) Find(ctx context.Context, s string, from int) (m Match, _ error) {
	switch {
	case r.search == nil:
		return r.backtrack(ctx, s, from)
	case from == 0 || r.resume == nil:
		m = Match(r.search.FindStringSubmatchIndex(s[from:])).shifted(from)
	default:
		_, size := utf8.DecodeLastRuneInString(s[:from])
		if found := r.resume.FindStringSubmatchIndex(s[from-size:]); found != nil {
			m = Match(found[2:]).shifted(from - size)
		}
	}
	if m != nil && r.divide != nil {
		if divided := r.divide.FindStringSubmatchIndex(s[m[0]:m[1]]); divided != nil {
			return Match(divided).shifted(m[0]), nil
		}
	}
	return m, nil
}

// FindAll returns up to limit matches, which do not overlap. A negative limit is none.
func (r *Regex) FindAll(ctx context.Context, s string, from, limit int) (all []Match, _ error) {
	for from <= len(s) && len(all) != limit {
		m, err := r.Find(ctx, s, from)
		if m == nil {
			return all, err
		}
		if all, from = append(all, m), m[1]; m[0] == m[1] {
			_, size := utf8.DecodeRuneInString(s[from:])
			from += max(size, 1)
		}
	}
	return all, nil
}

// backtrack searches with the engine that only a timeout can stop. A search
// that takes long starts over on a goroutine, which a cancel need not wait for.
func (r *Regex) backtrack(ctx context.Context, s string, from int) (Match, error) {
	const firstSlice, lastSlice = 100 * time.Millisecond, 30 * time.Second
	r.backtracking.MatchTimeout = firstSlice
	found, err := r.backtracking.FindStringMatchStartingAt(s, from)
	for slice := 4 * firstSlice; errors.Is(err, regexp2.ErrMatchTimeout) && slice <= lastSlice; slice *= 4 {
		r.backtracking.MatchTimeout = slice
		select {
		case outcome := <-r.searchAside(strings.Clone(s), from):
			found, err = outcome.found, outcome.err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidRegularExpression, "regular expression failed: it needs too much backtracking")
	}
	return fromBacktracking(found), nil
}

type outcome struct {
	found *regexp2.Match
	err   error
}

func (r *Regex) searchAside(s string, from int) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() { done <- o }()
		defer sqlerr.Recover(&o.err)
		o.found, o.err = r.backtracking.FindStringMatchStartingAt(s, from)
	}()
	return done
}

func fromBacktracking(found *regexp2.Match) (m Match) {
	if found == nil {
		return nil
	}
	for _, group := range found.Groups() {
		if len(group.Captures) == 0 {
			m = append(m, -1, -1)
		} else {
			start, length := group.ByteRange()
			m = append(m, start, start+length)
		}
	}
	return m
}
