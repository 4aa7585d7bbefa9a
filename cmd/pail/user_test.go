package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/metrics"
)

func TestUserAddMakesLoginsThatGuardThePages(t *testing.T) {
	file := filepath.Join(t.TempDir(), "users")
	add := func(password string, status int, output, complaint string, args ...string) {
		t.Helper()
		cmd := program(t, append([]string{"user", "add", "--users", file}, args...)...)
		cmd.Stdin = strings.NewReader(password)
		expect(t, cmd, status, output, complaint)
	}
	add("first\n", 0, "Added ann, an admin, in "+file+"\n", "", "ann", "--admin")
	add("second", 0, "Added bo, a reader, in "+file+"\n", "", "bo")
	add("first", 0, "Replaced ann, an admin, in "+file+"\n", "", "ann")
	add("\n", 1, "", "the password is empty", "eve")

	a, err := (&serveOptions{users: file}).access()
	if err != nil {
		t.Fatal(err)
	}
	if address, err := a.address(t.Context(), "--listen", ":5433"); err != nil || address != ":5433" {
		t.Errorf("with users: %q, %v", address, err)
	}
	s := &server{access: a, metrics: metrics.New()}
	if s.engine, err = engine.Open(engine.Config{Metrics: s.metrics, Users: a.users}); err != nil {
		t.Fatal(err)
	}
	defer s.engine.Close()
	handler := s.handler()
	const here, away = "127.0.0.1:1", "192.0.2.1:1"
	for visit, want := range map[[4]string]int{
		{"/healthz", "", "", away}: 200, {"/metrics", "", "", away}: 200, {"/", "ann", "first", here}: 200,
		{"/", "", "", here}: 401, {"/", "ann", "second", here}: 401, {"/debug/pprof/", "bo", "second", here}: 401,
		{"/", "ann", "first", away}: 403, {"https://lake.test/", "ann", "first", away}: 200,
	} {
		request, page := httptest.NewRequestWithContext(t.Context(), http.MethodGet, visit[0], nil), httptest.NewRecorder()
		request.SetBasicAuth(visit[1], visit[2])
		request.RemoteAddr = visit[3]
		if handler.ServeHTTP(page, request); page.Code != want {
			t.Errorf("%q: status %d, want %d", visit, page.Code, want)
		}
	}
}

func TestServeChecksItsLoginsAndCertificateFirst(t *testing.T) {
	expect(t, program(t, "serve", "--users", os.DevNull), 1, "", "lists no one")
	expect(t, program(t, "serve", "--users", "absent"), 1, "", "--users: open absent")
	expect(t, program(t, "serve", "--tls-cert", "a"), 1, "", "must be given together")
	expect(t, program(t, "serve", "--tls-cert", os.DevNull, "--tls-key", os.DevNull), 1, "", "PEM")
}
