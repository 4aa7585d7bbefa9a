package regex

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// divider divides a match among the groups by PostgreSQL's rules: from left to right, each part of a sequence takes
// the longest text, or the shortest, that lets the rest match. It is slower than the other engines, but
// linear too if there is no lookaround.
type divider struct {
	ignoreCase bool
	match      Match

	// These last from begin to finish. After an error, nothing matches.
	ctx  context.Context
	text string
	err  error
	// patience, if set, limits the time. The clock is first read after some work, since most texts need little.
	patience time.Duration
	deadline time.Time
	work     int
}

func (d *divider) begin(ctx context.Context, s string) {
	d.ctx, d.text, d.err, d.deadline, d.work = ctx, s, nil, time.Time{}, 0
}

// finish lets go of the text, and returns the first error.
func (d *divider) finish(err error) error {
	d.ctx, d.text = nil, ""
	return cmp.Or(d.err, err)
}

// stopped counts some work, and reports whether there is an error, such as that the query was canceled.
func (d *divider) stopped(work int) bool {
	const betweenChecks = 1 << 12
	if d.work += work; d.work >= betweenChecks && d.err == nil {
		d.work, d.err = 0, d.ctx.Err()
		switch {
		case d.patience == 0:
		case d.deadline.IsZero():
			d.deadline = time.Now().Add(d.patience)
		case time.Now().After(d.deadline):
			d.err = tooMuchBacktracking()
		}
	}
	return d.err != nil
}

// holds tests a lookaround at a byte of the text.
func (d *divider) holds(test *regexp2.Regexp, at int) bool {
	var found Match
	if !d.stopped(len(d.text)) {
		found, d.err = search(d.ctx, test, d.text, at)
	}
	return found != nil
}

// machineOf returns one of n's machines with no threads, or nil after an error.
func (d *divider) machineOf(n *node, backwards bool) *machine {
	m := &n.forward
	if backwards {
		m = &n.backward
	}
	if *m == nil && d.err == nil {
		*m, d.err = newMachine(d, n.text, backwards)
	}
	if d.err != nil {
		return nil
	}
	(*m).waiting = (*m).waiting[:0]
	return *m
}

// ends has an entry for each byte of a span and for its end: where a match that begins there ends, or nowhere.
// All places count from the span's start.
type ends []int32

const nowhere = -1

func noEnds(length int) ends { return slices.Repeat(ends{nowhere}, length+1) }

// onlyAt returns the ends of an expression that matches only at the end of a span.
func onlyAt(length int) ends {
	e := noEnds(length)
	e[length] = int32(length)
	return e
}

// divide sets the groups in n, which matches the text from start to end. So some way to divide it is always found,
// unless there is an error.
func (d *divider) divide(n *node, start, end int) {
	switch {
	case n.shape == plain:
	case n.shape == capture:
		d.match[2*n.group], d.match[2*n.group+1] = start, end
		d.divide(n.parts[0], start, end)
	case n.shape == choice:
		first := slices.IndexFunc(n.parts, func(part *node) bool { return d.matches(part, start, end) })
		if first >= 0 {
			d.divide(n.parts[first], start, end)
		}
	case n.shape == repetition && len(n.parts) == 1:
		d.divideRounds(n, start, end)
	default:
		d.divideSequence(n.parts, start, end)
	}
}

func (d *divider) matches(n *node, start, end int) bool {
	return d.scan(n, start, onlyAt(end-start), true)[0] != nowhere
}

func (d *divider) divideSequence(parts []*node, start, end int) {
	preferred, rest := make([]ends, len(parts)), onlyAt(end-start)
	for i, part := range slices.Backward(parts) {
		rest = d.scan(part, start, rest, true)
		preferred[i] = rest
	}
	at := 0
	for i, part := range parts {
		next := int(preferred[i][at])
		if next == nowhere {
			return
		}
		d.divide(part, start+at, start+next)
		at = next
	}
}

// divideRounds finds the last round of a repetition that may have none, since the groups keep only that one.
// No round is empty, except that a greedy atom matches an empty text once if it can.
func (d *divider) divideRounds(n *node, start, end int) {
	atom, length := n.parts[0], end-start
	if length == 0 {
		if atom.preference != shortest && d.matches(atom, start, end) {
			d.divide(atom, start, end)
		}
		return
	}
	// rounds[k] is for a round that at most k more may follow. Without a limit, one serves for all.
	var rounds []ends
	rest := onlyAt(length)
	if n.most == unbounded {
		rounds = append(rounds, d.scan(atom, start, d.scan(n, start, rest, true), false))
	}
	for range min(n.most, length) {
		rest = d.scan(atom, start, rest, false)
		rest[length] = int32(length)
		rounds = append(rounds, rest)
	}
	last := 0
	for k, at := len(rounds)-1, 0; at < length; k = max(k-1, 0) {
		if last, at = at, int(rounds[k][at]); at == nowhere {
			return
		}
	}
	d.divide(atom, start+last, end)
}

// eachEnd gives visit the ends of n's matches from start, up to a limit and shortest first, until it returns false.
func (d *divider) eachEnd(n *node, start, limit int, visit func(end int) bool) {
	m := d.machineOf(n, false)
	if m == nil {
		return
	}
	m.waiting = append(m.waiting, thread{pc: uint32(m.program.Start)})
	for at := start; at <= limit && len(m.waiting) > 0 && !d.stopped(len(m.waiting)); {
		next, size := utf8.DecodeRuneInString(d.text[at:])
		if m.step(m.moveTo(at, next)) != nowhere && !visit(at) {
			return
		}
		at += max(size, 1)
	}
}

// preferredEnd returns where the longest or the shortest match of n from start ends, or nowhere.
func (d *divider) preferredEnd(n *node, start int, preference greed) int {
	preferred := nowhere
	d.eachEnd(n, start, len(d.text), func(end int) bool {
		preferred = end
		return preference != shortest
	})
	return preferred
}

// scan finds, for each place in the span that begins at start, n's preferred match among those after which the rest
// matches. It reads the span backwards once. A thread sets out from each place where the rest matches, and the
// threads are kept in the order of n's preference, so the first to finish at a place is the one that counts.
func (d *divider) scan(n *node, start int, rest ends, mayBeEmpty bool) ends {
	found := noEnds(len(rest) - 1)
	m := d.machineOf(n, true)
	for at := len(rest) - 1; m != nil && at >= 0 && !d.stopped(1+len(m.waiting)); {
		before, size := utf8.DecodeLastRuneInString(d.text[:start+at])
		threads := m.moveTo(start+at, before)
		var fresh []thread
		if rest[at] != nowhere {
			fresh = []thread{{uint32(m.program.Start), int32(at)}}
		}
		var empty, longer int32
		if n.preference == shortest {
			empty = m.step(fresh)
			longer = m.step(threads)
		} else {
			longer = m.step(threads)
			empty = m.step(fresh)
		}
		found[at] = longer
		if mayBeEmpty && empty != nowhere && (longer == nowhere || n.preference == shortest) {
			found[at] = empty
		}
		at -= max(size, 1)
	}
	return found
}
