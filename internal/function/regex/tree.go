package regex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// shape is how a node's text is divided among its parts.
type shape uint8

const (
	// plain holds no capturing group or back reference, so its text need not be divided.
	plain shape = iota
	capture
	sequence
	choice
	// repetition has the repeated atom as its last part. If the atom must occur and has no back reference, a first
	// part stands for the earlier rounds.
	repetition
	// reference is a back reference with any quantifier.
	reference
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
	// refers is set if the node is or holds a back reference.
	refers bool
	parts  []*node
	// group is the number of a capture, or of the one that a reference repeats.
	group int
	// least and most are the counts of a repetition or a reference.
	least, most int
	// forward and backward are compiled when a divider first needs them.
	forward, backward *machine
	// ends is the memory in which a resolver lists the node's ends.
	ends []int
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
		n.preference, n.refers = cmp.Or(n.preference, part.preference), n.refers || part.refers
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
	// What follows the last back reference cannot affect one, so it is left to the divider as a whole.
	for i, part := range slices.Backward(parts) {
		if part.refers {
			if len(parts) > i+2 {
				parts = append(parts[:i+1:i+1], join(sequence, parts[i+1:]))
			}
			break
		}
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
	n.least, n.most, n.refers = least, most, atom.refers
	if atom.shape == reference {
		n.shape, n.group = reference, atom.group
		return n
	}
	n.shape, n.parts = repetition, []*node{atom}
	if least > 0 && !atom.refers {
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
