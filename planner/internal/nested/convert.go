package nested

import (
	"math"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// convertible reports whether a scalar of some type can stand for its place in a document.
func convertible(t types.Type) bool {
	return printsAlike(t) || t.IsFloat() || t == types.Date || t == types.Time || t == types.Timestamp || t == types.Timestamptz
}

// printsAlike reports whether a value's cast to text is the text that it has in a document, under any settings.
func printsAlike(t types.Type) bool {
	return t == types.Text || t == types.Bool || t == types.UUID || t.IsInteger() || t.ID == types.NumericID
}

func (s *scalars) cast(e plan.Expr, to types.Type) plan.Expr {
	if e.ResultType() == to {
		return e
	}
	return plan.NewCall(s.Functions.Cast(e.ResultType().Base(), to.Base()), to, e)
}

// convert gives a member's column the value that ->> would, or (column).member as some type.
func (s *scalars) convert(c plan.Expr, to types.Type) plan.Expr {
	if direct := s.asIfParsed(c, to); direct != nil {
		return direct
	}
	return plan.NewCall(s.Functions.Overloads("$through_jsonb")[0], to, c)
}

// asIfParsed returns a cheap expression for a member's text, read as a type. It is nil if there is none.
func (s *scalars) asIfParsed(c plan.Expr, to types.Type) plan.Expr {
	switch from := c.ResultType(); {
	case from == to && from.IsFloat(): // a document has no negative zero
		return plan.NewCall(s.Functions.Exact("+", from, from), from, c, &plan.Const{Type: from})
	case from == to, from.Base() == to, to == types.Text && printsAlike(from):
		return s.cast(c, to)
	case !from.IsInteger():
		return nil
	case to == types.Numeric, to == types.Float8, to.IsInteger() && to.Size() > from.Size():
		return s.cast(c, to)
	case to.IsInteger(): // a value that does not fit fails as its text does
		limit := int64(math.MaxInt64) >> (64 - 8*to.Size())
		fits := plan.NewAnd(
			&plan.Compare{Op: types.LessOrEqual, Left: c, Right: plan.NewInt8(limit)},
			&plan.Compare{Op: types.GreaterOrEqual, Left: c, Right: plan.NewInt8(-limit)})
		return &plan.Case{Whens: []plan.When{{Condition: fits, Result: s.cast(c, to)}}, Else: s.cast(s.cast(c, types.Text), to), Type: to}
	}
	return nil
}
