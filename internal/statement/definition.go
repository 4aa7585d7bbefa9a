package statement

import (
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// ColumnDefinition declares a column. The names in one statement are distinct.
type ColumnDefinition struct {
	// ID is PostgreSQL's attnum, which outlasts renames and is never used again. The catalog gives it, counting from 1.
	ID   int
	Name string
	// Type is what a source holds, and is built in. Declared is Unknown, or the catalog's type whose Stored type that is.
	Type, Declared types.Type
	// Collation is empty for the default.
	Collation string
	NotNull   bool
	// Default is the SQL of an expression, or empty. Its literals are spelled as a View's.
	Default string
	// Generated makes Default an expression of the row's other columns, which always gives the value.
	Generated bool
	// Sequence is the OID of the one that belongs to the column, or 0. An identity column draws from it, and has no Default.
	Sequence uint32
	Identity Identity
	// RemoteName, if set, is the name that a foreign table's server has for the column.
	RemoteName string
}

// CreateForeignTable is CREATE FOREIGN TABLE.
type CreateForeignTable struct {
	is
	Name Name
	// Columns is empty if they are to be inferred.
	Columns     []ColumnDefinition
	Server      string
	Options     []Option
	IfNotExists bool
}

// CreateView is CREATE VIEW.
type CreateView struct {
	is
	Name               Name
	View               View
	Columns            []ColumnDefinition
	Options            []Option
	Replace, Temporary bool
}

// CreateSchema is CREATE SCHEMA.
type CreateSchema struct {
	is
	// Owner is empty for the current user.
	Name, Owner string
	IfNotExists bool
}

// OnCommit is what becomes of a temporary table when a transaction commits.
type OnCommit uint8

// The ON COMMIT actions.
const (
	PreserveRows OnCommit = iota
	DeleteRows
	DropTable
)

// CreateTable is CREATE TABLE, CREATE TABLE AS or SELECT INTO.
type CreateTable struct {
	is
	Name        Name
	Columns     []ColumnDefinition
	Constraints Constraints
	// Sequences are those of its serial and identity columns. Comments are those that LIKE copies, by column.
	Sequences []*CreateSequence
	Comments  []Option
	// Query yields the first rows. It is nil for a plain CREATE TABLE.
	Query *plan.Query
	// NoData is WITH NO DATA: Query is not to be run.
	NoData bool
	// Materialized is set for CREATE MATERIALIZED VIEW.
	Materialized *Materialized
	// Options are those of WITH.
	Options                []Option
	OnCommit               OnCommit
	Temporary, IfNotExists bool
}

// ObjectKind is a kind of object, as a command tag spells it.
type ObjectKind string

// The kinds of object.
const (
	TableObject            ObjectKind = "TABLE"
	ForeignTableObject     ObjectKind = "FOREIGN TABLE"
	ViewObject             ObjectKind = "VIEW"
	MaterializedViewObject ObjectKind = "MATERIALIZED VIEW"
	SchemaObject           ObjectKind = "SCHEMA"
	ServerObject           ObjectKind = "SERVER"
)

// Drop is DROP.
type Drop struct {
	is
	Kind ObjectKind
	// Names of schemas and servers are in the Name field.
	Names             []Name
	IfExists, Cascade bool
}

// Rename is ALTER ... RENAME TO, of a relation or a server.
type Rename struct {
	is
	Kind ObjectKind
	Name Name
	// Column, if set, is the view's column that is renamed.
	Column   string
	To       string
	IfExists bool
}

// Comment is COMMENT ON.
type Comment struct {
	is
	// Kind is TableObject for a column of any relation.
	Kind ObjectKind
	// Name has the name of a schema in its Name field.
	Name   Name
	Column string
	// Text is empty to remove the comment.
	Text string
}
