package joinorder_test

import (
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/planner/internal/plantest"
)

func TestOrderJoins(t *testing.T) {
	// The smaller side is built, which EXPLAIN shows second.
	plantest.Fires(t, rule.OrderJoins, `SELECT id FROM shops JOIN sales USING (shop)`, "Scan on sales...Scan on shops")
	plantest.Fires(t, rule.OrderJoins, `SELECT id FROM shops LEFT JOIN sales USING (shop)`, "Right Join")
	// No two tables are crossed if a third links them.
	plantest.Fires(t, rule.OrderJoins, `SELECT name FROM returns r, shops p, sales s WHERE s.id = r.id AND s.shop = p.shop`, "Hash Cond...Hash Cond")
	plantest.Declines(t, rule.OrderJoins, `SELECT id FROM sales JOIN shops USING (shop)`)
	// Another order would call random for other pairs.
	plantest.Declines(t, rule.OrderJoins, `SELECT id FROM shops p JOIN sales s ON s.shop = p.shop AND random() < units + region`)
}
