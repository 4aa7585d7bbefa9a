package system

import (
	"slices"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// extensionOID is that of the extension "pail". Its members are what pail has without any SQL: the wrappers, the server
// files, and the lake's tables and schemas. pg_dump leaves out both an extension with so low an OID and its members.
const extensionOID = 13003

func extensionRow(out *rows) {
	out.oid("oid", extensionOID).text("extname", "pail").oid("extowner", ownerOID).oid("extnamespace", systemSchemaOID).text("extversion", "1.0")
}

// object is one end of a dependency.
type object struct {
	class  string
	oid    uint32
	column int
}

func (r *relation) asObject() object {
	return object{class: choose(r.Function != nil, "pg_proc", "pg_class"), oid: r.oid}
}

// depend adds a row of pg_depend.
func (r *rows) depend(o, needed object, kind string) {
	r.add().oid("classid", classOID(o.class)).oid("objid", o.oid).int("objsubid", o.column).
		oid("refclassid", classOID(needed.class)).oid("refobjid", needed.oid).int("refobjsubid", needed.column).text("deptype", kind)
}

func dependencyRows(v *View, out *rows) {
	extension := object{class: "pg_extension", oid: extensionOID}
	for _, name := range append([]string{catalog.FilesServer}, v.Wrappers...) {
		out.depend(object{class: "pg_foreign_data_wrapper", oid: v.wrapperOID(name)}, extension, "e")
	}
	out.depend(object{class: "pg_foreign_server", oid: filesServerOID}, extension, "e")
	for _, s := range v.allSchemas() {
		if s.name != catalog.PublicSchema && !catalog.IsSystemSchema(s.name) && s.oid != temporarySchemaOID && !v.DefinesSchema(s.name) {
			out.depend(object{class: "pg_namespace", oid: s.oid}, extension, "e")
		}
	}
	o := v.loaded()
	for _, r := range slices.Concat(o.relations, o.others, o.functions) {
		if r.builtin != nil || out.ctx.Err() != nil {
			continue
		}
		if r.index == nil {
			out.depend(r.asObject(), object{class: "pg_namespace", oid: r.schema.oid}, "n")
		}
		if r.Lifetime >= catalog.Discovered {
			out.depend(r.asObject(), extension, "e")
		} else if server := r.server(); server != "" {
			out.depend(r.asObject(), object{class: "pg_foreign_server", oid: v.serverOID(server)}, "n")
		}
		r.queryDependencies(out)
		r.columnDependencies(out)
		r.constraintDependencies(out)
	}
	for _, t := range v.definedTypes() {
		for _, part := range t.Parts() {
			out.dependOnType(object{class: "pg_type", oid: t.OID()}, part)
		}
	}
}

func (r *rows) dependOnType(o object, t types.Type) {
	if d := t.Definition(); d != nil && d.Table != 0 {
		r.depend(o, object{class: "pg_class", oid: d.Table}, "n")
	} else if d != nil {
		r.depend(o, object{class: "pg_type", oid: d.OID}, "n")
	}
}

// queryDependencies are those of a function, or of the rule that holds a view's query.
func (r *relation) queryDependencies(out *rows) {
	if r.Query() == nil {
		return
	}
	o := r.asObject()
	if r.Function == nil {
		o = object{class: "pg_rewrite", oid: r.partOID(0)}
		out.depend(o, r.asObject(), "i")
	} else {
		for _, p := range append(slices.Clone(r.Function.Parameters), statement.Parameter{ColumnDefinition: r.Function.Result}) {
			out.dependOnType(o, p.Declared)
		}
	}
	for _, used := range r.reads() {
		// Naming the columns of a table of files would open them all.
		var columns []column
		if len(used.Columns) > 0 {
			columns = r.readColumns(out.ctx, used)
		}
		for _, c := range columns {
			out.depend(o, object{"pg_class", used.oid, c.number}, "n")
		}
		if len(columns) == 0 {
			out.depend(o, used.asObject(), "n")
		}
	}
	for _, use := range r.Query().Uses {
		if use.Call == statement.FunctionUse {
			out.depend(o, object{class: "pg_proc", oid: use.OID}, "n")
		}
	}
}

func (r *relation) columnDependencies(out *rows) {
	for place := 0; place < len(r.Columns) && r.index == nil; place++ {
		c := r.Columns[place]
		own := object{"pg_class", r.oid, attnum(c, place)}
		out.dependOnType(own, c.Declared)
		if c.Sequence != 0 {
			out.depend(object{class: "pg_class", oid: c.Sequence}, own, choose(c.Identity == "", "a", "i"))
		}
		if c.Default == "" {
			continue
		}
		value := object{class: "pg_attrdef", oid: r.partOID(own.column)}
		out.depend(value, own, choose(c.Generated, "i", "a"))
		for _, s := range r.view.sequencesIn(c.Default) {
			out.depend(value, object{class: "pg_class", oid: s.ID}, "n")
		}
	}
}

func (r *relation) constraintDependencies(out *rows) {
	onColumns := func(o object, table *relation, names []string, kind string) {
		for _, number := range table.attnums(names) {
			out.depend(o, object{"pg_class", table.oid, int(number.Int)}, kind)
		}
	}
	if x := r.index; x != nil && x.Kind != "" {
		out.depend(r.asObject(), object{class: "pg_constraint", oid: r.table.partOIDOf("constraint", x.Name)}, "i")
	} else if x != nil {
		onColumns(r.asObject(), r.table, x.Reads, "a")
	}
	for _, c := range r.constraints() {
		o := object{class: "pg_constraint", oid: c.oid}
		onColumns(o, r, c.columns, "a")
		if c.foreign != nil {
			parent, x := c.referenced()
			onColumns(o, parent, c.foreign.References, "n")
			out.depend(o, object{class: "pg_class", oid: parent.partOIDOf("index", x.Name)}, "n")
		}
	}
}
