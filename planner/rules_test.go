package planner

import (
	"strings"
	"testing"

	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

func TestAFaultyRuleIsNamed(t *testing.T) {
	for fault, damage := range map[string]func(d *draft.Draft, scan *plan.Scan){
		"the query uses the columns": func(d *draft.Draft, scan *plan.Scan) { d.Root.Input = &plan.Project{Input: scan} },
		"*plan.Filter uses the columns": func(d *draft.Draft, scan *plan.Scan) {
			d.Root.Input = plan.NewFilter(scan, d.Columns.New("stray", types.Bool))
		},
		"*plan.Sort uses the columns": func(d *draft.Draft, scan *plan.Scan) {
			d.Root.Input = &plan.Sort{Input: scan, Keys: []plan.SortKey{{Column: d.Columns.New("stray", types.Int8)}}}
		},
		"both sides of a join": func(d *draft.Draft, scan *plan.Scan) { d.Root.Input = &plan.Join{Left: scan, Right: scan} },
		"is given a value of type bigint": func(d *draft.Draft, scan *plan.Scan) {
			d.Root.Input = plan.Extend(scan, plan.Item{Column: d.Columns.New("text", types.Text), Expr: scan.Columns[0]})
		},
		"not decorrelated": func(d *draft.Draft, scan *plan.Scan) {
			d.Root.Input = plan.NewFilter(scan, &plan.Subquery{Kind: plan.ExistsSubquery, Input: plan.OneRow()})
		},
	} {
		d := &draft.Draft{Exprs: &expr.Context{Env: &function.Env{Context: t.Context()}}}
		scan := &plan.Scan{Fields: []int{a}, Columns: []*plan.Column{d.Columns.New("a", types.Int8)}}
		d.Root = plan.Arm{Input: scan, Columns: scan.Columns}
		err := run(d, []step{{rule.Decorrelate, func(*draft.Draft) {}}, {rule.PushFilters, func(d *draft.Draft) { damage(d, scan) }}})
		if err == nil || !strings.Contains(err.Error(), "the rule push_filters") || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
	}
}

func TestARestrictedUserCannotStopPruning(t *testing.T) {
	options := Options{Env: function.Env{Context: t.Context()}, Conceal: true}
	options.Settings.DisabledRules = rule.Set(0).With(rule.PruneColumns)
	if _, err := Plan(queryOf(nil), options); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		t.Errorf("got %v", err)
	}
}
