package wire_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgproto3/v2"
)

func TestSimpleQuery(t *testing.T) {
	c := connect(t)
	c.query("SELECT 1 AS a, '' AS b, NULL::date AS c; SELECT 2 AS d WHERE false",
		"columns a:23 b:25 c:1082", "row '1' '' null", "SELECT 1", "columns d:23", "SELECT 0", "ready I")
	c.query(" ; -- nothing", "EmptyQueryResponse", "ready I")
	c.query("SELECT", "columns", "row", "SELECT 1", "ready I")
	c.query("COMMIT", "WARNING 25P01", "COMMIT", "ready I")
}

func TestAnErrorEndsTheQueryAndNotTheConnection(t *testing.T) {
	c := connect(t)
	c.query("SELECT 'é', nothing; SELECT 1", "ERROR 42703 at 13", "ready I")
	c.query("SELECT 1; SELEC", "ERROR 42601 at 11", "ready I")
	c.query("SELECT '\xff'", "ERROR 22021", "ready I")
	c.query("BEGIN", "BEGIN", "ready T")
	c.query("SELECT * FROM nowhere", "ERROR 42P01 at 15", "ready E")
	c.query("SELECT 1", "ERROR 25P02", "ready E")
	c.query("COMMIT", "ROLLBACK", "ready I")
}

func TestExtendedQueryInTextAndBinary(t *testing.T) {
	c := connect(t)
	c.send(&pgproto3.Parse{Name: "s", Query: "SELECT $1 + 1 AS n, $2::text AS s"}, &pgproto3.Describe{ObjectType: 'S', Name: "s"}, &pgproto3.Flush{})
	c.expect("ParseComplete", "parameters [23 25]", "columns n:23 s:25")
	c.send(&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{[]byte("41"), nil}}, &pgproto3.Execute{},
		&pgproto3.Bind{
			PreparedStatement: "s", Parameters: [][]byte{{0, 0, 1, 0}, {}}, ParameterFormatCodes: []int16{1}, ResultFormatCodes: []int16{1, 0},
		},
		&pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{})
	c.expect("BindComplete", "row '42' null", "SELECT 1",
		"BindComplete", "columns n:23:binary s:25", "row '\x00\x00\x01\x01' ''", "SELECT 1", "CloseComplete", "ready I")
	c.send(&pgproto3.Bind{PreparedStatement: "s"}, &pgproto3.Sync{})
	c.expect("ERROR 26000", "ready I")
}

func TestStatementsWithoutRows(t *testing.T) {
	c := connect(t)
	for sql, reply := range map[string]string{"SET application_name = x": "SET", "": "EmptyQueryResponse"} {
		c.send(&pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, &pgproto3.Sync{})
		c.expect("ParseComplete", "BindComplete", "NoData", reply, "ready I")
	}
}

func TestAPortalIsSuspendedAndResumed(t *testing.T) {
	c := connect(t)
	c.send(&pgproto3.Parse{Query: "SELECT generate_series(1, 3)"}, &pgproto3.Bind{DestinationPortal: "p"},
		&pgproto3.Execute{Portal: "p", MaxRows: 2}, &pgproto3.Execute{Portal: "p", MaxRows: 2}, &pgproto3.Sync{})
	c.expect("ParseComplete", "BindComplete", "row '1'", "row '2'", "PortalSuspended", "row '3'", "SELECT 1", "ready I")
	c.send(&pgproto3.Execute{Portal: "p"}, &pgproto3.Sync{})
	c.expect("ERROR 34000", "ready I")
}

func TestAnErrorSkipsMessagesUntilSync(t *testing.T) {
	c := connect(t)
	c.send(&pgproto3.Parse{Name: "s", Query: "SELECT $1::int4"}, &pgproto3.Sync{})
	c.expect("ParseComplete", "ready I")
	for _, bad := range []struct {
		message pgproto3.FrontendMessage
		reply   string
	}{
		{&pgproto3.Parse{Query: "SELECT 1; SELECT 2"}, "ERROR 42601"},
		{&pgproto3.Parse{Name: "s", Query: "SELECT 1"}, "ERROR 42P05"},
		{&pgproto3.Bind{PreparedStatement: "s"}, "ERROR 08P01"},
		{&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{[]byte("x")}}, "ERROR 22P02"},
		{&pgproto3.Describe{ObjectType: '?'}, "ERROR 08P01"},
		{&pgproto3.Close{ObjectType: '?'}, "ERROR 08P01"},
	} {
		c.send(bad.message, &pgproto3.Parse{Query: "SELECT 1"}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{})
		c.expect(bad.reply, "ready I")
	}
	c.query("SELECT 1 AS a", "columns a:23", "row '1'", "SELECT 1", "ready I")
}

func TestMessagesLargerThanTheBuffers(t *testing.T) {
	long := strings.Repeat("x", 300_000)
	connect(t).query("SELECT '"+long+"' AS a FROM generate_series(1, 2)", "columns a:25", "row '"+long+"'", "row '"+long+"'", "SELECT 2", "ready I")
}

func TestAMalformedBodyIsAnError(t *testing.T) {
	c := connect(t)
	c.sendBytes("Q\x00\x00\x00\x04")
	c.expect("ERROR 08P01", "ready I")
	c.sendBytes("B\x00\x00\x00\x05\x00S\x00\x00\x00\x04")
	c.expect("ERROR 08P01", "ready I")
}

func TestABadHeaderEndsTheConnection(t *testing.T) {
	for _, header := range []string{"Q\x7f\xff\xff\xff", "Q\xff\xff\xff\xff", "Q\x00\x00\x00\x03", "S\x00\x01\x00\x00", "?\x00\x00\x00\x04"} {
		c := connect(t)
		c.sendBytes(header)
		c.expect("FATAL 08P01", "closed")
	}
}
