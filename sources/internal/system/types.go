package system

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/types"
)

// How PostgreSQL stores each type. Nothing in pail depends on it, but clients read it.

func passedByValue(t types.Type) bool { return 0 < t.Size() && t.Size() <= 8 }

func alignment(t types.Type) string {
	switch {
	case t.ID == types.ArrayID:
		return choose(alignment(t.Element()) == "d", "d", "i")
	case t.HasRanges():
		return alignment(t.Subtype())
	case t.Size() == 1 || t.ID == types.NameID || t.ID == types.UUIDID || t.ID == types.UnknownID:
		return "c"
	case t.Size() == 2:
		return "s"
	case t.Size() >= 8 || t.Size() < 0 && t.Category() == types.PseudoCategory:
		return "d"
	}
	return "i"
}

func storage(t types.Type) string {
	if t.Size() != -1 || t.IsVector() {
		return "p"
	}
	return choose(t.ID == types.NumericID || t.IsNetwork(), "m", "x")
}

func collation(t types.Type) uint32 {
	switch {
	case t.ID == types.ArrayID:
		return collation(t.Element())
	case t.ID == types.NameID:
		return cCollationOID
	case t.Category() == types.StringCategory || t.ID == types.NodeTreeID:
		return defaultCollationOID
	}
	return 0
}

// conversions are the functions that read and write a type's text and binary forms, by pg_type's columns.
// Clients tell kinds of type apart by their names. SQL cannot call them.
func conversions(t types.Type) map[string]string {
	prefix := t.CatalogName()
	joined := t.IsInteger() || t.IsFloat() || t.IsUnsigned() || t.IsVector() || t.Category() == types.StringCategory ||
		slices.Contains(strings.Fields("bool bytea char aclitem unknown"), prefix)
	switch {
	case t.ID == types.ArrayID && !t.IsVector():
		prefix = "array_"
	case t.ID == types.EnumID:
		prefix = "enum_"
	case t.ID == types.RecordID:
		prefix = "record_"
	case t.IsRange():
		prefix = "range_"
	case t.IsMultirange():
		prefix = "multirange_"
	case !joined:
		prefix += "_"
	}
	names := map[string]string{"typinput": prefix + "in", "typoutput": prefix + "out"}
	if t != types.ACLItem && t != types.AnyRange && t != types.AnyMultirange && (!t.IsPseudo() || t.Size() < 0) {
		names["typreceive"], names["typsend"] = prefix+"recv", prefix+"send"
	}
	if t == types.JSONB {
		names["typsubscript"] = "jsonb_subscript_handler"
	} else if t.ID == types.ArrayID {
		names["typsubscript"] = "array_subscript_handler"
	}
	return names
}

func typeRows(_ *View, out *rows) {
	for _, t := range types.All() {
		pseudo := t.Category() == types.PseudoCategory || t.ID == types.UnknownID || t.Elem == types.RecordID
		addType(t, out).oid("oid", t.OID()).text("typname", t.CatalogName()).oid("typnamespace", systemSchemaOID).oid("typowner", ownerOID).
			text("typtype", choose(pseudo, "p", choose(t.IsRange(), "r", choose(t.IsMultirange(), "m", "b")))).
			text("typcategory", string(choose(t.Elem == types.RecordID, types.PseudoCategory, t.Category())))
		if t.ID == types.ArrayID {
			out.oid("typelem", t.Element().OID())
		} else {
			out.oid("typarray", types.ArrayOf(t).OID())
		}
		if t.ID == types.NameID {
			out.oid("typelem", types.Char.OID())
		}
	}
}

// addType begins a row of pg_type with how a type is stored and converted.
func addType(t types.Type, out *rows) *rows {
	out.add().int("typlen", int(t.Size())).bool("typbyval", passedByValue(t)).
		bool("typispreferred", t.Preferred()).bool("typisdefined", true).text("typdelim", ",").
		text("typalign", alignment(t)).text("typstorage", storage(t)).int("typtypmod", -1).oid("typcollation", collation(t))
	for column, name := range conversions(t) {
		out.oid(column, routines().byName[name][0].oid)
	}
	return out
}
