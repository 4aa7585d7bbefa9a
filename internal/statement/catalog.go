package statement

import (
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Environment is what binding needs to know of a connection.
type Environment struct {
	Catalog Catalog
	// Style reads literals.
	Style *codec.Style
	// Database is the only name that may stand before a schema's.
	Database string
	// User is whom CURRENT_USER names in a definition.
	User string
	// Prepared returns the parameter types of a prepared statement, for EXECUTE. It may be nil.
	Prepared func(name string) (parameters []types.Type, ok bool)
}

// Catalog finds relations. While one statement is bound it may be asked the
// same thing several times, and gives the same state each time.
type Catalog interface {
	// Relation returns nil, and no error, if there is none of that name.
	// A name with no schema is looked for along the search path.
	Relation(Name) (*Relation, error)
	// RelationNames lists the users' tables and views.
	RelationNames() []Name
	// Addressed returns a table that may be written, with table.RowID after its columns.
	Addressed(Name) (table.Table, error)
	// Files opens the table of a call such as read_csv. The path is the first option, "location".
	Files(format string, options []Option) (table.Table, error)
}

// Name names a relation. Schema is empty if the SQL gave none.
type Name struct{ Schema, Name string }

func (n Name) String() string {
	if n.Schema == "" {
		return n.Name
	}
	return n.Schema + "." + n.Name
}

// Option is a named value, as text.
type Option struct{ Name, Value string }

// Relation is a table or a view.
type Relation struct {
	// Name has the schema in which the relation was found.
	Name Name
	OID  uint32
	// Exactly one of Table and View is set.
	Table table.Table
	View  *View
	// Columns is nil, or declares each of Table's.
	Columns []ColumnDefinition
}

// View is a stored query. It is bound anew wherever it is used.
type View struct {
	SQL string
	// Columns names the query's columns. If it is empty they keep their own names.
	Columns []string
	// Uses pins the names in SQL to the relations that they meant when the view
	// was made, whatever the reader's search path. A name that it lacks is
	// looked up as the reader would.
	Uses []Use
}

// Use is a relation that a view reads directly.
type Use struct {
	Written Name
	// Resolved is to be changed when the relation is renamed.
	Resolved Name
}
