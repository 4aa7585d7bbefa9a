package types

import "slices"

// subtypes are those of the range types, and of the multirange types, in the order of their IDs.
var subtypes = [...]Type{Int4, Int8, Numeric, Date, Timestamp, Timestamptz}

// IsRange reports whether t is a range type, and not a multirange type.
func (t Type) IsRange() bool { return Int4RangeID <= t.ID && t.ID <= TstzRangeID }

// IsMultirange reports whether t is a multirange type.
func (t Type) IsMultirange() bool { return Int4MultirangeID <= t.ID && t.ID <= TstzMultirangeID }

// HasRanges reports whether t is a range or a multirange type.
func (t Type) HasRanges() bool { return t.IsRange() || t.IsMultirange() }

// Subtype returns the type of the bounds of a range or a multirange type.
func (t Type) Subtype() Type { return subtypes[int(t.ID-Int4RangeID)%len(subtypes)] }

// RangeOf returns the range type of a subtype, or Unknown if there is none.
func RangeOf(subtype Type) Type { return withSubtype(Int4RangeID, subtype) }

// MultirangeOf is RangeOf for the multirange types.
func MultirangeOf(subtype Type) Type { return withSubtype(Int4MultirangeID, subtype) }

func withSubtype(first ID, subtype Type) Type {
	if i := slices.Index(subtypes[:], subtype.Base()); i >= 0 {
		return Type{ID: first + ID(i)}
	}
	return Unknown
}

// IsNetwork reports whether t is inet or cidr.
func (t Type) IsNetwork() bool { return t.ID == InetID || t.ID == CidrID }
