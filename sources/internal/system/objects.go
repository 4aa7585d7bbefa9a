package system

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// ObjectName implements codec.Objects.
func (v *View) ObjectName(t types.Type, oid uint32) string {
	switch t {
	case types.Regclass:
		if r := v.loaded().byOID[oid]; r != nil && r.Visible() {
			return textual.QuoteIdentifier(r.name.Name)
		} else if r != nil {
			return textual.QuoteIdentifier(r.schema.name) + "." + textual.QuoteIdentifier(r.name.Name)
		}
	case types.Regtype:
		if name := (codec.BuiltinObjects{}).ObjectName(t, oid); name != "" {
			return name
		}
		return v.rowTypeName(oid)
	case types.Regproc, types.Regprocedure:
		if f := v.Routine(oid); f != nil {
			return routineName(f, t == types.Regprocedure)
		}
		if f, ok := v.DefinedFunction(oid).(definedFunction); ok {
			return choose(t == types.Regprocedure, f.signature(), f.spelledName(false))
		}
	case types.Regnamespace:
		for _, s := range v.allSchemas() {
			if s.oid == oid {
				return textual.QuoteIdentifier(s.name)
			}
		}
	case types.Regrole:
		if name := v.RoleName(oid); name != "" {
			return textual.QuoteIdentifier(name)
		}
	}
	return ""
}

func routineName(f *function.Function, withArguments bool) string {
	switch {
	case withArguments:
		return signature(f)
	case len(routines().byName[f.Name]) > 1:
		return catalog.SystemSchema + "." + f.Name
	}
	return f.Name
}

// arrayName matches the name that pg_type gives the arrays of a type.
var arrayName = regexp.MustCompile(`^((?:.*\.)?"?)_([^.]+)$`)

// FindObject implements codec.Objects.
func (v *View) FindObject(t types.Type, written string) (uint32, error) {
	if t == types.Regtype {
		oid, err := codec.BuiltinObjects{}.FindObject(t, written)
		if err != nil {
			for _, name := range []string{written, arrayName.ReplaceAllString(written, "$1$2[]")} {
				if oid, ok := v.findRowType(name); ok {
					return oid, nil
				}
			}
		}
		return oid, err
	}
	if t == types.Regprocedure {
		return v.findSignature(written)
	}
	parts, ok := settings.SplitNames(written, ".")
	switch {
	case !ok || len(parts) == 0 || len(parts) > 1 && t != types.Regclass && t != types.Regproc:
		return 0, sqlerr.New(sqlerr.InvalidName, "invalid name syntax")
	case t == types.Regclass:
		return v.findRelation(parts)
	case t == types.Regproc:
		if oid := v.findDefinedFunction(parts, nil); oid != 0 && routines().byName[parts[0]] == nil {
			return oid, nil
		}
		return findRoutine(strings.Join(parts, "."))
	case t == types.Regnamespace:
		schemas := v.allSchemas()
		if i := slices.IndexFunc(schemas, func(s schema) bool { return s.name == parts[0] }); i >= 0 {
			return schemas[i].oid, nil
		}
		return 0, catalog.NoSchema(parts[0])
	}
	if slices.ContainsFunc(v.allRoles(), func(r *authz.Role) bool { return r.Name == parts[0] }) {
		return v.roleOID(parts[0]), nil
	}
	return 0, authz.NoRole(parts[0])
}

func (v *View) findRelation(parts []string) (uint32, error) {
	name := statement.Name{Name: parts[len(parts)-1]}
	if len(parts) > 1 {
		name.Schema = parts[len(parts)-2]
	}
	switch {
	case len(parts) > 3:
		return 0, sqlerr.New(sqlerr.SyntaxError, "improper relation name (too many dotted names): %s", strings.Join(parts, "."))
	case len(parts) == 3 && parts[0] != v.Server.Database():
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, `cross-database references are not implemented: "%s"`, strings.Join(parts, "."))
	}
	if s := name.Schema; s != "" && s != catalog.NumberedTemporarySchema && !v.Access.Current().May(authz.Schema(s), statement.MayUse) && v.HasSchema(s) {
		return 0, authz.Denied(statement.SchemaObject, s)
	}
	if r := v.search(name); r != nil {
		return r.oid, nil
	}
	return 0, catalog.NoRelation(name)
}

func findRoutine(name string) (uint32, error) {
	switch found := routines().byName[strings.TrimPrefix(name, catalog.SystemSchema+".")]; len(found) {
	case 0:
		return 0, sqlerr.New(sqlerr.UndefinedFunction, `function "%s" does not exist`, name)
	case 1:
		return found[0].oid, nil
	}
	return 0, sqlerr.New(sqlerr.AmbiguousFunction, `more than one function named "%s"`, name)
}

func (v *View) findSignature(written string) (uint32, error) {
	name, list, opened := strings.Cut(written, "(")
	list, closed := strings.CutSuffix(strings.TrimSpace(list), ")")
	parts, ok := settings.SplitNames(name, ".")
	if !opened || !closed || !ok || len(parts) == 0 {
		return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, "expected a function's name, and its argument types in parentheses")
	}
	args := []uint32{}
	for typeName := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		oid, err := v.FindObject(types.Regtype, typeName)
		if err != nil {
			return 0, err
		}
		args = append(args, oid)
	}
	for _, r := range routines().byName[strings.TrimPrefix(strings.Join(parts, "."), catalog.SystemSchema+".")] {
		if slices.EqualFunc(r.Args, args, func(t types.Type, oid uint32) bool { return t.OID() == oid }) {
			return r.oid, nil
		}
	}
	if oid := v.findDefinedFunction(parts, args); oid != 0 {
		return oid, nil
	}
	return 0, sqlerr.New(sqlerr.UndefinedFunction, `function "%s" does not exist`, written)
}
