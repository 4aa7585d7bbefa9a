package catalog

import (
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/statement"
)

// The schemas that always exist.
const (
	PublicSchema = "public"
	// TemporarySchema holds a connection's own relations. Clients expect to see it with a number.
	TemporarySchema         = "pg_temp"
	NumberedTemporarySchema = "pg_temp_1"
	SystemSchema            = "pg_catalog"
	InformationSchema       = "information_schema"
)

// IsSystemSchema reports whether a schema holds the system catalog.
func IsSystemSchema(name string) bool { return name == SystemSchema || name == InformationSchema }

// Namespace has relations that SQL has not defined, such as the lake's. It is safe for concurrent use.
type Namespace interface {
	HasSchema(string) bool
	// Schemas and Relations are in no order.
	Schemas() []string
	Relations(schema string) []*Relation
	// Relation is nil if there is none of a qualified name. Its cost should not follow the number of relations.
	Relation(statement.Name) *Relation
	// Outage is a failure after which a name that seems absent may yet exist. It may be nil.
	Outage() error
}

// Resolver says what each name means: a relation of the system's, else one that SQL has defined, else the lake's, else a mounted server's.
type Resolver struct {
	Definitions
	System, Discovered Namespace
	// Remote is nil to leave the mounted servers out.
	Remote Remote
	// SearchPath may name schemas that do not exist. pg_temp and pg_catalog come first unless they are listed.
	SearchPath []string
}

// Outage returns the error of a failed request to the lake or a mounted server, after which a lookup may have been wrong. It may be nil.
func (r *Resolver) Outage() error {
	if err := r.Discovered.Outage(); err != nil || r.Remote == nil {
		return err
	}
	return r.Remote.Outage()
}

// HasSchema reports whether a schema exists.
func (r *Resolver) HasSchema(name string) bool {
	return r.hasLocalSchema(name) || r.MountOn(name) != nil
}

func (r *Resolver) hasLocalSchema(name string) bool {
	return name == PublicSchema || name == TemporarySchema || IsSystemSchema(name) || r.DefinesSchema(name) || r.Discovered.HasSchema(name)
}

// Schemas returns the names of all schemas, in order. They include pg_temp only if it holds a relation.
func (r *Resolver) Schemas() []string { return r.schemasWith(r.mounts()) }

func (r *Resolver) schemasWith(mounts []Mount) []string {
	names := slices.Concat([]string{PublicSchema}, r.System.Schemas(), r.definedSchemas(), r.Discovered.Schemas())
	for _, m := range mounts {
		names = append(names, m.Schema)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Relation returns the relation of a qualified name, or nil.
func (r *Resolver) Relation(name statement.Name) *Relation {
	if IsSystemSchema(name.Schema) || authz.InPailSchema(name) && r.Defined(name) == nil {
		return r.System.Relation(name)
	}
	// Every name is looked for in pg_temp first, which should not list the lake.
	switch defined := r.Defined(name); {
	case defined != nil && !defined.IsType():
		return defined
	case name.Schema == TemporarySchema || name.Schema == "":
		return nil
	}
	return r.undefined(name)
}

// undefined returns the table that a name means, or would if SQL had not defined it.
func (r *Resolver) undefined(name statement.Name) *Relation {
	if found := r.Discovered.Relation(name); found != nil || r.Remote == nil {
		return found
	}
	if m := r.MountOn(name.Schema); m != nil {
		return r.Remote.Relation(*m, name.Name)
	}
	return nil
}

// Search is Relation for a name that may lack its schema.
func (r *Resolver) Search(name statement.Name) *Relation { return r.search(name, r.Relation) }

func (r *Resolver) search(name statement.Name, find func(statement.Name) *Relation) *Relation {
	if name.Schema == NumberedTemporarySchema {
		name.Schema = TemporarySchema
	}
	if name.Schema != "" {
		return find(name)
	}
	implied := slices.DeleteFunc([]string{TemporarySchema, SystemSchema}, func(schema string) bool { return slices.Contains(r.SearchPath, schema) })
	for _, schema := range append(implied, r.SearchPath...) {
		// The schema pail does not exist as others do, though "$user" names it for the role pail.
		found := find(statement.Name{Schema: schema, Name: name.Name})
		if found != nil && (!authz.InPailSchema(found.Name) || found.Server != SystemServer) {
			return found
		}
	}
	return nil
}

// Qualify gives a name the schema in which Search finds it. It leaves one that is not found as it is.
func (r *Resolver) Qualify(name statement.Name) statement.Name {
	if found := r.Search(name); found != nil {
		return found.Name
	}
	if name.Schema == NumberedTemporarySchema {
		name.Schema = TemporarySchema
	}
	return name
}

// Relations returns all but the system's, in the order of their names. It opens no file.
func (r *Resolver) Relations() []*Relation { return r.RelationsWith(r.mounts()) }

// RelationsWith is Relations with only some of the mounts.
func (r *Resolver) RelationsWith(mounts []Mount) []*Relation {
	all := r.definedWhere((*Relation).IsListed)
	for _, schema := range r.schemasWith(nil) {
		if !IsSystemSchema(schema) && schema != TemporarySchema {
			all = append(all, r.Discovered.Relations(schema)...)
		}
	}
	if len(mounts) > 0 {
		all = append(all, r.Remote.Relations(mounts)...)
	}
	// Of several that have one name, the first hides the others.
	slices.SortStableFunc(all, func(a, b *Relation) int { return CompareNames(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b *Relation) bool { return a.Name == b.Name })
}
