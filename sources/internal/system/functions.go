package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

const sqlLanguageOID = 14

// definedFunction is one in LANGUAGE sql, as a View shows it. It implements function.Defined.
type definedFunction struct {
	*relation
	*statement.Routine
}

func (v *View) definedFunctions() (all []definedFunction) {
	for _, r := range v.loaded().functions {
		all = append(all, definedFunction{r, v.Definitions.Routine(r.Relation)})
	}
	return all
}

// DefinedFunction implements function.Catalog.
func (v *View) DefinedFunction(oid uint32) function.Defined {
	if r := v.loaded().functionsByOID[oid]; r != nil {
		return definedFunction{r, v.Definitions.Routine(r.Relation)}
	}
	return nil
}

func (f definedFunction) bareName() string { return statement.FunctionName(f.name.Name) }

func (f definedFunction) Visible() bool {
	for _, other := range f.view.Functions(statement.Name{Name: f.bareName()}) {
		if other.Name.Name == f.name.Name {
			return other.ID == f.oid
		}
	}
	return false
}

// spelledName has the schema unless the search path finds the function.
func (f definedFunction) spelledName(qualified bool) string {
	name := textual.QuoteIdentifier(f.bareName())
	return choose(f.Visible() && !qualified, name, textual.QuoteIdentifier(f.schema.name)+"."+name)
}

func (v *View) typeName(c statement.ColumnDefinition) string {
	return cmp.Or(v.ObjectName(types.Regtype, c.SQLType().OID()), c.Type.String())
}

func (f definedFunction) signature() string {
	var list []string
	for _, p := range f.Inputs() {
		list = append(list, f.view.typeName(p.ColumnDefinition))
	}
	return f.spelledName(false) + "(" + strings.Join(list, ",") + ")"
}

func (f definedFunction) parameters(ofTable, withDefaults bool) string {
	var list []string
	for _, p := range f.Parameters {
		if (p.Mode == statement.TableParameter) == ofTable {
			mode := map[statement.ParameterMode]string{statement.OutParameter: "OUT ", statement.InOutParameter: "INOUT "}[p.Mode]
			list = append(list, mode+choose(p.Name == "", "", textual.QuoteIdentifier(p.Name)+" ")+f.view.typeName(p.ColumnDefinition)+
				choose(withDefaults && p.Default != "", " DEFAULT "+f.view.spelledDefault(p.Default), ""))
		}
	}
	return strings.Join(list, ", ")
}

func (f definedFunction) Arguments(withDefaults bool) string {
	return f.parameters(false, withDefaults)
}

func (f definedFunction) Returns() string {
	if columns := f.parameters(true, false); columns != "" {
		return "TABLE(" + columns + ")"
	}
	return choose(f.Set, "SETOF ", "") + f.view.typeName(f.Result)
}

func (f definedFunction) StandardBody() string {
	return choose(f.Standard, "BEGIN ATOMIC\n"+f.relation.Definition()+"\nEND", "")
}

func (f definedFunction) Definition() string {
	options := []string{"IMMUTABLE", "STABLE", ""}[f.Volatility] + map[string]string{"s": " PARALLEL SAFE", "r": " PARALLEL RESTRICTED"}[f.Parallel] +
		choose(f.Strict, " STRICT", "")
	quote := "$function"
	for strings.Contains(f.Body.SQL, quote) {
		quote += "x"
	}
	return "CREATE OR REPLACE FUNCTION " + f.spelledName(true) + "(" + f.Arguments(true) + ")\n RETURNS " + f.Returns() + "\n LANGUAGE sql\n" +
		choose(options == "", "", " "+strings.TrimSpace(options)+"\n") + cmp.Or(f.StandardBody(), "AS "+quote+"$"+f.Body.SQL+quote+"$") + "\n"
}

func definedProcedures(v *View, out *rows) {
	if len(v.AllFunctions()) == 0 { // which spares listing the lake
		return
	}
	for _, f := range v.definedFunctions() {
		var inputs []types.Type
		var all []uint32
		var modes, names, defaults []string
		for _, p := range f.Inputs() {
			inputs = append(inputs, p.SQLType())
			if p.Default != "" {
				defaults = append(defaults, v.spelledDefault(p.Default))
			}
		}
		for _, p := range f.Parameters {
			all, modes, names = append(all, p.SQLType().OID()), append(modes, string(p.Mode)), append(names, p.Name)
		}
		out.add().oid("oid", f.oid).text("proname", f.bareName()).oid("pronamespace", f.schema.oid).oid("proowner", v.roleOID(f.owner())).
			oid("prolang", sqlLanguageOID).float("procost", f.Cost).float("prorows", f.Rows).text("prokind", "f").
			bool("proisstrict", f.Strict).bool("proretset", f.Set).text("provolatile", "isv"[f.Volatility:][:1]).text("proparallel", f.Parallel).
			int("pronargs", len(inputs)).int("pronargdefaults", len(defaults)).oid("prorettype", f.Result.SQLType().OID()).
			text("proargtypes", codec.Vector(typeOIDs(inputs))).optional("proargdefaults", strings.Join(defaults, ", ")).
			text("prosrc", choose(f.Standard, "", f.Body.SQL)).optional("prosqlbody", f.StandardBody()).acl("proacl", f.shownACL())
		if len(f.Outputs()) > 0 {
			out.oids("proallargtypes", all).texts("proargmodes", modes...)
		}
		if strings.Join(names, "") != "" {
			out.texts("proargnames", names...)
		}
	}
}

func (f definedFunction) addRow(out *rows) *rows {
	return named(out.add(), "specific", f.view.Server.Database(), f.schema.name, f.bareName()+"_"+decimal(int64(f.oid)))
}

func definedRoutines(v *View, out *rows) {
	for _, f := range v.definedFunctions() {
		if f.known() {
			named(f.addRow(out), "routine", v.Server.Database(), f.schema.name, f.bareName()).text("routine_type", "FUNCTION").
				text("data_type", standardType(f.Result.Type)).text("routine_body", "SQL").text("external_language", "SQL").
				optional("routine_definition", choose(f.owned(), f.Body.SQL, "")).text("parameter_style", "GENERAL").
				yes("is_deterministic", f.Volatility == function.Immutable).yes("is_null_call", f.Strict).text("security_type", "INVOKER")
		}
	}
}

func definedParameters(v *View, out *rows) {
	for _, f := range v.definedFunctions() {
		for i := 0; i < len(f.Parameters) && f.known(); i++ {
			p := f.Parameters[i]
			mode := cmp.Or(map[statement.ParameterMode]string{statement.InParameter: "IN", statement.InOutParameter: "INOUT"}[p.Mode], "OUT")
			f.addRow(out).int("ordinal_position", i+1).text("parameter_mode", mode).yes("is_result", false).yes("as_locator", false).
				text("data_type", standardType(p.Type)).optional("parameter_name", p.Name)
		}
	}
}

// findDefinedFunction returns 0 unless exactly one has a name and, if those are not nil, some types of argument.
func (v *View) findDefinedFunction(parts []string, arguments []uint32) uint32 {
	name := statement.Name{Schema: strings.Join(parts[:len(parts)-1], ""), Name: parts[len(parts)-1]}
	found := slices.DeleteFunc(v.Functions(name), func(r *catalog.Relation) bool {
		return arguments != nil && !slices.EqualFunc(r.Function.Inputs(), arguments, func(p statement.Parameter, oid uint32) bool { return p.SQLType().OID() == oid })
	})
	if len(found) == 0 || slices.ContainsFunc(found, func(r *catalog.Relation) bool { return r.Name.Name != found[0].Name.Name }) {
		return 0
	}
	return found[0].ID
}
