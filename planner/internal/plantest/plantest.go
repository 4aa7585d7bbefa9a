// Package plantest plans SQL over tables that have statistics and no rows, for the tests of the planner's rules.
package plantest

import (
	"strings"
	"testing"

	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser" //nolint:depguard // only tests import this package
	"github.com/pail/pail/planner"
)

// Fires fails unless the rule puts a text into the query's plan. In the text, "..." stands for anything, and a leading
// "!" asks instead that the rule remove the text.
func Fires(t *testing.T, r rule.Rule, sql, text string) {
	t.Helper()
	text, removes := strings.CutPrefix(text, "!")
	with, without := Explain(t, sql, 0), Explain(t, sql, rule.Set(0).With(r))
	if contains(with, text) == removes || contains(without, text) != removes {
		t.Errorf("%s should decide whether the plan has %q\n%s\nwith it:\n%s\nwithout it:\n%s", r.Name, text, sql, with, without)
	}
}

// Declines fails if the rule changes the query's plan.
func Declines(t *testing.T, r rule.Rule, sql string) {
	t.Helper()
	if with, without := Explain(t, sql, 0), Explain(t, sql, rule.Set(0).With(r)); with != without {
		t.Errorf("%s should leave the plan alone\n%s\nwith it:\n%s\nwithout it:\n%s", r.Name, sql, with, without)
	}
}

// Has fails unless the query's plan has a text or, if that begins with "!", lacks it.
func Has(t *testing.T, sql, text string) {
	t.Helper()
	wanted, lacks := strings.CutPrefix(text, "!")
	if plan := Explain(t, sql, 0); contains(plan, wanted) == lacks {
		t.Errorf("the plan fails %q\n%s\n%s", text, sql, plan)
	}
}

func contains(plan, pattern string) (found bool) {
	for part := range strings.SplitSeq(pattern, "...") {
		if _, plan, found = strings.Cut(plan, part); !found {
			return false
		}
	}
	return true
}

// Explain returns the text of a query's plan with some rules off, followed by the choices that EXPLAIN does not show.
func Explain(t *testing.T, sql string, disabled rule.Set) string {
	t.Helper()
	store, err := settings.NewStore(settings.Session{User: "test"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	values := store.Current()
	parsed, err := parser.Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	bound, err := parsed[0].BindSimple(parser.Environment{Catalog: catalog{}, Style: &values.Style})
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	options := planner.Options{Env: function.Env{Context: t.Context(), Style: &values.Style}, Settings: values.Query}
	options.Settings.DisabledRules = disabled
	p, err := planner.Plan(bound.(*statement.Select).Query, options)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	lines := explain.Text(p, explain.Options{Style: &values.Style})
	p.Walk(func(n *physical.Node) { lines = append(lines, unexplained(n.Operator)...) })
	return strings.Join(lines, "\n") + "\n"
}

func unexplained(op physical.Operator) (lines []string) {
	switch op := op.(type) {
	case *physical.Scan:
		for _, list := range op.Lists {
			lines = append(lines, "Lists: "+list.Name)
		}
	case *physical.Sort:
		if op.Bound != nil {
			lines = append(lines, "Bound: "+op.Bound.Column.Name)
		}
	case *physical.Aggregate:
		for _, bound := range op.Bounds {
			lines = append(lines, "Bound: "+bound.Column.Name)
		}
		for _, key := range op.Dependent {
			lines = append(lines, "Dependent: "+key.Name)
		}
	}
	return lines
}
