package wire_test

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pail/pail/internal/users"
	"github.com/pail/pail/wire"
)

// guarded serves with an admin ann, a reader bo, and a certificate.
func guarded(t *testing.T, config wire.Config) (address string, _ users.File) {
	t.Helper()
	web := httptest.NewTLSServer(nil)
	web.Close()
	config.Certificate, config.Logger = func() *tls.Certificate { return &web.TLS.Certificates[0] }, slog.New(slog.DiscardHandler)
	file := users.File(filepath.Join(t.TempDir(), "users"))
	for name, password := range map[string]string{"ann": "ann's", "bo": "pâté"} {
		if _, err := file.Add(name, password, name == "ann"); err != nil {
			t.Fatal(err)
		}
	}
	address, _ = serveUsers(t, config, file)
	return address, file
}

// outcome logs in and runs a query. It returns the first row, or the error's SQLSTATE and message.
func outcome(t *testing.T, address, settings, sql string) string {
	t.Helper()
	host, port, _ := net.SplitHostPort(address)
	var results []*pgconn.Result
	conn, err := pgconn.Connect(t.Context(), "host="+host+" port="+port+" "+settings)
	if err == nil {
		defer conn.Close(t.Context())
		results, err = conn.Exec(t.Context(), sql).ReadAll()
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code + " " + refusal.Message
	} else if err != nil {
		t.Fatal(err)
	}
	return string(results[0].Rows[0][0])
}

func TestLogins(t *testing.T) {
	address, file := guarded(t, wire.Config{})
	const who = "SELECT concat_ws(' ', current_user, current_setting('is_superuser'), version) FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
	for settings, want := range map[string]string{
		`user=ann password='ann\'s' sslmode=disable`:                         "ann on",
		`user=bo password=pâté sslmode=require channel_binding=require`:      "bo off TLSv1.3",
		`user=bo password=pâté sslmode=require channel_binding=disable`:      "bo off TLSv1.3",
		`user=ann password=pâté sslmode=require`:                             `28P01 password authentication failed for user "ann"`,
		`user=eve password=pâté sslmode=require`:                             `28P01 password authentication failed for user "eve"`,
		`user=eve password=pâté sslmode=disable timezone=nowhere dbname=any`: `28P01 password authentication failed for user "eve"`,
		`user=bo password=pâté sslmode=disable is_superuser=on`:              `55P02 parameter "is_superuser" cannot be changed`,
	} {
		if got := outcome(t, address, settings, who); got != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
	if _, err := file.Add("eve", "late", false); err != nil {
		t.Fatal(err)
	}
	if got := outcome(t, address, "user=eve password=late", "CREATE SCHEMA s"); !strings.HasPrefix(got, "42501") {
		t.Errorf("a new reader's DDL: %s", got)
	}
}

func TestNothingButSCRAMIsTakenBeforeALogin(t *testing.T) {
	address, _ := guarded(t, wire.Config{})
	for _, bad := range []string{
		"Q\x00\x00\x00\x0dSELECT 1\x00", "p\x7f\xff\xff\xff", "p\x00\x00\x00\x12SCRAM-SHA-256\x00", "p\x00\x00\x00\x09pass\x00",
		"p\x00\x00\x00\x17SCRAM-SHA-256\x00\x00\x00\x00\x01x",
	} {
		c := dial(t, address)
		c.send(startup("user", "ann"))
		c.expect("AuthenticationSASL")
		c.sendBytes(bad)
		c.expect("FATAL 08P01", "closed")
	}
}

func TestPlainTextSentWithAnSSLRequestIsRefused(t *testing.T) {
	address, _ := guarded(t, wire.Config{})
	c := dial(t, address)
	c.sendBytes("\x00\x00\x00\x08\x04\xd2\x16\x2fearly")
	c.expect("FATAL 08P01", "closed")
}

func TestTheStartUpDeadlineCoversTLSAndTheLogin(t *testing.T) {
	address, _ := guarded(t, wire.Config{StartupTimeout: 200 * time.Millisecond})
	for _, first := range []pgproto3.FrontendMessage{&pgproto3.SSLRequest{}, startup("user", "ann")} {
		c := dial(t, address)
		c.send(first)
		if _, err := io.ReadAll(c.socket); err != nil && !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("after %T: %v", first, err)
		}
	}
}

func TestTerminateEndsAnIdleConnection(t *testing.T) {
	address, _ := serve(t, wire.Config{})
	idle, other := logIn(t, address), logIn(t, address)
	other.query("SELECT pg_terminate_backend(pid) AS done FROM pg_stat_activity WHERE pid <> pg_backend_pid()",
		"columns done:16", "row 't'", "SELECT 1", "ready I")
	idle.expect("FATAL 57P01", "closed")
}

func TestRolesLogIn(t *testing.T) {
	address, _ := guarded(t, wire.Config{})
	if got := outcome(t, address, `user=ann password='ann\'s'`, `SELECT 'made'; CREATE USER cy PASSWORD 'a'; CREATE ROLE team PASSWORD 'a';
		CREATE USER late PASSWORD 'a' VALID UNTIL '2020-01-01'; CREATE USER none1 PASSWORD 'a' CONNECTION LIMIT 0;
		CREATE USER shut PASSWORD 'a'; REVOKE CONNECT ON DATABASE pail FROM PUBLIC; GRANT CONNECT ON DATABASE pail TO cy, none1, bo;
		ALTER ROLE cy SET application_name = 'own'; ALTER ROLE bo PASSWORD 'new'`); got != "made" {
		t.Fatal(got)
	}
	for settings, want := range map[string]string{
		"user=cy password=a": "cy own", "user=bo password=new": "bo", "user=bo password=pâté": "28P01", "user=late password=a": "28P01",
		"user=team password=a": "28000", "user=none1 password=a": "53300", "user=shut password=a": "42501",
		"user=cy password=a role=ann": "42501", "user=cy password=a session_authorization=ann": "42501",
	} {
		if got := outcome(t, address, settings, "SELECT current_user || ' ' || current_setting('application_name')"); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

func TestNoPasswordIsAskedForWithoutRequiredTLS(t *testing.T) {
	address, _ := guarded(t, wire.Config{RequireTLS: users.TLSAlways})
	c := dial(t, address)
	c.send(startup("user", "bo"))
	c.expect("FATAL 28000", "closed")
	if got := outcome(t, address, "user=bo password=pâté sslmode=require", "SELECT 1"); got != "1" {
		t.Error(got)
	}
}

func TestGuessingIsSlowed(t *testing.T) {
	address, _ := guarded(t, wire.Config{})
	start := time.Now()
	for range 5 {
		outcome(t, address, "user=bo password=guess sslmode=disable", "")
	}
	if took := time.Since(start); took < 750*time.Millisecond {
		t.Errorf("five guesses took %s", took)
	}
}
