package wire_test

import (
	"strconv"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/wire"
)

func TestConnectionLimitLetsCancelsThrough(t *testing.T) {
	address, _ := serve(t, wire.Config{MaxConnections: 1})
	first, second := logIn(t, address), dial(t, address)
	second.send(startup("user", "ada"))
	second.expect("FATAL 53300", "closed")
	first.startEndless()
	cancel(t, address, first.key)
	if reply := first.afterRows(); reply != "ERROR 57014" {
		t.Fatalf("got %s", reply)
	}
	first.send(&pgproto3.Terminate{})
	first.expect("ready I", "closed")
	logIn(t, address)
}

func TestIdleTimeouts(t *testing.T) {
	c := connect(t)
	c.query("SET idle_in_transaction_session_timeout = 1", "SET", "ready I")
	c.query("SELECT 1 AS a FROM pg_sleep(0.01)", "columns a:23", "row '1'", "SELECT 1", "ready I")
	c.query("BEGIN", "BEGIN", "ready T", "FATAL 25P03", "closed")
	connect(t).query("SET idle_session_timeout = 1", "SET", "ready I", "FATAL 57P05", "closed")
}

func TestPreparedStatementsAndPortalsAreBounded(t *testing.T) {
	const limit = 10_000
	c := connect(t)
	for i := range limit {
		name := strconv.Itoa(i)
		c.send(&pgproto3.Parse{Name: name}, &pgproto3.Bind{DestinationPortal: name, PreparedStatement: name})
		if i%100 == 99 {
			c.send(&pgproto3.Flush{})
			for range 100 {
				c.expect("ParseComplete", "BindComplete")
			}
		}
	}
	c.send(&pgproto3.Bind{DestinationPortal: "more", PreparedStatement: "0"}, &pgproto3.Sync{}, &pgproto3.Parse{Name: "more"}, &pgproto3.Sync{})
	c.expect("ERROR 54000", "ready I", "ERROR 54000", "ready I")
	c.query("SELECT 1 AS a", "columns a:23", "row '1'", "SELECT 1", "ready I")
}
