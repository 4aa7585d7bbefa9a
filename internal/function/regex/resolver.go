package regex

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// resolver finds PostgreSQL's match of an expression that has back references.
//
// PostgreSQL tries the ways to cut a sequence or a repetition in the order that the divider prefers, and takes the
// first whose references hold. Unlike Perl, it never asks a part for another way to divide the same text. So each of
// its matches is one of Perl's too, and the backtracking engine can say where one might start.
type resolver struct {
	divider
	// root has each reference's text replaced by its group's pattern, so its machines accept all that might match.
	root *node
	// candidate is root after any text.
	candidate *node
}

func newResolver(source string, flags Flags) (*resolver, error) {
	t := translator{Flags: flags, rest: source, sources: map[int]string{}}
	root, err := t.run()
	r := &resolver{root: root, candidate: &node{text: `(?s:.)*(?:` + root.text + `)`}}
	r.ignoreCase, r.patience, r.match = t.IgnoreCase, searchLimit, make(Match, 2*(t.groups+1))
	return r, err
}

// find returns the first match that starts at a byte or later, or nil. Of those that start there, it returns the
// longest, the shortest or any.
func (r *resolver) find(ctx context.Context, starts *backtracker, s string, from int, preference greed) (Match, error) {
	r.begin(ctx, s)
	parts := []*node{r.root}
	if r.root.shape == sequence {
		parts = r.root.parts
	}
	for at := from; at <= len(s) && r.err == nil; {
		m, err := search(ctx, starts.first, s, at)
		if m == nil {
			return nil, r.finish(err)
		}
		start := m[0]
		if start == len(s) && from < len(s) && !r.reachesEnd(from) {
			break
		}
		m[1] = nowhere
		r.match.clearGroups()
		r.cut(parts, start, &goal{low: start, high: len(s), preference: preference, best: m})
		if m[1] != nowhere && r.err == nil {
			return m, r.finish(nil)
		}
		at = following(s, start)
		r.stopped(len(s))
	}
	return nil, r.finish(nil)
}

// reachesEnd reports whether PostgreSQL would find an empty match at the end of the text. It looks for the candidate
// that ends first. If that is no match, it resumes one character later, but gives up if that is the end of the text.
func (r *resolver) reachesEnd(from int) bool {
	for from < len(r.text) {
		end := r.preferredEnd(r.candidate, from, shortest)
		if end == nowhere || end == len(r.text) {
			return true
		}
		from = following(r.text, end)
	}
	return false
}

// goal is where a sequence may end: from low to high.
type goal struct {
	low, high  int
	preference greed
	// best, if set, takes the end and the groups of each match, after which only a preferred one will do.
	best Match
}

// reach notes a match, and reports whether there can be no better one.
func (g *goal) reach(end int, groups Match) bool {
	if g.best == nil {
		return true
	}
	g.best[1] = end
	copy(g.best[2:], groups[2:])
	if g.preference == shortest {
		g.high = end - 1
	} else {
		g.low = end + 1
	}
	return g.low > g.high || g.preference == indifferent
}

// cut tries the ways to match some parts in a row, until the goal is met. If it never is, their groups stay unset.
func (r *resolver) cut(parts []*node, start int, g *goal) bool {
	if len(parts) == 0 {
		return g.reach(start, r.match)
	}
	part, low, preference := parts[0], start, parts[0].preference
	if len(parts) == 1 {
		low, preference = g.low, g.preference
	}
	for end := range r.ends(part, start, g.high, preference) {
		if end > g.high && preference == shortest || r.stopped(1) {
			break
		}
		if end < low || end > g.high || !r.resolve(part, start, end) {
			continue
		}
		if r.cut(parts[1:], end, g) {
			return true
		}
		if r.unset(part); len(parts) == 1 {
			break
		}
	}
	return false
}

// fits reports whether some parts in a row match the text from start to end, and if so sets their groups.
func (r *resolver) fits(parts []*node, start, end int) bool {
	return r.cut(parts, start, &goal{low: end, high: end, preference: shortest})
}

// resolve is fits for one node, and one of its ends.
func (r *resolver) resolve(n *node, start, end int) bool {
	switch {
	case !n.refers:
		r.divide(n, start, end)
	case n.shape == capture:
		if !r.fits(n.parts, start, end) {
			return false
		}
		r.match[2*n.group], r.match[2*n.group+1] = start, end
	case n.shape == choice:
		for i := range n.parts {
			if r.fits(n.parts[i:i+1], start, end) {
				return true
			}
		}
		return false
	case n.shape == sequence:
		return r.fits(n.parts, start, end)
	case n.shape == repetition:
		return r.repeats(n, start, end)
	}
	return true
}

func (r *resolver) unset(n *node) {
	if n.shape == capture {
		r.match[2*n.group], r.match[2*n.group+1] = -1, -1
	}
	for _, part := range n.parts {
		r.unset(part)
	}
}

// round is one of a repetition, with the end that was tried last.
type round struct{ start, end int }

// repeats cuts a text into rounds. Each begins with the atom's groups unset, so none depends on how another was divided.
func (r *resolver) repeats(n *node, start, end int) bool {
	atom := n.parts[0]
	if start == end && n.least == 0 {
		if atom.preference != shortest {
			r.fits(n.parts, start, end)
		}
		return true
	}
	// A state is a number of rounds and where they end. Once there are enough, only a limit tells the numbers apart.
	reached := map[[2]int]bool{}
	for rounds := []round{{start, nowhere}}; len(rounds) > 0 && r.err == nil; {
		count, state := len(rounds), len(rounds)
		if n.most == unbounded {
			state = min(count, n.least)
		}
		last := &rounds[count-1]
		r.unset(atom)
		last.end = r.nextEnd(atom, *last, end, func(at int) bool {
			if at == end {
				return count >= n.least
			}
			// A round may be empty only if the characters that are left are too few for the rounds that are required.
			return count != n.most && !reached[[2]int{state, at}] &&
				(at > last.start || count < n.least && n.least-count >= utf8.RuneCountInString(r.text[at:end]))
		})
		switch last.end {
		case end:
			return true
		case nowhere:
			rounds = rounds[:count-1]
		default:
			reached[[2]int{state, last.end}] = true
			rounds = append(rounds, round{last.end, nowhere})
		}
	}
	return false
}

// nextEnd returns the preferred end of a round that is allowed and has not been tried, or nowhere.
func (r *resolver) nextEnd(atom *node, last round, limit int, allowed func(end int) bool) int {
	for end := range r.ends(atom, last.start, limit, atom.preference) {
		tried := last.end != nowhere && (end == last.end || end < last.end == (atom.preference == shortest))
		if !tried && allowed(end) && r.resolve(atom, last.start, end) {
			return end
		}
	}
	return nowhere
}

// ends yields, in order of preference, where a match of n from start might end. For a node that is a reference
// or has none, each is certain.
func (r *resolver) ends(n *node, start, limit int, preference greed) iter.Seq[int] {
	return func(yield func(int) bool) {
		visit := yield
		if preference != shortest {
			n.ends = n.ends[:0]
			visit = func(end int) bool {
				n.ends = append(n.ends, end)
				return true
			}
		}
		if n.shape == reference {
			r.eachCopy(n, start, limit, visit)
		} else {
			r.eachEnd(n, start, limit, visit)
		}
		if preference == shortest {
			return
		}
		for _, end := range slices.Backward(n.ends) {
			if !yield(end) {
				return
			}
		}
	}
}

// eachCopy is eachEnd for a reference. If its group is unset, even \1* does not match.
func (r *resolver) eachCopy(n *node, at, limit int, visit func(end int) bool) {
	captured, isSet := r.match.Group(r.text, n.group)
	if !isSet || at > limit {
		return
	}
	if captured == "" {
		visit(at)
		return
	}
	for count := 0; (count < n.least || visit(at)) && count != n.most && !r.stopped(1+len(captured)/64); count++ {
		length := prefixLength(r.text[at:limit], captured, r.ignoreCase)
		if length == nowhere {
			return
		}
		at += length
	}
}

// prefixLength returns how many bytes a prefix takes up in s, or nowhere if s does not begin with it.
func prefixLength(s, prefix string, ignoreCase bool) (length int) {
	if strings.HasPrefix(s, prefix) {
		return len(prefix)
	}
	if !ignoreCase {
		return nowhere
	}
	for _, want := range prefix {
		got, size := utf8.DecodeRuneInString(s[length:])
		if size == 0 || unicode.ToLower(got) != unicode.ToLower(want) {
			return nowhere
		}
		length += size
	}
	return length
}
