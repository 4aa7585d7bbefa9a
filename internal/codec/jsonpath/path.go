// Package jsonpath reads and prints the SQL/JSON path language. A value of the type jsonpath is its printed form.
package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/vector"
)

// Op is what a node does.
type Op uint8

// The operations. Those from Key to Method are steps, which apply to the items of Left.
const (
	Literal  Op = iota // Value
	Root               // $
	Current            // @
	Last               // last
	Variable           // $Text

	Key         // .Text
	AnyKey      // .*
	AnyIndex    // [*]
	Index       // [Ranges]
	Descendants // .**{First to Final}
	Filter      // ? (Right)
	Method      // .Text()

	Sign       // Text Left
	Arithmetic // Left Text Right

	And
	Or
	Not
	IsUnknown
	Exists
	Comparison // Left Text Right
	StartsWith
	LikeRegex // Left like_regex Text flag Flags
)

// Unbounded is "last" as a level of Descendants.
const Unbounded = math.MaxInt32

// Node is a path expression or a predicate.
type Node struct {
	Op           Op
	Left, Right  *Node
	Text, Flags  string
	Value        jsonb.Value
	Ranges       [][2]*Node // the second is nil for a single subscript
	First, Final int
}

// IsPredicate reports whether n is true, false or unknown, and not a sequence of items.
func (n *Node) IsPredicate() bool { return n.Op >= And }

// Path is a whole path.
type Path struct {
	Strict bool
	Root   *Node
}

func (p Path) String() string {
	if p.Strict {
		return "strict " + p.Root.format(-1)
	}
	return p.Root.format(-1)
}

const stepPriority = 6

func (n *Node) priority() int {
	switch n.Op {
	case Or:
		return 0
	case And:
		return 1
	case Comparison, StartsWith, LikeRegex:
		return 2
	case Arithmetic:
		return 3 + vector.Bit(n.Text != "+" && n.Text != "-")
	case Sign:
		return 5
	default:
		return stepPriority
	}
}

// format puts an operator in parentheses unless it binds more tightly than its context. The top level is -1, and nothing -2.
func (n *Node) format(context int) string {
	own := n.priority()
	if own < stepPriority && (own <= context || context == -1) {
		return "(" + n.format(-2) + ")"
	}
	switch n.Op {
	case Literal:
		return string(n.Value.Append(nil))
	case Root, Current, Last:
		return n.Text
	case Variable:
		return "$" + quote(n.Text)
	case Sign:
		return n.Text + n.Left.format(own)
	case Arithmetic, And, Or, Comparison, StartsWith:
		return n.Left.format(own) + " " + n.Text + " " + n.Right.format(own)
	case Not:
		return "!(" + n.Left.format(-2) + ")"
	case IsUnknown:
		return "(" + n.Left.format(-2) + ") is unknown"
	case Exists:
		return "exists (" + n.Left.format(-2) + ")"
	case LikeRegex:
		text := n.Left.format(own) + " like_regex " + quote(n.Text)
		if n.Flags != "" {
			text += " flag " + quote(n.Flags)
		}
		return text
	default:
		if n.Left.Op == Literal && n.Left.Value.Kind() == jsonb.NumberKind || n.Left.IsPredicate() {
			return "(" + n.Left.format(-2) + ")" + n.formatStep()
		}
		return n.Left.format(stepPriority) + n.formatStep()
	}
}

func quote(s string) string { return string(jsontext.AppendQuoted(nil, s)) }

func (n *Node) formatStep() string {
	switch n.Op {
	case Key:
		return "." + quote(n.Text)
	case AnyKey:
		return ".*"
	case AnyIndex:
		return "[*]"
	case Filter:
		return "?(" + n.Right.format(-2) + ")"
	case Method:
		if n.Value != "" {
			return "." + n.Text + "(" + quote(n.Value.Text()) + ")"
		}
		return "." + n.Text + "()"
	case Descendants:
		return ".**" + n.formatLevels()
	default:
		var ranges []string
		for i, r := range n.Ranges {
			if ranges = append(ranges, r[0].format(-2)); r[1] != nil {
				ranges[i] += " to " + r[1].format(-2)
			}
		}
		return "[" + strings.Join(ranges, ",") + "]"
	}
}

func (n *Node) formatLevels() string {
	level := func(n int) string {
		if n == Unbounded {
			return "last"
		}
		return strconv.Itoa(n)
	}
	switch {
	case n.First == 0 && n.Final == Unbounded:
		return ""
	case n.First == n.Final:
		return "{" + level(n.First) + "}"
	}
	return "{" + level(n.First) + " to " + level(n.Final) + "}"
}
