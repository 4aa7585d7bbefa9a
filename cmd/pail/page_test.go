package main

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func shows(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if absent, lacks := strings.CutPrefix(text, "!"); strings.Contains(html.UnescapeString(page), absent) == lacks {
			t.Errorf("the page fails %q:\n%.6000s", text, page)
		}
	}
}

// linkTo returns the address of the latest statement whose SQL has some text near its start. A running one comes first.
func (d *demoServer) linkTo(t *testing.T, text string) string {
	t.Helper()
	list := get(t, d.page+"?q="+url.QueryEscape(text))
	for _, link := range regexp.MustCompile(`href="(query\?id=\d+)">([^<]*)`).FindAllStringSubmatch(list, -1) {
		if strings.Contains(html.UnescapeString(link[2]), text) && !strings.HasPrefix(link[2], "EXPLAIN") {
			return d.page + link[1]
		}
	}
	t.Fatalf("no statement has %q:\n%s", text, list)
	return ""
}

// await returns once a page has some text.
func await(t *testing.T, address, text string) {
	t.Helper()
	for start := time.Now(); !strings.Contains(html.UnescapeString(get(t, address)), text); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("%s never showed %q", address, text)
		}
	}
}

func (d *demoServer) fails(t *testing.T, sql string, args ...any) {
	t.Helper()
	if _, err := d.conn.Exec(t.Context(), sql, args...); err == nil {
		t.Fatalf("%s did not fail", sql)
	}
}

func TestPageShowsPlansAndTables(t *testing.T) {
	d := startDemo(t)
	shows(t, get(t, d.linkTo(t, "JOIN order_items")), "Scan on orders", `<p class="skip"><span class="mark exchange_skipped">`, "3 rows")
	shows(t, get(t, d.linkTo(t, "AS with_coupon")), "3 merged into one")
	shows(t, get(t, d.page+"tables"), "bucketed_by</span> order_id")
	shows(t, get(t, d.page+"table?schema=public&name=orders"), "bucketed by order_id, in 8 parts", "each file sorted by order_id")

	d.must(t, `BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT * FROM order_items; FETCH c`)
	cursor := d.linkTo(t, "DECLARE c")
	shows(t, get(t, cursor), "Running for", "<progress", "Scan on order_items")
	d.must(t, `COMMIT`)
	shows(t, get(t, d.page), "No query is running")
	shows(t, get(t, cursor), "Done in", "FETCH c")

	// A statement is listed by default even if a plan that it runs is only a row of constants.
	d.must(t, `CREATE TABLE defaults (n int DEFAULT 1 + 1); EXPLAIN ANALYZE SELECT 'folded'`)
	shows(t, get(t, d.page), "CREATE TABLE defaults", "'folded'")

	d.must(t, "SELECT count(*) AS arms FROM ("+strings.Repeat("SELECT random() FROM products UNION ALL ", 1500)+"SELECT 1) u")
	shows(t, get(t, d.linkTo(t, "AS arms")), "more nodes, too many to keep", "!has not run")
}

func TestPageShowsEveryFailure(t *testing.T) {
	d := startDemo(t)
	d.fails(t, `SELECT totl FROM orders`)
	shows(t, get(t, d.linkTo(t, "SELECT totl")), "Failed after", "42703", `Hint: Perhaps you meant`)
	d.fails(t, `SELECT * FORM orders`)
	shows(t, get(t, d.linkTo(t, "FORM")), `syntax error at or near "FORM"`)
	shows(t, get(t, d.page+"?failed=on"), "failed 42601", "failed 42703", "!with_coupon")

	// The Sync that commits this UPDATE comes only after another connection has changed its row.
	d.must(t, `CREATE TABLE counters AS SELECT 1 AS n`)
	pipeline := d.connect(t).PgConn().StartPipeline(t.Context())
	pipeline.SendQueryParams(`UPDATE counters SET n = n + 10`, nil, nil, nil, nil)
	pipeline.SendFlushRequest()
	if err := pipeline.Flush(); err != nil {
		t.Fatal(err)
	}
	if _, err := pipeline.GetResults(); err != nil {
		t.Fatal(err)
	}
	d.must(t, `UPDATE counters SET n = 2`)
	if err := pipeline.Sync(); err != nil {
		t.Fatal(err)
	}
	if err := pipeline.Close(); err == nil {
		t.Fatal("both updates committed")
	}
	shows(t, get(t, d.linkTo(t, "n + 10")), "Failed after", "40001", "Write on counters")
}

func TestPageFindsAQueryAmongMany(t *testing.T) {
	d := startDemo(t, ".", "--data-dir", "data", "--history-size", "4MiB")
	d.must(t, `SELECT pg_sleep(0.5) AS slowest`)
	for i := range 500 {
		d.must(t, fmt.Sprintf(`SELECT name FROM products WHERE product_id = %d`, 7000+i))
		d.must(t, `SET application_name = 'shop'; SELECT 1; SELECT relname FROM pg_class LIMIT 1`)
	}
	rows := func(address string) (texts []string) {
		for _, link := range regexp.MustCompile(`<td class="sql"><a [^>]*>([^<]*)`).FindAllStringSubmatch(get(t, d.page+address), -1) {
			texts = append(texts, html.UnescapeString(link[1]))
		}
		return texts
	}
	for address, want := range map[string]struct {
		first string
		count int
	}{
		"":                                {"= 7499", 100},
		"?page=5":                         {"= 7099", 100},
		"?all=on":                         {"pg_class", 100},
		"?q=PRODUCTS+7003":                {"= 7003", 1},
		"?q=select+1+shop+pg_class":       {"pg_class", 100},
		"?sort=time&q=l":                  {"slowest", 100},
		"?group=on&sort=calls&q=products": {"select name from products where product_id = ?", 1},
	} {
		if got := rows(address); len(got) != want.count || !strings.Contains(got[0], want.first) {
			t.Errorf("%q lists %d rows: %.200q", address, len(got), got)
		}
	}
	shapes := get(t, d.page+"?group=on&sort=calls")
	shows(t, shapes, `data-unit="calls">500`)
	if got := rows(html.UnescapeString(regexp.MustCompile(`class="sql"><a href="([^"]*)`).FindStringSubmatch(shapes)[1]) + "&page=5"); len(got) != 100 {
		t.Errorf("the last page of one shape has %d rows", len(got))
	}

	slowest := strings.TrimPrefix(d.linkTo(t, "slowest"), d.page)
	if err := d.cmd.Process.Signal(syscall.SIGTERM); err != nil || d.cmd.Wait() != nil {
		t.Fatal(err)
	}
	shows(t, get(t, startDemo(t, "--data-dir", filepath.Join(d.cmd.Dir, "data")).page+slowest), "pg_sleep(", "Where the time went")
}

func TestACopyRunsOnThePageUntilItIsCanceled(t *testing.T) {
	d := startDemo(t, ".", "--allow", ".")
	d.must(t, `CREATE TABLE loaded (note text)`)
	rows, client := io.Pipe()
	defer client.Close()
	go fmt.Fprint(client, strings.Repeat("a row\n", 100_000))
	for sql, run := range map[string]func(context.Context, *pgx.Conn, string) error{
		`COPY loaded FROM STDIN`: func(ctx context.Context, conn *pgx.Conn, sql string) error {
			_, err := conn.PgConn().CopyFrom(ctx, rows, sql)
			return err
		},
		`COPY (SELECT * FROM order_items, generate_series(1, 99999)) TO 'out' (FORMAT parquet)`: func(ctx context.Context, conn *pgx.Conn, sql string) error {
			_, err := conn.Exec(ctx, sql)
			return err
		},
	} {
		conn, ended := d.connect(t), make(chan error)
		go func() { ended <- run(t.Context(), conn, sql) }()
		await(t, d.page, sql)
		address := d.linkTo(t, sql)
		shows(t, get(t, address), "Running for")
		d.must(t, fmt.Sprintf(`SELECT pg_cancel_backend(%d)`, conn.PgConn().PID()))
		await(t, address, "57014")
		client.Close()
		if err := <-ended; err == nil {
			t.Errorf("%s was not canceled", sql)
		}
		rows, client = io.Pipe()
	}
}

func TestFollowingEachRemedyEndsItsDecline(t *testing.T) {
	d := startDemo(t, ".", "--allow", ".")
	if err := os.WriteFile(filepath.Join(d.cmd.Dir, "lake/prices.csv"), []byte("a,b\n1,2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	d.must(t, `
		CREATE TABLE respec (id bigint, era int, v bigint) WITH (partitioned_by = 'bucket(4, id)');
		CREATE TABLE resort (id bigint, era int, v bigint) WITH (partitioned_by = 'bucket(4, id)')`)
	for _, sql := range []string{
		`INSERT INTO respec SELECT g, 1, g FROM generate_series(1, 40) g`, `INSERT INTO resort SELECT g * 7 % 10, 2, g FROM generate_series(1, 40) g`,
		`ALTER TABLE respec SET (partitioned_by = 'bucket(3, v)')`, `ALTER TABLE resort SET (sorted_by = 'id')`,
		`INSERT INTO respec SELECT g * 7 % 10, 2, g FROM generate_series(1, 40) g`, `INSERT INTO resort SELECT g, 1, g FROM generate_series(1, 40) g`,
	} {
		d.must(t, sql)
	}
	const (
		eras     = `SELECT (SELECT count(*) FROM (SELECT id FROM @ WHERE era = 1 GROUP BY id) a), (SELECT count(*) FROM (SELECT id FROM @ WHERE era = 2 GROUP BY id) b)`
		twoScans = `SELECT (SELECT max(total) FROM orders), (SELECT max(status) FROM orders)`
		sample   = `SELECT total FROM orders WHERE random() < 0.1`
		top      = `SELECT total FROM orders ORDER BY 1 DESC LIMIT 9`
	)
	for _, c := range []struct{ remedy, before, fix, after string }{
		{"compute it once in a WITH", `SELECT (SELECT min(total) FROM (` + sample + `) a), (SELECT max(total) FROM (` + sample + `) b)`, "",
			`WITH s AS (` + sample + `) SELECT (SELECT min(total) FROM s), (SELECT max(total) FROM s)`},
		{"compute those once in a WITH", `SELECT (SELECT min(total) FROM (` + top + `) a), (SELECT sum(total) FROM orders)`, "",
			`WITH o AS (SELECT total FROM orders) SELECT (SELECT min(total) FROM (SELECT total FROM o ORDER BY 1 DESC LIMIT 9) a), (SELECT sum(total) FROM o)`},
		{"Copy the table into Parquet", `SELECT (SELECT max(a) FROM prices), (SELECT max(b) FROM prices)`, `CREATE TABLE copied AS TABLE prices`,
			`SELECT (SELECT max(a) FROM copied), (SELECT max(b) FROM copied)`},
		{"Turn off the settings", `SET pail.ignore_missing_files = on; ` + twoScans, `SET pail.ignore_missing_files = off`, twoScans},
		{"SET pail.merge_allow_partitioning_loss = on", strings.ReplaceAll(eras, "@", "respec"), `SET pail.merge_allow_partitioning_loss = on`, ""},
		{"SET pail.merge_allow_ordering_loss = on", strings.ReplaceAll(eras, "@", "resort"), `SET pail.merge_allow_ordering_loss = on`, ""},
	} {
		d.must(t, c.before)
		shows(t, get(t, d.linkTo(t, "SELECT")), "merge declined", c.remedy)
		d.must(t, c.fix+"; "+cmp.Or(c.after, c.before))
		shows(t, get(t, d.linkTo(t, "SELECT")), "!merge declined", `class="mark merged"`)
	}
}

func TestARefreshEndsTheDeclinesThatItIsTheRemedyFor(t *testing.T) {
	d := startDemo(t)
	const query = `SELECT placed_at::date, count(*) FROM copied GROUP BY 1`
	d.must(t, `CREATE TABLE copied AS TABLE orders`)
	for _, cause := range []string{
		`CREATE MATERIALIZED VIEW days AS ` + query + ` WITH NO DATA`, `DELETE FROM copied WHERE total < 20`, `SET TimeZone = 'Asia/Tokyo'`,
	} {
		d.must(t, cause)
		d.must(t, query)
		shows(t, get(t, d.linkTo(t, query)), "view declined", "Run REFRESH MATERIALIZED VIEW")
		d.must(t, `REFRESH MATERIALIZED VIEW days`)
		d.must(t, query)
		shows(t, get(t, d.linkTo(t, query)), "view used", "!view declined")
	}
}

const hostileSQL = `SELECT '</pre><script>document.title = "ran"</script>' || status AS "<img src=x>" FROM orders LIMIT 1`

func TestPageKeepsTextAsTextAndSecretsToItself(t *testing.T) {
	d := startDemo(t)
	d.must(t, `CREATE VIEW "<script>" AS SELECT 1`)
	d.must(t, strings.Repeat(`SELECT status || '</pre><script>', count(*) FROM orders GROUP BY 1;`, 3))
	shows(t, get(t, d.page+"advice"), `SELECT status || '</pre><script>' AS status`)
	d.must(t, hostileSQL)
	shows(t, get(t, d.linkTo(t, "document.title")), hostileSQL)
	d.fails(t, `CREATE USER MAPPING FOR PUBLIC SERVER absent OPTIONS (password 'hunter2')`)
	d.fails(t, `CREATE ROLE r PASWORD 'x' 'hunter2'`)
	d.fails(t, `CREATE ROLE r 'hunter2'`)
	d.fails(t, `SELECT 'hunter2'::int AS password`)
	d.fails(t, `SELECT (status || $1)::int FROM orders WHERE coupon <> $1`, "hunter2")
	addresses := []string{"", "?group=on", "tables", "advice", "?shape=%22%3E%3Cscript%3E&q=%22%3E%3Cimg%3E"}
	for _, address := range append(addresses, regexp.MustCompile(`query\?id=\d+`).FindAllString(get(t, d.page), -1)...) {
		if page := get(t, d.page+address); strings.Count(page, "<script") != 1 || strings.Contains(page, "<img") || strings.Contains(page, "hunter2") {
			t.Errorf("got\n%s", page)
		}
	}
}

func TestPageAnswersOnlyToItsOwnHost(t *testing.T) {
	for host, want := range map[string]int{
		"localhost:9433": 200, "127.0.0.1": 200, "[::1]:80": 200, "lake.test:9433": 200,
		"other.test:9433": 403, "localhost.other.test": 403, "192.0.2.1:9433": 403, "": 403,
	} {
		request, page := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = host
		if (&server{httpNames: []string{"lake.test", ""}}).guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(page, request); page.Code != want {
			t.Errorf("%q: status %d, want %d", host, page.Code, want)
		}
	}
}
