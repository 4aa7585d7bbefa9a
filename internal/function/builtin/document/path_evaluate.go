package document

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsonpath"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// evaluator runs one path on one document. Its errors make predicates unknown, and can be silenced.
type evaluator struct {
	pathQuery
	*pathMemo
	call                     *lift.Call
	root, current, variables jsonb.Value
	last                     int
	// lenient ignores parts that are missing: in lax mode, and in the steps after .**
	lenient bool
	// fatal is an error that nothing may hide.
	fatal error
}

func number(n numeric.Numeric) []jsonb.Value { return []jsonb.Value{jsonb.NewNumber(n)} }

func (e *evaluator) evaluate(n *jsonpath.Node) ([]jsonb.Value, error) {
	switch {
	case n.IsPredicate():
		return []jsonb.Value{[...]jsonb.Value{jsonb.NewBool(false), jsonb.Null, jsonb.NewBool(true)}[e.test(n)]}, nil
	case n.Op == jsonpath.Literal:
		return []jsonb.Value{n.Value}, nil
	case n.Op == jsonpath.Root:
		return []jsonb.Value{e.root}, nil
	case n.Op == jsonpath.Current:
		return []jsonb.Value{e.current}, nil
	case n.Op == jsonpath.Last:
		return number(numeric.FromInt(int64(e.last))), nil
	case n.Op == jsonpath.Variable:
		return e.variable(n.Text)
	case n.Op == jsonpath.Sign:
		return e.sign(n)
	case n.Op == jsonpath.Arithmetic:
		return e.arithmetic(n)
	}
	return e.steps(n)
}

func (e *evaluator) variable(name string) ([]jsonb.Value, error) {
	if e.variables == "" {
		return []jsonb.Value{jsonb.Null}, nil
	}
	v, ok := e.variables.Get(name)
	if !ok {
		e.fatal = sqlerr.New(sqlerr.UndefinedObject, `could not find jsonpath variable "%s"`, name)
		return nil, e.fatal
	}
	return []jsonb.Value{v}, nil
}

func appendChildren(items []jsonb.Value, container jsonb.Value) []jsonb.Value {
	for i := range container.Len() {
		items = append(items, container.At(i))
	}
	return items
}

// unwrapped is evaluate, with arrays replaced by their elements in lax mode.
func (e *evaluator) unwrapped(n *jsonpath.Node) (flat []jsonb.Value, _ error) {
	items, err := e.evaluate(n)
	for _, v := range items {
		if v.Kind() == jsonb.ArrayKind && !e.path.Strict {
			flat = appendChildren(flat, v)
		} else {
			flat = append(flat, v)
		}
	}
	return flat, err
}

func (e *evaluator) steps(n *jsonpath.Node) (results []jsonb.Value, _ error) {
	input := e.evaluate
	if n.Op == jsonpath.Key || n.Op == jsonpath.AnyKey || n.Op == jsonpath.Filter || n.Op == jsonpath.Method && n.Text != "type" && n.Text != "size" {
		input = e.unwrapped
	}
	items, inputErr := input(n.Left)
	defer func(lenient bool) { e.lenient = lenient }(e.lenient)
	for before := n.Left; before != nil; before = before.Left {
		e.lenient = e.lenient || before.Op == jsonpath.Descendants
	}
	for _, v := range items {
		var err error
		if results, err = e.step(results, n, v); err != nil {
			return results, err
		}
	}
	e.fatal = cmp.Or(e.fatal, e.call.Canceled())
	return results, cmp.Or(inputErr, e.fatal)
}

// missing is the error of strict mode for a part that is not there.
func (e *evaluator) missing(code sqlerr.Code, format string, args ...any) error {
	if e.lenient {
		return nil
	}
	return sqlerr.New(code, format, args...)
}

func (e *evaluator) step(results []jsonb.Value, n *jsonpath.Node, v jsonb.Value) ([]jsonb.Value, error) {
	isObject, isArray := v.Kind() == jsonb.ObjectKind, v.Kind() == jsonb.ArrayKind
	switch {
	case n.Op == jsonpath.Key:
		if member, ok := v.Get(n.Text); ok {
			return append(results, member), nil
		} else if isObject {
			return results, e.missing(sqlerr.SQLJSONMemberNotFound, `JSON object does not contain key "%s"`, n.Text)
		}
		return results, e.missing(sqlerr.SQLJSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	case n.Op == jsonpath.AnyKey && isObject, n.Op == jsonpath.AnyIndex && isArray:
		return appendChildren(results, v), nil
	case n.Op == jsonpath.AnyKey:
		return results, e.missing(sqlerr.SQLJSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case n.Op == jsonpath.Descendants:
		return appendDescendants(results, n, v, 0), nil
	case n.Op == jsonpath.Filter:
		defer func(outer jsonb.Value) { e.current = outer }(e.current)
		if e.current = v; e.test(n.Right) == isTrue {
			results = append(results, v)
		}
		return results, nil
	case n.Op == jsonpath.Method && n.Text == "datetime":
		moment, err := e.readMoment(n, v)
		if err != nil {
			return results, err
		}
		return append(results, moment), nil
	case n.Op == jsonpath.Method:
		values, err := e.method(n.Text, v)
		return append(results, values...), err
	case isArray:
		return e.subscript(results, n, appendChildren(nil, v))
	case e.path.Strict:
		return results, e.missing(sqlerr.SQLJSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	case n.Op == jsonpath.AnyIndex:
		return append(results, v), nil
	}
	return e.subscript(results, n, []jsonb.Value{v})
}

func appendDescendants(results []jsonb.Value, n *jsonpath.Node, v jsonb.Value, level int) []jsonb.Value {
	if level >= n.First || n.First == jsonpath.Unbounded && level > 0 && !v.IsContainer() {
		results = append(results, v)
	}
	for i := 0; i < v.Len() && level < n.Final; i++ {
		results = appendDescendants(results, n, v.At(i), level+1)
	}
	return results
}

func (e *evaluator) subscript(results []jsonb.Value, n *jsonpath.Node, elements []jsonb.Value) ([]jsonb.Value, error) {
	defer func(outer int) { e.last = outer }(e.last)
	e.last = len(elements) - 1
	for _, r := range n.Ranges {
		from, err1 := e.index(r[0])
		to, err2 := e.index(cmp.Or(r[1], r[0]))
		err := cmp.Or(err1, err2)
		if err == nil && (from < 0 || from > to || to > e.last) {
			err = e.missing(sqlerr.InvalidSQLJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		if err != nil {
			return results, err
		}
		if from, to = max(from, 0), min(to, e.last); from <= to {
			results = append(results, elements[from:to+1]...)
		}
	}
	return results, nil
}

func (e *evaluator) index(n *jsonpath.Node) (int, error) {
	items, err := e.evaluate(n)
	if err == nil && len(items) == 1 && items[0].Kind() == jsonb.NumberKind {
		if i, ok := items[0].Number().Trunc(0).Int64At(0); ok && i == int64(int32(i)) {
			return int(i), nil
		}
	}
	return 0, cmp.Or[error](err, sqlerr.New(sqlerr.InvalidSQLJSONSubscript, "jsonpath array subscript is not a single integer"))
}

func (e *evaluator) method(name string, v jsonb.Value) (results []jsonb.Value, _ error) {
	const wrongKind = "jsonpath item method .%s() can only be applied to %s"
	switch kind := v.Kind(); {
	case name == "type":
		if t, _, ok := asMoment(v); ok {
			return []jsonb.Value{jsonb.NewString(t.String())}, nil
		}
		return []jsonb.Value{jsonb.NewString(kind.String())}, nil
	case name == "size" && kind == jsonb.ArrayKind:
		return number(numeric.FromInt(int64(v.Len()))), nil
	case name == "size" && e.path.Strict:
		return nil, e.missing(sqlerr.SQLJSONArrayNotFound, wrongKind, name, "an array")
	case name == "size":
		return number(numeric.FromInt(1)), nil
	case name == "keyvalue" && kind == jsonb.ObjectKind:
		id := jsonb.NewNumber(numeric.FromInt(int64(objectID(e.root, v))))
		for _, c := range childrenOf(v) {
			results = append(results, assemble(kind, []child{{"id", id}, {"key", jsonb.NewString(c.key)}, {"value", c.value}}))
		}
		return results, nil
	case name == "keyvalue":
		return nil, sqlerr.New(sqlerr.SQLJSONObjectNotFound, wrongKind, name, "an object")
	case name == "double" && kind == jsonb.StringKind:
		f, err := codec.ParseText(types.Float8, v.Text(), nil)
		if n := numeric.FromFloat(f.Float, 15); err == nil && n.IsFinite() {
			return number(n), nil
		}
		return nil, sqlerr.New(sqlerr.NonNumericSQLJSONItem, "string argument of jsonpath item method .double() is not a valid number")
	case kind != jsonb.NumberKind:
		return nil, sqlerr.New(sqlerr.NonNumericSQLJSONItem, wrongKind, name, "a numeric value")
	case name == "double":
		if _, err := codec.ParseText(types.Float8, v.Number().String(), nil); err != nil {
			return nil, sqlerr.New(sqlerr.NonNumericSQLJSONItem,
				"numeric argument of jsonpath item method .double() is out of range for type double precision")
		}
	case name == "abs":
		return number(v.Number().Abs()), nil
	case name == "floor":
		return number(v.Number().Floor()), nil
	case name == "ceiling":
		return number(v.Number().Ceil()), nil
	}
	return []jsonb.Value{v}, nil
}

func (e *evaluator) sign(n *jsonpath.Node) ([]jsonb.Value, error) {
	items, err := e.unwrapped(n.Left)
	if e.onlyExistence && n == e.path.Root && !e.path.Strict {
		items = slices.DeleteFunc(items, func(v jsonb.Value) bool { return v.Kind() != jsonb.NumberKind })
	}
	for i, v := range items {
		if v.Kind() != jsonb.NumberKind {
			return items[:i], sqlerr.New(sqlerr.SQLJSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.Text)
		} else if n.Text == "-" {
			items[i] = jsonb.NewNumber(v.Number().Neg())
		}
	}
	return items, err
}

func (e *evaluator) arithmetic(n *jsonpath.Node) (_ []jsonb.Value, err error) {
	var operands [2]numeric.Numeric
	for i, side := range [...]*jsonpath.Node{n.Left, n.Right} {
		items, err := e.unwrapped(side)
		if err != nil || len(items) != 1 || items[0].Kind() != jsonb.NumberKind {
			return nil, cmp.Or[error](err, sqlerr.New(sqlerr.SingletonSQLJSONItemRequired,
				"%s operand of jsonpath operator %s is not a single numeric value", [...]string{"left", "right"}[i], n.Text))
		}
		operands[i] = items[0].Number()
	}
	a, b := operands[0], operands[1]
	switch n.Text {
	case "+":
		a = numeric.Add(a, b)
	case "-":
		a = numeric.Sub(a, b)
	case "*":
		a, err = numeric.Mul(a, b).Checked()
	case "/":
		a, err = numeric.Div(a, b)
	default:
		a, err = numeric.Mod(a, b)
	}
	if err != nil {
		return nil, err
	}
	return number(a), nil
}
