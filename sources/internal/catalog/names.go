package catalog

import (
	"slices"

	"github.com/pail/pail/internal/statement"
)

// The schemas that always exist, besides public.
const (
	// TemporarySchema holds a connection's own relations. Clients expect to see it with a number.
	TemporarySchema         = "pg_temp"
	NumberedTemporarySchema = "pg_temp_1"
	SystemSchema            = "pg_catalog"
	InformationSchema       = "information_schema"
)

// IsSystemSchema reports whether a schema holds the system catalog.
func IsSystemSchema(name string) bool { return name == SystemSchema || name == InformationSchema }

// Qualify looks along a search path, before which come pg_temp and pg_catalog unless
// it lists them. It leaves a name without a schema if it finds nothing.
func Qualify(name statement.Name, path []string, exists func(statement.Name) bool) statement.Name {
	if name.Schema == NumberedTemporarySchema {
		name.Schema = TemporarySchema
	}
	if name.Schema != "" {
		return name
	}
	for _, implied := range [...]string{TemporarySchema, SystemSchema} {
		if qualified := (statement.Name{Schema: implied, Name: name.Name}); !slices.Contains(path, implied) && exists(qualified) {
			return qualified
		}
	}
	for _, schema := range path {
		if qualified := (statement.Name{Schema: schema, Name: name.Name}); exists(qualified) {
			return qualified
		}
	}
	return name
}
