package system

import (
	"slices"
	"strconv"

	languages "github.com/pail/pail/internal/collation"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// ofInformation has information_schema.
func ofInformation(name string) source {
	switch name {
	case "information_schema_catalog_name":
		return whole(1, func(v *View, out *rows) { out.add().text("catalog_name", v.Server.Database()) })
	case "character_sets":
		return whole(1, characterSets)
	case "collations":
		return whole(len(collations), standardCollations)
	case "foreign_servers":
		return eachServer(standardServer)
	case "foreign_tables":
		return eachRelation(standardForeignTable)
	case "schemata":
		return whole(8, schemata)
	case "tables":
		return eachRelation(standardTable)
	case "views":
		return eachRelation(standardView)
	case "view_table_usage":
		return eachRelation(viewUsage)
	case "view_column_usage":
		return eachRelation(viewColumnUsage)
	case "columns":
		return eachKnownColumn(standardColumn)
	case "routines":
		return whole(len(routines().functions), standardRoutines)
	case "parameters":
		return whole(len(routines().functions), parameters)
	}
	return nil
}

// named fills in the three columns that name an object.
func named(out *rows, prefix, database, schema, name string) *rows {
	return out.text(prefix+"_catalog", database).text(prefix+"_schema", schema).text(prefix+"_name", name)
}

func (r *relation) addRow(out *rows) *rows {
	return out.add().text("table_catalog", r.view.Server.Database()).text("table_schema", r.schema.name).text("table_name", r.name.Name)
}

func characterSets(v *View, out *rows) {
	out.add().text("character_set_name", "UTF8").text("character_repertoire", "UCS").text("form_of_use", "UTF8").
		text("default_collate_catalog", v.Server.Database())
}

func standardCollations(v *View, out *rows) {
	for _, name := range append(slices.Clone(languages.Bytewise), v.linguisticCollations()...) {
		named(out.add(), "collation", v.Server.Database(), catalog.SystemSchema, name).text("pad_attribute", "NO PAD")
	}
}

func schemata(v *View, out *rows) {
	user := v.Access.Current()
	for _, s := range v.allSchemas() {
		if held, options := user.Held(s.object()); held|options != 0 {
			out.add().text("catalog_name", v.Server.Database()).text("schema_name", s.name).
				text("schema_owner", v.Access.Protection(s.object()).Owner)
		}
	}
}

// standardTable leaves out materialized views, which the standard lacks.
func standardTable(r *relation, out *rows) {
	if !r.known() || r.Materialized != nil {
		return
	}
	r.addRow(out).text("table_type", choose(r.Temporary(), "LOCAL TEMPORARY", choose(r.isView(), "VIEW", "BASE TABLE"))).
		yes("is_insertable_into", r.writable()).yes("is_typed", false)
}

func standardView(r *relation, out *rows) {
	if r.isView() && r.known() {
		r.addRow(out).optional("view_definition", choose(r.owned(), r.Definition(), "")).text("check_option", "NONE").each(types.Value{String: "NO"},
			"is_updatable", "is_insertable_into", "is_trigger_updatable", "is_trigger_deletable", "is_trigger_insertable_into")
	}
}

func viewUsage(r *relation, out *rows) {
	for _, used := range r.readsOwned() {
		named(used.addRow(out), "view", r.view.Server.Database(), r.schema.name, r.name.Name)
	}
}

func viewColumnUsage(r *relation, out *rows) {
	for _, used := range r.readsOwned() {
		for _, c := range r.readColumns(out.ctx, used) {
			named(used.addRow(out), "view", r.view.Server.Database(), r.schema.name, r.name.Name).text("column_name", c.Name)
		}
	}
}

func standardType(t types.Type) string { return choose(t.ID == types.ArrayID, "ARRAY", t.String()) }

func standardColumn(c column, out *rows) {
	if c.relation.Materialized != nil {
		return
	}
	c.relation.addRow(out).text("column_name", c.Name).int("ordinal_position", c.number).
		yes("is_nullable", !c.NotNull).text("dtd_identifier", strconv.Itoa(c.number)).yes("is_self_referencing", false).
		yes("is_updatable", c.relation.writable())
	standardGeneration(c, out)
	v, t := c.relation.view, c.SQLType()
	if t.ID == types.DomainID {
		named(out, "domain", v.Server.Database(), v.schema(t.Definition().Schema).name, t.Definition().Name)
		t = t.Definition().Base
	}
	v.describeType(t, c.Collation, out)
}

func (r routine) addRow(v *View, out *rows) *rows {
	home, name := r.home()
	return named(out.add(), "specific", v.Server.Database(), home.name, name+"_"+strconv.Itoa(int(r.oid)))
}

func standardRoutines(v *View, out *rows) {
	definedRoutines(v, out)
	for _, r := range routines().functions {
		home, name := r.home()
		named(r.addRow(v, out), "routine", v.Server.Database(), home.name, name)
		named(out, "type_udt", v.Server.Database(), catalog.SystemSchema, r.Result.CatalogName()).text("data_type", standardType(r.Result)).
			optional("routine_type", choose(r.Aggregate == nil && r.Window == function.NotAWindow, "FUNCTION", "")).
			text("routine_body", "EXTERNAL").text("external_language", "INTERNAL").text("parameter_style", "GENERAL").
			yes("is_deterministic", r.Volatility == function.Immutable).yes("is_null_call", !r.CalledOnNull).text("security_type", "INVOKER")
	}
}

func parameters(v *View, out *rows) {
	definedParameters(v, out)
	for _, r := range routines().functions {
		for i, t := range r.Args {
			named(r.addRow(v, out), "udt", v.Server.Database(), catalog.SystemSchema, t.CatalogName()).int("ordinal_position", i+1).
				text("parameter_mode", "IN").yes("is_result", false).yes("as_locator", false).text("data_type", standardType(t))
			if i < len(r.ArgNames) {
				out.optional("parameter_name", r.ArgNames[i])
			}
		}
	}
}
