// Package sqlerr defines the errors that clients see: values with an SQLSTATE.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Error is a failure or a notice in PostgreSQL's terms.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Position is the byte of the SQL text at fault, counted from 1; 0 if none.
	Position int
	// Schema, Table and Constraint are set if a row breaks a constraint.
	Schema, Table, Constraint string
}

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported names a feature that is not built.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

// Internal reports a broken invariant.
func Internal(format string, args ...any) *Error { return New(InternalError, format, args...) }

func (e *Error) Error() string { return e.Message }

// At returns a copy that points at a byte offset, counted from 0. It keeps a
// position that is already set, so the innermost one wins.
func (e *Error) At(offset int) *Error {
	c := *e
	if c.Position == 0 && offset >= 0 {
		c.Position = offset + 1
	}
	return &c
}

// WithDetail returns a copy with a detail line.
func (e *Error) WithDetail(format string, args ...any) *Error {
	c := *e
	c.Detail = fmt.Sprintf(format, args...)
	return &c
}

// WithHint returns a copy with a hint line.
func (e *Error) WithHint(format string, args ...any) *Error {
	c := *e
	c.Hint = fmt.Sprintf(format, args...)
	return &c
}

// From gives any non-nil error an SQLSTATE.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	switch {
	case errors.Is(err, context.Canceled):
		return New(QueryCanceled, "canceling statement due to user request")
	case errors.Is(err, context.DeadlineExceeded):
		return New(QueryCanceled, "canceling statement due to statement timeout")
	}
	return Internal("%v", err)
}

// Is reports whether err has the given SQLSTATE.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }

// Recover turns a panic into an XX000 in *err. Defer it at each goroutine's root.
func Recover(err *error) {
	if r := recover(); r != nil {
		slog.Error("recovered from a panic", "panic", r, "stack", string(debug.Stack()))
		*err = Internal("internal error: %v", r)
	}
}
