package statement

import (
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Environment is what binding needs to know of a connection.
type Environment struct {
	Catalog Catalog
	// Objects may be nil if only queries and writes are bound.
	Objects Objects
	// TrustsBodies is check_function_bodies = off.
	TrustsBodies bool
	// Authority is nil to check nothing.
	Authority Authority
	// Describing is set if the statement is bound only for its columns and parameters, and so needs no privilege yet.
	Describing bool
	// RefusePolicies is row_security = off: a statement fails rather than be filtered.
	RefusePolicies bool
	// Overwrites is set if an INSERT replaces rows, as pail.insert_mode may have it.
	Overwrites bool
	// Footprint, unless nil, is told of the memory that the bound statement takes.
	Footprint *memory.Footprint
	// Style reads literals.
	Style *codec.Style
	// Database is the only name that may stand before a schema's.
	Database          string
	User, SessionUser string
	// Sampled reports whether the columns of a table that the statement has opened come from only some of its files. It may be nil.
	Sampled func() bool
	// Evaluate runs a query of one row, whose values the binder needs. It may be nil.
	Evaluate func(*plan.Query) ([]types.Value, error)
	// Prepared returns the parameter types of a prepared statement, for EXECUTE. It may be nil.
	Prepared func(name string) (parameters []types.Type, ok bool)
}

// Catalog finds relations. While one statement is bound it may be asked the
// same thing several times, and gives the same state each time.
type Catalog interface {
	Types
	// Relation returns nil, and no error, if there is none of that name.
	// A name with no schema is looked for along the search path. One that cannot be opened comes with the error, and has no Table.
	Relation(Name) (*Relation, error)
	// RelationNames lists the users' tables and views, to suggest one for a name that was not found in a schema, which may be empty.
	RelationNames(schema string) []Name
	// Target is Relation for a table that is to be written, and whose rows the statement need not read.
	Target(Name) (*Relation, error)
	// WithRowID returns a table that may be written, with table.RowID after its columns. Its scans skip no bad file.
	WithRowID(Name) (table.Table, error)
	// TableFunction opens the table of a call such as read_csv. The first argument is the first option, "location".
	// The result has a name only if that argument is a relation's. It fails unless the role may read all that is there.
	TableFunction(role, name string, options []Option) (*Relation, error)
	// IsTableFunction reports whether TableFunction knows a name.
	IsTableFunction(name string) bool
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
	// Materialized is set if Table is that of a materialized view.
	Materialized *Materialized
	// Owner is set for a view of either kind. Barrier and Invoker are its options security_barrier and security_invoker.
	Owner            string
	Barrier, Invoker bool
	// Columns declares each of View's or Table's. It is nil for a table whose source gives them.
	Columns []ColumnDefinition
	// Alterable is set in place of that for a table whose source lets ALTER TABLE change them.
	Alterable []ColumnDefinition
	// Declared are those of the columns that are not plain.
	Declared []ColumnDefinition

	Constraints Constraints
	// KeysHold is set if a query may rely on the unique indexes.
	KeysHold bool
	// Referrers are the tables that have a foreign key to this one, perhaps itself.
	Referrers []Name
	// Sequence is set if Table is the one row of a sequence.
	Sequence *Sequence
}
