// Package nestedtest checks that reading parts of a nested column gives what reading it whole does.
package nestedtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

// pathsQuery finds up to 30 paths in a column of the table whole, with one value of each. The first element stands for a list's.
const pathsQuery = `
WITH RECURSIVE found (path, value) AS (
  SELECT ARRAY[]::text[], %[1]s FROM (SELECT %[1]s FROM whole LIMIT 200) some_rows
  UNION ALL
  SELECT path || key, part FROM found, LATERAL (
    SELECT * FROM jsonb_each(CASE jsonb_typeof(value) WHEN 'object' THEN value END)
    UNION ALL SELECT '0', value -> 0 WHERE jsonb_typeof(value) = 'array') parts (key, part)
  WHERE cardinality(path) < 4
)
SELECT quote_literal(path::text), quote_nullable(max(value #>> '{}')), quote_literal(path[2:]::text), path[1] = '0',
  to_jsonb(path), max(value::text)
FROM found WHERE path <> '{}' GROUP BY path ORDER BY cardinality(path), path LIMIT 30`

// Compare takes each member of a table's jsonb columns in many ways, from the table and from a copy that has only whole values.
// It returns how many of the queries read parts.
func Compare(t *testing.T, c *sqltest.Conn, table string) (divided int) {
	t.Helper()
	all := c.Run("SELECT * FROM " + table + " LIMIT 0")
	for _, column := range all.Columns {
		name := `"` + strings.ReplaceAll(column.Name, `"`, `""`) + `"`
		if column.TypeName() != "jsonb" || c.Run("DROP TABLE IF EXISTS whole; CREATE TEMP TABLE whole AS SELECT "+name+" FROM "+table).Err != nil {
			continue
		}
		for _, row := range c.Must(fmt.Sprintf(pathsQuery, name)).Rows {
			for _, query := range append(queries(name, *row[0], *row[1], *row[2], *row[3] == "t"), searches(name, *row[4], row[5])...) {
				sql := strings.ReplaceAll(query, "FROM @", "FROM "+table)
				got, want := c.Run(sql), c.Run(strings.ReplaceAll(query, "FROM @", "FROM whole"))
				if outcome(got) != outcome(want) {
					t.Errorf("%s\ngot  %.300s\nwant %.300s", sql, outcome(got), outcome(want))
				}
				if facts, err := c.Facts(sql); err == nil && strings.ContainsAny(strings.Join(facts.Reads, ""), ".{") {
					divided++
				}
			}
		}
	}
	return divided
}

// outcome has only the code of an error, as which row fails first is left to chance.
func outcome(r sqltest.Result) string {
	if r.Err != nil {
		return string(r.Err.Code)
	}
	return r.Header() + strings.Join(r.SortedLines(), " ")
}

// queries have @ in place of their table.
func queries(column, path, value, inElement string, isList bool) (all []string) {
	text, value := fmt.Sprintf("(%s #>> %s)", column, path), strings.ReplaceAll(value, "@", "")
	for _, to := range []string{"text", "int2", "int8", "numeric", "float4", "float8", "bool", "date", "timestamptz"} {
		all = append(all, fmt.Sprintf("SELECT %s::%s FROM @", text, to))
	}
	all = append(all,
		fmt.Sprintf("SELECT %[1]s #> %[2]s, %[1]s IS NULL, jsonb_typeof(%[1]s), %[1]s ? 'a', %[1]s ->> 'absent' FROM @", column, path),
		fmt.Sprintf("SELECT %s, %s FROM @ WHERE %[1]s = %[3]s", text, column, value),
		fmt.Sprintf("SELECT count(*) FROM @ WHERE %s::int8 >= %s::int8", text, value),
		fmt.Sprintf("SELECT count(*) FROM @ WHERE %s IS NULL", text),
		fmt.Sprintf("SELECT count(*), count(*) FILTER (WHERE %s IS NOT NULL) FROM @", column),
		fmt.Sprintf("SELECT %s FROM (SELECT DISTINCT %s FROM @) d", text, column),
		fmt.Sprintf("SELECT n, %s FROM (VALUES (1), (2)) v (n) LEFT JOIN (SELECT %s, 1 AS m FROM @) s ON n = m", text, column),
		fmt.Sprintf("SELECT jsonb_array_length(%s #> %s) FROM @", column, path),
	)
	if isList {
		all = append(all,
			fmt.Sprintf("SELECT n, e #>> %s FROM @, jsonb_array_elements(%s) WITH ORDINALITY AS u (e, n)", inElement, column),
			fmt.Sprintf("SELECT e #> %s, e ->> 'a' FROM @, jsonb_array_elements(%s) e", inElement, column),
			fmt.Sprintf("SELECT r.* FROM @, jsonb_to_recordset(%s) AS r (a text, absent int)", column),
			fmt.Sprintf("SELECT r.* FROM @, jsonb_to_recordset(%s) AS r (a text)", column),
			fmt.Sprintf("SELECT r.* FROM @, ROWS FROM (jsonb_to_recordset(%[1]s) AS (a int8), generate_series(1, 2)) WITH ORDINALITY r WHERE NOT %[1]s @> '[null]'", column),
			fmt.Sprintf("SELECT count(*) FROM @, jsonb_to_recordset(%[1]s) AS r (a int2) WHERE NOT %[1]s @> '[null]'", column),
			fmt.Sprintf("SELECT jsonb_array_length(%[1]s), %[1]s -> 0 #>> %[2]s, %[1]s -> -2 #>> %[2]s, %[1]s -> 2 ->> 'a' FROM @", column, inElement),
			fmt.Sprintf("SELECT count(*) FROM @, jsonb_array_elements(%s)", column),
			fmt.Sprintf("SELECT (SELECT max(e #>> %s) FROM jsonb_array_elements(%s) e) FROM @", inElement, column),
			fmt.Sprintf("SELECT ARRAY(SELECT e ->> 'a' FROM jsonb_array_elements(%s) e ORDER BY e) FROM @", column),
			fmt.Sprintf("SELECT (SELECT max(a) FROM jsonb_to_recordset(%[1]s) AS r (a text)) FROM @ WHERE NOT %[1]s @> '[null]'", column),
		)
	}
	return all
}

// searches look for a JSON value at a path, which is a JSON list of keys in which "0" stands for an element.
func searches(column, path string, value *string) []string {
	var keys []string
	if err := json.Unmarshal([]byte(path), &keys); err != nil || value == nil || strings.ContainsAny(path+*value, "@'") {
		return nil
	}
	around, steps := *value, ""
	for _, key := range slices.Backward(keys) {
		if quoted, _ := json.Marshal(key); key == "0" {
			around, steps = "["+around+"]", " -> 0"+steps
		} else {
			around, steps = "{"+string(quoted)+":"+around+"}", " -> '"+key+"'"+steps
		}
	}
	contains, equals := column+" @> '"+around+"'", column+steps+" = '"+*value+"'"
	return []string{
		"SELECT count(*) FROM @ WHERE " + contains,
		"SELECT count(*) FROM @ WHERE " + equals,
		fmt.Sprintf("SELECT count(*) FILTER (WHERE %[1]s OR %[2]s), count(%[1]s), count(*) FILTER (WHERE NOT %[2]s) FROM @", contains, equals),
	}
}
