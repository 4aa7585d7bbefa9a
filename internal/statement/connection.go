package statement

import (
	"math"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// Set is SET in any spelling but those of SetTransaction. Name is in lower
// case: TIME ZONE is timezone, SCHEMA search_path and NAMES client_encoding.
type Set struct {
	is
	Name string
	// Values are the listed items, unquoted. There are none for DEFAULT.
	// A time zone given as an interval arrives as a number of hours.
	Values []string
	Local  bool
}

// Reset is RESET, or RESET ALL if Name is empty.
type Reset struct {
	is
	Name string
}

// Show is SHOW, or SHOW ALL if Name is empty.
type Show struct {
	is
	Name string
}

// SetTransaction is SET TRANSACTION, or SET SESSION CHARACTERISTICS AS TRANSACTION.
type SetTransaction struct {
	is
	// Modes are values for the settings transaction_isolation, transaction_read_only
	// and transaction_deferrable or, for the session, their default_ counterparts.
	Modes []Option
	Local bool
}

// Begin is BEGIN, or START TRANSACTION if Start is set.
type Begin struct {
	is
	// Modes are as in SET TRANSACTION.
	Modes []Option
	Start bool
}

// Commit is COMMIT or END.
type Commit struct {
	is
	Chain bool
}

// Rollback is ROLLBACK or ABORT.
type Rollback struct {
	is
	Chain bool
}

// Savepoint is SAVEPOINT.
type Savepoint struct {
	is
	Name string
}

// Release is RELEASE SAVEPOINT.
type Release struct {
	is
	Name string
}

// RollbackTo is ROLLBACK TO SAVEPOINT.
type RollbackTo struct {
	is
	Name string
}

// Prepare is PREPARE of a statement that binds. The parser's Statement.Body is the one to keep.
type Prepare struct {
	is
	Name string
	// Parameters are the declared and inferred types.
	Parameters []types.Type
}

// Execute runs a prepared statement.
type Execute struct {
	is
	Name string
	// Arguments yields one row, of the parameters' types. It is nil if there are none.
	Arguments *plan.Query
	// CreatesTable is set for CREATE TABLE ... AS EXECUTE.
	CreatesTable bool
}

// Deallocate is DEALLOCATE, or DEALLOCATE ALL if Name is empty.
type Deallocate struct {
	is
	Name string
}

// Declare opens a cursor.
type Declare struct {
	is
	Name  string
	Query *plan.Query
	// Scroll and NoScroll are both false if the statement says neither.
	Binary, Hold, Scroll, NoScroll bool
}

// Direction says how a Fetch counts.
type Direction uint8

// The directions. NEXT and PRIOR are one row forward and backward; FIRST and LAST are absolute 1 and -1.
const (
	Forward Direction = iota
	Backward
	Absolute
	Relative
)

// AllRows is the Count of FETCH ALL.
const AllRows = math.MaxInt64

// Fetch is FETCH or MOVE.
type Fetch struct {
	is
	Cursor    string
	Direction Direction
	Count     int64
	Move      bool
}

// Close is CLOSE, or CLOSE ALL if Cursor is empty.
type Close struct {
	is
	Cursor string
}

// DiscardTarget is what DISCARD drops, as its command tag spells it.
type DiscardTarget string

// The targets of DISCARD.
const (
	DiscardAll       DiscardTarget = "ALL"
	DiscardPlans     DiscardTarget = "PLANS"
	DiscardSequences DiscardTarget = "SEQUENCES"
	DiscardTemp      DiscardTarget = "TEMP"
)

// Discard is DISCARD.
type Discard struct {
	is
	Target DiscardTarget
}

// Nothing is a statement whose effect always holds in pail, such as UNLISTEN.
type Nothing struct {
	is
	Tag string
}
