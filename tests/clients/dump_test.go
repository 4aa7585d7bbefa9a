//go:build clients

package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/pgserver"
)

// runTool runs one of PostgreSQL 16's programs, which must succeed and have no complaint.
func runTool(t *testing.T, program, input string, args ...string) string {
	t.Helper()
	cmd := command(t, filepath.Join(os.Getenv("PAIL_POSTGRES_BIN"), program), args...)
	var complaints strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%s: %v\n%s", program, err, &complaints)
	}
	return string(out)
}

func runScript(t *testing.T, target, script string) string {
	t.Helper()
	return runTool(t, "psql", script, "-XAtq", "-v", "ON_ERROR_STOP=1", target)
}

// probe shows the rows of programs/dumped.sql, and uses its sequences, constraints, functions and rights.
const probe = `
SET timezone = UTC;
SELECT * FROM people ORDER BY id;
SELECT * FROM "Odd shop"."Sales" ORDER BY id;
SELECT * FROM glad ORDER BY name;
SELECT * FROM totals ORDER BY buyer;
SELECT name + 1, id FROM swapped ORDER BY 1;
SELECT typname, typowner::regrole FROM pg_type WHERE typname IN ('mood', 'pair') ORDER BY 1;
SELECT headcount(), * FROM sales_of(1);
INSERT INTO people (name, age) VALUES ('Cy', 5), ('ANN', 5), ('Ann', NULL) ON CONFLICT DO NOTHING RETURNING id, ticket, feeling, until;
INSERT INTO "Odd shop"."Sales" ("Gross") VALUES (5) RETURNING id, net;
SELECT conname, contype FROM pg_constraint WHERE conrelid IN ('people'::regclass, '"Odd shop"."Sales"'::regclass) ORDER BY 1;
SELECT indexname FROM pg_indexes WHERE schemaname <> 'pg_catalog' ORDER BY 1;
SELECT obj_description('people'::regclass), col_description('people'::regclass, 2), obj_description('folded'::regclass);
SELECT has_sequence_privilege('reader', 'tickets', 'usage'), has_function_privilege('reader', 'headcount()', 'execute');
SET ROLE reader;
SELECT name FROM people;
RESET ROLE;
DELETE FROM people WHERE id = 1;
SELECT count(*) FROM "Odd shop"."Sales";
`

func TestADumpRestoresIntoPailAndIntoPostgres(t *testing.T) {
	script, err := os.ReadFile("programs/dumped.sql")
	if err != nil {
		t.Fatal(err)
	}
	pailAt := func() string { return "host=127.0.0.1 user=pail dbname=pail gssencmode=disable port=" + serve(t) }
	original, postgres := pailAt(), pgserver.Start(t)
	runScript(t, original, string(script))
	dump := runTool(t, "pg_dump", "", original)

	runScript(t, postgres, string(script)+"CREATE DATABASE restored;")
	want := runScript(t, postgres, probe)
	restoredPail, restoredPostgres := pailAt(), postgres+" dbname=restored"
	runScript(t, restoredPail, "CREATE ROLE reader;\n"+dump)
	runScript(t, restoredPostgres, dump)
	for name, target := range map[string]string{"the original": original, "pail": restoredPail, "PostgreSQL": restoredPostgres} {
		if got := runScript(t, target, probe); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestADumpKeepsWhatOnlyPailHas(t *testing.T) {
	pailAt := func() string { return "host=127.0.0.1 user=pail dbname=pail gssencmode=disable port=" + serve(t) }
	original, restored := pailAt(), pailAt()
	folder, err := filepath.Abs(lake + "/sales.db/orders")
	if err != nil {
		t.Fatal(err)
	}
	runScript(t, original, `CREATE TABLE copied WITH (partitioned_by = 'bucket(2, id)', sorted_by = 'id') AS SELECT id FROM sales.orders;
		CREATE FOREIGN TABLE declared () SERVER files OPTIONS (location '`+folder+`'); CREATE VIEW ids AS SELECT id FROM sales.orders`)
	runTool(t, "pg_restore", runTool(t, "pg_dump", "", "--format=custom", original), "--exit-on-error", "--dbname", restored)
	const probe = `SELECT (SELECT count(*) FROM copied), (SELECT count(*) FROM declared), (SELECT count(*) FROM ids), reloptions[2:]
		FROM pg_class WHERE relname = 'copied'`
	if got, want := runScript(t, restored, probe), runScript(t, original, probe); got != want || !strings.Contains(got, "sorted_by") {
		t.Errorf("got %s, want %s", got, want)
	}
}
