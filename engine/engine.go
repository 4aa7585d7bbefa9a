// Package engine is a connection's life: its statements, portals, transactions
// and settings. It alone knows every stage.
//
// Each error of a Session is a *sqlerr.Error whose Position counts characters
// from 1, and has already aborted the transaction.
package engine

import (
	"context"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/metrics"
)

// Config says what an engine serves, and with what.
type Config struct {
	// Lake and DataDir may be empty.
	Lake, DataDir string
	// Allow lists further locations that SQL may name.
	Allow []string
	// Threads is the CPUs available if it is 0.
	Threads int
	// MemoryLimit is in bytes; 0 is no limit.
	MemoryLimit int64
	// Metrics may be nil. The engine counts connections too.
	Metrics *metrics.Server
	// Trusted lets SQL name any location.
	Trusted bool
}

// Engine serves many sessions. It is safe for concurrent use.
type Engine struct{}

// Login is what a client gives at start-up.
type Login struct {
	User, Database string
	// Parameters are the start-up parameters, "options" included. "user" and "database" are ignored.
	Parameters map[string]string
	// Notify may be nil. It is called only on the session's goroutine, and never from inside a ResultWriter's method.
	Notify func(Severity, *sqlerr.Error)
}

// Session is one connection. All but Cancel and ProcessID serve one goroutine.
type Session struct{}

// Binding is the content of a Bind message. Its slices are only borrowed.
type Binding struct {
	// Parameters has nil for a null.
	Parameters [][]byte
	// The formats are the protocol's: none for all text, one for all, or one for each. Bind checks them.
	ParameterFormats, ResultFormats []int16
}

// Parameter is a setting that clients are told of.
type Parameter struct{ Name, Value string }

func unbuilt() error { return sqlerr.Unsupported("the engine") }

// Open opens an engine.
func Open(Config) (*Engine, error) { return nil, unbuilt() }

// RunInit runs a start-up script.
func (e *Engine) RunInit(ctx context.Context, sql string) error { return unbuilt() }

// Tables names all relations, with the schema unless it is public.
func (e *Engine) Tables() []string { return nil }

// Close releases the data directory.
func (e *Engine) Close() error { return nil }

// Connect begins a session.
func (e *Engine) Connect(Login) (*Session, error) { return nil, unbuilt() }

// Run is a simple query. It ends its implicit transaction: no Sync is needed.
func (s *Session) Run(ctx context.Context, sql string, w ResultWriter) error { return unbuilt() }

// Prepare is Parse.
func (s *Session) Prepare(name, sql string, parameterOIDs []uint32) error { return unbuilt() }

// DescribeStatement gives nil columns for NoData, and an empty list for a result of no columns.
func (s *Session) DescribeStatement(name string) (parameters []types.Type, columns []Column, err error) {
	return nil, nil, unbuilt()
}

// Bind makes a portal.
func (s *Session) Bind(portal, statement string, b Binding) error { return unbuilt() }

// DescribePortal gives nil columns for NoData.
func (s *Session) DescribePortal(name string) ([]Column, error) { return nil, unbuilt() }

// Execute runs a portal; maxRows 0 is all rows. If it is suspended, Complete has not been called.
func (s *Session) Execute(ctx context.Context, portal string, maxRows int, w ResultWriter) (suspended bool, err error) {
	return false, unbuilt()
}

// CloseStatement forgets a statement, if there is one.
func (s *Session) CloseStatement(name string) {}

// ClosePortal forgets a portal, if there is one.
func (s *Session) ClosePortal(name string) {}

// Sync commits the implicit transaction. Its error is to be sent before ReadyForQuery.
func (s *Session) Sync() error { return nil }

// Fail aborts the transaction, after an error that the session did not return.
func (s *Session) Fail() {}

// Status is 'I', 'T' or 'E'.
func (s *Session) Status() byte { return 'I' }

// ChangedParameters lists the reported settings that changed since the last call: all of them at first.
func (s *Session) ChangedParameters() []Parameter { return nil }

// Style is not to be changed.
func (s *Session) Style() *codec.Style { return nil }

// ProcessID is unique among the engine's sessions.
func (s *Session) ProcessID() int32 { return 0 }

// Cancel stops the running statement, if there is one.
func (s *Session) Cancel() {}

// Close rolls back, and releases all that the session holds.
func (s *Session) Close() {}
