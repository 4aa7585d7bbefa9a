package statement

import (
	"strconv"

	"github.com/pail/pail/internal/types"
)

// Sequence has a sequence's options.
type Sequence struct {
	Type                              types.Type
	Start, Increment, Min, Max, Cache int64
	Cycle                             bool
}

// Identity says whether a column is an identity column, as pg_attribute.attidentity does.
type Identity string

// The kinds of identity column.
const (
	AlwaysIdentity  Identity = "a"
	DefaultIdentity Identity = "d"
)

// ColumnName names a column of a table.
type ColumnName struct {
	Table  Name
	Column string
}

// CreateSequence is CREATE SEQUENCE, or what a serial or an identity column implies.
type CreateSequence struct {
	is
	// Name is qualified, and ID comes from Objects.NewID.
	Name Name
	ID   uint32
	Sequence
	// Restart, if set, is the first value in place of Start.
	Restart *int64
	// OwnedBy may be nil.
	OwnedBy     *ColumnName
	IfNotExists bool
}

// AlterSequence is ALTER SEQUENCE with options.
type AlterSequence struct {
	is
	// Name is qualified.
	Name Name
	Sequence
	// Restart is nil to leave the position as it is.
	Restart *int64
	// OwnedBy is nil to leave the owner as it is, and zero for NONE.
	OwnedBy *ColumnName
}

// NextValue returns the default of a column that draws from a sequence. The OID keeps its meaning through renames.
func NextValue(sequence uint32) string { return "nextval(" + OIDLiteral(sequence) + "::regclass)" }

// OIDLiteral is how the stored SQL of a default names a relation.
func OIDLiteral(oid uint32) string { return "'" + strconv.FormatUint(uint64(oid), 10) + "'" }
