package syntax

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func FuzzMostTokensIsABound(f *testing.F) {
	const list = " 1,2,3,4,5,6,7,8,9 "
	for _, hides := range []string{`E'\''`, `$$'$$`, "-- '\n", "--'\r", `/* ' */`, `/* /* */ ' */`, `"'"`, `'"'`, `'a''b'`, `e'a'` + "\n" + `'\''`, `/*/ ' */`} {
		f.Add("SELECT " + hides + list + hides + list)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if scanned, err := pg.Scan(sql); err == nil && len(scanned.Tokens) > MostTokens(sql) {
			t.Errorf("%q has %d tokens, and the bound is %d", sql, len(scanned.Tokens), MostTokens(sql))
		}
	})
}

func TestALongLiteralIsOneToken(t *testing.T) {
	if got := MostTokens("-- a document\nSELECT '" + strings.Repeat(`{"a": [1, 2]}, `, 1000) + "'"); got != 3 {
		t.Errorf("got %d", got)
	}
}
