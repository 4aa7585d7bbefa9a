// Package resolve holds PostgreSQL's rules of type conversion: which casts are
// implicit, what type several values share, and which overload a call means.
package resolve

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
)

// Resolver applies the rules to the functions and casts of a registry.
type Resolver struct {
	Registry *function.Registry
	// Further are overloads that a call may mean besides the registry's.
	Further []*function.Function
}

// SameShape reports whether a value of one type is also a value of the other,
// modifiers and field names aside. The type record stands for any record.
func SameShape(a, b types.Type) bool {
	if a.ID != b.ID || a.Elem != b.Elem {
		return false
	}
	switch {
	case a.Base() == b.Base() || isAnyRecord(a) || isAnyRecord(b):
		return true
	case a.Definition() != nil || b.Definition() != nil:
		return false
	}
	return SameFields(a, b)
}

func isAnyRecord(t types.Type) bool { return t == types.Record || t == types.ArrayOf(types.Record) }

// SameFields reports whether two record types have fields of the same shapes, whatever the types are called.
func SameFields(a, b types.Type) bool {
	return isAnyRecord(a) || isAnyRecord(b) ||
		slices.EqualFunc(a.Fields(), b.Fields(), func(x, y types.Field) bool { return SameShape(x.Type, y.Type) })
}

// Cast returns the function that converts between types of different shapes in a context, or nil.
func (r Resolver) Cast(from, to types.Type, context function.CastContext) *function.Function {
	if f := r.Registry.Cast(from.Base(), to.Base()); f != nil && f.Cast >= context {
		return f
	}
	return nil
}

// Implicit reports whether from becomes to without being asked.
func (r Resolver) Implicit(from, to types.Type) bool {
	return from.ID == types.UnknownID || SameShape(from, to) || r.Cast(from, to, function.Implicit) != nil
}

// Common picks the type for the arms of a UNION, a CASE or the like. If two are
// of different categories it returns the pick so far and the place of the odd
// one; otherwise that is -1. A modifier survives only if all have it.
func (r Resolver) Common(list []types.Type) (common types.Type, odd int) {
	for i, t := range list {
		switch {
		case t.ID == types.UnknownID:
		case common.ID == types.UnknownID:
			common = t
		case t.Category() != common.Category():
			return common, i
		case isAnonymousRecord(common) && isAnonymousRecord(t) && !r.Implicit(common, t) && !r.Implicit(t, common):
			common = types.Record // each value says what fields it has
		case common.ID == types.RecordID && t.ID == types.RecordID && isAnonymousRecord(common) != isAnonymousRecord(t):
			if isAnonymousRecord(common) {
				common = t
			}
		case !common.Preferred() && r.Implicit(common, t) && !r.Implicit(t, common):
			common = t
		}
	}
	if common.ID == types.UnknownID {
		return types.Text, -1
	}
	if slices.ContainsFunc(list, func(t types.Type) bool { return t != common }) {
		common = common.Base()
	}
	return common, -1
}

func isAnonymousRecord(t types.Type) bool { return t.ID == types.RecordID && t.Definition() == nil }

// Unify is the Common type, provided that all of list convert to it.
func (r Resolver) Unify(list []types.Type) (types.Type, bool) {
	common, odd := r.Common(list)
	return common, odd < 0 && !slices.ContainsFunc(list, func(t types.Type) bool { return !r.Implicit(t, common) })
}
