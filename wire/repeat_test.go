package wire_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/wire"
)

func TestAnExecuteBeforeItsSyncIsRunAgainAfterAConflict(t *testing.T) {
	const rounds = 10
	address, _ := serve(t, wire.Config{})
	clients := []*client{logIn(t, address), logIn(t, address), logIn(t, address)}
	clients[0].query("CREATE TABLE t AS SELECT 0 AS n", "SELECT 1", "ready I")
	for range rounds {
		update := &pgproto3.Parse{Query: "UPDATE t SET n = n + 1 RETURNING n > 0"}
		clients[0].send(update, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{})
		clients[1].send(update, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 2}, &pgproto3.Flush{}, &pgproto3.Sync{})
		clients[2].send(update, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{})
		for _, c := range clients {
			c.expect("ParseComplete", "BindComplete", "row 't'", "UPDATE 1", "ready I")
		}
	}
	clients[0].query("TABLE t", "columns n:23", fmt.Sprintf("row '%d'", 3*rounds), "SELECT 1", "ready I")
}

func TestExecutesBeforeOneSyncAreOneTransaction(t *testing.T) {
	c := connect(t)
	c.query("CREATE TABLE t (n int)", "CREATE TABLE", "ready I")
	c.send(&pgproto3.Parse{Query: "INSERT INTO t VALUES (1)"}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Flush{})
	c.expect("ParseComplete", "BindComplete", "INSERT 0 1")
	c.send(&pgproto3.Parse{Query: "INSERT INTO t VALUES (1 / 0)"}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{})
	c.expect("ParseComplete", "BindComplete", "ERROR 22012", "ready I")
	c.query("TABLE t", "columns n:23", "SELECT 0", "ready I")
}
