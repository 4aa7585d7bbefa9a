package nested

import (
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// scalarTest is a part of a condition on a document: that a member has some value or, in a list, that some element's has.
type scalarTest struct {
	route
	value jsonb.Value
}

// mapConditions applies f to those of a node's conditions of which only truth matters, since null counts as false.
func mapConditions(n plan.Node, f func(plan.Expr) plan.Expr) plan.Node {
	var within func(plan.Expr) plan.Expr
	within = func(e plan.Expr) plan.Expr {
		switch e.(type) {
		case nil:
			return nil
		case *plan.And, *plan.Or:
			return plan.MapOperands(e, within)
		}
		return f(e)
	}
	switch n := n.(type) {
	case *plan.Scan, *plan.Filter:
		return plan.MapExpressions(n, within)
	case *plan.Aggregate:
		mapped := *n
		mapped.Calls = slices.Clone(n.Calls)
		for i, call := range n.Calls {
			mapped.Calls[i].Filter = within(call.Filter)
		}
		return &mapped
	}
	return n
}

// testsOf returns the tests that all hold just where a condition is true, for one such as
//
//	context -> 'os' = '"linux"'    context @> '{"geo": {"city": 7}}'    items @> '[{"sku": "a"}]'
func (s *scalars) testsOf(condition plan.Expr) (*document, []scalarTest) {
	var whole, part plan.Expr
	contains := false
	switch e := condition.(type) {
	case *plan.Compare:
		if e.Op == types.Equal && !e.NullSafe {
			whole, part = e.Left, e.Right
		}
	case *plan.Call:
		if contains = e.Function.Name == "@>"; contains {
			whole, part = e.Args[0], e.Args[1]
		}
	}
	constant, ok := part.(*plan.Const)
	if !ok || constant.Type != types.JSONB || constant.Value.Null {
		return nil, nil
	}
	doc, at := s.routeOf(whole)
	value := jsonb.Value(constant.Value.String)
	switch {
	case doc == nil || doc.list != nil || at.each || !contains && value.IsContainer():
		return nil, nil
	case value.Kind() != jsonb.ArrayKind:
		return doc, leafTests(at, value)
	case at.path != nil:
		return nil, nil
	}
	var tests []scalarTest
	for i := range value.Len() {
		// Two members of one element would have to be found side by side.
		own := leafTests(route{each: true}, value.At(i))
		if tests = append(tests, own...); len(own) != 1 {
			return nil, nil
		}
	}
	return doc, tests
}

// leafTests returns a test for each scalar in some objects. It is nil if they hold anything else, or nothing.
func leafTests(at route, value jsonb.Value) (tests []scalarTest) {
	switch {
	case value.Kind() == jsonb.NullKind, value.Kind() == jsonb.ArrayKind, value.Kind() != jsonb.ObjectKind && at.path == nil:
		return nil
	case value.Kind() != jsonb.ObjectKind:
		return []scalarTest{{at, value}}
	}
	for i := range value.Len() {
		own := leafTests(route{each: at.each, path: append(slices.Clip(at.path), value.Key(i))}, value.At(i))
		if tests = append(tests, own...); own == nil {
			return nil
		}
	}
	return tests
}

func (s *scalars) findTests(condition plan.Expr) plan.Expr {
	doc, tests := s.testsOf(condition)
	for _, test := range tests {
		doc.member(test.route)
	}
	return condition
}

// replaceTests returns a condition on the members' own columns, if they all have one of a fitting type.
func (s *scalars) replaceTests(condition plan.Expr) plan.Expr {
	doc, tests := s.testsOf(condition)
	if tests == nil {
		return condition
	}
	replaced := make([]plan.Expr, len(tests))
	for i, test := range tests {
		c := doc.member(test.route).column
		if c == nil {
			return condition
		}
		t := c.Type
		if test.each {
			t = t.Element()
		}
		value, ok := scalarAs(test.value, t)
		switch {
		case !ok:
			return condition
		case test.each:
			wanted := &plan.Const{Type: c.Type, Value: types.Value{String: array.List([]types.Value{value}).Encode(t)}}
			replaced[i] = plan.NewCall(s.Functions.Exact("@>", types.AnyArray, types.AnyArray), types.Bool, c, wanted)
		default:
			replaced[i] = &plan.Compare{Op: types.Equal, Left: c, Right: &plan.Const{Type: t.Base(), Value: value}}
		}
	}
	return plan.NewAnd(replaced...)
}

// scalarAs returns the value of a type that a document would show as a scalar.
func scalarAs(v jsonb.Value, t types.Type) (types.Value, bool) {
	switch kind := v.Kind(); {
	case kind == jsonb.StringKind && t == types.Text:
		return types.Value{String: v.Text()}, true
	case kind == jsonb.BoolKind && t == types.Bool:
		return types.Value{Bool: v.Bool()}, true
	case kind == jsonb.NumberKind && t.ID == types.NumericID:
		return types.Value{Numeric: v.Number()}, true
	case kind == jsonb.NumberKind && t.IsInteger():
		n, ok := v.Number().Int64At(0)
		return types.Value{Int: n}, ok && n>>(8*t.Size()-1) == n>>63
	}
	return types.Null, false
}
