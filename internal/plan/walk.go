package plan

import "slices"

// MapOperands returns e with f applied to each direct operand: e itself if none changes.
// It does not enter a subquery's Input.
func MapOperands(e Expr, f func(Expr) Expr) Expr {
	m := mapper{f: f}
	switch e := e.(type) {
	case *Call:
		if args := m.list(e.Args); m.changed {
			return &Call{Function: e.Function, Args: args, Type: e.Type, Level: e.Level}
		}
	case *Compare:
		if left, right := m.one(e.Left), m.one(e.Right); m.changed {
			return &Compare{Op: e.Op, Left: left, Right: right, NullSafe: e.NullSafe}
		}
	case *And:
		if args := m.list(e.Args); m.changed {
			return &And{Args: args}
		}
	case *Or:
		if args := m.list(e.Args); m.changed {
			return &Or{Args: args}
		}
	case *Not:
		if arg := m.one(e.Arg); m.changed {
			return &Not{Arg: arg}
		}
	case *IsNull:
		if arg := m.one(e.Arg); m.changed {
			return &IsNull{Arg: arg, Negated: e.Negated}
		}
	case *In:
		if arg, list := m.one(e.Arg), m.list(e.List); m.changed {
			return &In{Arg: arg, List: list}
		}
	case *Case:
		if whens, otherwise := m.whens(e.Whens), m.one(e.Else); m.changed {
			return &Case{Whens: whens, Else: otherwise, Type: e.Type}
		}
	case *Coalesce:
		if args := m.list(e.Args); m.changed {
			return &Coalesce{Args: args, Type: e.Type}
		}
	case *Let:
		if value, body := m.one(e.Value), m.one(e.Body); m.changed {
			return &Let{Column: e.Column, Value: value, Body: body}
		}
	case *Subquery:
		if test := m.one(e.Test); m.changed {
			return &Subquery{Kind: e.Kind, Input: e.Input, Result: e.Result, Test: test}
		}
	}
	return e
}

// mapper applies f, and copies a list only once an element of it changes.
type mapper struct {
	f       func(Expr) Expr
	changed bool
}

func (m *mapper) one(e Expr) Expr {
	if e == nil {
		return nil
	}
	mapped := m.f(e)
	m.changed = m.changed || mapped != e
	return mapped
}

func (m *mapper) list(list []Expr) []Expr { return mapSlice(list, m.one) }

func (m *mapper) whens(whens []When) []When {
	return mapSlice(whens, func(w When) When { return When{m.one(w.Condition), m.one(w.Result)} })
}

func mapSlice[T comparable](list []T, f func(T) T) []T {
	copied := false
	for i, element := range list {
		if mapped := f(element); mapped != element {
			if !copied {
				list, copied = slices.Clone(list), true
			}
			list[i] = mapped
		}
	}
	return list
}

// Transform rewrites e from the leaves up.
func Transform(e Expr, f func(Expr) Expr) Expr {
	var visit func(Expr) Expr
	visit = func(e Expr) Expr { return f(MapOperands(e, visit)) }
	return visit(e)
}

// Walk calls f on e and, wherever f returns true, on its operands.
func Walk(e Expr, f func(Expr) bool) {
	var visit func(Expr) Expr
	visit = func(e Expr) Expr {
		if f(e) {
			MapOperands(e, visit)
		}
		return e
	}
	visit(e)
}

// Contains reports whether f holds of e or of any expression in it.
func Contains(e Expr, f func(Expr) bool) bool {
	found := false
	Walk(e, func(e Expr) bool {
		found = found || f(e)
		return !found
	})
	return found
}
