// Package sqltest runs SQL on an engine in the test's own process, and gives rows as text.
package sqltest

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/metrics"
)

// Server is an engine with a fresh data directory. It is closed when its test ends.
type Server struct {
	Engine  *engine.Engine
	metrics *metrics.Server
}

// Open serves a lake, which may be "", after running start-up scripts.
func Open(tb testing.TB, lake string, scripts ...string) *Server {
	tb.Helper()
	return OpenWithCache(tb, 64<<20, lake, scripts...)
}

// OpenWithCache is Open with a column cache of so many bytes. The cases' Iceberg folders have no catalog, so it guesses their versions.
func OpenWithCache(tb testing.TB, cacheSize int64, lake string, scripts ...string) *Server {
	tb.Helper()
	return OpenWith(tb, engine.Config{Lake: lake, CacheSize: cacheSize, GuessIcebergVersions: true}, scripts...)
}

// OpenWith is Open with any configuration.
func OpenWith(tb testing.TB, config engine.Config, scripts ...string) *Server {
	tb.Helper()
	s := &Server{metrics: metrics.New()}
	if config.Metrics = s.metrics; config.DataDir == "" {
		config.DataDir = tb.TempDir()
	}
	var err error
	if s.Engine, err = engine.Open(config); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := s.Engine.Close(); err != nil {
			tb.Error(err)
		}
	})
	for _, sql := range scripts {
		if err := s.Engine.RunInit(tb.Context(), sql); err != nil {
			tb.Fatalf("start-up script: %v", err)
		}
	}
	s.Engine.BindStoredViews(tb.Context())
	return s
}

// ReadFile returns the text of a file that must exist.
func ReadFile(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// Conn is one session. It is closed when its test ends.
type Conn struct {
	Server  *Server
	tb      testing.TB
	session *engine.Session
}

// Connect begins a session with settings such as "pail.exchange_elision=off", which RESET keeps.
func (s *Server) Connect(tb testing.TB, settings ...string) *Conn {
	tb.Helper()
	return s.ConnectAs(tb, "pail", settings...)
}

// ConnectAs is Connect for an admin of some name.
func (s *Server) ConnectAs(tb testing.TB, user string, settings ...string) *Conn {
	tb.Helper()
	parameters := map[string]string{"pail.result_cache": "off"} // most tests are about what an execution does
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		parameters[name] = value
	}
	session, err := s.Engine.Connect(engine.Login{User: user, Database: "pail", Parameters: parameters})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(session.Close)
	return s.Using(tb, session)
}

// Using returns the Conn of a session that the caller has made, and closes.
func (s *Server) Using(tb testing.TB, session *engine.Session) *Conn {
	return &Conn{Server: s, tb: tb, session: session}
}

// Run returns the result of the last statement, or the error of the first that fails.
func (c *Conn) Run(sql string) Result { return c.RunIn(c.tb.Context(), sql) }

// RunIn is Run for SQL that a context may cancel.
func (c *Conn) RunIn(ctx context.Context, sql string) Result {
	w := collector{style: c.session.Style}
	if err := c.session.Run(ctx, sql, &w); err != nil {
		return Result{Err: sqlerr.From(err)}
	}
	return w.last
}

// Must is Run for SQL that has to succeed.
func (c *Conn) Must(sql string) Result {
	c.tb.Helper()
	result := c.Run(sql)
	if result.Err != nil {
		c.tb.Fatalf("%s\n%s", sql, result)
	}
	return result
}
