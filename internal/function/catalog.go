package function

import (
	"context"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
)

// Catalog is the system catalog, as one statement sees it. Several workers may call it at once.
type Catalog interface {
	codec.Objects
	// Relation is nil if there is none with the OID.
	Relation(oid uint32) Relation
	// TypeIsVisible reports whether the search path finds a type that is not built in.
	TypeIsVisible(oid uint32) (visible, exists bool)
	// Constraint is the definition of a table's or a domain's, and empty if there is none with the OID.
	Constraint(oid uint32, pretty bool) string
	// Settings returns the values of pg_settings, one row after another.
	Settings() []types.Value
	// DatabaseBytes is the size of all relations.
	DatabaseBytes() int64
	// Routine is nil if there is no function with the OID.
	Routine(oid uint32) *Function
	// DefinedFunction is nil unless SQL has made one with the OID.
	DefinedFunction(oid uint32) Defined
	// RoleName is empty if there is no role with the OID.
	RoleName(oid uint32) string
	// Comment is empty if there is none. class names the object's catalog, if that is known, and column 0 is the object itself.
	Comment(class string, oid uint32, column int) string
	// TemporarySchema is 0 if the connection has no temporary relation.
	TemporarySchema() uint32
}

// Relation is a table or a view of a Catalog.
type Relation interface {
	// Visible reports whether the search path finds it.
	Visible() bool
	Temporary() bool
	// Definition is a view's SQL, and empty for a table.
	Definition() string
	// ColumnNames are by attnum, with an empty name for a column that was dropped.
	ColumnNames(context.Context) []string
	Bytes() int64
	// IndexDefinition is an index's SQL, or with a column, counted from 1, that column's. It is empty for any other relation.
	IndexDefinition(column int, pretty bool) string
	// SerialSequence names the one that belongs to a column. It is empty if there is none.
	SerialSequence(column string) (name string, columnExists bool)
}

// Defined is a function that SQL has made. Each part is spelled as CREATE FUNCTION takes it.
type Defined interface {
	Visible() bool
	Arguments(withDefaults bool) string
	Returns() string
	// StandardBody is empty if the body is a string.
	StandardBody() string
	Definition() string
}

// Server is what a function may know of the server, and do to its other connections.
type Server interface {
	Started() time.Time
	// Signal cancels a connection's statement or, with terminate, ends the connection. It is false if there is none.
	Signal(processID int32, terminate bool) (bool, error)
}
