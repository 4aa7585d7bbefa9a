// Package shape follows the structure of nested columns through a query.
//
// To SQL a struct, list or map of a table is jsonb. But (column).member selects a member with the type that the table
// has for it, and COPY writes the value back as the same nested type. Both need to know where a jsonb value came from.
package shape

import (
	"reflect"
	"slices"
	"sync"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Tracker holds the shapes of one statement's columns. The zero value knows none.
type Tracker struct{ columns map[*plan.Column]lookup }

// lookup finds the shape of a column's values. That may read footers, so it waits until a member is selected.
type lookup func() (table.Shape, error)

func (s *Tracker) note(c *plan.Column, shape lookup) {
	if c.Type != types.JSONB {
		return
	}
	if s.columns == nil {
		s.columns = map[*plan.Column]lookup{}
	}
	s.columns[c] = shape
}

// NoteTable notes that some columns are a table's own, in order.
func (s *Tracker) NoteTable(t table.Table, columns []*plan.Column) {
	if nested, ok := t.(table.Nested); ok {
		for i, c := range columns {
			s.note(c, func() (table.Shape, error) { return nested.Shape(i) })
		}
	}
}

// NoteCommon notes that a column has the values of some expressions. It has a shape if they all have the same.
func (s *Tracker) NoteCommon(c *plan.Column, arms []plan.Expr) {
	if s.columns == nil || len(arms) == 0 {
		return
	}
	s.note(c, sync.OnceValues(func() (table.Shape, error) {
		first, err := s.Of(arms[0])
		for _, arm := range arms[1:] {
			other, failure := s.Of(arm)
			if other.Name = first.Name; failure != nil || !reflect.DeepEqual(first, other) {
				return table.Shape{}, failure
			}
		}
		return first, err
	}))
}

// NoteElements notes that a column has the elements of a list.
func (s *Tracker) NoteElements(c *plan.Column, list plan.Expr) {
	s.note(c, func() (table.Shape, error) {
		shape, err := s.Of(list)
		return within(shape, plan.Step{Subscript: true}), err
	})
}

// Of returns the shape of an expression's values. It has no members unless they come from a table's nested column.
func (s *Tracker) Of(e plan.Expr) (table.Shape, error) {
	if c, ok := e.(*plan.Column); ok && s.columns[c] != nil {
		return s.columns[c]()
	}
	access := plan.AccessOf(e)
	if call, ok := e.(*plan.Call); ok && call.Function.Name == "#>" && access == nil {
		access = subscriptsOf(call)
	}
	if access == nil {
		return table.Shape{}, nil
	}
	shape, err := s.Of(access.Document)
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

// Forget drops what has been noted of a column.
func (s *Tracker) Forget(c *plan.Column) { delete(s.columns, c) }
