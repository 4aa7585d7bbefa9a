package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A transition is a state's number, or one of these.
const (
	unbuilt uint16 = iota
	matched
	failed
	// undecided leaves the text to package regexp.
	undecided
	initial
)

// These bound an automaton's memory at about 1 MiB.
const (
	maxStates  = 1 << 10
	maxWaiting = 1 << 7
)

const (
	// noRune stands before and after the text.
	noRune = -1
	// endOfText is the column that follows those of the ASCII characters.
	endOfText = utf8.RuneSelf
)

// automaton says whether ASCII text has a match, with one lookup for each byte, where package regexp
// follows each alternative anew. It is deterministic, and builds a state when a text first reaches it.
type automaton struct {
	program     *syntax.Prog
	states      []state
	transitions [][endOfText + 1]uint16
	numbers     map[string]uint16
}

// state is the instructions that wait for a character, besides the program's first.
type state struct {
	waiting []uint32
	// previous is noRune, a newline, or a space for any other: all that anchors can tell apart.
	previous rune
}

// newAutomaton takes an expression that package regexp compiles, with no word boundaries.
func newAutomaton(expression string) (*automaton, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	a := &automaton{states: make([]state, initial), transitions: make([][endOfText + 1]uint16, initial), numbers: map[string]uint16{}}
	a.program, err = syntax.Compile(parsed.Simplify())
	a.number(state{previous: noRune})
	return a, err
}

// run returns matched, failed or undecided.
func (a *automaton) run(s string) uint16 {
	at := initial
	for i := 0; at >= initial; i++ {
		column := endOfText
		if i < len(s) {
			if column = int(s[i]); column >= utf8.RuneSelf {
				return undecided
			}
		}
		next := a.transitions[at][column]
		if next == unbuilt {
			next = a.follow(a.states[at], rune(column))
			a.transitions[at][column] = next
		}
		at = next
	}
	return at
}

// follow computes a transition.
func (a *automaton) follow(from state, r rune) uint16 {
	if r == endOfText {
		r = noRune
	}
	to, context := state{previous: ' '}, syntax.EmptyOpContext(from.previous, r)
	if r == '\n' {
		to.previous = r
	}
	seen := make([]bool, len(a.program.Inst))
	for todo := append([]uint32{uint32(a.program.Start)}, from.waiting...); len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}
		seen[todo[0]] = true
		switch instruction := &a.program.Inst[todo[0]]; instruction.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, instruction.Out, instruction.Arg)
		case syntax.InstNop, syntax.InstCapture:
			todo = append(todo, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^context == 0 {
				todo = append(todo, instruction.Out)
			}
		default:
			if instruction.MatchRune(r) {
				to.waiting = append(to.waiting, instruction.Out)
			}
		}
	}
	if r == noRune || len(to.waiting) == 0 && a.program.StartCond()&syntax.EmptyBeginText != 0 {
		return failed
	}
	return a.number(to)
}

// number returns a state's number, or undecided if there is no room for it.
func (a *automaton) number(s state) uint16 {
	slices.Sort(s.waiting)
	s.waiting = slices.Compact(s.waiting)
	key := []byte{byte(s.previous)}
	for _, instruction := range s.waiting {
		key = binary.AppendUvarint(key, uint64(instruction))
	}
	number, known := a.numbers[string(key)]
	if known {
		return number
	}
	if len(a.states) == maxStates || len(s.waiting) > maxWaiting {
		return undecided
	}
	number = uint16(len(a.states))
	a.numbers[string(key)], a.states, a.transitions = number, append(a.states, s), append(a.transitions, [endOfText + 1]uint16{})
	return number
}
