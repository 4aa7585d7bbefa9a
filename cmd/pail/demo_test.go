package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pail/pail/cmd/pail/internal/sample"
)

// demoServer is a running pail demo, what it printed, and a connection to it.
type demoServer struct {
	cmd           *exec.Cmd
	printed, page string
	address       string
	conn          *pgx.Conn
}

func startDemo(t *testing.T, args ...string) *demoServer {
	t.Helper()
	d := &demoServer{cmd: program(t, append([]string{"demo", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, args...)...)}
	d.cmd.Stderr, d.cmd.Env = os.Stderr, append(d.cmd.Env, "TMPDIR="+d.cmd.Dir)
	stdout, err := d.cmd.StdoutPipe()
	if err == nil {
		err = d.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.cmd.Wait() })
	for lines := bufio.NewScanner(stdout); !strings.Contains(d.printed, "Connect: ") && lines.Scan(); {
		d.printed += lines.Text() + "\n"
	}
	found := regexp.MustCompile(`(?s)Queries: (\S+)\n.*Connect: psql -h (\S+) -p (\d+)`).FindStringSubmatch(d.printed)
	if found == nil {
		t.Fatalf("the demo printed:\n%s", d.printed)
	}
	d.page, d.address = found[1], "user=pail host="+found[2]+" port="+found[3]
	d.conn = d.connect(t)
	return d
}

func (d *demoServer) connect(t *testing.T) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), d.address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func (d *demoServer) must(t *testing.T, sql string) {
	t.Helper()
	if _, err := d.conn.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func TestDemoShowsItsDecisionsAndThenServes(t *testing.T) {
	d := startDemo(t)
	if !regexp.MustCompile(`(?s)exchange_skipped.*merged.*merge_declined.*view_used`).MatchString(d.printed) {
		t.Fatalf("the demo printed:\n%s", d.printed)
	}
	d.must(t, "SET pail.result_cache = off") // the demo has just run the queries, and a kept result takes no plan
	before := get(t, d.page+"metrics")
	for _, q := range sample.Queries() {
		if tag, err := d.conn.Exec(t.Context(), q.SQL); err != nil || tag.RowsAffected() == 0 {
			t.Errorf("%s\n%v, %v", q.SQL, tag, err)
		}
	}
	after := get(t, d.page+"metrics")
	for _, counter := range []string{
		`pail_exchanges_skipped_total{operator="join"}`, `pail_subplan_merges_total{kind="fused"}`, `pail_subplan_merge_declines_total{reason="volatile"}`,
	} {
		if line := regexp.MustCompile(regexp.QuoteMeta(counter) + ` \d+`); line.FindString(before) == line.FindString(after) {
			t.Errorf("%s did not move", counter)
		}
	}
	get(t, d.page+"readyz")

	if err := d.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := d.cmd.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
}

func get(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v", url, response.Status, err)
	}
	return string(body)
}
