package objects

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/resttest"
)

// newMountedHouse also has the catalog's namespace as the schema shop.
func newMountedHouse(t *testing.T) house {
	h := newHouse(t)
	h.Must("CALL pail.mount('house', 'shop')")
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h house) wantTables(t *testing.T, names string) {
	t.Helper()
	if got := h.catalog.Tables(); got != names {
		t.Errorf("the catalog has %q, want %q", got, names)
	}
}

// unchanged returns a check that the catalog and the store are as they are now.
func (h house) unchanged(t *testing.T) func(after string) {
	tables, keys, uuid := h.catalog.Tables(), h.store.Keys(""), h.catalog.Load("t").Metadata().TableUUID()
	return func(after string) {
		t.Helper()
		if h.catalog.Tables() != tables || !slices.Equal(h.store.Keys(""), keys) || h.catalog.Load("t").Metadata().TableUUID() != uuid {
			t.Fatalf("after %s, there are the tables %q and the objects %q", after, h.catalog.Tables(), h.store.Keys(""))
		}
		want(t, h.Conn, "TABLE shop.t", "1")
	}
}

const (
	listing = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'shop'"
	swap    = `CREATE TABLE shop.t__tmp AS SELECT id + 1 AS next FROM shop.t;
		ALTER TABLE shop.t RENAME TO t__backup; ALTER TABLE shop.t__tmp RENAME TO t;`
)

func TestMountedDefinitions(t *testing.T) {
	for _, renames := range []bool{true, false} {
		h := newMountedHouse(t)
		h.gate.SetFault(refuse(func(r *http.Request) bool { return !renames && strings.HasSuffix(r.URL.Path, "/rename") }, http.StatusNotFound, ""))
		resttest.ExerciseDefinitions(t, h.Conn, h.catalog, renames)
		if left := h.store.Keys("house/z"); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	}
}

func TestMountedTablesKeepTheirTypes(t *testing.T) {
	h := newMountedHouse(t)
	const columns = "(a int2[], b numeric, c varchar(3), d jsonb, e interval, f char(2)[])"
	h.Must("CREATE TABLE shop.u " + columns + "; CREATE TABLE public.u " + columns)
	const types = "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0 AND attrelid = "
	want(t, h.Conn, types+"'shop.u'::regclass", strings.Join(h.Must(types+"'public.u'::regclass").SortedLines(), " "))
	want(t, h.Conn, `INSERT INTO shop.u VALUES ('{1}', 1.50, 'abc', '{"a":1}', '1 day', '{x}'); TABLE shop.u`, `{1}|1.50|abc|{"a": 1}|1 day|{"x "}`)
}

func TestTransactionAloneSeesItsDefinitions(t *testing.T) {
	for _, level := range []string{"READ COMMITTED", "SERIALIZABLE"} {
		h := newMountedHouse(t)
		other, unchanged := h.Server.Connect(t), h.unchanged(t)
		h.Must("BEGIN ISOLATION LEVEL " + level + "; SAVEPOINT s;" + swap)
		want(t, h.Conn, listing, "t__backup|id t|next")
		want(t, h.Conn, "TABLE shop.t UNION ALL TABLE shop.t__backup", "1 2")
		want(t, other, listing, "t|id")
		h.wantTables(t, "t")
		h.Must("ROLLBACK TO s")
		want(t, h.Conn, listing, "t|id")
		h.Must("DROP TABLE shop.t")
		wantError(t, h.Conn, "TABLE shop.t", sqlerr.UndefinedTable)
		h.Must("ROLLBACK")
		unchanged("a rollback")
		h.Must("BEGIN ISOLATION LEVEL " + level + ";" + swap + "TABLE shop.t; TABLE shop.t__backup; COMMIT")
		want(t, other, listing, "t__backup|id t|next")
	}
}

func TestFailedCreationLeavesNothing(t *testing.T) {
	h := newMountedHouse(t)
	unchanged := h.unchanged(t)
	for sql, code := range map[string]sqlerr.Code{
		"CREATE TABLE shop.u AS SELECT 1 / (200000 - g) FROM generate_series(1, 200000) g": sqlerr.DivisionByZero,
		"CREATE TABLE shop.u AS SELECT 1; SELECT 1 / 0":                                    sqlerr.DivisionByZero,
		"CREATE TABLE shop.t (a int)":                                                      sqlerr.DuplicateTable,
		"CREATE TYPE public.e AS ENUM (); CREATE TABLE shop.u (a public.e)":                sqlerr.FeatureNotSupported,
		`ALTER TABLE shop.t ADD z text COLLATE "de-x-icu"`:                                 sqlerr.FeatureNotSupported,
		"CREATE TABLE shop.u (a int DEFAULT 1)":                                            sqlerr.FeatureNotSupported,
		"CREATE TABLE shop.u (a int) WITH (partitioned = 'a')":                             sqlerr.InvalidParameterValue,
		"CREATE TABLE shop.u (a int) WITH (location = 's3://data/elsewhere')":              sqlerr.InsufficientPrivilege,
		"ALTER TABLE shop.t SET (location = 's3://data/house/other')":                      sqlerr.FeatureNotSupported,
		"DROP FOREIGN TABLE shop.t":                                                        sqlerr.WrongObjectType,
		"DROP VIEW shop.t":                                                                 sqlerr.WrongObjectType,
		"BEGIN READ ONLY; DROP TABLE shop.t":                                               sqlerr.ReadOnlySQLTransaction,
	} {
		wantError(t, h.Conn, sql, code)
		h.Must("ROLLBACK")
		unchanged(sql)
	}
	h.Must("EXPLAIN CREATE TABLE shop.u AS SELECT 1; CREATE TABLE IF NOT EXISTS shop.t (a int); CREATE TABLE shop.v AS SELECT 1; DROP TABLE shop.v")
	unchanged("statements that make nothing")

	h.Must("BEGIN; CREATE TABLE shop.u AS SELECT 1")
	h.catalog.Create("u", []string{`theirs "int"`})
	wantError(t, h.Conn, "COMMIT", sqlerr.DuplicateTable)
	h.catalog.Drop("u")
	unchanged("a race for the name")
}

func isChange(r *http.Request) bool { return r.Method != http.MethodGet }

// Each request of a commit is refused in turn, and then each loses its answer.
func TestCommitOfSeveralSteps(t *testing.T) {
	for _, sql := range []string{
		swap + "DROP TABLE shop.t__backup",
		"ALTER TABLE shop.t RENAME TO u; ALTER TABLE shop.u RENAME id TO next; UPDATE shop.u SET next = 2; ALTER TABLE shop.u RENAME TO t; CREATE TABLE shop.u AS SELECT 1",
	} {
		for _, made := range []bool{false, true} {
			for step, more := int32(1), true; more; step++ {
				h := newMountedHouse(t)
				unchanged := h.unchanged(t)
				h.Must("BEGIN;" + sql)
				var changes atomic.Int32
				h.gate.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					switch {
					case !isChange(r) || changes.Add(1) != step:
						next.ServeHTTP(w, r)
					case made:
						next.ServeHTTP(httptest.NewRecorder(), r)
						w.WriteHeader(http.StatusBadGateway)
					default:
						w.WriteHeader(http.StatusTooManyRequests)
					}
				})
				result := h.Run("COMMIT")
				if more = changes.Load() >= step; more && !made {
					if unchanged(result.String()); result.Err == nil || result.Err.Code != sqlerr.IOError {
						t.Errorf("with step %d refused: %s", step, result)
					}
				} else if want(t, h.Conn, "SELECT next FROM shop.t", "2"); result.Err != nil || strings.Contains(h.catalog.Tables(), "__") {
					t.Errorf("with step %d's answer lost: %s, and the tables %s", step, result, h.catalog.Tables())
				}
			}
		}
	}
}

func TestCommitThatCannotBeUndoneSaysWhatStands(t *testing.T) {
	h := newMountedHouse(t)
	h.Must("BEGIN;" + swap)
	var changes atomic.Int32
	h.gate.SetFault(refuse(func(r *http.Request) bool { return isChange(r) && changes.Add(1) > 2 }, http.StatusForbidden, ""))
	result := h.Run("COMMIT")
	const standing = `"shop.t__tmp" was created, "shop.t" was renamed to "shop.t__backup"`
	if result.Err == nil || result.Err.Code != sqlerr.TransactionResolutionUnknown || !strings.Contains(result.Err.Detail, standing) {
		t.Errorf("%+v", result.Err)
	}
	want(t, h.Conn, "TABLE shop.t__tmp UNION ALL TABLE shop.t__backup", "1 2")
}

func TestNamesGoRound(t *testing.T) {
	h := newMountedHouse(t)
	h.Must("CREATE TABLE shop.u AS SELECT 2; CREATE TABLE shop.v AS SELECT 3")
	h.Must("ALTER TABLE shop.t RENAME TO x; ALTER TABLE shop.u RENAME TO t; ALTER TABLE shop.v RENAME TO u; ALTER TABLE shop.x RENAME TO v")
	want(t, h.Conn, "SELECT * FROM shop.t, shop.u, shop.v", "2|3|1")
	h.wantTables(t, "t u v")
	wantError(t, h.Conn, "ALTER TABLE shop.t RENAME TO u", sqlerr.DuplicateTable)
	wantError(t, h.Conn, "TRUNCATE shop.t, shop.u", sqlerr.FeatureNotSupported)
	h.Must("VACUUM FULL shop.t, shop.u")
	h.Must("TRUNCATE shop.u; DROP TABLE shop.t, shop.u, shop.v, shop.t")
	h.wantTables(t, "")
}

func TestDropSparesAnotherTableOfThatName(t *testing.T) {
	h := newMountedHouse(t)
	h.Must("BEGIN; DROP TABLE shop.t")
	h.catalog.Drop("t")
	h.catalog.Create("t", []string{`theirs "int"`})
	wantError(t, h.Conn, "COMMIT", sqlerr.SerializationFailure)
	h.wantTables(t, "t")
}

func TestDropPurgesOnlyWhereItMay(t *testing.T) {
	h := newMountedHouse(t)
	h.Must(`CREATE TABLE shop.shared WITH ("gc.enabled" = false) AS SELECT 1`)
	objects := len(h.store.Keys(""))
	h.Must("DROP TABLE shop.shared")
	h.gate.SetFault(refuse(func(r *http.Request) bool { return r.FormValue("purgeRequested") == "true" }, http.StatusForbidden, ""))
	h.Must("DROP TABLE shop.t")
	if h.wantTables(t, ""); len(h.store.Keys("")) != objects {
		t.Errorf("%q", h.store.Keys(""))
	}
}

func TestCatalogsThatDoNotStage(t *testing.T) {
	for _, refuses := range []bool{true, false} {
		h := newMountedHouse(t)
		h.gate.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			const staging = `"stage-create":true,`
			body, _ := io.ReadAll(r.Body)
			if refuses && bytes.Contains(body, []byte(staging)) {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(staging), nil, 1)))
			next.ServeHTTP(w, r)
		})
		h.store.Put("house/u/data/of-a-renamed-table.parquet", "rows")
		wantError(t, h.Conn, "CREATE TABLE shop.u AS SELECT 1", sqlerr.FeatureNotSupported, "CREATE TABLE AS")
		if len(h.store.Keys("house/u/")) != 1 {
			t.Error("the folder was purged")
		}
		wantError(t, h.Conn, "CREATE TABLE shop.u (a int); INSERT INTO shop.u VALUES (1)", sqlerr.FeatureNotSupported)
		want(t, h.Conn, "BEGIN; CREATE TABLE shop.u (a int[], b jsonb); SELECT count(a) FROM shop.u", "0")
		h.wantTables(t, "t")
		want(t, h.Conn, `COMMIT; INSERT INTO shop.u VALUES ('{1}', '[2]'); SELECT a[1], b -> 0 FROM shop.u`, "1|2")
	}
}

func TestViewsOfMountedTables(t *testing.T) {
	h := newMountedHouse(t)
	h.Must("ALTER TABLE shop.t ADD a int, ADD b int; CREATE VIEW v AS SELECT id, a FROM shop.t; COMMENT ON COLUMN shop.t.b IS 'bee'")
	for sql, code := range map[string]sqlerr.Code{
		"DROP TABLE shop.t": sqlerr.DependentObjectsStillExist, "ALTER TABLE shop.t DROP a": sqlerr.DependentObjectsStillExist,
		"ALTER TABLE shop.t DROP b CASCADE, DROP a": sqlerr.DependentObjectsStillExist,
		"ALTER TABLE shop.t ALTER a TYPE bigint":    sqlerr.FeatureNotSupported, "ALTER TABLE shop.t RENAME a TO c": sqlerr.FeatureNotSupported,
	} {
		wantError(t, h.Conn, sql, code)
	}
	h.Must("ALTER TABLE shop.t RENAME b TO c; ALTER TABLE shop.t RENAME TO u")
	want(t, h.Conn, "SELECT *, col_description('shop.u'::regclass, 3) FROM v", `1|\N|bee`)
	h.Must("ALTER TABLE shop.u DROP a CASCADE")
	wantError(t, h.Conn, "TABLE v", sqlerr.UndefinedTable)

	h.Must("BEGIN; DROP TABLE shop.u")
	h.Server.Connect(t).Must("CREATE VIEW late AS TABLE shop.u")
	wantError(t, h.Conn, "COMMIT", sqlerr.DependentObjectsStillExist)
	h.Must("BEGIN; CREATE TABLE shop.w AS SELECT 7; CREATE VIEW early AS TABLE shop.w; ALTER TABLE shop.w RENAME TO x; DROP TABLE shop.u CASCADE")
	h.Server.Connect(t).Must("CREATE SCHEMA meanwhile")
	want(t, h.Conn, "COMMIT; TABLE early", "7")
	wantError(t, h.Conn, "TABLE late", sqlerr.UndefinedTable)
}

func TestAlterKeepsWhatOtherWritersDefined(t *testing.T) {
	h := newMountedHouse(t)
	h.catalog.Create("n", resttest.NestedColumns(), catalog.WithProperties(iceberg.Properties{"write.metadata.metrics.column.leaves.int": "none"}))
	before := h.catalog.Load("n").Schema().Fields()
	before[0].Doc = "the key"
	order, err := table.NewSortOrder(1, []table.SortField{
		{SourceIDs: []int{before[5].ID}, Transform: iceberg.BucketTransform{NumBuckets: 4}, Direction: table.SortASC, NullOrder: table.NullsLast},
	})
	must(t, err)
	h.catalog.Update("n", table.NewAddSchemaUpdate(iceberg.NewSchemaWithIdentifiers(1, []int{1}, before...)), table.NewSetCurrentSchemaUpdate(-1),
		table.NewAddSortOrderUpdate(&order), table.NewSetDefaultSortOrderUpdate(-1))
	h.Must("ALTER TABLE shop.n ADD extra int; ALTER TABLE shop.n RENAME leaves TO twigs")
	before[1].Name = "twigs"
	now := h.catalog.Load("n")
	if !slices.EqualFunc(now.Schema().Fields()[:len(before)], before, func(a, b iceberg.NestedField) bool { return a.Equals(b) }) ||
		!slices.Equal(now.Schema().IdentifierFieldIDs, []int{1}) || now.SortOrder().OrderID() != 1 ||
		len(now.Properties()) != 1 || now.Properties()["write.metadata.metrics.column.twigs.int"] != "none" {
		t.Error(now.Schema(), now.SortOrder(), now.Properties())
	}
	wantError(t, h.Conn, "ALTER TABLE shop.n DROP id", sqlerr.DependentObjectsStillExist, "identifier")
	wantError(t, h.Conn, "ALTER TABLE shop.n ALTER id DROP NOT NULL", sqlerr.InvalidTableDefinition)
	wantError(t, h.Conn, "ALTER TABLE shop.n DROP code", sqlerr.DependentObjectsStillExist, "sort order")
	h.Must("ALTER TABLE shop.n DROP code, RESET (sorted_by)")
	// A schema that the table has had before keeps its ID.
	h.Must("ALTER TABLE shop.n RENAME extra TO other; ALTER TABLE shop.n RENAME other TO extra; INSERT INTO shop.n (id, extra) VALUES (1, 2)")
	want(t, h.Conn, "SELECT extra FROM shop.n", "2")
}

func TestAlterMeetsOtherCommits(t *testing.T) {
	h := newMountedHouse(t)
	h.Must("BEGIN; ALTER TABLE shop.t ADD a int")
	h.catalog.Append("t", `[{"id": 2}]`)
	want(t, h.Conn, "COMMIT; TABLE shop.t", `1|\N 2|\N`)
	h.Must("BEGIN; ALTER TABLE shop.t ADD b int")
	h.catalog.AddColumn("t", "c")
	wantError(t, h.Conn, "COMMIT", sqlerr.SerializationFailure)
	h.Must("TRUNCATE shop.t")
	h.Must("BEGIN; ALTER TABLE shop.t ALTER a SET NOT NULL")
	h.catalog.Append("t", `[{"id": 3}]`)
	wantError(t, h.Conn, "COMMIT", sqlerr.SerializationFailure)
}
