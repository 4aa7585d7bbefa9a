package system

import (
	"context"
	"net/netip"
	"time"

	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

// Server is what the catalog tells of the server and of the connection.
// The first three may be called from any goroutine, and the others only while a statement is bound.
type Server interface {
	User() string
	Database() string
	Settings() []settings.State

	Backends() []Backend
	History() []history.Segment
	// Advice may be called from any goroutine. It draws on the entries of the history that are visible.
	Advice(_ context.Context, visible func(*history.Entry) bool) ([]history.Advice, error)
	// RefreshFailure is nil unless the latest background refresh of the materialized view with an OID has failed.
	RefreshFailure(oid uint32) *RefreshFailure
	Locks() []Lock
	Cursors() []Cursor
	PreparedStatements() []PreparedStatement
}

// Backend is a connection, as pg_stat_activity and pg_stat_ssl show it.
type Backend struct {
	ProcessID                   int32
	User, Database, Application string
	Client                      netip.AddrPort
	// TLSVersion and Cipher are empty without TLS.
	TLSVersion, Cipher                                   string
	State, Query                                         string
	Start, TransactionStart, QueryStart, LastStateChange time.Time
}

// Lock is a row of pg_locks.
type Lock struct {
	// Advisory is 0 if Key is a relation's OID, and otherwise as objsubid.
	Advisory  int
	Key       int64
	Mode      statement.LockMode
	ProcessID int32
	// WaitingSince is zero if it is granted.
	WaitingSince time.Time
}

// Cursor is a row of pg_cursors.
type Cursor struct {
	Name, SQL            string
	Hold, Binary, Scroll bool
	Created              time.Time
}

// PreparedStatement is a row of pg_prepared_statements.
type PreparedStatement struct {
	Name, SQL           string
	Parameters, Results []types.Type
	FromSQL             bool
	Executions          int
	Created             time.Time
}
