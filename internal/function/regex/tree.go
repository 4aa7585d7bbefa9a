package regex

import (
	"cmp"
	"fmt"
	"regexp/syntax"
	"strings"

	"github.com/dlclark/regexp2/v2"
)

// shape is how a node's text is divided among its parts.
type shape uint8

const (
	// plain holds no capturing group, so its text need not be divided.
	plain shape = iota
	capture
	sequence
	choice
	// repetition has the repeated atom as its last part. If the atom must occur, a first part stands for the earlier rounds.
	repetition
)

// unbounded is the greatest count of a quantifier such as *.
const unbounded = -1

// node is a subexpression, with as much of its structure as decides what the groups capture.
type node struct {
	shape shape
	// text is the translation, with its marks.
	text       string
	preference greed
	// mixed is set if the node holds both greedy and lazy quantifiers.
	mixed bool
	parts []*node
	// group is the number of a capture.
	group int
	// most is the greatest count of a repetition.
	most int
	// reversed matches the text from its end to its start. It is compiled only if a divider needs it.
	reversed *syntax.Prog
	// lookarounds has the test that each of reversed's empty groups stands for, by the group's number.
	lookarounds map[int]*regexp2.Regexp
}

// conflicts reports whether one preference is greedy and the other lazy.
func conflicts(a, b greed) bool { return a != indifferent && b != indifferent && a != b }

// join returns the node of some parts in a row, or with bars between them. It is plain if they all are.
func join(as shape, parts []*node) *node {
	n, separator := &node{}, ""
	if as == choice {
		n.preference, separator = longest, "|"
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.text
		n.mixed = n.mixed || part.mixed || conflicts(n.preference, part.preference)
		n.preference = cmp.Or(n.preference, part.preference)
		if part.shape != plain {
			n.shape, n.parts = as, parts
		}
	}
	n.text = strings.Join(texts, separator)
	return n
}

// newSequence joins the pieces of one alternative. As in PostgreSQL, neighbours with no groups and no opposite
// preferences make one part: in a?(?:ab)?(b*), what precedes the group is as long as it can be as a whole.
func newSequence(pieces []*node) *node {
	var parts []*node
	start, preference := 0, indifferent
	for i, piece := range pieces {
		if piece.shape == plain && !piece.mixed && !conflicts(preference, piece.preference) {
			preference = cmp.Or(preference, piece.preference)
			continue
		}
		if start < i {
			parts = append(parts, join(sequence, pieces[start:i]))
		}
		parts, start, preference = append(parts, piece), i+1, indifferent
	}
	if start < len(pieces) {
		parts = append(parts, join(sequence, pieces[start:]))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return join(sequence, parts)
}

// newRepetition returns the node of an atom with a quantifier, whose own preference is indifferent if it is a fixed count.
func newRepetition(atom *node, text string, least, most int, own greed) *node {
	if most == 0 {
		return &node{text: text}
	}
	n := &node{text: text, preference: cmp.Or(own, atom.preference), mixed: atom.mixed || conflicts(own, atom.preference)}
	if atom.shape == plain {
		return n
	}
	n.shape, n.most, n.parts = repetition, most, []*node{atom}
	if least > 0 {
		counts := fmt.Sprintf("{%d,%d}", least-1, most-1)
		if most == unbounded {
			counts = fmt.Sprintf("{%d,}", least-1)
		}
		n.parts = []*node{{text: atom.text + counts, preference: n.preference}, atom}
	}
	return n
}

// alwaysCaptures reports whether each match of n sets every group in it.
func (n *node) alwaysCaptures() bool {
	for _, part := range n.parts {
		if !part.alwaysCaptures() {
			return false
		}
	}
	return n.shape != choice && n.shape != repetition
}

var withoutMarks = strings.NewReplacer(greedyMark, "", lookaroundStart, "", lookaroundEnd, "")

// expression returns a translation as the engines take it.
func expression(text string, ignoreCase bool) string {
	text = withoutMarks.Replace(text)
	if ignoreCase {
		return "(?i:" + text + ")"
	}
	return text
}
