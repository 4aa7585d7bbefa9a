package shortcuts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

// listQueries read the array column a of the table @. $1 and $2 are two of its elements, and $3 an array of both.
var listQueries = []string{
	"SELECT a FROM @",
	"SELECT e, n FROM @, unnest(a) WITH ORDINALITY u (e, n)",
	"SELECT cardinality(a), e, f FROM @, unnest(a, $3) u (e, f)",
	"SELECT a[1], e FROM @, unnest(a) e WHERE cardinality(a) % 5 = 2",
	"SELECT a[2], a FROM @ WHERE $1 = ANY (a)",
	"SELECT a IS NULL, cardinality(a), array_length(a, 1), array_upper(a, 1), array_length(a, 2), a[0], a[1], a[3], a[cardinality(a)], a[1][1] FROM @",
	"SELECT $1 = ANY (a), $1 <> ALL (a), $2 < ANY (a), $2 >= ALL (a), NULL = ANY (a), a[2] > ANY (a), a[1] = ALL (a) FROM @",
	"SELECT a && $3, $3 && a, a @> $3, $3 @> a, a <@ $3, $3 <@ a, a @> '{}', a <@ '{}', a @> '{NULL}', a @> ARRAY[$1, $1], a && NULL FROM @",
	"SELECT array_position(a, $1), array_position(a, $2), array_position(a, NULL), array_position(a, a[3]) FROM @",
	"SELECT array_to_string(a, ', '), array_to_string(a, a[1]::text) FROM @",
	"SELECT a[1], count(*) FILTER (WHERE a && $3), sum(cardinality(a)), count(a[2]) FROM @ GROUP BY 1",
	"SELECT a[1], (SELECT count(DISTINCT e) FROM unnest(a) e), EXISTS (SELECT FROM unnest(a) e WHERE e > a[1]) FROM @",
	"SELECT regexp_replace(a[1]::text, '(.)(.)', '\\2\\1') FROM @",
}

// compareLists runs listQueries on each array column of a table, and on a copy in memory, which holds encoded arrays.
// It returns the number of columns that had elements.
func compareLists(t *testing.T, c *sqltest.Conn, table, where string) (compared int) {
	t.Helper()
	for _, column := range c.Run("SELECT * FROM " + table + " LIMIT 0").Columns {
		arrayType := column.TypeName()
		stored := fmt.Sprintf(`(SELECT "%s" AS a FROM %s WHERE %s) s`, column.Name, table, where)
		if !strings.HasSuffix(arrayType, "[]") || c.Run("DROP TABLE IF EXISTS copy; CREATE TEMP TABLE copy AS SELECT a FROM "+stored).Err != nil {
			continue
		}
		common := c.Must("SELECT quote_literal(e) FROM copy, unnest(a) e WHERE e IS NOT NULL GROUP BY e ORDER BY count(*) DESC, e LIMIT 2").Rows
		if len(common) == 0 {
			continue
		}
		cast := "::" + strings.TrimSuffix(arrayType, "[]")
		first, second := *common[0][0]+cast, *common[len(common)-1][0]+cast
		constants := strings.NewReplacer("$1", first, "$2", second, "$3", "ARRAY["+first+", "+second+"]")
		for _, query := range listQueries {
			got := c.Must(constants.Replace(strings.Replace(query, "FROM @", "FROM "+stored, 1)))
			want := c.Must(constants.Replace(strings.Replace(query, "FROM @", "FROM copy", 1)))
			if !slices.Equal(got.SortedLines(), want.SortedLines()) {
				t.Errorf("%s of %s\ngot  %.300s\nwant %.300s", query, stored, got, want)
			}
		}
		compared++
	}
	return compared
}

// Some lists are longer than a batch, some are empty or null, and some columns have no null element.
const listsTable = `CREATE TEMP TABLE made AS SELECT id,
	array_agg(h % 7) FILTER (WHERE n > 0 AND id % 11 > 0) AS ints,
	coalesce(array_agg('tag ' || nullif(h % 9, 0)) FILTER (WHERE n > 0), '{}') AS tags,
	coalesce(array_agg(md5(h::text)) FILTER (WHERE n > 0), '{}') AS distinct_strings,
	array_agg((nullif(h % 5, 0) / 4.0)::numeric(6, 2))::numeric(6, 2)[] AS prices,
	array_agg((h % 3 - 1) * 0.0::float8) AS zeros,
	array_agg(date '2024-01-01' + h % 4) AS days,
	array_agg(nullif(h % 3, 0) = 1) AS flags
FROM generate_series(1, 2500) id, generate_series(0, CASE WHEN id % 1200 = 0 THEN 4500 ELSE id * id % 5 END) n,
	LATERAL (SELECT (id * 7919 + n * n * 31) % 10007 AS h) hashed GROUP BY id`

func TestListsGiveWhatEncodedArraysDo(t *testing.T) {
	t.Parallel()
	c := sqltest.OpenWithCache(t, 0, nestedLake(t)).Connect(t)
	c.Must(listsTable)
	c.Must("CREATE TABLE stored AS SELECT * FROM made ORDER BY id")
	if differing := c.Must("TABLE made EXCEPT TABLE stored"); len(differing.Rows) > 0 {
		t.Fatalf("these rows were not read back: %.300s", differing)
	}
	if n := compareLists(t, c, "stored", "true") + compareLists(t, c, "widened", "true"); n != 8 {
		t.Errorf("compared %d columns", n)
	}
	c.Must("DELETE FROM stored WHERE id % 13 = 1; DELETE FROM made WHERE id % 13 = 1")
	const sparse = "id % 50 < 3 OR id % 50 = 7"
	if got, want := c.Must("SELECT * FROM stored WHERE "+sparse), c.Must("SELECT * FROM made WHERE "+sparse); !slices.Equal(got.SortedLines(), want.SortedLines()) {
		t.Errorf("got  %.300s\nwant %.300s", got, want)
	}
	compareLists(t, c, "stored", sparse)
	compareLists(t, sqltest.Open(t, nestedLake(t)).Connect(t), "widened", "true") // from the column cache
}

func TestListsOfORC(t *testing.T) {
	t.Parallel()
	c := sqltest.OpenWithCache(t, 0, "../../sources/internal/orc/testdata").Connect(t)
	for _, where := range []string{"true", "id % 50 < 3 OR id % 50 = 7", "id > 2100"} {
		got := c.Must(`SELECT id, k - 1, tag, (e).inner.n FROM lists, ROWS FROM (unnest(tags), jsonb_array_elements(items))
			WITH ORDINALITY u (tag, e, k) WHERE ` + where)
		want := c.Must(`SELECT id, k, CASE WHEN n % 5 > 0 THEN 't' || n % 9 END, CASE WHEN n % 701 > 0 AND n % 5 > 0 AND n % 3 > 0 THEN n % 10 END
			FROM generate_series(0, 2999) id, generate_series(0, CASE WHEN id % 1400 = 1 THEN 2500 ELSE id % 4 END - 1) k, LATERAL (SELECT id + k AS n) s
			WHERE id % 7 > 0 AND (` + where + ")")
		if len(want.Rows) == 0 || !slices.Equal(got.SortedLines(), want.SortedLines()) {
			t.Errorf("where %s\ngot  %.300s\nwant %.300s", where, got, want)
		}
		if compareLists(t, c, "lists", where) != 1 {
			t.Error("the tags were not compared")
		}
	}
}
