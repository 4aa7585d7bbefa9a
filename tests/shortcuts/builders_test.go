package shortcuts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

// edgeValues has some values of each type that JSON, arrays and rows are built from in a way of its own.
var edgeValues = map[string][]string{
	"int8":        {"0", "-9223372036854775808", "7"},
	"numeric":     {"1.500", "NaN", "1e-30", "-Infinity"},
	"float8":      {"1e300", "-0", "NaN", "0.1"},
	"float4":      {"1.1", "Infinity", "1e-7"},
	"text":        {"", `a"b\ é`, "a line that is longer than a word\n"},
	"char(4)":     {"ab", "abcd"},
	"bool":        {"t", "f"},
	"date":        {"0044-03-15 BC", "infinity"},
	"timestamp":   {"2020-01-01 01:02:03.5", "-infinity"},
	"timestamptz": {"1900-01-01", "2020-07-01"},
	"json":        {`{"b": 1,  "a":2, "a":3}`, "null", `"\u0000"`},
	"jsonb":       {`{"z": [1, 2.0]}`, "null"},
	"int4[]":      {"{}", "[0:1]={3,NULL}"},
}

// A batch of one row is left to the general way.
func TestValuesBuiltFromColumnsEqualThoseBuiltByRow(t *testing.T) {
	server := sqltest.Open(t, "")
	batched, byRow := server.Connect(t), server.Connect(t, "pail.batch_rows=1")
	expressions := []string{"ARRAY[v, v]", "row_to_json(ROW(v, k))", "least(v, NULL, w)", "greatest(v, w)"}
	for _, form := range []string{"json", "jsonb"} {
		for _, call := range []string{"to_@(v)", "to_@(ROW(k, ROW(v)))", "@_build_array(v, NULL, k)", `@_build_object('bb', v, 'a', k, 'bb', 1, 'c"', w)`} {
			expressions = append(expressions, strings.ReplaceAll(call, "@", form))
		}
	}
	failures := 0
	for name, values := range edgeValues {
		table := fmt.Sprintf("SELECT k, v::%s FROM unnest(ARRAY[NULL, '%s']) WITH ORDINALITY u(v, k)", name, strings.Join(values, "', '"))
		for _, expression := range expressions {
			sql := fmt.Sprintf("WITH x AS MATERIALIZED (%s) SELECT k, %s FROM x, (SELECT v AS w FROM x) y", table, expression)
			got, want := batched.Run(sql), byRow.Run(sql)
			if fmt.Sprint(got.Err) != fmt.Sprint(want.Err) || got.Err == nil && !slices.Equal(got.SortedLines(), want.SortedLines()) {
				t.Errorf("%s\ngave %s\nwant %s", sql, got, want)
			}
			if want.Err != nil {
				failures++
			}
		}
	}
	// json has no order, and jsonb cannot hold its \u0000.
	if failures != 6 {
		t.Errorf("%d queries failed", failures)
	}
}
