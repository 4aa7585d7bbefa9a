package plan

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/types"
)

// Equal reports whether a and b are the same expression. A subquery equals only itself.
func Equal(a, b Expr) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Const:
		b, ok := b.(*Const)
		return ok && a.Type == b.Type && identical(a.Value, b.Value)
	case *Param:
		b, ok := b.(*Param)
		return ok && *a == *b
	case *SharedValue:
		b, ok := b.(*SharedValue)
		return ok && *a == *b
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Function == b.Function && a.Type == b.Type && EqualLists(a.Args, b.Args)
	case *Compare:
		b, ok := b.(*Compare)
		return ok && a.Op == b.Op && a.NullSafe == b.NullSafe && Equal(a.Left, b.Left) && Equal(a.Right, b.Right)
	case *And:
		b, ok := b.(*And)
		return ok && EqualLists(a.Args, b.Args)
	case *Or:
		b, ok := b.(*Or)
		return ok && EqualLists(a.Args, b.Args)
	case *Not:
		b, ok := b.(*Not)
		return ok && Equal(a.Arg, b.Arg)
	case *IsNull:
		b, ok := b.(*IsNull)
		return ok && a.Negated == b.Negated && Equal(a.Arg, b.Arg)
	case *In:
		b, ok := b.(*In)
		return ok && Equal(a.Arg, b.Arg) && EqualLists(a.List, b.List)
	case *Case:
		b, ok := b.(*Case)
		return ok && Equal(a.Else, b.Else) && slices.EqualFunc(a.Whens, b.Whens, func(x, y When) bool {
			return Equal(x.Condition, y.Condition) && Equal(x.Result, y.Result)
		})
	case *Coalesce:
		b, ok := b.(*Coalesce)
		return ok && EqualLists(a.Args, b.Args)
	case *Let:
		b, ok := b.(*Let)
		return ok && Equal(a.Value, b.Value) && Equal(a.Body, Substitute(b.Body, Substitution{b.Column: a.Column}))
	}
	return false
}

// EqualLists is Equal for each pair of two lists.
func EqualLists(a, b []Expr) bool { return slices.EqualFunc(a, b, Equal) }

// identical tells 1.0 from 1.00 and 0 from -0, which print differently.
func identical(a, b types.Value) bool {
	return a.Null == b.Null && a.Bool == b.Bool && a.Int == b.Int && a.String == b.String && a.Interval == b.Interval &&
		math.Float64bits(a.Float) == math.Float64bits(b.Float) &&
		(a.Numeric == b.Numeric || a.Numeric.String() == b.Numeric.String())
}

// Substitution maps columns to the expressions that replace them.
type Substitution map[*Column]Expr

// Substitute replaces columns in e. It does not enter a subquery's Input.
func Substitute(e Expr, s Substitution) Expr {
	if e == nil || len(s) == 0 {
		return e
	}
	return Transform(e, func(e Expr) Expr {
		if c, ok := e.(*Column); ok && s[c] != nil {
			return s[c]
		}
		return e
	})
}
