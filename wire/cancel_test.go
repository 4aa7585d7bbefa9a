package wire_test

import (
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/wire"
)

// startEndless returns once a query that would run for years has sent its first row.
func (c *client) startEndless() {
	c.t.Helper()
	c.query("SELECT 'x' AS a FROM generate_series(1, 1000000000000000)", "columns a:25", "row 'x'")
}

func (c *client) afterRows() string {
	for {
		if reply := c.next(); reply != "row 'x'" {
			return reply
		}
	}
}

func cancel(t *testing.T, address string, key pgproto3.BackendKeyData) {
	t.Helper()
	c := dial(t, address)
	c.send(&pgproto3.CancelRequest{ProcessID: key.ProcessID, SecretKey: key.SecretKey})
	c.expect("closed")
}

func TestCancelStopsOnlyTheRunningStatement(t *testing.T) {
	address, _ := serve(t, wire.Config{})
	c := logIn(t, address)
	c.startEndless()
	cancel(t, address, c.key)
	if reply := c.afterRows(); reply != "ERROR 57014" {
		t.Fatalf("got %s", reply)
	}
	c.expect("ready I")
	cancel(t, address, c.key)
	c.query("SELECT 1 AS a", "columns a:23", "row '1'", "SELECT 1", "ready I")
}

func TestCancelNeedsTheSecret(t *testing.T) {
	address, _ := serve(t, wire.Config{})
	c := logIn(t, address)
	// The rows are far more than a socket holds, so the query is still running when the request comes.
	c.query("SELECT repeat('x', 100) AS a FROM generate_series(1, 300000)", "columns a:25")
	cancel(t, address, pgproto3.BackendKeyData{ProcessID: c.key.ProcessID, SecretKey: c.key.SecretKey + 1})
	reply := c.next()
	for row := reply; reply == row; {
		reply = c.next()
	}
	if reply != "SELECT 300000" {
		t.Errorf("got %s", reply)
	}
}

func TestShutdownEndsIdleAndBusyConnections(t *testing.T) {
	address, stop := serve(t, wire.Config{})
	idle, busy := logIn(t, address), logIn(t, address)
	busy.startEndless()
	stop()
	idle.expect("FATAL 57P01", "closed")
	// A client that is slow to read its rows may miss the farewell.
	if reply := busy.afterRows(); reply != "FATAL 57P01" && reply != "closed" {
		t.Errorf("got %s", reply)
	}
}
