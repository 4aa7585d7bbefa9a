package regex

import (
	"context"
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// divider divides a match among the groups by PostgreSQL's rules: from left to right, each part of a sequence takes
// the longest text, or the shortest, that lets the rest match. It is slower than the other engines, but
// linear too if there is no lookaround.
type divider struct {
	text  string
	match Match
	// holds tests a lookaround at a byte of the text.
	holds func(test *regexp2.Regexp, at int) bool
}

// divideGroups sets the groups of m, a match of root in s.
func divideGroups(ctx context.Context, root *node, s string, m Match) (err error) {
	for i := 2; i < len(m); i++ {
		m[i] = -1
	}
	d := divider{text: s, match: m, holds: func(test *regexp2.Regexp, at int) bool {
		var found Match
		if err == nil {
			found, err = search(ctx, test, s, at)
		}
		if err == nil {
			err = ctx.Err()
		}
		return found != nil
	}}
	d.divide(root, m[0], m[1])
	return err
}

// compile prepares n and its parts for a divider.
func (n *node) compile(ignoreCase bool) error {
	tests := map[string]string{}
	text := lookaround.ReplaceAllStringFunc(n.text, func(test string) string {
		name := fmt.Sprint("test", len(tests))
		tests[name] = `\G` + expression(test, ignoreCase)
		return "(?P<" + name + ">)"
	})
	parsed, err := syntax.Parse(expression(text, ignoreCase), syntax.Perl)
	if err != nil {
		return err
	}
	n.lookarounds = map[int]*regexp2.Regexp{}
	for group, name := range parsed.CapNames() {
		if name == "" {
			continue
		}
		if n.lookarounds[group], err = compileBacktracking(tests[name]); err != nil {
			return err
		}
	}
	reverse(parsed)
	if n.reversed, err = syntax.Compile(parsed.Simplify()); err != nil {
		return err
	}
	for _, part := range n.parts {
		if err := part.compile(ignoreCase); err != nil {
			return err
		}
	}
	return nil
}

func reverse(e *syntax.Regexp) {
	switch e.Op {
	case syntax.OpLiteral:
		slices.Reverse(e.Rune)
	case syntax.OpConcat:
		slices.Reverse(e.Sub)
	}
	for _, sub := range e.Sub {
		reverse(sub)
	}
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
// unless testing a lookaround has failed with an error.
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

// shortestEnd returns where the shortest match of n from start ends, given that one ends at end.
func (d *divider) shortestEnd(n *node, start, end int) int {
	anywhere := make(ends, end-start+1)
	return start + int(d.scan(n, start, anywhere, true)[0])
}

// scan finds, for each place in the span that begins at start, n's preferred match among those after which the rest
// matches. It reads the span backwards once. A thread sets out from each place where the rest matches, and the
// threads are kept in the order of n's preference, so the first to finish at a place is the one that counts.
func (d *divider) scan(n *node, start int, rest ends, mayBeEmpty bool) ends {
	found := noEnds(len(rest) - 1)
	m := machine{divider: d, program: n.reversed, lookarounds: n.lookarounds, seen: make([]int, len(n.reversed.Inst))}
	var threads []thread
	for at := len(rest) - 1; ; {
		before, size := utf8.DecodeLastRuneInString(d.text[:start+at])
		if size == 0 {
			before = noRune
		}
		after := rune(noRune)
		if start+at < len(d.text) {
			after = rune(d.text[start+at]) // anchors only ask if it is a newline
		}
		m.at, m.context, m.next, m.waiting = start+at, syntax.EmptyOpContext(before, after), before, m.waiting[:0]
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
		if at == 0 {
			return found
		}
		threads, m.waiting, at = m.waiting, threads, at-size
	}
}

// thread is an instruction, and the place from which the thread set out.
type thread struct {
	pc   uint32
	from int32
}

// machine advances threads over one character.
type machine struct {
	divider     *divider
	program     *syntax.Prog
	lookarounds map[int]*regexp2.Regexp
	// at is the byte of the text after the character.
	at      int
	context syntax.EmptyOp
	next    rune
	// waiting collects the threads that accept the character.
	waiting []thread
	// seen has the number of the last step that reached each instruction.
	seen   []int
	steps  int
	winner int32
}

// step returns the place from which the first thread that finishes here set out, or nowhere.
func (m *machine) step(threads []thread) int32 {
	m.steps++
	m.winner = nowhere
	for _, t := range threads {
		m.follow(t.pc, t.from)
	}
	return m.winner
}

func (m *machine) follow(pc uint32, from int32) {
	if m.seen[pc] == m.steps {
		return
	}
	m.seen[pc] = m.steps
	switch instruction := &m.program.Inst[pc]; instruction.Op {
	case syntax.InstMatch:
		m.winner = from
	case syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		m.follow(instruction.Out, from)
		m.follow(instruction.Arg, from)
	case syntax.InstNop:
		m.follow(instruction.Out, from)
	case syntax.InstCapture:
		test := m.lookarounds[int(instruction.Arg/2)]
		if test == nil || instruction.Arg%2 == 1 || m.divider.holds(test, m.at) {
			m.follow(instruction.Out, from)
		}
	case syntax.InstEmptyWidth:
		if syntax.EmptyOp(instruction.Arg)&^m.context == 0 {
			m.follow(instruction.Out, from)
		}
	default:
		if instruction.MatchRune(m.next) {
			m.waiting = append(m.waiting, thread{instruction.Out, from})
		}
	}
}
