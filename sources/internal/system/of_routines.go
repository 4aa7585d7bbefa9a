package system

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// ofRoutines has the parts of pg_catalog that tell of types, functions, operators and casts.
func ofRoutines(name string) source {
	switch name {
	case "pg_type":
		return func(v *View) []part { return append(whole(len(types.All()), typeRows)(v), rowTypes(v)) }
	case "pg_proc":
		return whole(len(routines().functions), procedures)
	case "pg_aggregate":
		return whole(len(routines().functions), aggregates)
	case "pg_operator":
		return whole(len(routines().operators), operators)
	case "pg_cast":
		return whole(len(types.All()), casts)
	}
	return nil
}

type routine struct {
	*function.Function
	oid uint32
}

// home splits the name of one in information_schema.
func (r routine) home() (schema, string) {
	if name, ok := strings.CutPrefix(r.Name, catalog.InformationSchema+"."); ok {
		return schema{informationSchemaOID, catalog.InformationSchema}, name
	}
	return schema{systemSchemaOID, catalog.SystemSchema}, r.Name
}

// registry is the built-in functions and operators, with their OIDs.
type registry struct {
	numbers              *catalog.IDs
	functions, operators []routine
	byName               map[string][]routine
	byOID                map[uint32]*function.Function
}

var routines = sync.OnceValue(func() *registry {
	all := &registry{numbers: catalog.BuiltinIDs(), byName: map[string][]routine{}, byOID: map[uint32]*function.Function{}}
	for _, name := range builtin.Registry().Names() {
		for _, f := range builtin.Registry().Overloads(name) {
			all.add(f)
		}
	}
	for _, t := range append(types.All(), types.Define(types.Definition{Kind: types.EnumID})) {
		for _, name := range slices.Sorted(maps.Values(conversions(t))) {
			if all.byName[name] == nil {
				t := choose(t.ID == types.EnumID, types.AnyEnum, t)
				all.add(&function.Function{Name: name, Result: choose(t.ID == types.ArrayID && !t.IsVector(), types.AnyArray, t)})
			}
		}
	}
	return all
})

func (all *registry) add(f *function.Function) {
	r := routine{f, all.numbers.ForKey(signature(f))}
	switch first := rune(f.Name[0]); {
	case first == '$': // only the binder calls these
	case first != '_' && !unicode.IsLetter(first):
		all.operators = append(all.operators, r)
	default:
		all.functions, all.byName[f.Name], all.byOID[r.oid] = append(all.functions, r), append(all.byName[f.Name], r), f
	}
}

func signature(f *function.Function) string {
	args := make([]string, len(f.Args))
	for i, t := range f.Args {
		args[i] = t.String()
	}
	return f.Name + "(" + strings.Join(args, ",") + ")"
}

func procedures(v *View, out *rows) {
	definedProcedures(v, out)
	for _, r := range routines().functions {
		home, name := r.home()
		kind := choose(r.Aggregate != nil, "a", choose(r.Window != function.NotAWindow, "w", "f"))
		out.add().oid("oid", r.oid).text("proname", name).oid("pronamespace", home.oid).oid("proowner", ownerOID).
			oid("prolang", internalLanguageOID).float("procost", 1).float("prorows", choose(r.Generator != nil, 1000.0, 0)).
			text("prokind", kind).bool("proisstrict", kind == "f" && !r.CalledOnNull).bool("proretset", r.Generator != nil).
			text("provolatile", "isv"[r.Volatility:][:1]).text("proparallel", "s").bool("proleakproof", r.Scalar != nil && r.Leakproof()).
			int("pronargs", len(r.Args)).int("pronargdefaults", len(r.Defaults)).oid("prorettype", r.Result.OID()).text("prosrc", name)
		if out.wants("proargtypes") {
			out.text("proargtypes", codec.Vector(typeOIDs(r.Args)))
		}
		if r.ArgNames != nil {
			out.texts("proargnames", slices.Concat(r.ArgNames, make([]string, len(r.Args)-len(r.ArgNames)))...)
		}
		if r.Variadic {
			out.oid("provariadic", r.Args[len(r.Args)-1].OID())
		}
	}
}

func aggregates(_ *View, out *rows) {
	for _, r := range routines().functions {
		if r.Aggregate != nil {
			out.add().oid("aggfnoid", r.oid).text("aggkind", choose(r.DirectArgs == function.Hypothetical, "h", choose(r.WithinGroup, "o", "n"))).
				int("aggnumdirectargs", max(r.DirectArgs, -r.DirectArgs)).oid("aggtranstype", r.Result.OID()).
				each(types.Value{String: "r"}, "aggfinalmodify", "aggmfinalmodify")
		}
	}
}

func operators(_ *View, out *rows) {
	for _, r := range routines().operators {
		out.add().oid("oid", r.oid).text("oprname", r.Name).oid("oprnamespace", systemSchemaOID).oid("oprowner", ownerOID).
			text("oprkind", choose(len(r.Args) == 1, "l", "b")).oid("oprleft", choose(len(r.Args) == 1, 0, r.Args[0].OID())).
			oid("oprright", r.Args[len(r.Args)-1].OID()).oid("oprresult", r.Result.OID()).
			each(types.Value{Bool: r.Comparison == types.Equal}, "oprcanmerge", "oprcanhash")
	}
}

// casts leaves out, as PostgreSQL does, those of arrays and those that any type has to and from the string types.
func casts(_ *View, out *rows) {
	scalars := slices.DeleteFunc(types.All(), func(t types.Type) bool { return t.ID == types.ArrayID || t.ID == types.UnknownID })
	// pg_dump takes a cast for built in if its OID is below 16384. PostgreSQL's own start here.
	oid := uint32(10000)
	for _, from := range scalars {
		for _, to := range scalars {
			f := builtin.Registry().Cast(from, to)
			if f == nil || from == to || f.Cast != function.Implicit && (from.Category() == types.StringCategory) != (to.Category() == types.StringCategory) {
				continue
			}
			oid++
			out.add().oid("oid", oid).oid("castsource", from.OID()).oid("casttarget", to.OID()).
				text("castcontext", " eai"[f.Cast:][:1]).text("castmethod", "f")
		}
	}
}
