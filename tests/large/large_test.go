// Package large tests tables of so many files that pail neither lists nor describes them whole.
package large

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// lake makes files cheaply, as copies of one file for each query.
type lake struct {
	*testing.T
	root, scratch string
	writer        *sqltest.Conn
	written       map[string]string
}

func newLake(t *testing.T) *lake {
	l := &lake{T: t, root: t.TempDir(), scratch: t.TempDir(), written: map[string]string{}}
	l.writer = sqltest.Open(t, l.scratch).Connect(t)
	return l
}

func (l *lake) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lake) put(folder, query string) {
	if l.written[query] == "" {
		out := filepath.Join(l.scratch, fmt.Sprint(len(l.written)))
		l.writer.Must("COPY (" + query + ") TO '" + out + "' (FORMAT parquet)")
		files, err := filepath.Glob(out + "/*.parquet")
		l.must(err)
		l.written[query] = files[0]
	}
	l.must(os.MkdirAll(filepath.Join(l.root, folder), 0o755))
	data, err := os.ReadFile(l.written[query])
	l.must(err)
	l.must(os.WriteFile(filepath.Join(l.root, folder, "part.parquet"), data, 0o644))
}

// days makes the table t, with a folder for each of 300 days.
func (l *lake) days() *lake {
	for day := range 300 {
		l.put(fmt.Sprint("t/day=", day), "SELECT 1 AS v")
	}
	return l
}

func (l *lake) open(dataDir string) *sqltest.Conn {
	return sqltest.OpenWith(l.T, engine.Config{Lake: l.root, DataDir: dataDir}).Connect(l.T)
}

func (l *lake) want(c *sqltest.Conn, sql, want string) {
	l.Helper()
	result := c.Run(sql)
	got := strings.Join(append([]string{result.Header()}, result.SortedLines()...), " ")
	if result.Err != nil {
		got = string(result.Err.Code)
	}
	if got != want {
		l.Errorf("%s\ngot  %s\nwant %s", sql, result, want)
	}
}

func TestFilterKeepsOtherPartitionsUntouched(t *testing.T) {
	l := newLake(t).days()
	l.must(os.WriteFile(filepath.Join(l.root, "t/day=42/part.parquet"), []byte("not Parquet"), 0o644))
	l.must(os.Symlink("/", filepath.Join(l.root, "t/day=43/outside")))
	c := l.open("")
	c.Must("CREATE FOREIGN TABLE declared (v int, day int) SERVER files OPTIONS (location '" + l.root + "/t')")
	for _, table := range []string{"t", "declared"} {
		l.want(c, "SELECT sum(v) FROM "+table+" WHERE day IN (7, 8) OR day > 289", "sum:int8 12")
		l.want(c, "SELECT sum(v) FROM "+table+" WHERE day = 1000", `sum:int8 \N`)
		l.want(c, "SELECT sum(v) FROM "+table+" WHERE day = 42", string(sqlerr.DataCorrupted))
		l.want(c, "SELECT sum(v) FROM "+table+" WHERE day = 43", string(sqlerr.InsufficientPrivilege))
	}
}

func TestStatementSeesTheColumnsOfTheFilesThatItReads(t *testing.T) {
	l, dataDir := newLake(t).days(), t.TempDir()
	l.put("t/day=42", "SELECT 5000000000 AS v, 'x' AS note")
	l.put("t/day=43", "SELECT 1 AS v, true AS rare")
	c := l.open(dataDir)
	l.want(c, "SELECT * FROM t WHERE day = 7", "v:int4|day:int8 1|7")
	l.want(c, "SELECT * FROM t WHERE day = 42", "v:int8|note:text|day:int8 5000000000|x|42")
	l.want(c, "SELECT * FROM t WHERE day = 7", `v:int8|note:text|day:int8 1|\N|7`)
	l.want(c, "SELECT rare FROM t WHERE day = 7", `rare:bool \N`)
	l.want(c, "SELECT nowhere FROM t WHERE day = 7", string(sqlerr.UndefinedColumn))

	restarted := t.TempDir()
	l.must(os.CopyFS(restarted, os.DirFS(dataDir)))
	c = l.open(restarted)
	l.want(c, "SELECT * FROM t WHERE day = 7", `v:int8|note:text|rare:bool|day:int8 1|\N|\N|7`)
	l.must(os.RemoveAll(filepath.Join(l.root, "t/day=42")))
	l.want(c, "SELECT * FROM t WHERE day = 7", `v:int4|rare:bool|day:int8 1|\N|7`)
}

func TestNameMeansAColumnThatTheSampleLacks(t *testing.T) {
	l := newLake(t).days()
	l.put("t/day=43", "SELECT 1 AS v, 5 AS rare")
	for sql, want := range map[string]string{
		"SELECT (SELECT count(*) FROM t WHERE rare = 5 AND day < 5) FROM (VALUES (5)) o(rare)": "count:int8 0",
		"SELECT count(*) FROM t NATURAL JOIN (VALUES (1, 5)) o(v, rare) WHERE day < 5":         "count:int8 0",
		"SELECT day AS rare FROM t WHERE day < 5 GROUP BY rare":                                string(sqlerr.GroupingError),
		"SELECT rare FROM t, (VALUES (5)) o(rare) WHERE day = 43":                              string(sqlerr.AmbiguousColumn),
		"SELECT count(rare) FROM t rare WHERE day < 5":                                         "count:int8 0",
		"SELECT (SELECT count(*) FROM t WHERE other = 5 AND day < 5) FROM (SELECT 5 other) o":  "count:int8 5",
	} {
		l.want(l.open(""), sql, want)
	}
}

func TestEveryKindOfStatementIsBoundAgain(t *testing.T) {
	l := newLake(t).days()
	l.put("t/day=42", "SELECT 5000000000 AS v")
	for _, sql := range []string{
		"CREATE TABLE kept AS SELECT v FROM t WHERE day = 42; TABLE kept",
		"CREATE TABLE kept (v bigint); INSERT INTO kept SELECT v FROM t WHERE day = 42 RETURNING v",
		"CREATE VIEW every AS SELECT * FROM t; SELECT v FROM every WHERE day = 42",
		"BEGIN; DECLARE c CURSOR FOR SELECT v FROM t WHERE day = 42; FETCH ALL c",
		"PREPARE p AS SELECT v::int8 FROM t WHERE day = $1; EXECUTE p(42)",
		"PREPARE p AS SELECT v FROM t WHERE day = 42; EXECUTE p",
		"EXPLAIN SELECT v FROM t; SELECT v FROM t WHERE v = '5000000000'",
		"SELECT v FROM t WHERE v = '5000000000'",
		"BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT max(v) AS v FROM t WHERE day BETWEEN 40 AND 44",
		"COPY (SELECT v FROM t WHERE day = 42) TO '" + l.root + "/out' (FORMAT parquet); TABLE out",
	} {
		l.want(l.open(""), sql, "v:int8 5000000000")
	}
}

func TestFolderIsPrunedOnlyByAValueThatItsTypeHolds(t *testing.T) {
	l := newLake(t)
	for day := range 200 {
		l.put(fmt.Sprintf("t/at=%d-01-01", 1900+day), "SELECT 1 AS v")
	}
	l.put("t/at=1950-01-01 10%3A00%3A00", "SELECT 2 AS v")
	l.want(l.open(""), "SELECT v FROM t WHERE at > '1950-01-01' AND at < '1950-06-01'", "v:int4 2")
}

func TestSubfoldersOfDifferentTables(t *testing.T) {
	l := newLake(t)
	l.put("sales/orders", "SELECT 1 AS id, 2 AS amount")
	l.put("sales/customers", "SELECT 1 AS id, 'Ann' AS name")
	l.put("log/batch1", "SELECT 1 AS id, 2 AS amount")
	l.put("log/batch2", "SELECT 1 AS id, 'Ann' AS name")
	l.put("regions/east", "SELECT 1 AS id, 2 AS amount")
	l.put("regions/west", "SELECT 1 AS id, 2 AS amount, 3 AS tax")
	c := l.open("")
	if got := c.Run("TABLE sales"); got.Err == nil || got.Err.Code != sqlerr.WrongObjectType || !strings.Contains(got.Err.Hint, "sales.db") {
		t.Errorf("got %s", got)
	}
	c.Must("CREATE FOREIGN TABLE one () SERVER files OPTIONS (location '" + l.root + "/sales')")
	for _, from := range []string{"log", "regions", "one", "read_parquet('" + l.root + "/sales/*')"} {
		l.want(c, "SELECT count(*) FROM "+from, "count:int8 2")
	}
}

// Random filters on a table of three levels must keep the rows that they keep once OFFSET 0 hides them from the listing.
func TestPrunedListingAgreesWithTheWholeOne(t *testing.T) {
	l, random := newLake(t), rand.New(rand.NewPCG(1, 0))
	for range 300 {
		value := func(n int) string {
			if random.IntN(12) == 0 {
				return "__HIVE_DEFAULT_PARTITION__"
			}
			return fmt.Sprint(random.IntN(n))
		}
		folder := fmt.Sprintf("t/a=%s/%sb=x%s", value(40), []string{"", "plain/"}[random.IntN(2)], value(4))
		if random.IntN(4) > 0 {
			folder += "/c=" + value(5)
		}
		l.put(folder, fmt.Sprint("SELECT ", random.IntN(3), " AS v"))
	}
	var condition func(depth int) string
	condition = func(depth int) string {
		if depth > 0 && random.IntN(3) > 0 {
			return "(" + condition(depth-1) + []string{" AND ", " OR "}[random.IntN(2)] + condition(depth-1) + ")"
		}
		test := []string{"a = %d", "a < %d0", "a IN (%d, 17)", "b = 'x%d'", "b > 'x%d'", "c <> %d", "v = %d", "a IS NULL AND %d < 9", "c IS NULL AND %d < 9"}
		return fmt.Sprintf(test[random.IntN(len(test))], random.IntN(4))
	}
	c := l.open("")
	for range 150 {
		where := condition(2)
		whole := c.Must("SELECT a, b, c, v FROM (SELECT * FROM t OFFSET 0) t WHERE " + where)
		l.want(c, "SELECT a, b, c, v FROM t WHERE "+where, strings.Join(append([]string{whole.Header()}, whole.SortedLines()...), " "))
	}
}
