package regex

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/pail/pail/internal/sqlerr"
)

// backtracker runs back references and lookaround. Its engine stops at the first
// way to match, so it asks again for a longer or a shorter one until there is none.
type backtracker struct {
	source     string
	preference greed
	first      *regexp2.Regexp
	// better finds, by the characters in a match, a preferred one that starts where the search does.
	better map[int]*regexp2.Regexp
	// relaxed is set if there are back references. See reachesEnd.
	relaxed func() (*regexp2.Regexp, error)
}

func newBacktracker(source string, preference greed) (*backtracker, error) {
	first, err := compileBacktracking(source)
	return &backtracker{source: source, preference: preference, first: first, better: map[int]*regexp2.Regexp{}}, err
}

func compileBacktracking(source string) (*regexp2.Regexp, error) {
	const stackSlots = 1 << 24
	engine, err := regexp2.Compile(source, regexp2.OptionMaxBacktrackingStackSize(stackSlots))
	if err != nil {
		return nil, invalid("regular expression is too complex")
	}
	return engine, nil
}

// findAny returns a match that starts at the first place where one does. It may not be the preferred one.
func (b *backtracker) findAny(ctx context.Context, s string, from int) (Match, error) {
	m, err := search(ctx, b.first, s, from)
	if m != nil && b.relaxed != nil && m[0] == len(s) && from < len(s) {
		if reached, err := b.reachesEnd(ctx, s, from); !reached {
			return nil, err
		}
	}
	return m, err
}

func (b *backtracker) find(ctx context.Context, s string, from int) (Match, error) {
	best, err := b.findAny(ctx, s, from)
	for best != nil && (b.preference == longest && best[1] < len(s) || b.preference == shortest && best[1] > best[0]) {
		engine, err := b.betterThan(utf8.RuneCountInString(s[best[0]:best[1]]))
		if err != nil {
			return nil, err
		}
		next, err := search(ctx, engine, s, best[0])
		if next == nil {
			return best, err
		}
		best = next
	}
	return best, err
}

// reachesEnd reports whether PostgreSQL would find an empty match at the end of s. PostgreSQL first looks for a
// candidate, reading each back reference as its group's pattern. If the candidate is no match, it resumes one
// character later, but gives up if that is the end of the text.
func (b *backtracker) reachesEnd(ctx context.Context, s string, from int) (bool, error) {
	relaxed, err := b.relaxed()
	for err == nil && from < len(s) {
		var end Match
		if end, err = search(ctx, relaxed, s, from); end == nil || end[0] == len(s) {
			return err == nil, err
		}
		_, size := utf8.DecodeRuneInString(s[end[0]:])
		from = end[0] + size
	}
	return false, err
}

// compileRelaxed returns the engine that finds where the first candidate ends.
func compileRelaxed(source string, flags Flags) (*regexp2.Regexp, error) {
	t := translator{Flags: flags, rest: source, relaxes: true, sources: map[int]string{}}
	root, err := t.run()
	if err != nil {
		return nil, err
	}
	return compileBacktracking(`(?<=\G(?s:.)*?(?:` + expression(root.text, t.IgnoreCase) + `))`)
}

func (b *backtracker) betterThan(length int) (engine *regexp2.Regexp, err error) {
	const mostKept = 256
	if engine = b.better[length]; engine != nil {
		return engine, nil
	}
	if len(b.better) == mostKept {
		clear(b.better)
	}
	source := fmt.Sprintf(`\G(?:%s)(?<=\G(?s:.){%d,})`, b.source, length+1)
	if b.preference == shortest {
		source = fmt.Sprintf(`\G(?:%s)(?<=\G(?s:.){0,%d})`, b.source, length-1)
	}
	b.better[length], err = compileBacktracking(source)
	return b.better[length], err
}

// search runs the backtracking engine, which takes no context and stops only at a timeout. So a search that
// outlasts a short timeout starts over on another goroutine, and a canceled query returns without waiting for it.
func search(ctx context.Context, engine *regexp2.Regexp, s string, from int) (Match, error) {
	const firstSlice, lastSlice = 100 * time.Millisecond, 30 * time.Second
	engine.MatchTimeout = firstSlice
	found, err := engine.FindStringMatchStartingAt(s, from)
	for slice := 4 * firstSlice; errors.Is(err, regexp2.ErrMatchTimeout) && slice <= lastSlice; slice *= 4 {
		engine.MatchTimeout = slice
		select {
		case outcome := <-searchAside(engine, strings.Clone(s), from):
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

func searchAside(engine *regexp2.Regexp, s string, from int) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() { done <- o }()
		defer sqlerr.Recover(&o.err)
		o.found, o.err = engine.FindStringMatchStartingAt(s, from)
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
