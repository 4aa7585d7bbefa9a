package nested_test

import (
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/planner/internal/plantest"
)

func TestReadNestedParts(t *testing.T) {
	plantest.Fires(t, rule.ReadNestedParts, `SELECT context ->> 'os' FROM sales`, "Columns: context.os\n")
	plantest.Fires(t, rule.ReadNestedParts, `SELECT id FROM sales WHERE (context ->> 'version')::int = 3`, "context.version")
	plantest.Fires(t, rule.ReadNestedParts, `SELECT context -> 'os' FROM sales`, "Columns: context{os}\n")
	plantest.Declines(t, rule.ReadNestedParts, `SELECT context FROM sales`)
	plantest.Declines(t, rule.ReadNestedParts, `SELECT context ->> note FROM sales`)
}

func TestReduceLists(t *testing.T) {
	plantest.Fires(t, rule.ReduceLists, `SELECT shop, sum(cardinality(tags)) FROM posts GROUP BY 1`, "Lists: tags")
	plantest.Fires(t, rule.ReduceLists, `SELECT count(*) FILTER (WHERE tags && '{a}') FROM posts`, "Lists: tags")
	plantest.Declines(t, rule.ReduceLists, `SELECT max(tags[1 / shop]) FILTER (WHERE shop <> 0) FROM posts`)
	plantest.Declines(t, rule.ReduceLists, `SELECT max(tags[region]) FROM posts JOIN shops USING (shop)`)
}
