//go:build clients

package clients

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	pail = "../../bin/pail"
	lake = "../cases/clients/lake"
)

// command runs without libpq's variables, which would change where and how a client connects.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PG") })
	cmd.Env = append(cmd.Env, "PYTHONDONTWRITEBYTECODE=1", "PYTHONUTF8=1", "TZ=UTC")
	return cmd
}

// serve runs pail on the lake until the test ends, and returns its port.
func serve(t *testing.T, flags ...string) string {
	t.Helper()
	cmd := command(t, pail, append([]string{"serve", lake, "--data-dir", t.TempDir(), "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, flags...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if words := strings.Fields(lines.Text()); words[0] == "Connect:" {
			return words[slices.Index(words, "-p")+1]
		}
	}
	t.Fatal("pail did not start")
	return ""
}

// serveGuarded serves with TLS to an admin ann and a reader bo, whose passwords are their names twice.
func serveGuarded(t *testing.T) (port, certificateFile string) {
	t.Helper()
	folder := t.TempDir()
	users := filepath.Join(folder, "users")
	for name, role := range map[string]string{"ann": "--admin", "bo": "--admin=false"} {
		add := command(t, pail, "user", "add", name, "--users", users, role)
		add.Stdin = strings.NewReader(name + name)
		if out, err := add.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	web := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	write := func(name, kind string, content []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certificateFile = write("server.crt", "CERTIFICATE", web.Certificate().Raw)
	return serve(t, "--users", users, "--tls-cert", certificateFile, "--tls-key", write("server.key", "PRIVATE KEY", key)), certificateFile
}
