package engine

import (
	"context"
	"strings"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

const (
	// maxPrepared and maxPortals bound the named ones of a session.
	maxPrepared, maxPortals = 10_000, 10_000
	maxLoggedBytes          = 2048
)

func tooMany(things string, limit int) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "a connection can have at most %d %s", limit, things).WithHint("Close those that are no longer needed.")
}

// IdleTimeout returns how long the client may now stay silent, or 0, and the error that then ends its connection.
func (s *Session) IdleTimeout() (time.Duration, error) {
	switch values, idle := s.settings.Current(), s.Status() == 'I'; {
	case idle && values.IdleSessionTimeout > 0:
		return values.IdleSessionTimeout, sqlerr.New(sqlerr.IdleSessionTimeout, "terminating connection due to idle-session timeout")
	case !idle && values.IdleTransactionTimeout > 0:
		return values.IdleTransactionTimeout, sqlerr.New(sqlerr.IdleInTransactionTimeout, "terminating connection due to idle-in-transaction timeout")
	}
	return 0, nil
}

// logIfSlow gives only an error's code, as its message may quote a value.
func (s *Session) logIfSlow(ctx context.Context, err error) {
	if s.engine.slowQuery == 0 || !s.activity.active || s.activity.statement == nil {
		return
	}
	took, code := time.Since(s.requestStart), sqlerr.Code("00000")
	if took < s.engine.slowQuery {
		return
	}
	if err != nil {
		code = sqlerr.From(err).Code
	}
	sql := s.activity.statement.RedactedText()
	s.engine.logger.WarnContext(ctx, "slow query", "seconds", took.Seconds(), "user", s.login.User, "pid", s.id, "sqlstate", string(code),
		"sql", strings.ToValidUTF8(sql[:min(len(sql), maxLoggedBytes)], ""))
}
