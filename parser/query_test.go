package parser_test

import (
	"strings"
	"testing"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

func mustQuery(t *testing.T, sql string) *plan.Query {
	t.Helper()
	bound, _, err := bind(environment(), sql)
	s, ok := bound.(*statement.Select)
	if !ok {
		t.Fatalf("%.200s: got %T, %v", sql, bound, err)
	}
	if faults := faultsOf(s.Query); faults != nil {
		t.Errorf("%.200s: %v", sql, faults)
	}
	return s.Query
}

func describe(q *plan.Query) string {
	var columns []string
	for i, c := range q.Output {
		columns = append(columns, q.Names[i]+" "+c.Type.FullName())
	}
	return strings.Join(columns, ", ")
}

func TestNamesAndTypes(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT 1, 'a', 2147483648, -2147483648, 1e3`:                                                                   "?column? integer, ?column? text, ?column? bigint, ?column? integer, ?column? numeric",
		`SELECT price, price::numeric, (price + 1)::int, coalesce(price, 0) FROM t`:                                     "price numeric(9,2), price numeric, int4 integer, coalesce numeric",
		`SELECT (SELECT max(id) FROM t), EXISTS (SELECT), CASE WHEN true THEN 1 END`:                                    "max integer, exists boolean, case integer",
		`SELECT * FROM t JOIN u USING (id)`:                                                                             "id bigint, name text, price numeric(9,2), day date, tags integer[], code character varying(3)",
		`SELECT j.id FROM (u a FULL JOIN u b USING (id)) j`:                                                             "id bigint",
		`SELECT lake.public.t.id, tags[1], tags[:2] FROM t`:                                                             "id integer, tags integer, tags integer[]",
		`SELECT userid FROM (SELECT * FROM f) s`:                                                                        "userid bigint",
		`SELECT 'a' x, 'a' y GROUP BY 1, 2`:                                                                             "x text, y text",
		`SELECT * FROM v`:                                                                                               "next integer, name text",
		`SELECT * FROM read_csv('a', skip => 2)`:                                                                        "csv[{location=a}={skip=2}] text",
		`SELECT (u).*, u FROM t LEFT JOIN u ON false`:                                                                   "id bigint, code character varying(3), u record",
		`SELECT NULL UNION SELECT 1 UNION ALL SELECT 2.5 ORDER BY 1`:                                                    "?column? numeric",
		`VALUES (1, NULL), (2.5, 'a') ORDER BY column1 + 1`:                                                             "column1 numeric, column2 text",
		`SELECT id + 1 AS k, count(*) FROM t GROUP BY k ORDER BY id + 1, sum(price)`:                                    "k integer, count bigint",
		`SELECT grouping(id), (SELECT t.id) FROM t GROUP BY ROLLUP (id, name)`:                                          "grouping integer, id integer",
		`SELECT (SELECT t.id + 1) FROM t GROUP BY (SELECT t.id + 1)`:                                                    "?column? integer",
		`SELECT (SELECT code FROM u WHERE id = max(t.id)) FROM t`:                                                       "code character varying(3)",
		`SELECT DISTINCT ON (name) id FROM t ORDER BY name, day DESC`:                                                   "id integer",
		`SELECT sum(count(*)) OVER (ORDER BY day RANGE '1 day' PRECEDING) FROM t GROUP BY day`:                          "sum numeric",
		`SELECT rank() OVER (w ORDER BY id) FROM t WINDOW w AS (PARTITION BY id % 2)`:                                   "rank bigint",
		`SELECT s.* FROM t, LATERAL (SELECT t.id, t.id) s`:                                                              "id integer, id integer",
		`SELECT * FROM abs(-1) WITH ORDINALITY a`:                                                                       "a integer, ordinality bigint",
		`SELECT (id, name) < (1, 'a') a, (id, 1) = (SELECT 1, 2) b, (SELECT 1) BETWEEN SYMMETRIC 2 AND id + 1 c FROM t`: "a boolean, b boolean, c boolean",
		`SELECT id FROM t TABLESAMPLE BERNOULLI (5) REPEATABLE (1)`:                                                     "id integer",
		`WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SEARCH BREADTH FIRST BY n SET s TABLE r`:       "n integer, s record",
		`WITH RECURSIVE a AS (TABLE b), b(x) AS (VALUES (1)) TABLE a`:                                                   "x integer",
	} {
		if got := describe(mustQuery(t, sql)); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

// A caret marks the position of each error that has one.
func TestErrors(t *testing.T) {
	for marked, want := range map[string]sqlerr.Code{
		`SELECT 'é'; SELECT 1 ^1`:                                     sqlerr.SyntaxError,
		`SELECT 'é'; SELECT ^nope FROM t`:                             sqlerr.UndefinedColumn,
		`SELECT ^"userid" FROM f`:                                     sqlerr.UndefinedColumn,
		`SELECT 1 FROM ^missing`:                                      sqlerr.UndefinedTable,
		`SELECT 1 FROM ^broken`:                                       sqlerr.UndefinedColumn,
		`SELECT 1 FROM ^loop`:                                         sqlerr.InvalidObjectDefinition,
		`SELECT ^id FROM t, u`:                                        sqlerr.AmbiguousColumn,
		`SELECT 1 FROM t, t`:                                          sqlerr.DuplicateAlias,
		`SELECT 1 FROM t, (SELECT ^t.id) s`:                           sqlerr.UndefinedTable,
		`SELECT 1 FROM t RIGHT JOIN LATERAL (SELECT ^t.id) s ON true`: sqlerr.InvalidColumnReference,
		`SELECT name ^+ 1 FROM t`:                                     sqlerr.UndefinedFunction,
		`SELECT '1' ^+ '2'`:                                           sqlerr.AmbiguousFunction,
		`SELECT id = ^'x' FROM t`:                                     sqlerr.InvalidTextRepresentation,
		`SELECT day^::int FROM t`:                                     sqlerr.CannotCoerce,
		`SELECT ^"$field"(1, 2)`:                                      sqlerr.UndefinedFunction,
		`SELECT 1 FROM t WHERE ^id + 1`:                               sqlerr.DatatypeMismatch,
		`SELECT ^name FROM t GROUP BY id`:                             sqlerr.GroupingError,
		`SELECT (SELECT ^t.name) FROM t GROUP BY id`:                  sqlerr.GroupingError,
		`SELECT ^id, (SELECT max(t.id)) FROM t`:                       sqlerr.GroupingError,
		`SELECT 1 FROM t WHERE ^count(*) > 1`:                         sqlerr.GroupingError,
		`SELECT max(^count(*)) FROM t`:                                sqlerr.GroupingError,
		`SELECT 1 FROM t WHERE ^rank() OVER () = 1`:                   sqlerr.WindowingError,
		`SELECT DISTINCT id FROM t ORDER BY ^name`:                    sqlerr.InvalidColumnReference,
		`SELECT id FROM t LIMIT ^id`:                                  sqlerr.InvalidColumnReference,
		`SELECT NULL UNION SELECT NULL UNION SELECT ^1`:               sqlerr.DatatypeMismatch,
		`SELECT $2::int`:                                              sqlerr.IndeterminateDatatype,
		`SELECT 1 + 1 UNION SELECT 2 ORDER BY ^1 + 1`:                 sqlerr.FeatureNotSupported,
		`SELECT 1 FROM t FOR UPDATE`:                                  sqlerr.FeatureNotSupported,
		`INSERT INTO u SELECT ^name FROM t`:                           sqlerr.DatatypeMismatch,
		`EXECUTE p`:                                                   sqlerr.SyntaxError,
		`EXECUTE q`:                                                   sqlerr.InvalidSQLStatementName,
		`WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT (SELECT n FROM ^r)) TABLE r`: sqlerr.InvalidRecursion,
		`WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT ^max(n) FROM r) TABLE r`:     sqlerr.InvalidRecursion,
		`WITH RECURSIVE ^a AS (TABLE b), b AS (TABLE a) TABLE a`:                    sqlerr.FeatureNotSupported,
	} {
		_, _, err := bind(environment(), strings.Replace(marked, "^", "", 1))
		if !sqlerr.Is(err, want) {
			t.Errorf("%s: got %v, want %s", marked, err, want)
		} else if got := sqlerr.From(err).Position; got != strings.Index(marked, "^")+1 {
			t.Errorf("%s: got position %d", marked, got)
		}
	}
}

func TestParametersTakeTheTypesThatTheyMeet(t *testing.T) {
	_, inferred, err := bind(environment(), `SELECT $1 FROM t WHERE ($2 IS NULL OR price > $2) AND name = ANY ($3) LIMIT $4`)
	var names []string
	for _, p := range inferred {
		names = append(names, p.FullName())
	}
	if got := strings.Join(names, " "); got != "text numeric text[] bigint" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestEqualAggregatesShareAColumn(t *testing.T) {
	root := mustQuery(t, `SELECT sum(id) + 1, sum(t.id), sum(id) FILTER (WHERE id > 0) FROM t`).Root
	if calls := root.(*plan.Project).Input.(*plan.Aggregate).Calls; len(calls) != 2 {
		t.Errorf("got %d calls, want 2", len(calls))
	}
}

func TestMixedIntegersCompareWithoutACast(t *testing.T) {
	root := mustQuery(t, `SELECT * FROM t WHERE id = ANY (ARRAY[1, 5000000000])`).Root
	if _, ok := root.(*plan.Filter).Conditions[0].(*plan.In).Arg.(*plan.Column); !ok {
		t.Error("the column was cast")
	}
}
