package document

import (
	"cmp"
	"strings"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsonpath"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// truth is ordered so that AND is min and OR is max.
type truth uint8

const (
	isFalse truth = iota
	isUnknown
	isTrue
)

func truthOf(b bool) truth { return truth(2 * vector.Bit(b)) }

var comparisons = map[string]types.Comparison{
	"==": types.Equal, "!=": types.NotEqual, "<": types.Less, "<=": types.LessOrEqual, ">": types.Greater, ">=": types.GreaterOrEqual,
}

func (e *evaluator) test(n *jsonpath.Node) truth {
	switch n.Op {
	case jsonpath.And:
		if left := e.test(n.Left); left != isFalse {
			return min(left, e.test(n.Right))
		}
		return isFalse
	case jsonpath.Or:
		if left := e.test(n.Left); left != isTrue {
			return max(left, e.test(n.Right))
		}
		return isTrue
	case jsonpath.Not:
		return isTrue - e.test(n.Left)
	case jsonpath.IsUnknown:
		return truthOf(e.test(n.Left) == isUnknown)
	case jsonpath.Exists:
		items, err := e.evaluate(n.Left)
		if err != nil && (e.path.Strict || len(items) == 0) {
			return isUnknown
		}
		return truthOf(len(items) > 0)
	default:
		return e.testPairs(n)
	}
}

// testPairs is true if any pair of items passes. In strict mode, a pair that cannot be tested outweighs that.
func (e *evaluator) testPairs(n *jsonpath.Node) (result truth) {
	left, err1 := e.unwrapped(n.Left)
	right, err2 := e.unwrapped(cmp.Or(n.Right, &jsonpath.Node{Value: jsonb.Null}))
	if err1 != nil || err2 != nil {
		return isUnknown
	}
	for _, a := range left {
		for _, b := range right {
			t := e.testPair(n, a, b)
			if t == isUnknown && e.path.Strict {
				return t
			}
			result = max(result, t)
		}
	}
	return result
}

func (e *evaluator) testPair(n *jsonpath.Node, a, b jsonb.Value) truth {
	switch op := comparisons[n.Text]; {
	case n.Op == jsonpath.LikeRegex && isText(a):
		return truthOf(e.matchesRegex(n, a.Text()))
	case n.Op == jsonpath.StartsWith && isText(a) && isText(b):
		return truthOf(strings.HasPrefix(a.Text(), b.Text()))
	case n.Op != jsonpath.Comparison:
		return isUnknown
	case a.Kind() != b.Kind() && (a == jsonb.Null || b == jsonb.Null):
		return truthOf(op == types.NotEqual)
	case a.Kind() != b.Kind() || a.IsContainer():
		return isUnknown
	case a.Kind() == jsonb.StringKind && (!isText(a) || !isText(b)):
		return e.compareMoments(op, a, b)
	case a.Kind() == jsonb.NumberKind:
		return truthOf(op.Holds(numeric.Cmp(a.Number(), b.Number())))
	default:
		return truthOf(op.Holds(cmp.Compare(a, b)))
	}
}

func (e *evaluator) matchesRegex(n *jsonpath.Node, s string) (matched bool) {
	r, err := e.regexes[n], error(nil)
	if r == nil {
		r, err = n.Regex()
		e.regexes[n] = r
	}
	if err == nil {
		matched, err = r.Matches(e.call.Env.Context, s)
	}
	e.fatal = cmp.Or(e.fatal, err)
	return matched
}
