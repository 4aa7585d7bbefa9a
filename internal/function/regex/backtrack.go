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

// searchLimit is about how long one search may take.
const searchLimit = 25 * time.Second

func tooMuchBacktracking() error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "regular expression failed: it needs too much backtracking")
}

// backtracker runs what package regexp cannot. Its engine stops at the first
// way to match, so it asks again for a longer or a shorter one until there is none.
type backtracker struct {
	source     string
	preference greed
	first      *regexp2.Regexp
	// better finds, by the characters in a match, a preferred one that starts where the search does.
	better map[int]*regexp2.Regexp
}

func newBacktracker(source string, preference greed) (*backtracker, error) {
	first, err := compileBacktracking(source)
	return &backtracker{source: source, preference: preference, first: first, better: map[int]*regexp2.Regexp{}}, err
}

func compileBacktracking(source string) (*regexp2.Regexp, error) {
	const stackSlots = 1 << 24
	engine, err := regexp2.Compile(source, regexp2.OptionMaxBacktrackingStackSize(stackSlots))
	if err != nil {
		return nil, tooComplex()
	}
	return engine, nil
}

func (b *backtracker) find(ctx context.Context, s string, from int) (Match, error) {
	best, err := search(ctx, b.first, s, from)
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
		return nil, tooMuchBacktracking()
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
