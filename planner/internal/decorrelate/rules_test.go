package decorrelate_test

import (
	"testing"

	"github.com/pail/pail/internal/rule"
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

func TestFoldSets(t *testing.T) {
	for _, subquery := range []string{
		`(SELECT max(tag) FROM unnest(tags) tag WHERE tag <> labels[1])`,
		`ARRAY(SELECT upper(tag) FROM unnest(tags) WITH ORDINALITY u (tag, n) ORDER BY n DESC)`,
		`EXISTS (SELECT FROM unnest(tags) tag WHERE tag LIKE 'a%')`,
		`labels[1] NOT IN (SELECT unnest(tags))`,
	} {
		plantest.Fires(t, rule.FoldSets, `SELECT `+subquery+` FROM posts`, "!Join")
	}
	for _, subquery := range []string{
		`(SELECT sum(n) FROM generate_series(1, shop) n)`,
		`EXISTS (SELECT FROM unnest('{1,2}'::int[]) n WHERE n = shop)`,
		`(SELECT max(random()) FROM unnest(tags))`,
		`(SELECT mode() WITHIN GROUP (ORDER BY tag) FROM unnest(tags) tag)`,
		`(SELECT count(*) FROM unnest(tags) tag JOIN shops ON name = tag)`,
	} {
		plantest.Declines(t, rule.FoldSets, `SELECT `+subquery+` FROM posts`)
	}
}
