package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
)

// crm defines a server that no test here reaches.
const crm = `CREATE SERVER crm TYPE 'sales' VERSION '16' FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', dbname 'crm');
	CREATE USER MAPPING FOR PUBLIC SERVER crm OPTIONS (user 'reader', password 'hush');
	CREATE USER MAPPING FOR CURRENT_USER SERVER crm OPTIONS (user 'boss');
	CREATE FOREIGN TABLE people (id int NOT NULL, name text OPTIONS (column_name 'Name')) SERVER crm OPTIONS (table_name 'People')`

const crmTags = "CREATE SERVER; CREATE USER MAPPING; CREATE USER MAPPING; CREATE FOREIGN TABLE"

func (c *client) seesCRM() {
	c.t.Helper()
	c.sql(`SELECT srvname, fdwname, srvtype, srvversion, srvoptions FROM pg_foreign_server JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw ORDER BY 1`,
		"crm|postgres_fdw|sales|16|{host=127.0.0.1,dbname=crm}; files|files|||; SELECT 2")
	c.sql(`SELECT srvname, usename, umuser = 0, umoptions FROM pg_user_mappings ORDER BY 2`,
		"crm|ann|f|{user=boss}; crm|public|t|{user=reader,password=********}; SELECT 2")
	c.sql(`SELECT ftrelid::regclass, srvname, ftoptions FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver`, "people|crm|{table_name=People}; SELECT 1")
	c.sql(`SELECT attname, attnotnull, attfdwoptions FROM pg_attribute WHERE attrelid = 'people'::regclass ORDER BY attnum`, "id|t|; name|f|{column_name=Name}; SELECT 2")
}

func TestServerDefinitions(t *testing.T) {
	c := start(t, engine.Config{})
	c.sql("BEGIN; "+crm+"; ROLLBACK; SELECT count(*) FROM pg_foreign_server", "BEGIN; "+crmTags+"; ROLLBACK; 1; SELECT 1")
	c.sql(crm, crmTags)
	c.seesCRM()
	for sql, want := range map[string]string{
		"CREATE SERVER crm FOREIGN DATA WRAPPER postgres_fdw":                         "42710",
		"CREATE SERVER files FOREIGN DATA WRAPPER postgres_fdw":                       "42710",
		"CREATE SERVER IF NOT EXISTS crm FOREIGN DATA WRAPPER postgres_fdw":           "NOTICE 42710; CREATE SERVER",
		"CREATE SERVER x FOREIGN DATA WRAPPER nothing":                                "42704",
		"CREATE SERVER x FOREIGN DATA WRAPPER postgres_fdw OPTIONS (password 'a')":    "HV00D",
		"CREATE SERVER x FOREIGN DATA WRAPPER postgres_fdw OPTIONS (port 'a')":        "22023",
		"CREATE SERVER x FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'user=a')": "22023",
		"ALTER SERVER crm OPTIONS (host 'a')":                                         "42710",
		"ALTER SERVER crm OPTIONS (SET port '1')":                                     "42704",
		"ALTER SERVER crm OPTIONS (ADD passfile 'a')":                                 "HV00D",
		"CREATE USER MAPPING FOR ann SERVER crm":                                      "42710",
		"CREATE USER MAPPING FOR bo SERVER x":                                         "42704",
		"ALTER USER MAPPING FOR bo SERVER crm OPTIONS (user 'a')":                     "42704",
		"DROP USER MAPPING IF EXISTS FOR bo SERVER crm":                               "NOTICE 00000; DROP USER MAPPING",
		"CREATE FOREIGN TABLE t (a int) SERVER crm OPTIONS (location 'a')":            "HV00D",
		"CREATE FOREIGN TABLE t (a int OPTIONS (name 'a')) SERVER crm":                "HV00D",
		"IMPORT FOREIGN SCHEMA public FROM SERVER crm INTO nowhere":                   "3F000",
		"DROP SERVER crm":             "2BP01",
		"DROP SERVER x":               "42704",
		"DROP SERVER IF EXISTS x":     "NOTICE 00000; DROP SERVER",
		"DROP SERVER IF EXISTS files": "42809",
		"TRUNCATE people":             "0A000",
	} {
		c.sql(sql, want)
	}
	c.seesCRM()
	c.sql(`ALTER SERVER crm VERSION '17' OPTIONS (SET host 'localhost', DROP dbname, port '1'); ALTER SERVER crm RENAME TO shop;
		ALTER USER MAPPING FOR PUBLIC SERVER shop OPTIONS (DROP password); DROP USER MAPPING FOR ann SERVER shop;
		SELECT srvname, srvversion, srvoptions, umoptions, ftrelid::regclass FROM pg_foreign_server s, pg_user_mapping, pg_foreign_table WHERE s.oid = umserver AND s.oid = ftserver`,
		"ALTER SERVER; ALTER SERVER; ALTER USER MAPPING; DROP USER MAPPING; shop|17|{host=localhost,port=1}|{user=reader}|people; SELECT 1")
	c.sql("DROP SERVER shop CASCADE", "NOTICE 00000; DROP SERVER")
	c.sql("SELECT to_regclass('people'), count(*) FROM pg_user_mappings", "|0; SELECT 1")
}

func TestOnlyAdminsDefineServers(t *testing.T) {
	e := open(t, withUsers(t, engine.Config{}))
	connect(t, e).sql(crm, crmTags)
	reader := logIn(t, e, proven(t, e, "bo"))
	for _, sql := range []string{
		"CREATE SERVER x FOREIGN DATA WRAPPER postgres_fdw", "ALTER SERVER crm OPTIONS (SET host 'localhost')", "ALTER SERVER crm RENAME TO x",
		"DROP SERVER crm CASCADE", "CREATE USER MAPPING FOR CURRENT_USER SERVER crm", "ALTER USER MAPPING FOR PUBLIC SERVER crm OPTIONS (DROP user)",
		"DROP USER MAPPING FOR PUBLIC SERVER crm", "CREATE FOREIGN TABLE pg_temp.t (a int) SERVER crm", "IMPORT FOREIGN SCHEMA public FROM SERVER crm INTO pg_temp",
	} {
		reader.sql(sql, "42501")
	}
}

func TestErrorsOfMappingsHideThePassword(t *testing.T) {
	c := start(t, engine.Config{})
	c.sql(crm, crmTags)
	for _, options := range []string{`password hush`, `password "hush"`, `password 'hush`, `password 'a' 'hush'`, `password 'hush', password 'hush'`, `pasword 'hush'`} {
		err := c.Run(t.Context(), "CREATE USER MAPPING FOR bo SERVER crm OPTIONS ("+options+")", c)
		if err == nil {
			t.Fatalf("%s is accepted", options)
		}
		if shown := fmt.Sprintf("%#v", sqlerr.From(err)); strings.Contains(shown, "hush") || sqlerr.From(err).Position != 0 {
			t.Errorf("%s: %s", options, shown)
		}
	}
}

func TestServersOfAStartUpFileAreNotSaved(t *testing.T) {
	config := engine.Config{DataDir: t.TempDir()}
	e := open(t, config)
	if err := e.RunInit(t.Context(), crm); err != nil {
		t.Fatal(err)
	}
	connect(t, e).sql("CREATE USER MAPPING FOR bo SERVER crm OPTIONS (password 'hush')", "CREATE USER MAPPING")
	_ = e.Close()
	c := start(t, config)
	c.sql("SELECT to_regclass('people'), count(*) FROM pg_foreign_server", "|1; SELECT 1")
	c.sql("CREATE SERVER crm FOREIGN DATA WRAPPER postgres_fdw; SELECT count(*) FROM pg_user_mappings", "CREATE SERVER; 0; SELECT 1")
}

// Every release must open each sample as it is.
func TestDataDirectoriesOfEachFormat(t *testing.T) {
	for _, format := range []string{"4", "5", "6", "7"} {
		copied := engine.Config{DataDir: t.TempDir()}
		if err := os.CopyFS(copied.DataDir, os.DirFS("testdata/data-directory-"+format)); err != nil {
			t.Fatal(err)
		}
		start(t, copied).seesCRM()
	}
}

func TestDataDirectoryIsSavedAsTheLatestSample(t *testing.T) {
	const sample = "testdata/data-directory-7"
	made := engine.Config{DataDir: t.TempDir()}
	start(t, made).sql(crm, crmTags)
	saved := filepath.Join(made.DataDir, "catalog.json")
	got, _ := os.ReadFile(saved)
	if want, err := os.ReadFile(sample + "/catalog.json"); err != nil || string(got) != string(want) {
		t.Errorf("saved as %s (%v)", got, err)
	}
	if info, err := os.Stat(saved); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file that holds passwords is %v (%v)", info, err)
	}
}
