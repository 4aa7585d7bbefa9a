package cases

import (
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

func TestOnlyTrueCasesPass(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	for text, passes := range map[string]bool{
		"# why\nquery\nVALUES (2), (1)\n----\ncolumn1:int4\n1\n2":        true,
		"query ordered\nVALUES (2), (1)\n----\ncolumn1:int4\n1\n2":       false,
		"query\nSELECT 1 AS a\n----\na:int8\n1":                          false,
		"query\nSELECT 1 AS a\n----\na:int4":                             false,
		"query\nSELECT '' AS a, NULL AS b\n----\na:text|b:text\n\\e|\\N": true,
		"query\nSELECT 0.1::float8 + 0.2 AS a\n----\na:float8\n0.3":      true,
		"query\nSELECT 1::float8 AS a\n----\na:float8\n1.0":              false,
		"query\nSELECT 1::float8 AS a\n----\na:float8\nInfinity":         false,
		"statement SET\nSET TimeZone = 'UTC'":                            true,
		"statement SELECT 2\nSELECT 1":                                   false,
		"statement\nSELECT 1 / 0":                                        false,
		"error 22 zero\nSELECT 1 / 0":                                    true,
		"error 22 overflow\nSELECT 1 / 0":                                false,
		"error 22012\nSELECT 1":                                          false,
		"plan scans=0 shuffles<=1 declined=none\nSELECT 1":               true,
		"plan scans>=1\nSELECT 1":                                        false,
		"plan scnas=0\nSELECT 1":                                         false,
		"metrics pail_queries_total:ok=1\nSELECT 1":                      true,
		"metrics pail_queries_total:error=1\nSELECT 1":                   false,
		"qurey\nSELECT 1":                                                false,
	} {
		if err := parse(text)[0].check(conn); (err == nil) != passes {
			t.Errorf("%s\npasses: want %t, got %v", text, passes, err)
		}
	}
}
