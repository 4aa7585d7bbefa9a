//go:build clients

package clients

import (
	"cmp"
	"os"
	"strings"
	"testing"
)

func java(source string) []string {
	return []string{"java", "-cp", cmp.Or(os.Getenv("PGJDBC_JAR"), "/usr/share/java/postgresql.jar"), "programs/" + source}
}

// runChecks runs a program that prints a line for each check: ok, FAIL or skip, then its name. A skip fails too.
func runChecks(t *testing.T, words ...string) {
	t.Helper()
	cmd := command(t, words[0], words[1:]...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	passed := 0
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "ok ") {
			passed++
		} else {
			t.Error(line)
		}
	}
	if t.Logf("%d checks passed", passed); err != nil || passed == 0 {
		t.Errorf("%v\n%s", err, &complaints)
	}
}

func TestClients(t *testing.T) {
	programs := map[string][]string{
		"wire":   {"python3", "programs/wire_check.py"},
		"psql":   {"python3", "programs/psql_check.py"},
		"odbc":   {"python3", "programs/odbc_check.py"},
		"python": {cmp.Or(os.Getenv("CLIENTS_PYTHON"), "python3"), "programs/python_check.py"},
		"writes": {cmp.Or(os.Getenv("CLIENTS_PYTHON"), "python3"), "programs/writes_check.py"},
		"node":   {"node", "programs/node_check.cjs"},
		"jdbc":   java("JdbcCheck.java"),
	}
	if python := os.Getenv("SUPERSET_PYTHON"); python != "" {
		programs["superset"] = []string{python, "programs/superset_check.py"}
	}
	for name, words := range programs {
		t.Run(name, func(t *testing.T) { runChecks(t, append(words, serve(t))...) })
	}
}

func TestJDBCLogsInOverTLS(t *testing.T) {
	port, certificate := serveGuarded(t)
	runChecks(t, append(java("JdbcLogin.java"), port, certificate)...)
}

func psql(t *testing.T, target string, commands ...string) string {
	t.Helper()
	args := []string{"-XAtqw", "-v", "VERBOSITY=verbose", "host=127.0.0.1 dbname=pail gssencmode=disable " + target}
	for _, c := range commands {
		args = append(args, "-c", c)
	}
	out, err := command(t, cmp.Or(os.Getenv("PSQL"), "psql"), args...).CombinedOutput()
	if len(out) == 0 && err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestPsqlLogsInOverTLS(t *testing.T) {
	port, certificate := serveGuarded(t)
	target := "port=" + port + " sslmode=verify-full channel_binding=require sslrootcert='" + certificate + "' "
	for _, c := range []struct{ login, sql, want string }{
		{"user=ann password=annann", "CREATE VIEW v AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid(); SELECT 'made'", "made\n"},
		{"user=bo password=bobo", "SELECT current_user, * FROM v", "bo|t\n"},
		{"user=bo password=bobo", "DROP VIEW v", "ERROR:  42501"},
		{"user=bo password=annann", "TABLE v", `password authentication failed for user "bo"`},
		{"user=eve password=annann", "TABLE v", `password authentication failed for user "eve"`},
	} {
		if got := psql(t, target+c.login, c.sql); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s: got %q, want %q", c.login, c.sql, got, c.want)
		}
	}
}

func TestPsqlDescribesEveryKindOfObject(t *testing.T) {
	target := "user=pail port=" + serve(t)
	got := psql(t, target, "CREATE FOREIGN TABLE spread () SERVER files OPTIONS (location '"+lake+"/sales.db/orders', bucketed_by 'id', bucket_count '4')",
		"COMMENT ON COLUMN spread.status IS 'how far'", `\pset tuples_only off`, `\d+ spread`)
	for _, want := range []string{"how far", "lake/sales.db/orders, bucketed_by=id, bucket_count=4"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	for name := range strings.FieldsSeq(`daS dA+ dAc dAf dAp db+ dcS+ dconfig+ dC+ ddS dDS+ ddp des+ det+ deu+ dew+ dfS+ dF dFd dFp dFt dg+ diS+ dl+ dLS+
		dmS+ dnS+ doS+ dOS+ dpS dP drds dRp dRs+ dsS dtS+ dTS+ dvS+ dx dX dy+ l+`) {
		if got := psql(t, target, `\`+name); strings.Contains(got, "ERROR:") {
			t.Errorf(`\%s: %s`, name, got)
		}
	}
}
