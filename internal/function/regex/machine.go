package regex

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"
)

// maxInstructions bounds a machine's program, once its counts are written out, at about 20 MiB.
const maxInstructions = 1 << 19

// thread is an instruction, and the place from which the thread set out.
type thread struct {
	pc   uint32
	from int32
}

// machine advances the threads of one node's program over one character, forwards or backwards.
type machine struct {
	divider *divider
	program *syntax.Prog
	// lookarounds has the test that each of the program's empty groups stands for, by the group's number.
	lookarounds map[int]*regexp2.Regexp
	// at is the byte of the text at which the threads stand, and next is the character that they are about to read.
	at      int
	context syntax.EmptyOp
	next    rune
	// waiting collects the threads that accept the character, and spare is the memory for those of the next one.
	waiting, spare []thread
	// seen has the number of the last step that reached each instruction.
	seen   []int
	steps  int
	winner int32
}

var counts = regexp.MustCompile(`\{(\d+)(,?)(\d*)\}\??`)

// newMachine compiles a translation. Package syntax refuses lookaround, and counts that multiply to over 1,000, so
// both pass through its parser as named empty groups: x{2,5} as x*(?P<count_2_5>).
func newMachine(d *divider, text string, backwards bool) (*machine, error) {
	tests := map[string]string{}
	text = lookaround.ReplaceAllStringFunc(text, func(test string) string {
		name := fmt.Sprint("test", len(tests))
		tests[name] = `\G` + expression(test, d.ignoreCase)
		return "(?P<" + name + ">)"
	})
	text = counts.ReplaceAllStringFunc(expression(text, d.ignoreCase), func(count string) string {
		parts := counts.FindStringSubmatch(count)
		if parts[2] == "" {
			parts[3] = parts[1]
		}
		return "*(?P<count_" + parts[1] + "_" + parts[3] + ">)"
	})
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, tooComplex()
	}
	m := &machine{divider: d, lookarounds: map[int]*regexp2.Regexp{}}
	for group, name := range parsed.CapNames() {
		if test, isTest := tests[name]; isTest {
			if m.lookarounds[group], err = compileBacktracking(test); err != nil {
				return nil, err
			}
		}
	}
	if restoreCounts(parsed) > maxInstructions {
		return nil, tooComplex()
	}
	if backwards {
		reverse(parsed)
	}
	if m.program, err = syntax.Compile(parsed.Simplify()); err != nil {
		return nil, err
	}
	m.seen = make([]int, len(m.program.Inst))
	return m, nil
}

// restoreCounts gives each star the count that follows it, and returns about how many instructions e then needs.
func restoreCounts(e *syntax.Regexp) (size int) {
	isCount := func(sub *syntax.Regexp) bool { return strings.HasPrefix(sub.Name, "count_") }
	for i, sub := range e.Sub {
		if isCount(sub) {
			bounds, star := strings.Split(sub.Name, "_"), e.Sub[i-1]
			star.Op = syntax.OpRepeat
			star.Min, _ = strconv.Atoi(bounds[1])
			star.Max, _ = strconv.Atoi(cmp.Or(bounds[2], "-1"))
		}
	}
	e.Sub = slices.DeleteFunc(e.Sub, isCount)
	if size = 1; e.Op == syntax.OpLiteral {
		size = len(e.Rune)
	}
	for _, sub := range e.Sub {
		size += restoreCounts(sub)
	}
	if e.Op == syntax.OpRepeat {
		size *= max(e.Min, e.Max, 1)
	}
	return min(size, maxInstructions+1)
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

// moveTo puts the machine at a byte, before the character next. It returns the threads that have arrived there.
func (m *machine) moveTo(at int, next rune) []thread {
	// Anchors only ask if a neighbour is a newline, so a byte will do for a character.
	text, before, after := m.divider.text, rune(noRune), rune(noRune)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	m.at, m.context, m.next = at, syntax.EmptyOpContext(before, after), next
	m.waiting, m.spare = m.spare[:0], m.waiting
	return m.spare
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
