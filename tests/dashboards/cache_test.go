package dashboards

import (
	"cmp"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// hits runs a query, and reports whether its result came from the cache.
func hits(conn *sqltest.Conn, sql string) (sqltest.Result, bool) {
	const counter = "pail_result_cache_hits_total"
	before := conn.Counters()[counter]
	result := conn.Must(sql)
	return result, conn.Counters()[counter] > before
}

func TestWhenAResultIsReused(t *testing.T) {
	const count = "SELECT count(*) FROM sales"
	for name, c := range map[string]struct {
		before, first, between, second string
		hit                            bool
	}{
		"the same query":     {first: count, hit: true},
		"another spelling":   {first: count, second: "select COUNT(*) n from public.sales s", hit: true},
		"another table":      {first: count, between: "DELETE FROM shops", hit: true},
		"a rolled back row":  {first: count, between: "BEGIN; INSERT INTO sales DEFAULT VALUES; " + count + "; ROLLBACK", hit: true},
		"today's date":       {first: count + " WHERE at < current_date", hit: true},
		"a text as a date":   {first: "SELECT max(at::text::date) FROM sales", hit: true},
		"the same parameter": {before: "PREPARE p AS " + count + " WHERE qty = $1", first: "EXECUTE p(1)", hit: true},
		"another parameter":  {before: "PREPARE p AS " + count + " WHERE qty = $1", first: "EXECUTE p(1)", second: "EXECUTE p(7)"},
		"another scale":      {first: "SELECT sum(qty * 1.0) FROM sales", second: "SELECT sum(qty * 1.00) FROM sales"},
		"another column":     {first: "SELECT max(qty) FROM sales", second: "SELECT max(shop) FROM sales"},
		"a new row":          {first: count, between: "INSERT INTO sales DEFAULT VALUES"},
		"a deleted row":      {first: count, between: "DELETE FROM sales WHERE tip = 1"},
		"another time zone":  {first: "SELECT max(at::text) FROM sales", between: "SET TimeZone = 'Asia/Tokyo'"},
		"another enum":       {first: "SELECT max(mood) FROM sales", between: "ALTER TYPE mood ADD VALUE 'numb' BEFORE 'sad'"},
		"chance":             {first: count + " WHERE random() < 2"},
		"the present":        {first: count + " WHERE at < now()"},
		"the text now":       {first: "SELECT max(('now' || left(region, 0))::timestamptz) > '2020-01-01' FROM sales"},
		"a setting by name":  {first: "SELECT max(current_setting('application_name' || left(region, 0))) FROM sales", between: "SET application_name = x"},
		"a relation's name":  {first: "SELECT max(tableoid::int + qty - qty)::regclass::text FROM sales"},
		"a temporary table":  {before: "CREATE TEMP TABLE own AS TABLE shops", first: "TABLE own"},
		"the catalog":        {first: "SELECT count(*) FROM pg_class, shops"},
		"the setting":        {before: "SET pail.result_cache = off", first: count},
		"a large result":     {first: "SELECT repeat(region, 2000) FROM sales"},
		"a policy's user": {
			before: `CREATE ROLE r1; CREATE ROLE r2; GRANT SELECT ON sales TO r1, r2; ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
				CREATE POLICY own ON sales USING (region = current_user); SET ROLE r1`,
			first: "SELECT max(region) FROM sales", between: "SET ROLE r2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn, second := sqltest.Open(t, "").Connect(t, "pail.result_cache=on"), cmp.Or(c.second, c.first)
			for _, sql := range []string{tables, c.before, c.first, c.between} {
				conn.Must(sql)
			}
			got, hit := hits(conn, second)
			if want := conn.Must("SET LOCAL pail.result_cache = off; " + second); hit != c.hit || got.String() != want.String() {
				t.Errorf("a hit: %t\ngot %.200s\nwant %.200s", hit, got, want)
			}
		})
	}
}

func TestAHitNeedsThePrivileges(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t, "pail.result_cache=on")
	conn.Must(tables + "; CREATE ROLE guest; GRANT SELECT ON shops TO guest; SET ROLE guest; TABLE shops; RESET ROLE; REVOKE ALL ON shops FROM guest; SET ROLE guest")
	if got := conn.Run("TABLE shops"); got.Err == nil {
		t.Errorf("got %s", got)
	}
}

func TestAHitRepeatsTheWarnings(t *testing.T) {
	lake := t.TempDir()
	writeFile(t, filepath.Join(lake, "t.csv"), "n\n1\nx\n2\n")
	server := sqltest.Open(t, lake, "CREATE FOREIGN TABLE t (n int) SERVER files OPTIONS (location '"+lake+"/t.csv', mode 'dropmalformed')")
	var warnings []string
	session, err := server.Engine.Connect(engine.Login{User: "pail", Notify: func(_ engine.Severity, e *sqlerr.Error) { warnings = append(warnings, e.Message) }})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	conn := server.Using(t, session)
	conn.Must("SELECT sum(n) FROM t")
	first := slices.Clone(warnings)
	if _, hit := hits(conn, "SELECT sum(n) FROM t"); !hit || len(first) == 0 || !slices.Equal(warnings, slices.Repeat(first, 2)) {
		t.Errorf("a hit: %t; the warnings: %q", hit, warnings)
	}
}

func TestAFileThatIsRewrittenIsReadAnew(t *testing.T) {
	lake := t.TempDir()
	conn := sqltest.Open(t, lake).Connect(t, "pail.result_cache=on")
	for _, n := range []string{"1", "2", "3"} {
		writeFile(t, filepath.Join(lake, "t.csv"), "n\n"+n+"\n")
		wantRows(t, conn, "SELECT sum(n) FROM t", n)
	}
}
