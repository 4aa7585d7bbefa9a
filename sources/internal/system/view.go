package system

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// Tables tells what only a table's connector knows. Several workers may call it at once.
type Tables interface {
	// Columns is empty if the table cannot be read.
	Columns(context.Context, *catalog.Relation) []table.Column
	// HasLatency reports whether Columns would wait on a network, so that many calls at once are quicker.
	HasLatency(*catalog.Relation) bool
	// Bytes lists the files, and opens none.
	Bytes(*catalog.Relation) int64
}

// View is the catalog as one statement sees it. It implements function.Catalog, and does no work until it is asked.
type View struct {
	catalog.Resolver
	Tables Tables
	IDs    *catalog.IDs
	Server Server
	Access *authz.View
	// Wrappers are the names of the foreign-data wrappers, besides that of files.
	Wrappers []string

	loadingSchemas sync.Once
	schemas        []schema
	loading        sync.Once
	objects        *objects
	loadingTypes   sync.Once
	types          []types.Type
	loadingRoles   sync.Once
	roles          []*authz.Role
	roleNames      map[uint32]string
}

// objects are the relations of a View.
type objects struct {
	// relations are the tables and views, and others the indexes and sequences. The two maps have both.
	relations, others []*relation
	functions         []*relation
	functionsByOID    map[uint32]*relation
	byName            map[statement.Name]*relation
	byOID             map[uint32]*relation

	indexingTypes sync.Once
	byType        map[uint32]*relation

	indexingConstraints sync.Once
	constraints         map[uint32]constraint
}

type schema struct {
	oid uint32
	// name is the one that clients see.
	name string
}

func (v *View) allSchemas() []schema {
	v.loadingSchemas.Do(func() {
		for _, name := range v.Schemas() {
			v.schemas = append(v.schemas, v.schema(name))
		}
	})
	return v.schemas
}

func (v *View) loaded() *objects {
	v.loading.Do(func() {
		o := &objects{byName: map[statement.Name]*relation{}, byOID: map[uint32]*relation{}, functionsByOID: map[uint32]*relation{}}
		for _, found := range slices.Concat(v.System.Relations(catalog.SystemSchema), v.System.Relations(catalog.InformationSchema), v.Relations()) {
			r := v.describe(found)
			o.relations = append(o.relations, r)
			for i := range found.Constraints.Indexes {
				o.others = append(o.others, r.describeIndex(&found.Constraints.Indexes[i]))
			}
		}
		for _, found := range v.Sequences() {
			o.others = append(o.others, v.describe(found))
		}
		for _, r := range slices.Concat(o.others, o.relations) {
			o.byName[r.name], o.byOID[r.oid] = r, r
		}
		for _, found := range v.AllFunctions() {
			r := v.describe(found)
			o.functions, o.functionsByOID[r.oid] = append(o.functions, r), r
		}
		v.objects = o
	})
	return v.objects
}

// isReplayed reports whether the reader wants definitions that another server could run. As in PostgreSQL, it asks for
// those with an empty search_path, under which every name gets its schema. pg_dump does.
func (v *View) isReplayed() bool { return strings.Join(v.SearchPath, "") == "" }

// Consulted reports whether the view has listed its objects. No worker may be using it.
func (v *View) Consulted() bool {
	return v.objects != nil || v.schemas != nil || v.roles != nil || v.types != nil
}

// ExistingSchemas returns those of some schemas that exist and that the user may use, each once.
func (v *View) ExistingSchemas(schemas []string) (existing []string) {
	user := v.Access.Current()
	for _, schema := range v.WithoutUser(schemas, user.Name) {
		if user.May(authz.Schema(schema), statement.MayUse) && v.HasSchema(schema) && !slices.Contains(existing, schema) {
			existing = append(existing, schema)
		}
	}
	return existing
}

func (v *View) schema(name string) schema {
	switch name {
	case catalog.SystemSchema:
		return schema{systemSchemaOID, name}
	case catalog.InformationSchema:
		return schema{informationSchemaOID, name}
	case catalog.PublicSchema:
		return schema{publicSchemaOID, name}
	case catalog.TemporarySchema:
		return schema{temporarySchemaOID, catalog.NumberedTemporarySchema}
	}
	return schema{v.IDs.ForKey("schema " + name), name}
}

// Describe returns one relation, without listing any other.
func (v *View) Describe(r *catalog.Relation) function.Relation { return v.describe(r) }

func (v *View) describe(r *catalog.Relation) *relation {
	return &relation{Relation: r, view: v, name: r.Name, schema: v.schema(r.Name.Schema), oid: r.ID, builtin: find(r.Name)}
}

// search looks along the search path for a name that has no schema.
func (v *View) search(name statement.Name) *relation {
	if table := v.SearchIndexed(name); table != nil && v.Search(name) == nil {
		name.Schema = table.Name.Schema
	}
	return v.loaded().byName[v.Qualify(name)]
}

// Relation implements function.Catalog.
func (v *View) Relation(oid uint32) function.Relation {
	if r := v.loaded().byOID[oid]; r != nil {
		return r
	}
	return nil
}

// DatabaseBytes implements function.Catalog.
func (v *View) DatabaseBytes() (bytes int64) {
	for _, r := range v.loaded().relations {
		bytes += r.Bytes()
	}
	return bytes
}

// Routine implements function.Catalog.
func (*View) Routine(oid uint32) *function.Function { return routines().byOID[oid] }

// TemporarySchema implements function.Catalog.
func (v *View) TemporarySchema() uint32 {
	if slices.Contains(v.allSchemas(), v.schema(catalog.TemporarySchema)) {
		return temporarySchemaOID
	}
	return 0
}

// Comment implements function.Catalog.
func (v *View) Comment(class string, oid uint32, column int) string {
	if class == "pg_authid" {
		return v.roleComment(oid)
	}
	if c := v.constraintWithOID(oid); c.table != nil && (class == "" || class == "pg_constraint") {
		return c.comment
	}
	if f := v.loaded().functionsByOID[oid]; f != nil && (class == "" || class == "pg_proc") {
		return f.comment(0)
	}
	if class == "" || class == "pg_class" {
		if r := v.loaded().byOID[oid]; r != nil {
			return r.comment(column)
		}
	}
	if i := slices.IndexFunc(v.allSchemas(), func(s schema) bool { return s.oid == oid }); i >= 0 && (class == "" || class == "pg_namespace") {
		return v.Comments(statement.Name{Schema: v.allSchemas()[i].name})[""]
	}
	return ""
}
