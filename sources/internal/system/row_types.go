package system

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Each relation has a type for its rows and one for arrays of them. That of a composite type's is the type itself.

func (r *relation) rowTypeOID() uint32 {
	oid, _ := r.view.IDs.RowType(r.oid)
	return choose(r.IsType(), r.oid, oid)
}

func (r *relation) arrayTypeOID() uint32 {
	_, oid := r.view.IDs.RowType(r.oid)
	return oid
}

// rowTypes is their part of pg_type. A driver that asks for built-in types by OID does not make it list the lake.
func rowTypes(v *View) part {
	builtin, _ := definitions()
	return part{estimate: 2 * len(builtin), fill: func(out *rows) {
		if onlyBuiltinTypes(out.definition, out.filter) {
			return
		}
		definedTypeRows(v, out)
		for _, r := range v.loaded().relations {
			r.addType(types.Record, out).oid("oid", r.rowTypeOID()).text("typname", r.name.Name).
				text("typtype", "c").text("typcategory", "C").oid("typrelid", r.oid).oid("typarray", r.arrayTypeOID())
			r.addType(types.ArrayOf(types.Record), out).oid("oid", r.arrayTypeOID()).text("typname", codec.CutName("_"+r.name.Name)).
				text("typtype", "b").text("typcategory", "A").oid("typelem", r.rowTypeOID())
		}
	}}
}

// onlyBuiltinTypes reports whether a filter of pg_type names the OIDs that it wants, and all are built in.
func onlyBuiltinTypes(d *definition, filter table.Predicate) bool {
	isOther := func(v types.Value) bool {
		_, builtin := types.ByOID(uint32(v.Int))
		return !builtin
	}
	switch p := filter.(type) {
	case table.And:
		return slices.ContainsFunc(p, func(q table.Predicate) bool { return onlyBuiltinTypes(d, q) })
	case table.Compare:
		return p.Column == d.places["oid"] && p.Op == types.Equal && !isOther(p.Value)
	case table.In:
		return p.Column == d.places["oid"] && !slices.ContainsFunc(p.Values, isOther)
	}
	return false
}

func (r *relation) addType(like types.Type, out *rows) *rows {
	return addType(like, out).oid("typnamespace", r.schema.oid).oid("typowner", r.view.roleOID(r.owner()))
}

func (v *View) relationOfType(oid uint32) *relation {
	o := v.loaded()
	o.indexingTypes.Do(func() {
		o.byType = map[uint32]*relation{}
		for _, r := range o.relations {
			o.byType[r.rowTypeOID()], o.byType[r.arrayTypeOID()] = r, r
		}
	})
	return o.byType[oid]
}

func (v *View) rowTypeName(oid uint32) string {
	r := v.relationOfType(oid)
	if r == nil {
		return v.definedTypeName(oid)
	}
	return v.ObjectName(types.Regclass, r.oid) + choose(r.arrayTypeOID() == oid, "[]", "")
}

func (v *View) findRowType(written string) (uint32, bool) {
	if oid, ok := v.findDefinedType(written); ok {
		return oid, true
	}
	name, isArray := strings.CutSuffix(strings.TrimSpace(written), "[]")
	oid, err := v.FindObject(types.Regclass, name)
	if err != nil {
		return 0, false
	}
	r := v.loaded().byOID[oid]
	return choose(isArray, r.arrayTypeOID(), r.rowTypeOID()), true
}
