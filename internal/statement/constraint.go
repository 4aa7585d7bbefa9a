package statement

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// IndexObject is the kind of an index.
const IndexObject ObjectKind = "INDEX"

// Constraints are a table's indexes and constraints. They name columns, and never change: ALTER TABLE makes new ones.
// Their SQL is spelled as that of a default is.
type Constraints struct {
	Indexes     []Index
	Checks      []Check
	ForeignKeys []ForeignKey
}

// KeyKind is the constraint that an index stands for, as SQL spells it. It is empty for one from CREATE INDEX.
type KeyKind string

// The kinds of key.
const (
	PrimaryKey KeyKind = "PRIMARY KEY"
	UniqueKey  KeyKind = "UNIQUE"
)

// Timing says when a constraint is checked, as SQL spells it. It is empty for NOT DEFERRABLE.
type Timing string

// The timings.
const (
	Deferrable Timing = "DEFERRABLE"
	Deferred   Timing = "DEFERRABLE INITIALLY DEFERRED"
)

// Index is one from CREATE INDEX, or that of a primary key or a unique constraint.
type Index struct {
	Name string
	// Comment is on the index, and KeyComment on its constraint.
	Comment, KeyComment string
	Kind                KeyKind
	// NullsEqual is NULLS NOT DISTINCT.
	Unique, NullsEqual bool
	Timing             Timing
	Method             string
	Parts              []IndexPart
	Include            []string
	// Where is empty unless the index is partial.
	Where string
	// Reads are the columns that Parts and Where name.
	Reads []string
}

// IndexPart is a column or, if that is empty, the SQL of an expression.
type IndexPart struct {
	Column, SQL string
	// Collation and Class, the operator class, are empty for the defaults.
	Collation, Class string
	types.Direction
}

// Check is a CHECK constraint.
type Check struct {
	Name, Comment, SQL string
	Reads              []string
	// NotValid is set if the rows that were there before it may fail it.
	NotValid bool
}

// Action is what becomes of a row whose referenced row goes, as SQL spells it. It is empty for NO ACTION.
type Action string

// The actions.
const (
	Restrict Action = "RESTRICT"
	Cascade  Action = "CASCADE"
	SetNull  Action = "SET NULL"
)

// ForeignKey is a FOREIGN KEY constraint.
type ForeignKey struct {
	Name, Comment string
	Columns       []string
	// Table is zero if the key refers to its own table.
	Table              Name
	References         []string
	OnUpdate, OnDelete Action
	Timing             Timing
}

// Parent returns the table that the key refers to, given the one that has it.
func (k ForeignKey) Parent(child Name) Name { return cmp.Or(k.Table, child) }

// Columns returns those of the index if its parts are all plain columns and it covers every row, and otherwise nil.
func (x Index) Columns() []string {
	if x.Where != "" || slices.ContainsFunc(x.Parts, func(p IndexPart) bool { return p.Column == "" }) {
		return nil
	}
	columns := make([]string, len(x.Parts))
	for i, p := range x.Parts {
		columns[i] = p.Column
	}
	return columns
}

// Clone returns a copy whose lists may be changed.
func (c Constraints) Clone() Constraints {
	return Constraints{slices.Clone(c.Indexes), slices.Clone(c.Checks), slices.Clone(c.ForeignKeys)}
}

// IsEmpty reports whether there is no index and no constraint.
func (c Constraints) IsEmpty() bool { return len(c.Indexes)+len(c.Checks)+len(c.ForeignKeys) == 0 }

// Index returns the place of the one with a name, or -1.
func (c Constraints) Index(name string) int {
	return slices.IndexFunc(c.Indexes, func(x Index) bool { return x.Name == name })
}

// HasKey reports whether some columns, in any order, are those of a unique index that a foreign key can refer to.
func (c Constraints) HasKey(columns []string) bool {
	return slices.ContainsFunc(c.Indexes, func(x Index) bool {
		return x.Unique && x.Timing == "" && slices.Equal(slices.Sorted(slices.Values(x.Columns())), slices.Sorted(slices.Values(columns)))
	})
}

// KeyColumns returns, sorted, the columns on which it depends whether the unique indexes and the foreign keys hold.
func (c Constraints) KeyColumns() (columns []string) {
	for _, x := range c.Indexes {
		if x.Unique {
			columns = append(columns, x.Reads...)
		}
	}
	for _, k := range c.ForeignKeys {
		columns = append(columns, k.Columns...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// HasKeys reports whether there is a unique index or a foreign key.
func (c Constraints) HasKeys() bool {
	return len(c.ForeignKeys) > 0 || slices.ContainsFunc(c.Indexes, func(x Index) bool { return x.Unique })
}

// KeyCheck asks for the queries that fail if a table's keys do not hold.
type KeyCheck struct {
	Table Name
	// Added is set if the table has new keys. Rows then has their KeyColumns, or is nil if any row may be new.
	Added bool
	Rows  table.Table
	// Removed is set if it may have lost keys that foreign keys refer to.
	Removed bool
	// New, if set, limits the check to the constraints of these names, which ALTER TABLE is adding.
	New []string
	// Deferred includes the constraints that wait for the commit.
	Deferred bool
}

// Objects is the part of the catalog that knows indexes, sequences and functions.
type Objects interface {
	// Place gives the name of a new relation its schema.
	Place(name Name, temporary bool) Name
	// Taken reports whether a relation or an index has a qualified name.
	Taken(Name) bool
	// NewID returns the OID for a sequence that is to be made in a schema.
	NewID(schema string) (uint32, error)
	// IndexedTable finds an index along the search path, and returns its table.
	IndexedTable(index Name) (table Name, found bool)
	IsSequence(Name) bool
	// SequenceWithID is nil if there is none.
	SequenceWithID(uint32) *Relation
	// Functions returns those of a name that the search path reaches, nearest first.
	Functions(Name) []*Routine
	// Declaration returns what CREATE FOREIGN TABLE has said of a table, without opening it. It is nil for any other relation.
	Declaration(Name) *CreateForeignTable
	// OwnTable returns a managed or a temporary table, without opening it. It is nil for any other relation.
	OwnTable(Name) *Relation
	// Comments are those on a relation, by column.
	Comments(Name) map[string]string
}

// Determinant returns the primary key, if it holds at all times, and so determines the table's other columns.
func (c Constraints) Determinant() *Index {
	if i := slices.IndexFunc(c.Indexes, func(x Index) bool { return x.Kind == PrimaryKey && x.Timing == "" }); i >= 0 {
		return &c.Indexes[i]
	}
	return nil
}
