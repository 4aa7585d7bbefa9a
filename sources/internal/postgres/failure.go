package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pail/pail/internal/sqlerr"
)

const (
	unableToConnect  sqlerr.Code = "08001"
	lockNotAvailable sqlerr.Code = "55P03"
	schemaNotFound   sqlerr.Code = "HV00Q"
)

// failure gives an error of the server, or of the way there, an SQLSTATE. An error that
// ends the server's session does not keep its own, which would tell a client that its session has ended.
func (t target) failure(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*sqlerr.Error](err); ours || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	answer, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case connecting && answered:
		return sqlerr.New(unableToConnect, "could not connect to server %q: %s", t.name, answer.Message)
	case errors.Is(err, context.DeadlineExceeded):
		return sqlerr.New(unableToConnect, "could not connect to server %q: no answer within %v", t.name, t.connectTimeout)
	case connecting:
		return sqlerr.New(unableToConnect, "could not connect to server %q: %v", t.name, innermost(err))
	case !answered:
		return sqlerr.New(sqlerr.ConnectionFailure, "lost the connection to server %q: %v", t.name, innermost(err))
	case answer.SeverityUnlocalized != "ERROR":
		return sqlerr.New(sqlerr.ConnectionFailure, "lost the connection to server %q: %s", t.name, answer.Message)
	}
	passed := &sqlerr.Error{Code: sqlerr.Code(answer.Code), Message: answer.Message, Detail: answer.Detail, Hint: answer.Hint}
	if strings.HasPrefix(answer.Code, "22") { // the query's own fault, which reads the same wherever it ran
		return passed
	}
	passed.Message = fmt.Sprintf("server %q: %s", t.name, answer.Message)
	return passed
}

// innermost returns the first cause of an error.
func innermost(err error) error {
	for {
		var inner error
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			inner = joined.Unwrap()[0]
		} else if inner = errors.Unwrap(err); inner == nil {
			return err
		}
		err = inner
	}
}
