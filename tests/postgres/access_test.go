//go:build postgres

package postgres

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/pgserver"
	"github.com/pail/pail/tests/internal/sqltest"
)

const (
	accessRoles   = "ann, bo, cy, team"
	accessColumns = "k int, tenant int, d int, s text, j text"
	// The rows of tenant 9 make each leaky expression fail. No policy shows them, and they lie in every bucket.
	accessRows = `SELECT g %% 7 AS k, (g + %d) %% 4 AS tenant, 1 + g %% 3 AS d, (g %% 5)::text AS s, jsonb_build_object('n', g %% 3)::text AS j
		FROM generate_series(1, 24) g UNION ALL SELECT g, 9, 0, 'poison', '{"n": "poison"}' FROM generate_series(0, 8) g`
	accessViews = `CREATE VIEW plain AS TABLE a; CREATE VIEW invoked WITH (security_invoker) AS TABLE b;
		CREATE VIEW walled WITH (security_barrier) AS SELECT * FROM c WHERE abs(tenant) < 9;
		CREATE VIEW united AS TABLE a UNION ALL TABLE b; CREATE VIEW nested AS TABLE invoked`
)

// phrases is a grammar: each $name stands for one of its phrases. $x and $y are two relations, and $t is a table.
var phrases = map[string][]string{
	"role":      {"ann", "bo", "cy", "team"},
	"grantee":   {"$role", "$role", "$role", "PUBLIC"},
	"table":     {"a", "b", "c", "m"},
	"relation":  {"$table", "$table", "plain", "invoked", "walled", "united", "nested"},
	"privilege": {"SELECT", "SELECT", "ALL", "SELECT (k, d, s, j)", "SELECT (k)", "SELECT (tenant)", "UPDATE (k)", "INSERT, DELETE", "UPDATE"},
	"n":         {"0", "1", "2", "3"},
	"bool":      {"TRUE", "FALSE"},
	"rule": {
		"tenant = $n", "tenant IN ($n, $n)", "tenant < 9", "abs(tenant) < 9 AND k <> $n", "tenant::text ~ '[0-2]'", "tenant = length(current_user)",
		"tenant = current_setting('app.tenant')::int", "tenant IN (SELECT tenant FROM members WHERE name = current_user)",
		"EXISTS (SELECT FROM members e WHERE e.tenant = $t.tenant AND e.name <> current_user)", "tenant < 9 AND pg_has_role('team', 'usage')",
		"tenant = (SELECT max(tenant) - $n FROM members)", "tenant < 9 AND (k = $n OR k IN (SELECT k FROM c))",
	},
	"policy":  {"p$n ON $t"},
	"command": {"USING ($rule)", "USING ($rule)", "USING ($rule) WITH CHECK ($rule)"},
	"change": {
		"GRANT $privilege ON $relation TO $grantee", "GRANT $privilege ON $relation TO $role WITH GRANT OPTION",
		"REVOKE $privilege ON $relation FROM $grantee", "REVOKE $privilege ON $relation FROM $role CASCADE",
		"REVOKE GRANT OPTION FOR $privilege ON $relation FROM $role", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO $role",
		"GRANT $role TO $role", "GRANT $role TO $role WITH INHERIT $bool, SET $bool", "GRANT $role TO $role WITH ADMIN OPTION",
		"REVOKE $role FROM $role", "REVOKE $role FROM $role CASCADE", "ALTER ROLE $role $attribute", "ALTER TABLE $relation OWNER TO $role",
		"ALTER TABLE $t $switch ROW LEVEL SECURITY", "CREATE POLICY $policy TO $grantee $command", "CREATE POLICY $policy $command",
		"CREATE POLICY $policy AS RESTRICTIVE TO $grantee USING ($rule)", "CREATE POLICY $policy FOR $verb TO $grantee USING ($rule)",
		"CREATE POLICY $policy FOR INSERT WITH CHECK ($rule)", "ALTER POLICY $policy TO $grantee", "ALTER POLICY $policy USING ($rule)",
		"DROP POLICY $policy", "DROP POLICY IF EXISTS $policy", "REASSIGN OWNED BY $role TO $role",
	},
	"attribute": {"BYPASSRLS", "NOBYPASSRLS", "NOBYPASSRLS", "NOINHERIT", "INHERIT", "CREATEROLE"},
	"switch":    {"ENABLE", "ENABLE", "ENABLE", "DISABLE", "FORCE", "NO FORCE"},
	"verb":      {"SELECT", "UPDATE", "DELETE"},
	// leaky is a number, of the relation called x.
	"leaky": {"(6 / x.d)", "x.s::int", "(x.j::jsonb ->> 'n')::int", "(x.k % x.d)", "ceil(ln(x.d))::int", "CASE WHEN x.k > $n THEN 6 / x.d ELSE x.s::int END"},
	"safe":  {"x.k", "x.d", "length(x.s)", "x.tenant"},
	"test":  {"$e > $n", "$e = $n", "$e IN (1, 2, 6)", "x.k = $n AND $e > 0", "($e > 2 OR x.k = $n)", "$e IS NOT NULL", "x.s NOT LIKE '%$n' AND $e < 5"},
	"join":  {"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
	"query": {
		"SELECT * FROM $x x WHERE $test", "SELECT k, $e AS e FROM $x x", "SELECT count(*) FROM $x x", "SELECT k FROM $x x",
		"SELECT x.k, y.d FROM $x x $join $y y ON x.k = y.k WHERE $test", "SELECT x.k, y.d FROM $y y $join $x x ON x.k = y.k AND $test",
		"SELECT x.k, y.k FROM $x x JOIN $y y ON $e = y.k", "SELECT count(*) FROM $x x JOIN $y y USING (k) WHERE y.k < $e",
		"SELECT k, sum($e) FROM $x x GROUP BY k", "SELECT $e AS e, count(*) FROM $x x GROUP BY 1 HAVING count(*) > $n",
		"SELECT y.k, sum($e) FROM $x x JOIN $y y USING (k) GROUP BY 1", "SELECT count(DISTINCT $e) FILTER (WHERE $test) FROM $x x",
		"SELECT $e AS e FROM $x x ORDER BY 1 LIMIT 3", "SELECT k FROM $x x WHERE $test ORDER BY k DESC LIMIT 2",
		"SELECT k FROM $y y WHERE EXISTS (SELECT FROM $x x WHERE x.k = y.k AND $test)", "SELECT k FROM $y y WHERE k NOT IN (SELECT $e FROM $x x)",
		"SELECT k, (SELECT max($e) FROM $x x WHERE x.k = y.k) FROM $y y", "SELECT k FROM $x x WHERE $e IN (SELECT k FROM $y)",
		"SELECT (SELECT sum($e) FROM $x x WHERE $test), (SELECT count(*) FROM $x x WHERE $test), (SELECT max(k) FROM $y WHERE k < $n)",
		"SELECT (SELECT sum($e) FROM $x x WHERE $test), (SELECT count(*) FROM plain), (SELECT count(*) FROM united WHERE k > $n)",
		"SELECT k, sum(e) FROM (SELECT k, $e AS e FROM $x x UNION ALL SELECT k, 1 FROM $y) u WHERE e > $n GROUP BY k",
		"SELECT k, sum($e) OVER (PARTITION BY k) FROM $x x", "WITH w AS (SELECT k, $e AS e FROM $x x) SELECT * FROM w JOIN w v USING (k) WHERE v.e > $n",
		"SELECT y.k, z.e FROM $y y, LATERAL (SELECT $e AS e FROM $x x WHERE x.k = y.k ORDER BY 1 LIMIT 1) z",
		"SELECT g FROM $x x, generate_series(1, $e) g", "SELECT x::text FROM $x x WHERE $test",
	},
	"write": {
		"UPDATE m x SET k = k + 1 WHERE $test", "UPDATE m x SET k = $n", "UPDATE m x SET tenant = $n WHERE $test RETURNING k", "UPDATE m x SET k = $e",
		"DELETE FROM m x WHERE $test", "DELETE FROM m", "DELETE FROM m x USING $y y WHERE x.k = y.k AND $test RETURNING x.d",
		"INSERT INTO m VALUES ($n, $n, 1)", "INSERT INTO m VALUES ($n, $n, 1) RETURNING k", "INSERT INTO m SELECT * FROM $y WHERE k = $n",
		"MERGE INTO m x USING (VALUES ($n), (20)) v (k) ON x.k = v.k AND $test WHEN MATCHED THEN UPDATE SET k = 5 WHEN NOT MATCHED THEN INSERT VALUES (v.k, $n, 1)",
	},
}

var phraseName = regexp.MustCompile(`\$[a-z]+`)

// phrase expands a text. What is in fixed has the same expansion throughout.
func phrase(r *rand.Rand, text string, fixed map[string]string) string {
	return phraseName.ReplaceAllStringFunc(text, func(name string) string {
		if text, ok := fixed[name[1:]]; ok {
			return phrase(r, text, fixed)
		}
		return phrase(r, phrases[name[1:]][r.IntN(len(phrases[name[1:]]))], fixed)
	})
}

// accessTables gives both servers the same tables, which pail keeps in buckets or reads from PostgreSQL, and returns a session of a new pail.
func accessTables(t *testing.T, postgres reference, round uint64) *sqltest.Conn {
	t.Helper()
	lake := t.TempDir()
	settings := append([]string{"pail.exchange_elision=off", "pail.union_partitioning=off"}, pailSettings...)
	chosen := strings.Replace(settings[round%uint64(len(settings))], "pail.disabled_rules=all", allRulesThatAnyoneMayDisable(), 1)
	pail := sqltest.Open(t, lake).Connect(t, strings.Fields(chosen)...)
	if round > 0 {
		postgres.must("RESET ROLE; DROP TABLE a, b, c, m, members CASCADE; DROP OWNED BY " + accessRoles + "; DROP ROLE " + accessRoles)
	}
	const layout = "bucketed_by 'k', bucket_count '3', sorted_by 'k'"
	for i, name := range []string{"a", "b", "c"} {
		rows := fmt.Sprintf(accessRows, i)
		postgres.must(fmt.Sprintf("CREATE TABLE %s AS %s", name, rows))
		pail.Must(fmt.Sprintf("COPY (%s) TO '%s/%s' (FORMAT parquet, %s)", rows, lake, name, layout))
		pail.Must(fmt.Sprintf("CREATE FOREIGN TABLE %s (%s) SERVER files OPTIONS (location '%s/%[1]s', %[4]s)", name, accessColumns, lake, layout))
	}
	if round%5 == 4 {
		pail.Must(fmt.Sprintf(`DROP FOREIGN TABLE a, b; CREATE SERVER up FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%s', dbname 'postgres');
			CREATE USER MAPPING FOR PUBLIC SERVER up OPTIONS (user 'pail'); IMPORT FOREIGN SCHEMA public LIMIT TO (a, b) FROM SERVER up INTO public`,
			postgres.must("SHOW port").Lines()[0]))
	}
	shared := "CREATE TABLE m AS TABLE a; CREATE TABLE members (name, tenant) AS VALUES ('ann', 0), ('ann', 1), ('bo', 2), ('cy', 3);" +
		"GRANT SELECT ON members TO PUBLIC; SET app.tenant = 1;" + accessViews
	for _, role := range phrases["role"] {
		shared += "; CREATE ROLE " + role
	}
	shared += "; GRANT ALL ON a, b, c, m, plain, invoked, walled, united, nested TO team WITH GRANT OPTION; GRANT team TO ann, bo"
	for _, table := range phrases["table"] {
		shared += fmt.Sprintf("; ALTER TABLE %s ENABLE ROW LEVEL SECURITY; CREATE POLICY p0 ON %[1]s USING (abs(tenant) < 3)", table)
	}
	postgres.must(shared)
	pail.Must(shared)
	return pail
}

// Random roles grant, revoke, set policies, read and write. Where a role cannot see the poisoned rows, its expressions would fail on them.
func TestAccessAgreesWithPostgres(t *testing.T) {
	postgres := connect(t, pgserver.Start(t))
	count, seed := variable(t, "PAIL_COUNT", defaultCount), variable(t, "PAIL_SEED", 1)
	var pail *sqltest.Conn
	var done []string
	var role string
	same := func(sql string) sqltest.Result {
		t.Helper()
		want, got := postgres.Run(sql), pail.Run(sql)
		if judge(want, got, rules{}) == different {
			t.Fatalf("%s; %s\n-- PostgreSQL:\n%s\n-- pail:\n%s\n-- after:\n%s", role, sql, want, got, strings.Join(done, ";\n"))
		}
		return want
	}
	var overPoison, refused uint64
	for number := range count {
		if number%100 == 0 {
			pail, done = accessTables(t, postgres, number/100), nil
		}
		r := rand.New(rand.NewPCG(seed, number))
		fixed := map[string]string{"e": "$safe"}
		for _, name := range []string{"x", "y"} {
			fixed[name] = phrase(r, "$relation", nil)
		}
		fixed["t"] = phrase(r, "$table", nil)
		kind := r.IntN(10)
		if role = phrase(r, "SET ROLE $role", nil); kind < 3 && r.IntN(3) > 0 {
			role = "RESET ROLE"
		}
		same(role)
		var result sqltest.Result
		switch {
		case kind < 3:
			sql := phrase(r, "$change", fixed)
			if same(sql).Err == nil {
				done = append(done, role, sql)
			}
			same(`RESET ROLE; SELECT relname::text, relowner::regrole::text, relacl::text, attname::text, attacl::text
				FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 WHERE relnamespace = 'public'::regnamespace`)
			same(`SELECT roleid::regrole::text, member::regrole::text, grantor::regrole::text, admin_option, inherit_option, set_option
				FROM pg_auth_members`)
			continue
		case kind < 4:
			if active := same("SELECT row_security_active('m')"); active.Lines()[0] == "t" {
				fixed["e"] = "$leaky"
			}
			same("BEGIN")
			if result = same(phrase(r, "$write", fixed)); result.Err == nil {
				same("RESET ROLE; TABLE m")
			}
			same("ROLLBACK")
		default:
			if len(same(phrase(r, "SELECT FROM $x WHERE d = 0", fixed)).Rows) == 0 {
				fixed["e"] = "$leaky"
			}
			result = same(phrase(r, "$query", fixed))
		}
		if result.Err == nil && fixed["e"] == "$leaky" {
			overPoison++
		} else if result.Err != nil && result.Err.Code == sqlerr.InsufficientPrivilege {
			refused++
		}
	}
	if t.Logf("of %d statements, %d ran beside poisoned rows and %d were refused", count, overPoison, refused); min(overPoison, refused) < count/20 {
		t.Error("too few")
	}
}

// allRulesThatAnyoneMayDisable leaves out the one that a restricted user is refused.
func allRulesThatAnyoneMayDisable() string {
	var names []string
	for _, r := range rule.Optional() {
		if r != rule.PruneColumns {
			names = append(names, r.Name)
		}
	}
	return "pail.disabled_rules=" + strings.Join(names, ",")
}
