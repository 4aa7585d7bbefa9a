package tests

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

func TestLimitsRefuseOnlyWhatIsBeyondThem(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	from := "SELECT FROM (SELECT)" + strings.Repeat(", (SELECT)", 499)
	conn.Must(from)
	for sql, code := range map[string]sqlerr.Code{from + ", (SELECT)": sqlerr.StatementTooComplex, "SELECT repeat('x', 1e9::int)": sqlerr.ProgramLimitExceeded} {
		if result := conn.Run(sql); result.Err == nil || result.Err.Code != code {
			t.Errorf("%.40s: got %s", sql, result)
		}
	}
}

func TestSlowQueriesAreLoggedWithoutStrings(t *testing.T) {
	var log bytes.Buffer
	conn := sqltest.OpenWith(t, engine.Config{Logger: slog.New(slog.NewJSONHandler(&log, nil)), SlowQuery: 1}).Connect(t)
	conn.Run(`SELECT 'secret'::int, $$secret$$, E'secret', U&'secret' /* secret */`)
	if line := log.String(); strings.Contains(line, "secret") || !strings.Contains(line, `SELECT '?'::int, '?'`) || !strings.Contains(line, "22P02") {
		t.Errorf("got %s", line)
	}
}
