package postgres

import (
	"cmp"
	"strings"

	"github.com/pail/pail/internal/collation"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// quote writes a name.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// typeName has no modifier. Unqualified, some names would imply one.
func typeName(t types.Type) string { return "pg_catalog." + quote(t.CatalogName()) }

func cast(sql remote.SQL, to types.Type) remote.SQL { return remote.Format("%s::"+typeName(to), sql) }

// hasPortableBinary reports whether a type's binary form means the same on both servers. That of regclass, for one, does not.
func hasPortableBinary(t types.Type) bool {
	switch t.ID {
	case types.ArrayID:
		return !t.IsVector() && hasPortableBinary(t.Element())
	case types.UnknownID, types.RecordID, types.EnumID, types.VoidID, types.XIDID, types.ACLItemID, types.NodeTreeID:
		return false
	default:
		return !t.NamesObject() && !t.IsPseudo()
	}
}

// localType is the type in which the column's values are read. An enum, and a type that pail lacks, is text.
func (a attribute) localType() (t types.Type, native bool) {
	t, native = types.ByOID(a.base)
	if native = native && t.ID != types.ArrayID && hasPortableBinary(t); native {
		t = t.WithModifier(a.modifier)
	} else {
		t = types.Text
	}
	if a.isArray {
		t = types.ArrayOf(t)
	}
	return t, native
}

func (a attribute) definition() statement.ColumnDefinition {
	t, _ := a.localType()
	c := statement.ColumnDefinition{Name: a.name, Type: t, NotNull: a.notNull}
	switch {
	case a.enum != "":
		c = c.WithType(a.asEnum(types.Definition{OID: types.Text.OID(), ArrayOID: types.ArrayOf(types.Text).OID()}))
	case !a.deterministic:
		c.Collation = collation.Nondeterministic(a.collationName)
	case collation.IsLinguistic(a.collationName):
		c.Collation = a.collationName
	}
	return c
}

// asEnum returns the column's type, given the schema and the OIDs that its enum has here.
func (a attribute) asEnum(d types.Definition) types.Type {
	d.Kind, d.Name, d.Labels, d.Foreign = types.EnumID, cmp.Or(d.Name, a.enum), a.labels, true
	if a.isArray {
		return types.ArrayOf(types.Define(d))
	}
	return types.Define(d)
}

// servesAsText reports whether a column that is declared as text may stand for one whose type pail has.
func (a attribute) servesAsText(declared types.Type) bool {
	actual, _ := a.localType()
	if actual.ID == types.ArrayID && declared.ID == types.ArrayID {
		actual, declared = actual.Element(), declared.Element()
	}
	return declared == types.Text && (actual.IsNetwork() || actual.HasRanges() || a.enum != "")
}

// holds reports whether every value of one type is also a value of another.
func holds(declared, actual types.Type) bool {
	isText := func(t types.Type) bool { return t.ID == types.TextID || t.ID == types.VarcharID }
	if n, limited := declared.Length(); limited && isText(declared) {
		length, known := actual.Length()
		return isText(actual) && known && length <= n
	}
	return declared == actual || declared == actual.Base() || isText(declared) && (isText(actual) || actual == types.Name) ||
		actual.IsInteger() && (declared == types.Numeric || declared.IsInteger() && actual.ID < declared.ID) ||
		declared.ID == types.ArrayID && actual.ID == types.ArrayID && holds(declared.Element(), actual.Element())
}

// column is one of a foreign table's, as the server has it now.
type column struct {
	attribute
	declared types.Type
	// asText is set if the server is to send the text form of a value of another type.
	asText bool
	// fault is why it cannot be read. It fails only the statements that use the column.
	fault      error
	statistics table.Statistics
	// recollated is set if it is given the default collation, under which only equal bytes are equal.
	recollated bool
}

func (t *foreignTable) match(declared statement.ColumnDefinition, attributes []attribute) column {
	const hint = "The table has changed there, or was declared wrongly. Drop it here, and import it again."
	v, name := t.session, cmp.Or(declared.RemoteName, declared.Name)
	for _, a := range attributes {
		if a.name != name {
			continue
		}
		actual, native := a.localType()
		c := column{attribute: a, declared: declared.Type}
		// A table holds an array of a catalog's type as one text.
		wholeText := declared.Declared.Underlying().Definition() != nil && (!native || actual == types.Text)
		if c.asText = !native || a.servesAsText(declared.Type); !a.deterministic && declared.Collation == "" {
			c.fault = sqlerr.Unsupported("column %q of foreign table %q, which has the nondeterministic collation %q on server %q,",
				declared.Name, t.Name(), a.collationName, v.pool.name).WithHint(`Import the table again, or declare the column with COLLATE "C".`)
		} else if !holds(declared.Type, actual) && !a.servesAsText(declared.Type) && !wholeText {
			c.fault = sqlerr.New(sqlerr.DatatypeMismatch, "column %q of foreign table %q is declared as %s, but is %s on server %q",
				declared.Name, t.Name(), declared.Type.FullName(), a.typeName, v.pool.name).WithHint(hint)
		}
		if a.collation != 0 && a.collation != defaultCollation {
			if v.collation == 0 && a.deterministic {
				v.collation = a.collation
			}
			c.recollated = a.collation != v.collation
		}
		return c
	}
	err := sqlerr.New(sqlerr.UndefinedColumn, "column %q of foreign table %q does not exist on server %q", name, t.Name(), v.pool.name)
	return column{fault: err.WithHint(hint)}
}

// term spells the column so that it has the declared type.
func (c *column) term(alias string) remote.Term {
	sql := remote.Text(alias + "." + quote(c.name))
	if c.asText && c.enum == "" {
		// A cast to text may differ from the output, as inet's does, and IS NULL looks into a row.
		sql = remote.Format("(CASE WHEN pg_catalog.num_nulls(%s) = 0 THEN pg_catalog.concat(%s) END)", sql, sql)
	}
	if c.typeOID != c.declared.OID() {
		sql = cast(sql, c.declared)
	}
	if c.recollated {
		sql = collated(sql, "default")
	}
	return remote.Term{SQL: sql, Type: c.declared}
}
