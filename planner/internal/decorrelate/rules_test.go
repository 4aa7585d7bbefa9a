package decorrelate_test

import (
	"testing"

	"github.com/pail/pail/planner/internal/plantest"
)

func TestEachSubqueryBecomesAJoinOrRunsOnce(t *testing.T) {
	for condition, text := range map[string]string{
		`EXISTS (SELECT FROM shops WHERE shop = s.shop)`:                            "Semi Join",
		`NOT EXISTS (SELECT FROM shops WHERE shop = s.shop)`:                        "Anti Join",
		`shop NOT IN (SELECT shop FROM shops)`:                                      "Mark Join", // an anti join would ignore nulls
		`units = (SELECT region FROM shops WHERE shop = s.shop)`:                    "Single Join",
		`units = (SELECT max(region) FROM shops WHERE shop = s.shop)`:               "!Single Join",
		`units = (SELECT max(region) FROM shops)`:                                   "!Join",
		`units = (SELECT region FROM shops WHERE shop > s.shop ORDER BY 1 LIMIT 1)`: "Window",
	} {
		plantest.Has(t, `SELECT id FROM sales s WHERE `+condition, text)
	}
}
