package wire_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/wire"
)

func (c *client) expectBytes(want string) {
	c.t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(c.socket, got); err != nil || string(got) != want {
		c.t.Fatalf("want %q, got %q (%v)", want, got, err)
	}
}

func TestStartUpDeclinesEncryptionAndAppliesSettings(t *testing.T) {
	address, _ := serve(t, wire.Config{})
	c := dial(t, address)
	for _, request := range []pgproto3.FrontendMessage{&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}} {
		c.send(request)
		c.expectBytes("N")
	}
	c.send(startup("user", "ada", "database", "shop", "application_name", "report", "options", "-c TimeZone=Asia/Tokyo"))
	c.expect("AuthenticationOk", "ready I")
	for name, want := range map[string]string{
		"application_name": "report", "TimeZone": "Asia/Tokyo", "client_encoding": "UTF8", "DateStyle": "ISO, MDY",
		"integer_datetimes": "on", "standard_conforming_strings": "on",
	} {
		if got := c.parameters[name]; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if version := c.parameters["server_version"]; !strings.HasPrefix(version, "16.") {
		t.Errorf("server_version is %q", version)
	}
	c.query("SELECT current_user AS u, current_database() AS d", "columns u:19 d:19", "row 'ada' 'shop'", "SELECT 1", "ready I")
	c.query("SET TimeZone = 'UTC'", "SET", "ready I")
	if zone := c.parameters["TimeZone"]; zone != "UTC" {
		t.Errorf("the client was told of the zone %q", zone)
	}
}

func TestANewerClientIsOfferedVersionThreeZero(t *testing.T) {
	address, _ := serve(t, wire.Config{})
	c := dial(t, address)
	m := startup("user", "ada", "_pq_.x", "1")
	m.ProtocolVersion += 2
	c.send(m)
	c.expectBytes("v\x00\x00\x00\x13\x00\x03\x00\x00\x00\x00\x00\x01_pq_.x\x00")
	c.expect("AuthenticationOk", "ready I")
}

func TestBadStartUpsAreRefused(t *testing.T) {
	address, _ := serve(t, wire.Config{})
	for packet, want := range map[string]string{
		"\x00\x00\x00\x09\x00\x03\x00\x00\x00":     "FATAL 28000", // no user
		"\x00\x00\x00\x09\x00\x02\x00\x00\x00":     "FATAL 0A000", // version 2
		"\x00\x00\x00\x0d\x00\x03\x00\x00user\x00": "FATAL 08P01", // no value
		"\x00\x00\x00\x04":                         "FATAL 08P01",
		"POST":                                     "FATAL 08P01",
	} {
		c := dial(t, address)
		c.sendBytes(packet)
		c.expect(want, "closed")
	}
	c := dial(t, address)
	c.send(startup("user", "ada", "TimeZone", "Nowhere"))
	c.expect("AuthenticationOk", "FATAL 22023", "closed")
}

func TestASilentClientIsDropped(t *testing.T) {
	address, _ := serve(t, wire.Config{StartupTimeout: time.Millisecond})
	dial(t, address).expect("closed")
}
