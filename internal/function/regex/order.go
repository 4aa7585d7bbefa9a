package regex

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// The fast engines follow Perl: of the ways to match, they take the first in the order of the alternatives and
// quantifiers. PostgreSQL goes by length. For most expressions that comes to the same, and this file proves when.

// order is what holds of the matches that begin at one place, in Perl's order, for every text.
type order struct {
	longestFirst, shortestFirst bool
	neverEmpty                  bool
}

// follows reports whether the first match is always the preferred one.
func (o order) follows(preference greed) bool {
	if preference == shortest {
		return o.shortestFirst
	}
	return o.longestFirst
}

var (
	lookaround       = regexp.MustCompile(lookaroundStart + `[^` + lookaroundEnd + `]*` + lookaroundEnd)
	outerLookarounds = regexp.MustCompile(`^(?:` + lookaround.String() + `)+|(?:` + lookaround.String() + `)+$`)
)

// order is that of a part of a sequence. A lookaround at either end only rules out some matches, and leaves the
// order of the others as it is. One in the middle may change it.
func (n *node) order(ignoreCase bool) order {
	text := outerLookarounds.ReplaceAllString(n.text, "")
	if strings.Contains(text, lookaroundStart) {
		return order{}
	}
	return orderOf(expression(text, ignoreCase))
}

// orderOf visits every state of an expression's finder. Longer matches come first if no thread ever ranks below
// a match, and shorter ones if none ranks above it. It promises nothing of an expression with too many states.
func orderOf(expression string) order {
	const mostStates = 512
	f := newFinder(expression, false)
	if f == nil {
		return order{}
	}
	o, runes := order{true, true, true}, representatives(f.program)
	todo := slices.Clone(f.starts[:])
	for i := 0; i < len(todo); i++ {
		if i == mostStates {
			return order{}
		}
		for _, r := range runes {
			f.firstWins, f.origins = false, f.origins[:0]
			all := f.build(f.states[todo[i]], r)
			if all.to != deadEnd && !slices.Contains(todo, all.to) {
				todo = append(todo, all.to)
			}
			if !all.matches {
				continue
			}
			f.firstWins = true
			above := f.build(f.states[todo[i]], r)
			o.longestFirst = o.longestFirst && above.to == all.to
			o.shortestFirst = o.shortestFirst && above.to == deadEnd
			o.neverEmpty = o.neverEmpty && i >= len(f.starts)
		}
	}
	return o
}

// representatives returns one of each set of characters that a program cannot tell apart.
func representatives(program *syntax.Prog) []rune {
	var tests []*syntax.Inst
	bounds := []rune{0, '\n' + 1}
	for i := range program.Inst {
		instruction := &program.Inst[i]
		if len(instruction.Rune) == 0 || slices.ContainsFunc(tests, func(test *syntax.Inst) bool {
			return test.Arg == instruction.Arg && slices.Equal(test.Rune, instruction.Rune)
		}) {
			continue
		}
		tests = append(tests, instruction)
		for _, r := range instruction.Rune {
			bounds = append(bounds, r, r+1)
		}
		first := instruction.Rune[0] // a single letter may stand for all its cases
		for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
			bounds = append(bounds, r, r+1)
		}
	}
	runes, seen, verdicts := []rune{noRune, '\n'}, map[string]bool{}, make([]byte, len(tests))
	for _, r := range bounds {
		for i, test := range tests {
			verdicts[i] = 0
			if test.MatchRune(r) {
				verdicts[i] = 1
			}
		}
		if r != '\n' && !seen[string(verdicts)] {
			runes, seen[string(verdicts)] = append(runes, r), true
		}
	}
	return runes
}

// dividesLikePerl reports whether Perl's rules and PostgreSQL's give n's groups the same parts of any text that n matches.
func (n *node) dividesLikePerl(ignoreCase bool) bool {
	lastWithGroups := -1
	for i, part := range n.parts {
		if !part.dividesLikePerl(ignoreCase) {
			return false
		}
		if part.shape != plain {
			lastWithGroups = i
		}
	}
	switch n.shape {
	case sequence:
		// The last part takes what is left, and what follows the last group does not matter.
		for _, part := range n.parts[:min(lastWithGroups+1, len(n.parts)-1)] {
			if !part.order(ignoreCase).follows(part.preference) {
				return false
			}
		}
	case repetition:
		return n.repeatsLikePerl(ignoreCase)
	}
	return true
}

func (n *node) repeatsLikePerl(ignoreCase bool) bool {
	atom, required := n.parts[len(n.parts)-1], len(n.parts) > 1
	if !strings.HasPrefix(n.text, atom.text) { // a lazy quantifier has made those in its atom lazy
		return false
	}
	if n.most == 1 && (required || n.preference == longest && atom.preference != shortest) {
		return true
	}
	// If no match of the atom begins another, a text can be cut into rounds in only one way.
	// Perl also keeps a group from an earlier round if the last one does not set it.
	o := atom.order(ignoreCase)
	return o.neverEmpty && (n.most == 1 || o.longestFirst && o.shortestFirst && atom.alwaysCaptures())
}
