package resolve

import (
	"slices"

	"github.com/pail/pail/internal/types"
)

// instance is what the two families of polymorphic types stand for in one call.
type instance struct {
	element, compatible types.Type
	// ranged is set if an argument has shown element to be the subtype of a range.
	ranged bool
}

// instantiate reports whether args can be passed as params, and how.
func (r Resolver) instantiate(params, args []types.Type) (instance, bool) {
	var in instance
	var compatible []types.Type
	for i, param := range params {
		arg := args[i].Base()
		if arg.ID == types.UnknownID {
			continue
		}
		if param.ID == types.AnyArrayID || param.ID == types.AnyCompatibleArrayID {
			if arg.ID != types.ArrayID {
				return in, false
			}
			arg = arg.Element()
		}
		if param.ID == types.AnyRangeID || param.ID == types.AnyMultirangeID {
			if !arg.HasRanges() || arg.IsRange() != (param.ID == types.AnyRangeID) {
				return in, false
			}
			arg, in.ranged = arg.Subtype(), true
		}
		switch param.ID {
		case types.AnyID:
		case types.AnyElementID, types.AnyNonArrayID, types.AnyArrayID, types.AnyEnumID, types.AnyRangeID, types.AnyMultirangeID:
			if in.element.ID != types.UnknownID && !SameShape(in.element, arg) && !in.element.SameObject(arg) {
				return in, false
			}
			in.element = arg
		case types.AnyCompatibleID, types.AnyCompatibleArrayID:
			compatible = append(compatible, arg)
		default:
			if !r.Implicit(arg, param) {
				return in, false
			}
		}
	}
	var ok bool
	in.compatible, ok = r.Unify(compatible)
	return in, ok && in.allowedBy(params)
}

// allowedBy is false if an array would have to stand where only an element can, or anything else where only an enum can.
func (in instance) allowedBy(params []types.Type) bool {
	if in.element.ID != types.EnumID && slices.Contains(params, types.AnyEnum) {
		return false
	}
	if in.compatible.ID == types.ArrayID && slices.Contains(params, types.AnyCompatibleArray) {
		return false
	}
	return in.element.ID != types.ArrayID || !slices.Contains(params, types.AnyNonArray) && !slices.Contains(params, types.AnyArray)
}

// concrete replaces the polymorphic types in t. It gives Unknown if the arguments left t open.
func (in instance) concrete(t types.Type) types.Type {
	switch t.ID {
	case types.AnyElementID, types.AnyNonArrayID, types.AnyEnumID:
		return in.element
	case types.AnyRangeID, types.AnyMultirangeID:
		switch {
		case !in.ranged:
			return types.Unknown
		case t.ID == types.AnyRangeID:
			return types.RangeOf(in.element)
		}
		return types.MultirangeOf(in.element)
	case types.AnyArrayID:
		if in.element.ID == types.UnknownID {
			return types.Unknown
		}
		return types.ArrayOf(in.element)
	case types.AnyCompatibleID:
		return in.compatible
	case types.AnyCompatibleArrayID:
		return types.ArrayOf(in.compatible)
	case types.RecordID:
		if !slices.ContainsFunc(t.Fields(), func(f types.Field) bool { return f.Type.IsPseudo() }) {
			return t
		}
		fields := slices.Clone(t.Fields())
		for i := range fields {
			fields[i].Type = in.concrete(fields[i].Type)
		}
		return types.RecordOf(fields)
	default:
		return t
	}
}
