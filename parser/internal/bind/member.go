package bind

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// A struct is jsonb to SQL, but (column).member selects one of its members, with the type that the table has for it.

// shaper finds the shape of a column's values. That may read footers, so it waits until a member is selected.
type shaper func() (table.Shape, error)

func (b *Binder) noteShape(c *plan.Column, shape shaper) {
	if c.Type != types.JSONB {
		return
	}
	if b.shapes == nil {
		b.shapes = map[*plan.Column]shaper{}
	}
	b.shapes[c] = shape
}

// noteTableShapes notes those of a table's columns.
func (b *Binder) noteTableShapes(t table.Table, columns []attribute) {
	if nested, ok := t.(table.Nested); ok {
		for i, a := range columns {
			b.noteShape(a.column, func() (table.Shape, error) { return nested.Shape(i) })
		}
	}
}

// noteCommonShape notes that a column has the values of some expressions. It has a shape if they all have the same.
func (b *Binder) noteCommonShape(c *plan.Column, arms []plan.Expr) {
	if b.shapes == nil || len(arms) == 0 {
		return
	}
	b.noteShape(c, sync.OnceValues(func() (table.Shape, error) {
		first, err := b.shapeOf(arms[0])
		for _, arm := range arms[1:] {
			other, failure := b.shapeOf(arm)
			if other.Name = first.Name; failure != nil || !reflect.DeepEqual(first, other) {
				return table.Shape{}, failure
			}
		}
		return first, err
	}))
}

// noteElementShape notes that a column has the elements of a list.
func (b *Binder) noteElementShape(c *plan.Column, list plan.Expr) {
	b.noteShape(c, func() (table.Shape, error) {
		shape, err := b.shapeOf(list)
		return within(shape, plan.Step{Subscript: true}), err
	})
}

// shapeOf has no members for a value that no table describes.
func (b *Binder) shapeOf(e plan.Expr) (table.Shape, error) {
	if c, ok := e.(*plan.Column); ok && b.shapes[c] != nil {
		return b.shapes[c]()
	}
	access := plan.AccessOf(e)
	if call, ok := e.(*plan.Call); ok && call.Function.Name == "#>" && access == nil {
		access = subscriptsOf(call)
	}
	if access == nil {
		return table.Shape{}, nil
	}
	shape, err := b.shapeOf(access.Document)
	for _, step := range access.Steps {
		shape = within(shape, step)
	}
	return shape, err
}

// subscriptsOf reads the steps of document[a][b], whose array is not yet a constant. It is nil unless each is an integer or a literal.
func subscriptsOf(call *plan.Call) *plan.Access {
	path, ok := call.Args[1].(*plan.Call)
	if !ok || path.Function.Name != "$array" {
		return nil
	}
	access := &plan.Access{Document: call.Args[0]}
	for _, step := range path.Args {
		if name, ok := step.(*plan.Const); ok {
			access.Steps = append(access.Steps, plan.Step{Name: name.Value.String, Named: true, Subscript: true})
		} else if cast, ok := step.(*plan.Call); ok && len(cast.Args) == 1 && cast.Args[0].ResultType().IsInteger() {
			access.Steps = append(access.Steps, plan.Step{Subscript: true})
		} else {
			return nil
		}
	}
	return access
}

func within(shape table.Shape, step plan.Step) table.Shape {
	if shape.Element != nil && step.Subscript {
		return *shape.Element
	}
	if i := slices.IndexFunc(shape.Members, func(m table.Shape) bool { return step.Named && m.Name == step.Name }); i >= 0 {
		return shape.Members[i]
	}
	return table.Shape{}
}

// member binds (document).name. It is nil if the document is no struct. A name finds a member in another letter case, as it does a file's column.
func (b *Binder) member(document operand, name string) plan.Expr {
	shape, err := b.shapeOf(document.expr)
	if err != nil {
		return b.Fail(document.at(), err)
	} else if shape.Members == nil {
		return nil
	}
	names := mapped(shape.Members, func(m table.Shape) string { return m.Name })
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(other string) bool { return strings.ToLower(other) == name })
	}
	if at < 0 {
		return b.Fail(document.at(), sqlerr.New(sqlerr.UndefinedColumn, `could not identify column "%s" in record data type`, name).Suggesting(name, names))
	}
	t := shape.Members[at].Type
	if t == types.Unknown {
		t = types.Text
	}
	return b.hidden(plan.MemberFunction, t, document.expr, text(names[at]))
}
