package main

import (
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func shows(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(page), text) {
			t.Errorf("the page lacks %q:\n%s", text, page)
		}
	}
}

// linkTo returns the address of the first query on the overview whose SQL has some text.
func (d *demoServer) linkTo(t *testing.T, text string) string {
	t.Helper()
	overview := get(t, d.page)
	link := regexp.MustCompile(`href="(query\?id=\d+)">[^<]*` + regexp.QuoteMeta(text)).FindStringSubmatch(overview)
	if link == nil {
		t.Fatalf("no query has %q:\n%s", text, overview)
	}
	return d.page + link[1]
}

func TestPageShowsPlansAndTables(t *testing.T) {
	d := startDemo(t)
	shows(t, get(t, d.linkTo(t, "JOIN order_items")), "Scan on orders", `<p class="skip"><span class="mark exchange_skipped">`, "3 rows")
	shows(t, get(t, d.linkTo(t, "AS with_coupon")), "3 merged into one")
	shows(t, get(t, d.linkTo(t, "AS sampled")), "calls a volatile function", "compute it once")
	shows(t, get(t, d.page), "bucketed_by</span> order_id", "No query is running")
	shows(t, get(t, d.page+"table?schema=public&name=orders"), "bucketed by order_id, in 8 parts", "each file sorted by order_id")

	if _, err := d.conn.Exec(t.Context(), `SELECT nothing FROM orders`); err == nil {
		t.Fatal("want an error")
	}
	shows(t, get(t, d.linkTo(t, "SELECT nothing")), "42703")

	d.must(t, `BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT * FROM order_items; FETCH c`)
	shows(t, get(t, d.linkTo(t, "DECLARE c")), "<progress", "Scan on order_items")
	d.must(t, `COMMIT`)
	shows(t, get(t, d.page), "No query is running")
}

func TestFollowingAdviceSkipsTheShuffle(t *testing.T) {
	folder := t.TempDir()
	d := startDemo(t, folder)
	const query = `SELECT customer_id, status, count(*) FROM orders WHERE total > 1 GROUP BY 1, 2`
	d.must(t, query)
	d.must(t, query)
	d.must(t, `SELECT status, count(*) FROM orders GROUP BY 1`)
	d.must(t, `CREATE TABLE advised WITH (partitioned_by = 'bucket(8, customer_id)') AS TABLE orders`)
	d.must(t, strings.Replace(query, "orders", "advised", 1))

	overview := get(t, d.page)
	shows(t, overview, "bucketing orders by customer_id would have skipped 2 shuffles")
	if strings.Count(overview, "would have skipped") != 1 {
		t.Errorf("want one piece of advice:\n%s", overview)
	}
	shows(t, get(t, d.linkTo(t, "FROM advised")), "shuffle skipped")
}

const hostileSQL = `SELECT '</pre><script>document.title = "ran"</script>' || status AS "<img src=x>" FROM orders LIMIT 1`

func TestPageKeepsTextAsText(t *testing.T) {
	d := startDemo(t)
	d.must(t, hostileSQL)
	d.must(t, `CREATE VIEW "<script>" AS SELECT 1`)
	_, _ = d.conn.Exec(t.Context(), `CREATE USER MAPPING FOR PUBLIC SERVER absent OPTIONS (password 'hunter2')`)
	for _, page := range []string{get(t, d.page), get(t, d.linkTo(t, "document.title"))} {
		if shows(t, page, hostileSQL); strings.Contains(page, "<script") || strings.Contains(page, "<img") || strings.Contains(page, "hunter2") {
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
