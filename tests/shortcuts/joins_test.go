package shortcuts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// In ranges, one key in three has ranges that overlap, and some are empty or lack a bound.
const rangesAndPoints = `
	CREATE TABLE ranges AS
	SELECT n, nullif(n % 9, 4) AS k, 'key ' || nullif(n % 9, 4) AS name, nullif(n / 9 * 3, 30) AS low,
	       nullif(n / 9 * 3 + CASE WHEN n % 3 = 0 THEN n * 7 % 19 - 2 ELSE 3 END, 60) AS high
	FROM generate_series(1, 500) n;
	CREATE TABLE points AS
	SELECT n, nullif(n * 7 % 11, 2) AS k, 'key ' || nullif(n * 7 % 11, 2) AS name, nullif(n * 31 % 181 - 5, 9) AS at
	FROM generate_series(1, 700) n`

func TestBandsFindWhatTestingEveryPairDoes(t *testing.T) {
	conn, random := open(t, 3), rand.New(rand.NewPCG(1, 2))
	conn.Must(rangesAndPoints)
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for round := range 70 {
		form := pick("%s", "%s", "(%s + 1)", "%s::float8", "%s::numeric(9, 2)", "(%s / 4.0)", "%s::text", "(date '2020-01-01' + %s)")
		at, low, high := fmt.Sprintf(form, "p.at"), fmt.Sprintf(form, "r.low"), fmt.Sprintf(form, "r.high")
		after, before := at+pick(" >= ", " > ")+low, high+pick(" >= ", " > ")+at
		band := pick(after, before, after+" AND "+before, before+" AND "+after) + pick("", " AND p.n % 5 <> r.n % 5")
		keys := pick("", "p.k = r.k AND ", "p.name = r.name AND ", "p.k * 9999991::int8 = r.k * 9999991::int8 AND ", "p.k IS NOT DISTINCT FROM r.k AND ")
		shape := []string{
			"SELECT p.n, count(*), sum(r.n) FROM points p JOIN ranges r ON %s GROUP BY 1",
			"SELECT p.n, count(*), sum(r.n) FROM points p LEFT JOIN ranges r ON %s GROUP BY 1",
			"SELECT r.n, count(*), sum(p.n) FROM ranges r LEFT JOIN (SELECT * FROM points UNION ALL TABLE points) p ON %s GROUP BY 1",
			"SELECT n FROM points p WHERE EXISTS (SELECT FROM ranges r WHERE %s)",
			"SELECT n FROM points p WHERE NOT EXISTS (SELECT FROM ranges r WHERE %s)",
			"SELECT n FROM ranges r WHERE NOT EXISTS (SELECT FROM (TABLE points UNION ALL TABLE points) p WHERE %s)",
			"SELECT n, at IN (SELECT r.high - 1 FROM ranges r WHERE %s) FROM points p",
		}[round%7]
		fast, slow := fmt.Sprintf(shape, keys+band), fmt.Sprintf(shape, keys+"CASE WHEN "+band+" THEN true END")
		if !strings.Contains(explain(conn, fast), "[band]") || strings.Contains(explain(conn, slow), "[band]") {
			t.Fatalf("only the first should have a band:\n%s\n%s", explain(conn, fast), explain(conn, slow))
		}
		checkSame(t, conn, fast, slow, "pail.batch_rows = 2048", "pail.batch_rows = 50")
	}
}

func TestABandIsRightWhenItsJoinSpills(t *testing.T) {
	conn := open(t, 3)
	const sql = `SELECT count(*), count(b.id), sum(a.id - b.id) FROM sales a LEFT JOIN sales b ON a.id %% 1500 = b.id %% 1500 AND %s`
	const band = "b.id < a.id AND b.id + 5000 >= a.id"
	checkSame(t, conn, fmt.Sprintf(sql, band), fmt.Sprintf(sql, "CASE WHEN "+band+" THEN true END"), "pail.query_memory = '300kB'")
	if conn.Counters()["pail_spill_bytes_total"] == 0 {
		t.Error("nothing spilled")
	}
}

func TestABoundFailsOnlyForAPairThatTestsIt(t *testing.T) {
	conn := open(t, 3)
	conn.Must(rangesAndPoints)
	const sql = "SELECT count(*) FROM points p JOIN ranges r ON p.k = r.k AND %s"
	// No point has the key 2, and no range the key 4. No range starts at or before -4.
	for _, band := range []string{"p.at >= r.low / (r.k - 2)", "p.at / (p.k - 4) >= r.low", "p.at >= r.low AND 900 / (p.at + 4) < r.high"} {
		checkSame(t, conn, fmt.Sprintf(sql, band), fmt.Sprintf(sql, "CASE WHEN "+band+" THEN true END"), "pail.batch_rows = 50")
	}
	for _, band := range []string{"p.at >= r.low / (r.n - 500)", "p.at / (p.n - 700) >= r.low", "1 / (p.n - r.n - 695) < 5 AND p.at + 999 < r.low"} {
		if got := conn.Run(fmt.Sprintf(sql, band)); got.Err == nil || !sqlerr.Is(got.Err, sqlerr.DivisionByZero) {
			t.Errorf("%s gave %s", band, got)
		}
	}
}

func TestAlternativesFindWhatTestingEveryPairDoes(t *testing.T) {
	conn, random := open(t, 3), rand.New(rand.NewPCG(1, 2))
	conn.Must(rangesAndPoints)
	arm := func() string {
		arms := []string{
			"p.n = r.n", "r.low = p.at", "p.at IS NOT DISTINCT FROM r.high", "p.at / 3.0 = r.low", "p.n * 9999991::int8 = r.high * 9999991::int8",
			"p.name = r.name AND p.n % 20 = r.n % 20", "p.name || p.at = r.name || r.low", "p.at = r.high AND p.k <> r.k", "p.at IN (r.low, r.n)",
		}
		return arms[random.IntN(len(arms))]
	}
	for round := range 32 {
		condition := fmt.Sprintf("(p.at::int8 = r.n + 100 OR %s OR %s)", arm(), arm())
		shape := []string{
			"SELECT p.n, count(*), sum(r.n) FROM points p JOIN ranges r ON %s GROUP BY 1",
			"SELECT p.n, count(*), sum(r.n) FROM points p LEFT JOIN ranges r ON %s GROUP BY 1",
			"SELECT r.n, count(*), sum(p.n) FROM ranges r LEFT JOIN (TABLE points UNION ALL TABLE points) p ON %s GROUP BY 1",
			"SELECT p.n, count(*), sum(r.n) FROM points p FULL JOIN ranges r ON %s AND p.k > 3 GROUP BY 1",
			"SELECT n FROM points p WHERE EXISTS (SELECT FROM ranges r WHERE %s)",
			"SELECT n FROM points p WHERE NOT EXISTS (SELECT FROM ranges r WHERE %s)",
			"SELECT n FROM ranges r WHERE NOT EXISTS (SELECT FROM (TABLE points UNION ALL TABLE points) p WHERE %s)",
			"SELECT n, at IN (SELECT r.high - 3 FROM ranges r WHERE %s) FROM points p",
		}[round%8]
		fast, slow := fmt.Sprintf(shape, condition), fmt.Sprintf(shape, "CASE WHEN "+condition+" THEN true END")
		if !strings.Contains(explain(conn, fast), "[or]") || strings.Contains(explain(conn, slow), "[or]") {
			t.Fatalf("only the first should have alternatives:\n%s\n%s", explain(conn, fast), explain(conn, slow))
		}
		checkSame(t, conn, fast, slow, "pail.batch_rows = 2048", "pail.batch_rows = 50", "pail.batch_rows = 50; SET pail.query_memory = '10kB'")
	}
}

func TestAnAlternativeFailsOnlyForAPairThatTestsIt(t *testing.T) {
	conn := open(t, 3)
	conn.Must(rangesAndPoints)
	const sql = "SELECT count(*) FROM points p JOIN ranges r ON %s"
	for _, condition := range []string{"p.n = r.n OR r.k <> 2 AND p.at = r.low / (r.k - 2)", "p.n = r.n OR p.k <> 4 AND p.at / (p.k - 4) = r.low"} {
		checkSame(t, conn, fmt.Sprintf(sql, condition), fmt.Sprintf(sql, "CASE WHEN "+condition+" THEN true END"), "pail.batch_rows = 50")
	}
	for _, condition := range []string{"p.n = r.n OR p.at = r.low / (r.n - 500)", "p.n = r.n OR p.at / (p.n - 700) = r.low"} {
		if got := conn.Run(fmt.Sprintf(sql, condition)); !sqlerr.Is(got.Err, sqlerr.DivisionByZero) {
			t.Errorf("%s gave %s", condition, got)
		}
	}
}

func TestAJoinFiltersAScanByStrings(t *testing.T) {
	conn := open(t, 3)
	conn.Must(`
		CREATE TABLE visits AS SELECT id, day, note, md5(note)::uuid AS token, (id / 2 || note)::varchar AS label FROM sales;
		CREATE TABLE chosen AS SELECT * FROM visits WHERE id % 1999 = 0 OR id < 3000 AND note IS NULL`)
	for _, key := range []string{"note", "token", "label"} {
		for _, shape := range []string{
			"SELECT c.id, v.id FROM chosen c JOIN (SELECT * FROM visits @) v USING (%s)",
			"SELECT c.id, v.id FROM chosen c, LATERAL (SELECT id FROM (SELECT * FROM visits @) v WHERE v.%s = c.%[1]s ORDER BY day DESC, id LIMIT 2) v",
			"SELECT id, (SELECT id FROM (SELECT * FROM visits @) v WHERE v.%s = c.%[1]s ORDER BY day, id LIMIT 1) AS first FROM chosen c",
		} {
			sql := fmt.Sprintf(shape, key)
			checkAnswer(t, conn, sql)
			if !strings.Contains(explain(conn, unfenced(sql)), "Key Filters") || strings.Contains(explain(conn, fenced(sql)), "Key Filters") {
				t.Errorf("only the first should filter by keys:\n%s\n%s", explain(conn, unfenced(sql)), explain(conn, fenced(sql)))
			}
		}
	}
}

// Keys have every length up to 40, and those of one length differ in a single byte, anywhere.
func TestALargeJoinOnStringsEqualsOneOnTheirNumbers(t *testing.T) {
	conn := open(t, 3)
	conn.Must(`
		CREATE TABLE words AS
		SELECT row_number() OVER (ORDER BY md5(word)) AS number, word FROM (
		  SELECT DISTINCT left(overlay(repeat('x', 40) PLACING chr(c) FROM at), length) AS word
		  FROM generate_series(0, 40) length, generate_series(1, 40) at, generate_series(105, 122) c) w;
		CREATE TABLE built AS SELECT n, number, word FROM generate_series(1, 20000) n LEFT JOIN words ON number = n * 7 % 14500 AND n % 9 > 0;
		CREATE TABLE probed AS SELECT n, number, word FROM generate_series(1, 40000) n LEFT JOIN words ON number = n * 11 % 15000`)
	for _, shape := range []string{
		"SELECT p.n % 100, count(*), sum(b.n) FROM probed p LEFT JOIN built b ON p.@ = b.@ GROUP BY 1",
		"SELECT count(*), sum(p.n) FROM probed p JOIN words w ON p.@ = w.@",
		"SELECT count(*), sum(p.n) FROM (SELECT n, number, word || '' AS word FROM probed) p JOIN words w ON p.@ = w.@",
		"SELECT @ IN (SELECT @ FROM built), count(*), sum(n) FROM probed GROUP BY 1",
		"SELECT count(*), sum(p.n), sum(b.n) FROM probed p FULL JOIN built b ON p.@ = b.@ AND p.n < b.n",
	} {
		fast, slow := strings.ReplaceAll(shape, "@", "word"), strings.ReplaceAll(shape, "@", "number")
		checkSame(t, conn, fast, slow, "pail.batch_rows = 2048", "pail.batch_rows = 300")
	}
}

func TestALateralLimitSortsOnlyLeaders(t *testing.T) {
	conn := open(t, 3)
	const sql = "SELECT s.shop, l.id FROM shops s, LATERAL (SELECT id FROM sales WHERE shop = s.shop ORDER BY price DESC, id LIMIT %s) l"
	fast := fmt.Sprintf(sql, "3")
	checkSame(t, conn, fast, fmt.Sprintf(sql, "(SELECT 3)"), "pail.verify_properties = on")
	if plan := explain(conn, fast); !strings.Contains(plan, "top 3 of each") {
		t.Errorf("all rows are sorted:\n%s", plan)
	}
}

// checkSame holds a query, under each of some settings, to the answer of a slower one.
func checkSame(t *testing.T, conn *sqltest.Conn, fast, slow string, settings ...string) {
	t.Helper()
	want := conn.Must(slow)
	for _, setting := range settings {
		conn.Must("SET " + setting)
		if got := conn.Must(fast); !slices.Equal(got.SortedLines(), want.SortedLines()) {
			t.Errorf("%s\nwith %s gave %.500s\nwant %.500s", fast, setting, got, want)
		}
		conn.Must("RESET ALL")
	}
}
