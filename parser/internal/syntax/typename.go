package syntax

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// unbuiltTypes are PostgreSQL's types that pail lacks, as opposed to names that mean nothing.
const unbuiltTypes = `money xml macaddr macaddr8 point line lseg box path polygon circle tsvector tsquery cstring
regoper regoperator regconfig regdictionary regcollation
	xid8 cid tid pg_lsn`

// Builtin returns the name of a built-in object, without the schema pg_catalog.
// One in information_schema keeps its schema, and a name in any other schema gives "".
func Builtin(name []*pg.Node) string {
	parts := Strings(name)
	if len(parts) > 1 && parts[len(parts)-2] == "information_schema" {
		return strings.Join(parts[len(parts)-2:], ".")
	}
	if len(parts) > 1 && parts[len(parts)-2] != "pg_catalog" {
		return ""
	}
	return parts[len(parts)-1]
}

// Dotted writes a qualified name.
func Dotted(name []*pg.Node) string { return strings.Join(Strings(name), ".") }

// TypeOf returns the type that is named, with its modifier. find is asked for one that is not built in, and may give Unknown.
func TypeOf(n *pg.TypeName, find func() types.Type) (types.Type, *sqlerr.Error) {
	name := Builtin(n.Names)
	t, ok := types.ByName(name)
	if !ok {
		t = find()
		ok = t != types.Unknown
	}
	switch {
	case !ok && slices.Contains(strings.Fields(unbuiltTypes), name), t.IsPseudo():
		return t, sqlerr.Unsupported("type %s", name).At(int(n.Location))
	case !ok:
		return t, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, Dotted(n.Names)).At(int(n.Location))
	}
	if len(n.Typmods) > 0 {
		var err *sqlerr.Error
		if t, err = modified(t, n.Typmods); err != nil {
			return t, err.At(int(n.Location))
		}
	}
	if len(n.ArrayBounds) > 0 && t.ID == types.DomainID && t.Underlying().ID == types.ArrayID {
		return t, sqlerr.Unsupported("an array of %s, which is a domain over an array,", t).At(int(n.Location))
	}
	if len(n.ArrayBounds) > 0 {
		if t = types.ArrayOf(t); t.OID() == 0 {
			return t, sqlerr.New(sqlerr.UndefinedObject, `type "%s[]" does not exist`, name).At(int(n.Location))
		}
	}
	return t, nil
}

func modified(t types.Type, nodes []*pg.Node) (types.Type, *sqlerr.Error) {
	values := make([]int, len(nodes))
	for i, n := range nodes {
		text, _ := Literal(n)
		value, err := strconv.Atoi(text)
		if err != nil {
			return t, sqlerr.New(sqlerr.SyntaxError, "type modifiers must be simple constants or identifiers")
		}
		values[i] = value
	}
	return t.Modified(values...)
}

// WithPrecision returns a time or timestamp type with at most so many digits of a second.
func WithPrecision(t types.Type, digits int) types.Type {
	return t.WithModifier(int32(min(digits, types.MaxTimePrecision)))
}
