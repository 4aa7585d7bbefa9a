package shortcuts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

// checkTwins requires two queries to give the same rows, or the same error.
func checkTwins(t *testing.T, conn *sqltest.Conn, fast, slow string) (failed bool) {
	t.Helper()
	got, want := conn.Run(fast), conn.Run(slow)
	sameRows := got.Header() == want.Header() && slices.Equal(got.SortedLines(), want.SortedLines())
	if fmt.Sprint(got.Err) != fmt.Sprint(want.Err) || got.Err == nil && !sameRows {
		t.Errorf("%.900s\ngave %.500s\nwant %.500s", fast, got, want)
	}
	return got.Err != nil
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawDocument(random *rand.Rand, depth int) string {
	if random.IntN(300) == 0 {
		return pick(random, `"\u0000"`, `"\ud83d"`, "1e999999", "01", "tru", `"\x"`, "[1,]", `{"a" 1}`, `"open`, "")
	}
	if depth == 0 || random.IntN(depth*3) == 0 {
		return pick(random, "null", "true", "0", "-0.0", "-0.5", "1.50", "1E2",
			`""`, `"null"`, `"a longer é \"string\" \u00e9"`, "[]", `[{"a": 1}]`)
	}
	var members []string
	for range random.IntN(5) {
		members = append(members, pick(random, `"a":`, `"a" : `, `"b":`, `"\u0061":`, `"0":`)+drawDocument(random, depth-1))
	}
	return pick(random, "{", " { ") + strings.Join(members, ",") + "}"
}

// A field is found in the text, unless a fence makes the whole document first.
func TestFieldsOfJSONTextEqualThoseOfItsDocument(t *testing.T) {
	conn, random, failures := sqltest.Open(t, "").Connect(t), rand.New(rand.NewPCG(1, 1)), 0
	const rounds = 300
	for range rounds {
		rows := "(0, NULL)"
		for k := range 6 {
			rows += fmt.Sprintf(", (%d, '%s')", k+1, drawDocument(random, 3))
		}
		fields := `k, (doc -> 'a')::text, doc ->> 'a', doc -> 'a' ->> 'b', doc #>> '{b,a}', (doc #> '{a,0}')::text, doc -> 'a' -> 0 ->> 'a',
			CASE WHEN k % 2 = 0 THEN doc ->> '0' END, jsonb_extract_path_text(doc, 'a', 'a')`
		slow := strings.ReplaceAll(fields, "doc", "coalesce(t::jsonb, CASE WHEN k < 0 THEN jsonb '1' END)")
		fast := strings.ReplaceAll(fields, "doc", "t::jsonb")
		from := " FROM (SELECT * FROM (VALUES " + rows + ") v(k, t) OFFSET 0) v"
		name := func(list string) string {
			return "SELECT * FROM (SELECT " + list + from + ") s(a, b, c, d, e, f, g, h, i)"
		}
		if checkTwins(t, conn, name(fast), name(slow)) {
			failures++
		}
		checkTwins(t, conn, strings.ReplaceAll(name(fast), "jsonb", "json"), strings.ReplaceAll(name(slow), "jsonb", "json"))
	}
	if failures == 0 || failures > rounds/2 {
		t.Errorf("%d of %d rounds had a bad document", failures, rounds)
	}
}

func TestKeysAndArgumentsParseADocumentOnce(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	const sql = `SELECT t::jsonb ->> 'k', sum((t::jsonb ->> 'n')::int) %s
		FROM (VALUES ('{"k": 1, "n": 2}', true), ('{"k": 1, "n": "%s"}', false)) v(t, wanted) GROUP BY 1`
	gathered, filtered := fmt.Sprintf(sql, "", "3"), fmt.Sprintf(sql, "FILTER (WHERE wanted)", "x")
	if got := conn.Must(gathered).Lines(); !slices.Equal(got, []string{"1|5"}) || !strings.Contains(explain(conn, gathered), "sum(field)") {
		t.Errorf("got %s from\n%s", got, explain(conn, gathered))
	}
	if got := conn.Must(filtered).Lines(); !slices.Equal(got, []string{"1|2"}) {
		t.Errorf("got %s", got)
	}
}

func TestADocumentIsBuiltOnlyIfItIsNeededWhole(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	const from = ` FROM (SELECT t, k, t::jsonb AS j FROM (SELECT k, '{"a": ' || k % 2 || ', "b": [' || k || ']}' AS t
		FROM generate_series(1, 9) k OFFSET 0) v @) s`
	for sql, inlined := range map[string]bool{
		"SELECT j ->> 'a', j -> 'b' ->> 0, t" + from:                         true,
		"SELECT j ->> 'a', sum((j -> 'b' -> 0)::int)" + from + " GROUP BY 1": true,
		"SELECT j ->> 'a', max(j::text)" + from + " GROUP BY 1":              false,
		"SELECT j, max(j ->> 'a')" + from + " GROUP BY 1":                    false,
		"SELECT string_agg(j ->> 'a', '' ORDER BY j)" + from:                 false,
		"SELECT j ->> 'a', j" + from:                                         false,
		"SELECT j ->> chr(96 + k), j ->> 'a'" + from:                         false,
	} {
		checkAnswer(t, conn, sql)
		if plan := explain(conn, unfenced(sql)); strings.Contains(plan, "t::jsonb ->") != inlined {
			t.Errorf("%s: want inlined %t, got\n%s", sql, inlined, plan)
		}
	}
}

// A sum is factored out unless something stands between it and its operation.
func TestFactoredSumsEqualPlainOnes(t *testing.T) {
	conn, random, failures := open(t, 2), rand.New(rand.NewPCG(1, 1)), 0
	for range 50 {
		x := pick(random, "units", "units::int2", "id::int8", "price", "(item - 20)", "nullif(part, 3)")
		filter, keys := pick(random, "", "", " FILTER (WHERE shop > 100)", " FILTER (WHERE id < 0)"), pick(random, "", " GROUP BY part")
		var fast, slow []string
		for k := range 4 {
			c := pick(random, "1", "-7", "3::int2", "0", "1.25", "32760::int2", "2147483640", "4611686018427387904")
			if k < 3 {
				c = pick(random, "1", "-7", "0", "20000")
			}
			aggregate := pick(random, "sum", "sum", "avg")
			term := fmt.Sprintf(pick(random, "%s + %s", "%s - %s", "%[2]s - %[1]s", "%s * %s"), x, c)
			fast = append(fast, fmt.Sprintf("%s(%s)%s", aggregate, term, filter))
			slow = append(slow, fmt.Sprintf("%s(CASE WHEN id >= 0 THEN %s END)%s", aggregate, term, filter))
		}
		sql := "SELECT " + strings.Join(fast, ", ") + " FROM sales" + keys
		if checkTwins(t, conn, sql, "SELECT "+strings.Join(slow, ", ")+" FROM sales"+keys) {
			failures++
		}
	}
	if failures == 0 {
		t.Error("nothing overflowed")
	}
	for operand, factored := range map[string]bool{"units": true, "price": true, "weight": false, "price * price": false} {
		plan := explain(conn, strings.ReplaceAll("SELECT sum(x + 1), sum(x + 2), avg(x - 3) FROM sales", "x", operand))
		if strings.Contains(plan, "count(") != factored {
			t.Errorf("%s: want factored %t, got\n%s", operand, factored, plan)
		}
	}
}

// Each twin differs in what rules the fast way out: a type that must be sorted, or a second column.
func TestSelectionsAndRememberedResultsEqualPlainOnes(t *testing.T) {
	conn := open(t, 2)
	for _, order := range []string{"", " DESC"} {
		for _, x := range []string{"units", "id", "shop * 1000003", "9223372036854775807 - item / 39"} {
			const sql = `SELECT part, (mode() WITHIN GROUP (ORDER BY %[1]s))::int8, (percentile_disc(0.3) WITHIN GROUP (ORDER BY %[1]s))::int8,
				(percentile_disc('{1,0.5,NULL,0.5,0,0.9}'::float8[]) WITHIN GROUP (ORDER BY %[1]s))::int8[] FROM sales WHERE id %% 4 = 0 GROUP BY 1`
			checkTwins(t, conn, fmt.Sprintf(sql, x+order), fmt.Sprintf(sql, "("+x+")::numeric"+order))
		}
		const decimals = `SELECT item, mode() WITHIN GROUP (ORDER BY %s), percentile_disc(0.97) WITHIN GROUP (ORDER BY %[1]s)
			FROM sales WHERE id < 9000 GROUP BY 1`
		const price = "(CASE WHEN id % 997 < item THEN 'NaN' ELSE price END)::numeric(9, 2)"
		checkTwins(t, conn, fmt.Sprintf(decimals, price+order), fmt.Sprintf(decimals, "("+price+" + 0)"+order))
		const modes = "SELECT shop, (mode() WITHIN GROUP (ORDER BY %s))::text FROM sales WHERE id %% 4 = 0 GROUP BY 1"
		checkTwins(t, conn, fmt.Sprintf(modes, "note"+order), fmt.Sprintf(modes, "note::bpchar"+order))
		const continuous = "SELECT item, %s AS p FROM sales GROUP BY 1"
		within := " WITHIN GROUP (ORDER BY price::float8" + order + ")"
		checkTwins(t, conn, fmt.Sprintf(continuous, "percentile_cont(ARRAY[0.9, 0.123])"+within),
			fmt.Sprintf(continuous, "ARRAY[percentile_cont(0.9)"+within+", percentile_cont(0.123)"+within+"]"))
	}
	const repeated = `SELECT id, regexp_replace(%s, '(\d)(\d*)$', '\2\1'), coalesce(md5(%[1]s), '-')
		FROM (SELECT id, CASE WHEN part < 9 THEN right(note, 2) ELSE note || id END AS s FROM sales WHERE id %% 3 = 0 OFFSET 0) s`
	checkTwins(t, conn, fmt.Sprintf(repeated, "s"), fmt.Sprintf(repeated, "left(s, id + 99)"))

	conn.Must("SET TimeZone = 'America/New_York'")
	const moments = `SELECT id, to_char(timestamptz '1999-01-01' + (id * 7919 %% 5000) * interval '13 hours 7 seconds', %s) FROM sales WHERE id < 9000`
	for _, template := range []string{"'YYYY-MM'", "'FMDay DDth HH24:MI:SS TZ'", "'Mon HH12 DD'", "'FX'", "'SS'"} {
		// A template that changes from row to row is parsed anew, and remembers nothing.
		checkTwins(t, conn, fmt.Sprintf(moments, template), fmt.Sprintf(moments, template+` || repeat('""', id % 2)`))
	}

	var list []string
	for n := range 200 {
		list = append(list, fmt.Sprintf("'a long shared prefix %d'", n*n%1200))
	}
	const in = "SELECT id FROM sales WHERE id < 5000 AND note || left('', id) "
	checkTwins(t, conn, in+"IN ("+strings.Join(list, ", ")+")", in+"IN (VALUES ("+strings.Join(list, "), (")+"))")
	for _, filter := range []string{"", "id % 3 = 0 AND"} {
		in := "SELECT id FROM sales WHERE " + filter + " id * 7 % 1000 - 500 "
		checkTwins(t, conn, in+"IN (-70, -7, 0, 56, 57)", in+"IN (VALUES (-70), (-7), (0), (56), (57))")
	}
}

// Each call has a faster way for constant arguments, or for a type with no modifier, which its twin rules out.
func TestLoopsOfTheirOwnEqualTheGeneralOnes(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	const sql = `SELECT id, (%s)::text AS result FROM (SELECT id, id / 7::float8 - 20 AS f, timestamp '1969-12-20' + id * interval '97 minutes' AS at,
		make_interval(id / 2999, 0, 0, id - 99, 0, 0, id * 0.37) AS span, left('', id) AS nothing FROM generate_series(0, 2999) id OFFSET 0) t`
	for fast, slow := range map[string]string{
		"width_bucket(f, 0.3, 100, 7)":         "width_bucket(f, 0.3, 100, 7 + id * 0)",
		"extract(epoch FROM span)":             "pg_catalog.extract('epoch' || nothing, span)",
		"date_part('epoch', span)":             "date_part('epoch' || nothing, span)",
		"date_part('week', at)":                "date_part('week' || nothing, at)",
		"extract(day FROM at)":                 "pg_catalog.extract('day' || nothing, at)",
		"format('%s-%s%%', nullif(id, 3), at)": "format('%1$s-%2$s%%', nullif(id, 3), at)",
		"at::text::timestamp":                  "at::text::timestamp(6)",
		"(id * 20)::text::int2":                "('{' || id * 20 || '}')::int2[]",
	} {
		checkTwins(t, conn, fmt.Sprintf(sql, fast), fmt.Sprintf(sql, slow))
	}
}

// An expression of a dictionary's strings gives a dictionary whose entries are computed as rows come to need them.
func TestStringsComputedOnceForEachEntryServeAsKeys(t *testing.T) {
	conn := open(t, 3)
	conn.Must("CREATE TABLE labels AS SELECT id, 'label ' || id / 200 % 50 AS label FROM generate_series(0, 39999) id")
	conn.Must("SET pail.batch_rows = 100")
	for sql, want := range map[string]string{
		"SELECT count(*), min(n), max(n) FROM (SELECT upper(label), id % 10000, count(*) n FROM labels GROUP BY 1, 2) g":    "10000|4|4",
		"SELECT count(DISTINCT u), count(*) FROM (SELECT upper(label) u FROM labels ORDER BY id DESC OFFSET 1) s":           "50|39999",
		"SELECT count(*) FROM (SELECT upper(label) u FROM labels) l JOIN (VALUES ('LABEL 7'), ('LABEL 49')) v(u) USING (u)": "1600",
		"SELECT count(*) FROM labels a JOIN labels b ON upper(a.label) = upper(b.label) AND a.id = b.id + 10000":            "30000",
	} {
		if got := conn.Must(sql).Lines(); len(got) != 1 || got[0] != want {
			t.Errorf("%s\ngave %s, want %s", sql, got, want)
		}
	}
}

func TestLabelsEqualTheSameStringsComputed(t *testing.T) {
	conn, random := open(t, 3), rand.New(rand.NewPCG(1, 3))
	for range 12 {
		label := "CASE"
		for range 1 + random.IntN(3) {
			label += " WHEN " + pick(random, "price < 20", "units IS NULL", "id < 30000", "shop > item", "100 / (id - 70000) > 9") +
				" THEN " + pick(random, "'low'@", "'high'@", "''@", "NULL")
		}
		label += pick(random, " END", " ELSE 'low'@ END")
		for _, sql := range []string{
			"SELECT %s AS c, count(*), max(id) FROM sales GROUP BY 1",
			"SELECT upper(c) AS c, id FROM (SELECT id, %s AS c FROM sales WHERE units <> 7) s ORDER BY s.c DESC, id LIMIT 50",
		} {
			sql = fmt.Sprintf(sql, label)
			checkTwins(t, conn, strings.ReplaceAll(sql, "@", ""), strings.ReplaceAll(sql, "@", " || left(id::text, 0)"))
		}
	}
}

// In the slow query the bound differs from row to row, if only in its trailing zeros.
func TestABoundWithMorePlacesComparesAsItDoesForEachRow(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	conn.Must("CREATE TABLE cents AS SELECT n, (nullif(n, 7) / 100.0)::numeric(9, 2) AS c FROM generate_series(-20, 20) n")
	for _, bound := range strings.Fields("0.05 0.0500 0.051 -0.051 0.001 -0.001 0.0999999999999999999999 -0.2000000000000000000001 1e30 NaN -Infinity") {
		const tests = "SELECT n, c < %[1]s, c <= %[1]s, c = %[1]s, c <> %[1]s, %[1]s < c, %[1]s <= c, c IS DISTINCT FROM %[1]s FROM cents"
		constant := fmt.Sprintf("(SELECT '%s'::numeric + min(c - c) FROM cents)", bound)
		checkTwins(t, conn, fmt.Sprintf(tests, constant), fmt.Sprintf(tests, fmt.Sprintf("('%s'::numeric + round(0, n %% 2))", bound)))
	}
}
