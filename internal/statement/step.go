package statement

import (
	"strings"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/staged"
)

// Step is a query that runs to its end before the rest of its statement is planned. All steps see the tables as they were
// when the statement began.
type Step struct {
	Query *plan.Query
	// Write is set if the query is that of a write in WITH.
	Write *Write
	// Rows takes the query's rows, or those that the write returns. It may be nil.
	Rows *staged.Table
	// Claims is the number of int8 outputs that follow the columns of Rows. A row is kept only if no row that was
	// kept before it has the same value in one of them. That is how ON CONFLICT DO NOTHING picks among its own rows.
	Claims int
}

// WritingSelect is a query with writes in WITH.
type WritingSelect struct {
	is
	Steps  []Step
	Select *Select
}

// LockMode is the mode of a table lock, numbered as in PostgreSQL.
type LockMode uint8

// The modes.
const (
	AccessShareLock LockMode = iota + 1
	RowShareLock
	RowExclusiveLock
	ShareUpdateExclusiveLock
	ShareLock
	ShareRowExclusiveLock
	ExclusiveLock
	AccessExclusiveLock
)

// Lock is LOCK.
type Lock struct {
	is
	Tables []Name
	Mode   LockMode
	NoWait bool
}

// SetSchema is ALTER ... SET SCHEMA.
type SetSchema struct {
	is
	Kind     ObjectKind
	Name     Name
	Schema   string
	IfExists bool
}

var lockNames = strings.Fields("AccessShare RowShare RowExclusive ShareUpdateExclusive Share ShareRowExclusive Exclusive AccessExclusive")

// String is the mode as pg_locks shows it.
func (m LockMode) String() string { return lockNames[m-1] + "Lock" }
