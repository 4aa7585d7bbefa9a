// Package pgserver runs a real PostgreSQL 16 for a test.
package pgserver

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Start runs a new server until the test ends, and returns its connection string.
func Start(t *testing.T) string {
	t.Helper()
	home := serverFolder(t)
	attributes := unprivileged(t, home)
	var log bytes.Buffer
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("PAIL_POSTGRES_BIN"), program), append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr, cmd.Stdout, cmd.Stderr = home, attributes, &log, &log
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
		return cmd
	}
	if err := command("initdb", "-U", "pail", "-A", "trust", "-E", "UTF8", "--locale=C", "--lc-ctype=C.UTF-8", "--no-sync").Run(); err != nil {
		t.Fatalf("initdb: %v\n%s\nPAIL_POSTGRES_BIN names the folder of PostgreSQL 16's programs, if they are not on PATH.", err, &log)
	}
	port := freePort(t)
	server := command("postgres", "-h", "127.0.0.1", "-p", port, "-k", "", "-F", "-c", "log_min_messages=fatal", "-c", "jit=off")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	address := "host=127.0.0.1 user=pail dbname=postgres sslmode=disable port=" + port
	for deadline := time.After(time.Minute); ; {
		conn, err := pgconn.Connect(t.Context(), address)
		if err == nil {
			defer conn.Close(t.Context())
			if version := conn.ParameterStatus("server_version"); !strings.HasPrefix(version, "16.") {
				t.Fatalf("want PostgreSQL 16, got %s: set PAIL_POSTGRES_BIN", version)
			}
			return address
		}
		select {
		case <-exited:
			t.Fatalf("PostgreSQL did not start:\n%s", &log)
		case <-deadline:
			t.Fatal(err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// serverFolder is t.TempDir, but for its parent, which there only the owner may enter.
func serverFolder(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "pail-postgres-") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

// unprivileged gives a folder to the user nobody if the test runs as root, which PostgreSQL refuses.
func unprivileged(t *testing.T, folder string) *syscall.SysProcAttr {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr, os.Chown(folder, uid, gid)); err != nil {
		t.Fatal(err)
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}
