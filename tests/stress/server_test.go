//go:build stress

package stress

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

var (
	program  = flag.String("pail", "../../bin/pail", "the binary")
	data     = flag.String("data", os.ExpandEnv("$HOME/.cache/pail-peers/data"), "the benchmarks' data")
	large    = flag.String("large", "tpch-10", "the folder of the large TPC-H in it")
	duration = flag.Duration("duration", 5*time.Minute, "how long many clients run")
)

const small = "tpch"

type server struct {
	t             *testing.T
	cmd           *exec.Cmd
	port, metrics string
}

// serve runs pail on one of the data's folders until stop, or the end of the test.
func serve(t *testing.T, folder string, flags ...string) *server {
	t.Helper()
	args := []string{"serve", filepath.Join(*data, folder, "lake"), "--data-dir", t.TempDir(), "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}
	s := &server{t: t, cmd: exec.CommandContext(t.Context(), *program, append(args, flags...)...)}
	s.cmd.Stderr = t.Output()
	out, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.cmd.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		_, _ = fmt.Sscanf(lines.Text(), "Metrics: %s", &s.metrics)
		if _, err := fmt.Sscanf(lines.Text(), "Connect: psql -h 127.0.0.1 -p %s", &s.port); err == nil {
			return s
		}
	}
	t.Fatal("pail did not start")
	return nil
}

// stop drains the server, and returns its peak resident memory in MiB.
func (s *server) stop() int64 {
	s.t.Helper()
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
	if err := s.cmd.Wait(); err != nil {
		s.t.Errorf("after SIGTERM: %v", err)
	}
	usage, _ := s.cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return usage.Maxrss >> 20
	}
	return usage.Maxrss >> 10
}

func (s *server) metric(name string) float64 {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.metrics, nil)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		s.t.Fatalf("%s: %v", name, err)
	}
	return value
}

type client struct {
	*pgconn.PgConn
	t *testing.T
}

func (s *server) address() string {
	return "host=127.0.0.1 user=pail dbname=pail sslmode=disable port=" + s.port
}

func (s *server) connect() client {
	s.t.Helper()
	conn, err := pgconn.Connect(s.t.Context(), s.address())
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Conn().Close() })
	return client{conn, s.t}
}

// run returns all rows as one text.
func (c client) run(sql string) (string, error) {
	results, err := c.Exec(c.t.Context(), sql).ReadAll()
	var text strings.Builder
	for _, result := range results {
		fmt.Fprintf(&text, "%s", result.Rows)
	}
	return text.String(), err
}

func (c client) must(sql string) string {
	c.t.Helper()
	rows, err := c.run(sql)
	if err != nil {
		c.t.Fatalf("%.200s: %v", sql, err)
	}
	return rows
}
