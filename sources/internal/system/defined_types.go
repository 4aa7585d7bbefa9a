package system

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec"
	languages "github.com/pail/pail/internal/collation"
	functions "github.com/pail/pail/internal/function/builtin/catalog"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/catalog"
)

// definedTypes are the enums, domains and composite types of a View.
func (v *View) definedTypes() []types.Type {
	v.loadingTypes.Do(func() { v.types = append([]types.Type{}, v.Types()...) })
	return v.types
}

func nameOfType(t types.Type) statement.Name {
	return statement.Name{Schema: t.Definition().Schema, Name: t.Definition().Name}
}

// definedType returns the one that has an OID, or whose arrays do. It is Unknown if there is none.
func (v *View) definedType(oid uint32) types.Type {
	for _, t := range v.definedTypes() {
		if t.OID() == oid {
			return t
		} else if types.ArrayOf(t).OID() == oid {
			return types.ArrayOf(t)
		}
	}
	return types.Unknown
}

// TypeName returns that of a type which is not built in, or of its elements. It is zero if no type has the OID.
func (v *View) TypeName(oid uint32) (_ statement.Name, isArray bool) {
	if t := v.definedType(oid); t != types.Unknown {
		return nameOfType(t), t.ID == types.ArrayID
	}
	if r := v.relationOfType(oid); r != nil {
		return r.name, r.arrayTypeOID() == oid
	}
	return statement.Name{}, false
}

// searchType finds one by a name that may lack its schema, or gives Unknown.
func (v *View) searchType(name statement.Name) types.Type {
	if r := v.SearchType(name); r != nil {
		return r.Type
	}
	for _, t := range v.definedTypes() {
		if own := nameOfType(t); own == name || name == (statement.Name{Name: own.Name}) && slices.Contains(v.SearchPath, own.Schema) {
			return t
		}
	}
	return types.Unknown
}

// TypeIsVisible implements function.Catalog.
func (v *View) TypeIsVisible(oid uint32) (visible, exists bool) {
	if t := v.definedType(oid); t != types.Unknown {
		return v.searchType(statement.Name{Name: t.Definition().Name}).OID() == t.Definition().OID, true
	}
	r := v.relationOfType(oid)
	return r != nil && r.Visible(), r != nil
}

func (v *View) definedTypeName(oid uint32) string {
	t := v.definedType(oid)
	if t == types.Unknown {
		return ""
	}
	name := textual.QuoteIdentifier(t.Definition().Name) + choose(t.ID == types.ArrayID, "[]", "")
	if visible, _ := v.TypeIsVisible(oid); !visible {
		return textual.QuoteIdentifier(v.schema(t.Definition().Schema).name) + "." + name
	}
	return name
}

func (v *View) findDefinedType(written string) (uint32, bool) {
	written, isArray := strings.CutSuffix(strings.TrimSpace(written), "[]")
	parts, ok := settings.SplitNames(written, ".")
	if !ok || len(parts) == 0 || len(parts) > 2 {
		return 0, false
	}
	t := v.searchType(statement.Name{Schema: strings.Join(parts[:len(parts)-1], ""), Name: parts[len(parts)-1]})
	return choose(isArray, types.ArrayOf(t), t).OID(), t != types.Unknown
}

// ofTypes has the parts of the catalog that only ranges and defined types fill.
func ofTypes(name string) source {
	each := func(kind types.ID, fill func(*View, *types.Definition, *rows)) source {
		return whole(4, func(v *View, out *rows) {
			for _, t := range v.definedTypes() {
				if t.ID == kind {
					fill(v, t.Definition(), out)
				}
			}
		})
	}
	switch name {
	case "pg_range":
		return whole(8, rangeRows)
	case "pg_enum":
		return each(types.EnumID, labelRows)
	case "pg_constraint":
		return each(types.DomainID, checkRows)
	case "domains":
		return each(types.DomainID, standardDomain)
	}
	return nil
}

func rangeRows(_ *View, out *rows) {
	for _, t := range slices.DeleteFunc(types.All(), func(t types.Type) bool { return !t.IsRange() }) {
		out.add().oid("rngtypid", t.OID()).oid("rngsubtype", t.Subtype().OID()).oid("rngmultitypid", types.MultirangeOf(t.Subtype()).OID())
	}
}

// partOf numbers a label or a constraint.
func (v *View) partOf(d *types.Definition, name string) uint32 {
	return v.IDs.ForKey("part of type " + strconv.Itoa(int(d.OID)) + " " + name)
}

func labelRows(v *View, d *types.Definition, out *rows) {
	for i, label := range d.Labels {
		out.add().oid("oid", v.partOf(d, label)).oid("enumtypid", d.OID).float("enumsortorder", float64(i+1)).text("enumlabel", label)
	}
}

func checkRows(v *View, d *types.Definition, out *rows) {
	for _, check := range d.Checks {
		out.add().oid("oid", v.partOf(d, check.Name)).text("conname", check.Name).oid("connamespace", v.schema(d.Schema).oid).
			text("contype", "c").bool("convalidated", !check.NotValid).oid("contypid", d.OID).bool("conislocal", true).
			each(types.Value{String: " "}, "confupdtype", "confdeltype", "confmatchtype").text("conbin", check.SQL)
	}
}

// Constraint implements function.Catalog.
func (v *View) Constraint(oid uint32, pretty bool) string {
	if c := v.constraintWithOID(oid); c.table != nil {
		return c.definition(pretty)
	}
	for _, t := range v.definedTypes() {
		for _, check := range t.Definition().Checks {
			if v.partOf(t.Definition(), check.Name) == oid {
				return "CHECK (" + check.SQL + ")" + choose(check.NotValid, " NOT VALID", "")
			}
		}
	}
	return ""
}

func standardDomain(v *View, d *types.Definition, out *rows) {
	named(out.add(), "domain", v.Server.Database(), v.schema(d.Schema).name, d.Name).optional("domain_default", d.Default)
	v.describeType(d.Base, d.Collation, out)
}

// ownerOfType takes that of the schema for an enum that was imported.
func (v *View) ownerOfType(d *types.Definition) uint32 {
	o := choose(d.Foreign, authz.Schema(d.Schema), authz.Relation(statement.Name{Schema: d.Schema, Name: d.Name}))
	return v.roleOID(v.Access.Protection(o).Owner)
}

// definedTypeRows is their part of pg_type.
func definedTypeRows(v *View, out *rows) {
	for _, t := range v.definedTypes() {
		d, like := t.Definition(), t.Underlying()
		add := func(like types.Type) *rows {
			return addType(like, out).oid("typnamespace", v.schema(d.Schema).oid).oid("typowner", v.ownerOfType(d)).bool("typispreferred", false)
		}
		add(like).oid("oid", d.OID).text("typname", d.Name).oid("typarray", d.ArrayOID).
			text("typtype", map[types.ID]string{types.EnumID: "e", types.DomainID: "d", types.RecordID: "c"}[d.Kind]).
			text("typcategory", choose(like.ID == types.RecordID, "C", string(like.Category())))
		switch d.Kind {
		case types.RecordID:
			out.oid("typrelid", d.OID)
		case types.DomainID:
			out.oid("typbasetype", d.Base.OID()).int("typtypmod", int(d.Base.Modifier())).bool("typnotnull", d.NotNull).
				optional("typdefault", d.Default).optional("typdefaultbin", d.Default).oid("typcollation", v.collationOID(like, d.Collation)).
				int("typndims", vector.Bit(like.ID == types.ArrayID))
		default:
		}
		add(types.ArrayOf(like)).oid("oid", d.ArrayOID).text("typname", codec.CutName("_"+d.Name)).
			text("typtype", "b").text("typcategory", "A").oid("typelem", d.OID)
	}
}

// withComposites adds to a source's rows those of a relation for each composite type, which is how clients find its fields.
func withComposites(each func(func(*relation, *rows)) source, fill func(*relation, *rows)) source {
	return func(v *View) []part {
		return append(each(fill)(v), part{fill: func(out *rows) {
			for _, t := range v.definedTypes() {
				if t.ID == types.RecordID {
					fill(v.describe(asRelation(t)), out)
				}
			}
		}})
	}
}

func asRelation(composite types.Type) *catalog.Relation {
	r := &catalog.Relation{ID: composite.OID(), Kind: statement.TypeObject, Name: nameOfType(composite), Type: composite}
	for _, f := range composite.Fields() {
		r.Columns = append(r.Columns, statement.ColumnDefinition{Name: f.Name, Collation: f.Collation}.WithType(f.Declared()))
	}
	return r
}

// collationOID is that of a column or a domain, given the name that it was declared with.
func (v *View) collationOID(t types.Type, name string) uint32 {
	if i := slices.IndexFunc(collations, func(c builtinCollation) bool { return c.name == name }); i >= 0 {
		return collations[i].oid
	}
	if languages.IsLinguistic(name) {
		return v.IDs.ForKey("collation " + name)
	}
	return collation(t.Underlying())
}

// linguisticCollations lists those of the languages, and any other that a column or a domain has.
func (v *View) linguisticCollations() []string {
	names := slices.Clone(languages.Linguistic())
	for _, r := range v.AllDefined() {
		for _, c := range r.Columns {
			names = append(names, c.Collation)
		}
		if r.IsType() {
			names = append(names, r.Type.Definition().Collation)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !languages.IsLinguistic(name) })
}

// describeType fills in what information_schema says of the type of a column or a domain.
func (v *View) describeType(t types.Type, collationName string, out *rows) {
	schema, kind := catalog.SystemSchema, standardType(t)
	if d := t.Definition(); d != nil {
		schema, kind = v.schema(d.Schema).name, choose(t.ID == types.ArrayID, kind, "USER-DEFINED")
	}
	named(out, "udt", v.Server.Database(), schema, t.CatalogName()).text("data_type", kind)
	if name := cmp.Or(collationName, choose(collation(t) == cCollationOID, "C", "")); name != "" {
		named(out, "collation", v.Server.Database(), catalog.SystemSchema, name)
	}
	facts := functions.FactsOf(t)
	out.set("character_maximum_length", facts.MaxLength).set("character_octet_length", facts.OctetLength).
		set("numeric_precision", facts.Precision).set("numeric_precision_radix", facts.Radix).set("numeric_scale", facts.Scale).
		set("datetime_precision", facts.DatetimePrecision).set("interval_type", facts.IntervalType)
}
