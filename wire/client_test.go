package wire_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/users"
	"github.com/pail/pail/wire"
)

// serve runs a server until stop is called or the test ends.
func serve(t *testing.T, config wire.Config) (address string, stop func()) {
	t.Helper()
	return serveUsers(t, config, "")
}

func serveUsers(t *testing.T, config wire.Config, file users.File) (address string, stop func()) {
	t.Helper()
	e, err := engine.Open(engine.Config{Users: file})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- wire.Serve(ctx, listener, e, config) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String(), stop
}

// client sends messages, and gives each reply as a short line.
type client struct {
	t          *testing.T
	socket     net.Conn
	frontend   *pgproto3.Frontend
	key        pgproto3.BackendKeyData
	parameters map[string]string
}

func dial(t *testing.T, address string) *client {
	t.Helper()
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	// A reply that never comes should fail the test, and not hang it.
	if err := socket.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	return &client{t: t, socket: socket, frontend: pgproto3.NewFrontend(pgproto3.NewChunkReader(socket), socket), parameters: map[string]string{}}
}

func startup(pairs ...string) *pgproto3.StartupMessage {
	m := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersionNumber, Parameters: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		m.Parameters[pairs[i]] = pairs[i+1]
	}
	return m
}

func logIn(t *testing.T, address string) *client {
	t.Helper()
	c := dial(t, address)
	c.send(startup("user", "ada"))
	c.expect("AuthenticationOk", "ready I")
	return c
}

func connect(t *testing.T) *client {
	t.Helper()
	address, _ := serve(t, wire.Config{})
	return logIn(t, address)
}

func (c *client) send(messages ...pgproto3.FrontendMessage) {
	c.t.Helper()
	for _, m := range messages {
		if err := c.frontend.Send(m); err != nil {
			c.t.Fatal(err)
		}
	}
}

func (c *client) sendBytes(data string) {
	c.t.Helper()
	if _, err := c.socket.Write([]byte(data)); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) query(sql string, replies ...string) {
	c.t.Helper()
	c.send(&pgproto3.Query{String: sql})
	c.expect(replies...)
}

func (c *client) expect(replies ...string) {
	c.t.Helper()
	for i, want := range replies {
		if got := c.next(); got != want {
			c.t.Fatalf("reply %d of %q is %q", i+1, replies, got)
		}
	}
}

// next keeps the parameters and the key, and does not count them as replies.
func (c *client) next() string {
	message, err := c.frontend.Receive()
	if err != nil {
		if timeout, ok := err.(net.Error); ok && timeout.Timeout() { //nolint:errorlint // pgproto3 does not wrap
			return "nothing"
		}
		return "closed"
	}
	switch m := message.(type) {
	case *pgproto3.ParameterStatus:
		c.parameters[m.Name] = m.Value
		return c.next()
	case *pgproto3.BackendKeyData:
		c.key = *m
		return c.next()
	case *pgproto3.ReadyForQuery:
		return "ready " + string(m.TxStatus)
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	case *pgproto3.ErrorResponse:
		return strings.TrimSuffix(fmt.Sprintf("%s %s at %d", m.Severity, m.Code, m.Position), " at 0")
	case *pgproto3.NoticeResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("parameters ", m.ParameterOIDs)
	case *pgproto3.RowDescription:
		line := "columns"
		for _, f := range m.Fields {
			line += fmt.Sprintf(" %s:%d%s", f.Name, f.DataTypeOID, strings.Repeat(":binary", int(f.Format)))
		}
		return line
	case *pgproto3.DataRow:
		line := "row"
		for _, value := range m.Values {
			if value == nil {
				line += " null"
			} else {
				line += " '" + string(value) + "'"
			}
		}
		return line
	default:
		return strings.TrimPrefix(fmt.Sprintf("%T", m), "*pgproto3.")
	}
}
