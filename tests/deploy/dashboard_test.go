//go:build deploy

package deploy

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, path))
	must(t, err)
	return string(content)
}

// serveDemo runs the container's entry point until the test ends, and returns pail's HTTP address and a connection.
func serveDemo(t *testing.T, home string) (string, *pgconn.PgConn) {
	t.Helper()
	bin, err := filepath.Abs(root + "/bin")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), root+"/compose/serve-demo", home+"/demo")
	cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "ADMIN_PASSWORD="+password,
		"PAIL_DATA_DIR="+home+"/state", "PAIL_USERS="+home+"/users", "PAIL_LISTEN=127.0.0.1:0", "PAIL_HTTP=127.0.0.1:0",
		"PAIL_HTTPS=127.0.0.1:0", "PAIL_REQUIRE_TLS=on") // as for a client outside the container
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	var page, port string
	for lines := bufio.NewScanner(out); port == "" && lines.Scan(); {
		_, _ = fmt.Sscanf(lines.Text(), "Queries: http://%s", &page)
		_, _ = fmt.Sscanf(lines.Text(), "Connect: psql -h 127.0.0.1 -p %s", &port)
	}
	config, err := pgconn.ParseConfig("host=127.0.0.1 user=pail sslmode=require password=wrong port=" + port)
	must(t, err)
	if _, err := pgconn.ConnectConfig(t.Context(), config); err == nil {
		t.Fatal("logins are off")
	}
	config.Password = password
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { _ = conn.Conn().Close() })
	return strings.TrimSuffix(page, "/"), conn
}

func TestTheDemoOutlivesARestart(t *testing.T) {
	home := t.TempDir()
	for _, sql := range []string{`CREATE TABLE kept AS TABLE orders`, `TABLE kept EXCEPT TABLE orders`} {
		t.Run(sql, func(t *testing.T) {
			_, conn := serveDemo(t, home)
			must(t, conn.Exec(t.Context(), sql).Close())
		})
	}
}

// The metastore's container starts more slowly than pail's, so its address refuses connections at first.
func TestHiveIsMountedBeforeItAnswers(t *testing.T) {
	home := t.TempDir()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	script, rest, found := strings.Cut(read(t, "compose/init/hive.sql"), "hive:9083")
	if !found {
		t.Fatal("hive.sql does not name the service")
	}
	must(t, os.WriteFile(home+"/hive.sql", []byte(script+listener.Addr().String()+rest), 0o600))
	t.Setenv("PAIL_INIT", home+"/hive.sql")
	for _, start := range []string{"first", "again"} {
		t.Run(start, func(t *testing.T) {
			_, conn := serveDemo(t, home)
			result := conn.ExecParams(t.Context(), `SELECT FROM pg_foreign_server WHERE srvname = 'hive'`, nil, nil, nil, nil).Read()
			if must(t, result.Err); len(result.Rows) != 1 {
				t.Error("there is no server hive")
			}
		})
	}
}

// prometheus runs one with compose's configuration, changed only in its target, and returns its address.
func prometheus(t *testing.T, target string) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"prometheus.yml", "alerts.yml"} {
		content := strings.Replace(read(t, "compose/prometheus/"+name), "pail:9433", target, 1)
		must(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error",
		"--web.listen-address="+listener.Addr().String())
	cmd.Dir, cmd.Stderr = home, t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return listener.Addr().String()
}

// hasData reports whether a query gives a value above 0.
func hasData(t *testing.T, address, query string) bool {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/api/v1/query?query="+url.QueryEscape(query), nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false // it is still starting
	}
	defer response.Body.Close()
	var answer struct {
		Data struct {
			Result []struct{ Value [2]json.RawMessage }
		}
	}
	_ = json.NewDecoder(response.Body).Decode(&answer) // what is no answer has no data
	for _, series := range answer.Data.Result {
		if value, _ := strconv.ParseFloat(strings.Trim(string(series.Value[1]), `"`), 64); value > 0 {
			return true
		}
	}
	return false
}

// workload moves every series that the dashboard shows.
const workload = `
	BEGIN;
	SELECT count(*) FROM orders;
	SELECT count(*), now() FROM orders; -- never the same plan twice
	SET LOCAL pail.result_cache = off;
	SELECT segment, count(*) FROM orders JOIN customers USING (customer_id) GROUP BY 1;
	SELECT coupon, count(*) FROM orders JOIN customers USING (customer_id) GROUP BY 1;
	REFRESH MATERIALIZED VIEW daily_sales;
	CREATE TABLE uncached WITH (partitioned_by = 'bucket(16, n)') AS SELECT n, lpad(n::text, 200) AS s FROM generate_series(1, 200000) n;
	DECLARE slow NO SCROLL CURSOR FOR TABLE uncached;
	FETCH 1 FROM slow;
	SELECT max(s) FROM uncached;
	FETCH ALL FROM slow; -- takes what max has decoded, which is too large for the column cache
	CLOSE slow;
	DROP TABLE uncached;
	SELECT order_id, count(*) FROM orders JOIN order_items USING (order_id) GROUP BY 1 ORDER BY 2 LIMIT 1;
	SELECT order_id FROM orders ORDER BY 1 LIMIT 1;
	SELECT max(n) FROM (SELECT row_number() OVER (PARTITION BY order_id) AS n FROM order_items) t;
	SELECT (SELECT sum(total) FROM orders), (SELECT count(*) FROM orders), (SELECT count(*) FROM orders WHERE random() < 0.1);
	SET LOCAL pail.query_memory = '1kB';
	SET LOCAL pail.ignore_missing_files = on; -- such reads pass the cache by
	SELECT customer_id FROM orders GROUP BY 1 ORDER BY sum(total) OFFSET 1000000;
	COMMIT`

func TestEveryDashboardQueryHasData(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(read(t, "compose/grafana/dashboards/pail.json")), &dashboard))
	lacking := map[string]bool{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			lacking[strings.NewReplacer("$__rate_interval", "20s", "$__range", "1h").Replace(target.Expr)] = true
		}
	}
	if len(lacking) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	for _, series := range regexp.MustCompile(`pail_\w+|up\{job="pail"\}`).FindAllString(read(t, "compose/prometheus/alerts.yml"), -1) {
		lacking["count("+series+")"] = true
	}

	t.Setenv("PAIL_CACHE_SIZE", "16MiB")
	target, conn := serveDemo(t, t.TempDir())
	address := prometheus(t, target)
	for deadline := time.Now().Add(time.Minute); len(lacking) > 0; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("no data for %v", lacking)
		}
		must(t, conn.Exec(t.Context(), workload).Close())
		for query := range lacking {
			if hasData(t, address, query) {
				delete(lacking, query)
			}
		}
	}
}
