package statement

import (
	"slices"

	"github.com/pail/pail/internal/types"
)

// View is a stored query, with what its names meant when it was made. The query is
// bound against these records and not against today's catalog, so its meaning never changes.
type View struct {
	// SQL spells each literal so that no setting changes its value.
	SQL  string
	Uses []Use
	// Headings are the query's own names for its columns, which the view may call otherwise. Format 6 did not keep them.
	Headings []string
	// Positional is set if the query takes columns without naming them: by *, NATURAL or a list of aliases.
	Positional bool
	// Unbound is set for a view from a data directory of format 4 or earlier. Its Uses have only names.
	Unbound bool
}

// Use is a relation that a view names, or a table function that it calls.
type Use struct {
	// Written is the name in the view's SQL. For a function such as read_csv, Call spells the call instead.
	Written Name
	Call    string
	// Name follows the relation's renames. It is zero for a call that names a location.
	Name Name
	OID  uint32
	// Columns are all that the relation had. Those that the view does not read still decide what its names mean.
	Columns []UsedColumn
	// WholeRow is set if the view takes the relation's row as one value. As in PostgreSQL, that has today's columns.
	WholeRow bool
	// ByKey is set if the view groups by the relation's primary key and names other columns, which only the key allows.
	ByKey    bool
	Mentions []Mention
}

// UsedColumn is a column as it was when a view was made.
type UsedColumn struct {
	// ID is 0 for a column that only its name identifies, such as one found in files.
	ID   int
	Name string
	Type types.Type
	// FromFile is as in table.Column.
	FromFile bool
	Read     bool
}

// Mention is a part of a view's SQL that names a relation, in bytes.
type Mention struct {
	Start, End int
	Form       MentionForm
}

// MentionForm is how SQL names a relation.
type MentionForm string

// The forms.
const (
	BareName     MentionForm = "name"    // FROM t
	AliasedName  MentionForm = "aliased" // FROM t AS x
	TableCommand MentionForm = "table"   // TABLE t
	QuotedName   MentionForm = "literal" // 't'::regclass, read_iceberg('t')
	// These name no relation.
	FunctionMention MentionForm = "function"
	TypeMention     MentionForm = "type"
)

// Names reports whether the view uses a relation.
func (v *View) Names(name Name) bool {
	return slices.ContainsFunc(v.Uses, func(u Use) bool { return u.Name == name })
}

// Is reports whether a column of the relation with an OID is the one that the use recorded as c.
func (u *Use) Is(c UsedColumn, oid uint32, now ColumnDefinition) bool {
	if c.ID != 0 && now.ID != 0 && u.OID == oid {
		return c.ID == now.ID
	}
	return c.Name == now.Name
}
