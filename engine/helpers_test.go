package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/metrics"
)

// client is a session, and the writer that notes all that it is sent.
type client struct {
	*engine.Session
	t       *testing.T
	metrics *metrics.Server
	columns []engine.Column
	log     []string
	// onRows, if set, is called for each batch.
	onRows func()
}

func open(t *testing.T, config engine.Config) *engine.Engine {
	t.Helper()
	e, err := engine.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func connect(t *testing.T, e *engine.Engine) (c *client) {
	t.Helper()
	session, err := e.Connect(engine.Login{User: "ann", Database: "lake", Notify: func(severity engine.Severity, notice *sqlerr.Error) {
		c.note("%s %s", severity, notice.Code)
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return &client{Session: session, t: t}
}

func start(t *testing.T, config engine.Config) *client {
	t.Helper()
	config.Metrics = metrics.New()
	c := connect(t, open(t, config))
	c.metrics = config.Metrics
	return c
}

func (c *client) note(format string, args ...any) {
	c.log = append(c.log, fmt.Sprintf(format, args...))
}

func (c *client) noted(format string, args ...any) error {
	c.note(format, args...)
	return nil
}

func (c *client) Complete(tag string) error  { return c.noted("%s", tag) }
func (c *client) Empty() error               { return c.noted("empty") }
func (c *client) BeginCopy(bool, int) error  { return nil }
func (c *client) CopyData(line []byte) error { return c.noted("%s", line) }
func (c *client) EndCopy() error             { return nil }

func (c *client) Columns(columns []engine.Column) error {
	c.columns = columns
	return nil
}

func (c *client) Rows(batch *vector.Batch) error {
	if c.onRows != nil {
		c.onRows()
		return nil
	}
	for _, row := range batch.Rows {
		values := make([]string, len(c.columns))
		for i, column := range c.columns {
			if value := batch.Columns[i].Value(row); !value.Null {
				values[i] = codec.Format(column.Type, value, c.Style())
			}
		}
		c.note("%s", strings.Join(values, "|"))
	}
	return nil
}

// expect compares what was sent since the last call, and then the SQLSTATE of err, if there is one.
func (c *client) expect(err error, want string) {
	c.t.Helper()
	if err != nil {
		c.note("%s", sqlerr.From(err).Code)
	}
	if got := strings.Join(c.log, "; "); got != want {
		c.t.Fatalf("got %q (%v), want %q", got, err, want)
	}
	c.log = nil
}

func (c *client) sql(sql, want string) {
	c.t.Helper()
	c.expect(c.Run(c.t.Context(), sql, c), want)
}

func (c *client) bind(portal, sql string) {
	c.t.Helper()
	c.expect(c.Prepare("", sql, nil), "")
	c.expect(c.Bind(portal, "", engine.Binding{}), "")
}

func (c *client) execute(portal string, maxRows int, want string) {
	c.t.Helper()
	suspended, err := c.Execute(c.t.Context(), portal, maxRows, c)
	if suspended {
		c.note("suspended")
	}
	c.expect(err, want)
}

// measures checks lines of /metrics.
func (c *client) measures(lines ...string) {
	c.t.Helper()
	page := httptest.NewRecorder()
	c.metrics.Handler().ServeHTTP(page, httptest.NewRequestWithContext(c.t.Context(), http.MethodGet, "/metrics", nil))
	for _, line := range lines {
		series, want, _ := strings.Cut(line, " ")
		_, rest, _ := strings.Cut(page.Body.String(), "\n"+series+" ")
		if got, _, _ := strings.Cut(rest, "\n"); got != want {
			c.t.Errorf("%s is %s, want %s", series, got, want)
		}
	}
}
