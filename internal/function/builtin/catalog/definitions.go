package catalog

import (
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func definitions() lift.Set {
	definition := func(r function.Relation) types.Value { return nullIfEmpty(r.Definition()) }
	none := func(*function.Function) types.Value { return types.Null }
	const insertUpdateDelete = 28
	return lift.Set{
		// The catalog keeps an expression as its SQL.
		lift.Identity("pg_get_expr(pg_node_tree, oid, bool = false) text"),
		ofRelation("pg_get_viewdef(oid, bool = false) text", definition),
		ofRelation("pg_get_viewdef(oid, int4) text", definition),
		asking("pg_get_constraintdef(oid, bool = false) text", func(catalog function.Catalog, args []types.Value) types.Value {
			return nullIfEmpty(catalog.Constraint(oid(args[0]), args[1].Bool))
		}),
		lift.With2("pg_get_viewdef(text, bool = false) text stable", viewNamed),
		ofRelation("pg_relation_is_publishable(regclass) bool", func(function.Relation) types.Value { return lift.Bool(false) }),
		ofRelation("pg_relation_is_updatable(regclass, bool) int4", func(r function.Relation) types.Value {
			if writable(r) {
				return lift.Int(insertUpdateDelete)
			}
			return lift.Int(0)
		}),
		ofRelation("pg_column_is_updatable(regclass, int2, bool) bool", func(r function.Relation) types.Value { return lift.Bool(writable(r)) }),
		ofRoutine("pg_get_function_result(oid) text", resultOf, func(f function.Defined) types.Value { return lift.String(f.Returns()) }),
		ofRoutine("pg_get_function_arguments(oid) text", func(f *function.Function) types.Value { return argumentsOf(f, f.Defaults) },
			func(f function.Defined) types.Value { return lift.String(f.Arguments(true)) }),
		ofRoutine("pg_get_function_identity_arguments(oid) text", func(f *function.Function) types.Value { return argumentsOf(f, nil) },
			func(f function.Defined) types.Value { return lift.String(f.Arguments(false)) }),
		ofRoutine("pg_get_function_sqlbody(oid) text", none, func(f function.Defined) types.Value { return nullIfEmpty(f.StandardBody()) }),
		ofRoutine("pg_get_functiondef(oid) text", none, func(f function.Defined) types.Value { return lift.String(f.Definition()) }),
		ofRelation("pg_get_indexdef(oid) text", func(r function.Relation) types.Value { return nullIfEmpty(r.IndexDefinition(0, false)) }),
		asking("pg_get_indexdef(oid, int4, bool) text", func(catalog function.Catalog, args []types.Value) types.Value {
			if r := catalog.Relation(oid(args[0])); r != nil {
				return nullIfEmpty(r.IndexDefinition(int(args[1].Int), args[2].Bool))
			}
			return types.Null
		}),
		lift.With2("pg_get_serial_sequence(text, text) text stable", serialSequence),
		lift.Pure1("oidvectortypes(oidvector) text", func(vector string) string {
			var list []string
			for _, v := range array.Decode(vector).Elements {
				t, _ := types.ByOID(oid(v))
				list = append(list, t.String())
			}
			return strings.Join(list, ", ")
		}),
	}
}

// absentDefinitions describe kinds of object of which pail has none. PostgreSQL too answers null for an OID that it does not know.
func absentDefinitions() (all lift.Set) {
	for _, signature := range []string{
		"pg_get_triggerdef(oid, bool = false)", "pg_get_ruledef(oid, bool = false)", "pg_get_partkeydef(oid)",
		"pg_get_partition_constraintdef(oid)", "pg_get_statisticsobjdef(oid)", "pg_get_statisticsobjdef_columns(oid)",
		"pg_relation_filepath(regclass)",
	} {
		all = append(all, constant(signature+" text", types.Null))
	}
	return append(all,
		constant("pg_relation_filenode(regclass) oid", types.Null),
		constant("pg_tablespace_location(oid) text", lift.String("")),
		constant("pg_stat_get_numscans(oid) int8", lift.Int(0)),
		lift.Table("pg_partition_ancestors(regclass) (relid regclass)", func(*lift.Call, []types.Value) ([]types.Value, error) { return nil, nil }),
	)
}

func writable(r function.Relation) bool { return r.Temporary() && r.Definition() == "" }

func viewNamed(c *lift.Call, name string, _ bool) (string, error) {
	found, err := c.Env.Catalog.FindObject(types.Regclass, name)
	if err != nil {
		return "", err
	}
	if definition := c.Env.Catalog.Relation(found).Definition(); definition != "" {
		return definition, nil
	}
	return "", lift.ErrNull
}

func serialSequence(c *lift.Call, table, column string) (string, error) {
	found, err := c.Env.Catalog.FindObject(types.Regclass, table)
	if err != nil {
		return "", err
	}
	switch name, exists := c.Env.Catalog.Relation(found).SerialSequence(column); {
	case !exists:
		return "", sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, column, table)
	case name == "":
		return "", lift.ErrNull
	default:
		return name, nil
	}
}

// ofRoutine declares a function of a function's OID, with one answer for those that are built in and one for the catalog's.
func ofRoutine(signature string, builtin func(*function.Function) types.Value, defined func(function.Defined) types.Value) *function.Function {
	return asking(signature, func(catalog function.Catalog, args []types.Value) types.Value {
		if f := catalog.Routine(oid(args[0])); f != nil {
			return builtin(f)
		}
		if f := catalog.DefinedFunction(oid(args[0])); f != nil {
			return defined(f)
		}
		return types.Null
	})
}

func resultOf(f *function.Function) types.Value {
	if f.Generator != nil {
		return lift.String("SETOF " + f.Result.String())
	}
	return lift.String(f.Result.String())
}

func argumentsOf(f *function.Function, defaults []string) types.Value {
	list := make([]string, len(f.Args))
	for i, t := range f.Args {
		if list[i] = t.String(); i < len(f.ArgNames) && f.ArgNames[i] != "" {
			list[i] = textual.QuoteIdentifier(f.ArgNames[i]) + " " + list[i]
		}
		if f.Variadic && i == len(list)-1 {
			list[i] = "VARIADIC " + list[i]
		}
		if at := i - len(list) + len(defaults); at >= 0 {
			list[i] += " DEFAULT " + textual.QuoteLiteral(defaults[at]) + "::" + t.String()
		}
	}
	return lift.String(strings.Join(list, ", "))
}

func sizes() lift.Set {
	bytes := func(r function.Relation) types.Value { return lift.Int(r.Bytes()) }
	everything := func(catalog function.Catalog, _ []types.Value) types.Value { return lift.Int(catalog.DatabaseBytes()) }
	return lift.Set{
		ofRelation("pg_table_size(regclass) int8", bytes),
		ofRelation("pg_total_relation_size(regclass) int8", bytes),
		ofRelation("pg_indexes_size(regclass) int8", func(function.Relation) types.Value { return lift.Int(0) }),
		lift.With2("pg_relation_size(regclass, text = 'main') int8 stable", forkSize),
		asking("pg_database_size(oid) int8", everything), asking("pg_database_size(name) int8", everything),
		asking("pg_tablespace_size(oid) int8", everything), asking("pg_tablespace_size(name) int8", everything),
	}
}

func forkSize(c *lift.Call, relation int64, fork string) (int64, error) {
	switch r := c.Env.Catalog.Relation(uint32(relation)); {
	case r == nil:
		return 0, lift.ErrNull
	case fork == "main":
		return r.Bytes(), nil
	case fork == "fsm" || fork == "vm" || fork == "init":
		return 0, nil
	}
	return 0, lift.Invalid("invalid fork name")
}
