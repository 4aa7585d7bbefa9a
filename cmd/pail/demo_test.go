package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pail/pail/cmd/pail/internal/sample"
)

func TestDemoShowsItsDecisionsAndThenServes(t *testing.T) {
	cmd := program(t, "demo", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	printed := ""
	for lines := bufio.NewScanner(stdout); !strings.Contains(printed, "Connect: ") && lines.Scan(); {
		printed += lines.Text() + "\n"
	}
	found := regexp.MustCompile(`(?s)exchange_skipped.*merged.*merge_declined.*Metrics: (\S+)\nConnect: psql -h (\S+) -p (\d+)`).FindStringSubmatch(printed)
	if found == nil {
		t.Fatalf("the demo printed:\n%s", printed)
	}

	before := get(t, found[1])
	conn, err := pgx.Connect(t.Context(), "user=pail host="+found[2]+" port="+found[3])
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	for _, q := range sample.Queries() {
		if tag, err := conn.Exec(t.Context(), q.SQL); err != nil || tag.RowsAffected() == 0 {
			t.Errorf("%s\n%v, %v", q.SQL, tag, err)
		}
	}
	after := get(t, found[1])
	for _, counter := range []string{
		`pail_exchanges_skipped_total{operator="join"}`, `pail_subplan_merges_total{kind="fused"}`, `pail_subplan_merge_declines_total{reason="volatile"}`,
	} {
		if line := regexp.MustCompile(regexp.QuoteMeta(counter) + ` \d+`); line.FindString(before) == line.FindString(after) {
			t.Errorf("%s did not move", counter)
		}
	}
	get(t, strings.Replace(found[1], "metrics", "readyz", 1))

	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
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
