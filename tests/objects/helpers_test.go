// Package objects tests tables in an object store and in a REST catalog, both in the test's own process.
package objects

import (
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/s3test"
	"github.com/pail/pail/tests/internal/sqltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

const lake = "s3://data/lake"

// connect opens an engine that keeps no columns, so that every read reaches the store.
func connect(t *testing.T, settings ...string) *sqltest.Conn {
	t.Helper()
	return sqltest.OpenWithCache(t, 0, lake).Connect(t, settings...)
}

// want compares rows in any order, given between spaces.
func want(t *testing.T, conn *sqltest.Conn, sql, rows string) {
	t.Helper()
	if got := strings.Join(conn.Must(sql).SortedLines(), " "); got != rows {
		t.Errorf("%s\ngot  %s\nwant %s", sql, got, rows)
	}
}

func wantError(t *testing.T, conn *sqltest.Conn, sql string, code sqlerr.Code, words ...string) {
	t.Helper()
	result := conn.Run(sql)
	if result.Err == nil || result.Err.Code != code {
		t.Fatalf("%s\ngot %s\nwant %s", sql, result, code)
	}
	for _, word := range words {
		if !strings.Contains(result.String(), word) {
			t.Errorf("%s\n%s\nlacks %q", sql, result, word)
		}
	}
	if text := result.String(); strings.Contains(text, s3test.AccessKey) || strings.Contains(text, "secret") {
		t.Errorf("an error has a key: %s", text)
	}
}

func isRead(r *http.Request) bool { return r.Header.Get("Range") != "" }

func isListing(r *http.Request) bool { return r.URL.Query().Has("list-type") }

func always(*http.Request) bool { return true }

// refuse answers some requests with an error that, as AWS's may, quotes the keys.
func refuse(chosen func(*http.Request) bool, status int, code string) s3test.Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !chosen(r) {
			next.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte("<Error><Code>" + code + "</Code><Message>" + s3test.AccessKey + "</Message></Error>"))
	}
}

func count(requests []string, part string) (n int) {
	for _, r := range requests {
		if strings.Contains(r, part) {
			n++
		}
	}
	return n
}
