// Package planner turns a bound query into a physical plan and its decisions. It reads no rows.
package planner

import (
	"testing"

	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/check"
	"github.com/pail/pail/planner/internal/decorrelate"
	"github.com/pail/pail/planner/internal/delegate"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/estimate"
	"github.com/pail/pail/planner/internal/joinorder"
	"github.com/pail/pail/planner/internal/lower"
	"github.com/pail/pail/planner/internal/matview"
	"github.com/pail/pail/planner/internal/merge"
	"github.com/pail/pail/planner/internal/nested"
	"github.com/pail/pail/planner/internal/place"
	"github.com/pail/pail/planner/internal/preaggregate"
	"github.com/pail/pail/planner/internal/rewrite"
)

// Options belong to one execution, as the plan does: it is pruned by the
// parameters' values, and holds the results of stable functions.
type Options struct {
	Env      function.Env
	Settings settings.Query
	Params   []types.Value
	// Spark is nil if there is none.
	Spark remote.Server
	// Conceal is set if the user may not see all of some table. Errors in reading it then do not say what they met.
	Conceal bool
	// Footprint, unless nil, is told of the memory that the plan takes.
	Footprint *memory.Footprint
	// Views are the materialized views that may serve the query.
	Views []plan.MaterializedView
	// Appending is set for the query of a refresh that Appends. It is then limited to the rows that the view lacks.
	Appending *Refresh
}

// step is a rule, with the function that applies it to a draft.
type step struct {
	rule  rule.Rule
	apply func(*draft.Draft)
}

func newDraft(query *plan.Query, options Options) *draft.Draft {
	return &draft.Draft{
		Root: plan.Arm{Input: query.Root, Columns: query.Output}, Columns: query.Factory,
		Settings: options.Settings, Exprs: &expr.Context{Env: &options.Env}, Functions: builtin.Registry(),
		Guarded: len(query.Guards) > 0, Conceal: options.Conceal, Footprint: options.Footprint,
	}
}

// Plan plans a query.
func Plan(query *plan.Query, options Options) (*physical.Plan, error) {
	out, laidOut, err := planWith(query, options, nil)
	if err != nil {
		return nil, err
	}
	return tryLayouts(query, options, out, laidOut), nil
}

// planWith uses the forced views even where they read no fewer rows. It also returns the views that might be worth forcing.
func planWith(query *plan.Query, options Options, forced []string) (out *physical.Plan, laidOut []string, _ error) {
	d := newDraft(query, options)
	// Unpruned, a view would compute the columns that the user may not read, and their errors would quote them.
	if options.Conceal && !d.Enabled(rule.PruneColumns) {
		return nil, nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to disable the rule %s", rule.PruneColumns.Name).
			WithDetail("The query reads a relation of which the user may not see every row and column.")
	}
	var (
		estimator = estimate.New(d)
		rowsOf    = func(n plan.Node) float64 { return estimator.Of(n).Rows }
		spark     remote.Server
	)
	// local wraps the rules that would only make a plan harder to send to Spark.
	local := func(apply func(*draft.Draft)) func(*draft.Draft) {
		return func(d *draft.Draft) {
			if spark == nil {
				apply(d)
			}
		}
	}
	err := run(d, []step{
		{rule.Lower, func(d *draft.Draft) { lower.Run(d, options.Params) }},
		{rule.Decorrelate, decorrelate.Run},
		{rule.PushFilters, rewrite.PushFilters},
		{rule.PruneColumns, rewrite.PruneColumns},
		{rule.KeepAppended, options.Appending.KeepAppended},
		{rule.UseViews, func(d *draft.Draft) { laidOut = matview.Rewrite(d, options.Views, forced) }},
		{rule.UseKeys, rewrite.UseKeys},
		{rule.ChooseEngine, func(d *draft.Draft) { spark = delegate.ChooseSpark(d, options.Spark) }},
		{rule.MergeSubplans, local(func(d *draft.Draft) { merge.Run(d, rewrite.PruneColumns) })},
		{rule.ReadNestedParts, local(func(d *draft.Draft) { nested.Run(d, rewrite.PruneColumns) })},
		{rule.GroupWindows, local(func(d *draft.Draft) { rewrite.GroupWindows(d, rowsOf) })},
		{rule.FilterCases, local(func(d *draft.Draft) { rewrite.FilterCases(d, rowsOf) })},
		{rule.SeparateExtremes, local(rewrite.SeparateExtremes)},
		{rule.SeparateDistincts, local(func(d *draft.Draft) { rewrite.SeparateDistincts(d, rowsOf) })},
		{rule.SplitDistinct, local(func(d *draft.Draft) { rewrite.SplitDistinct(d, rowsOf) })},
		{rule.FactorSums, local(func(d *draft.Draft) { rewrite.FactorSums(d, rowsOf) })},
		{rule.InlineDocuments, local(rewrite.InlineDocuments)},
		{rule.GatherJSONFields, local(rewrite.GatherJSONFields)},
		{rule.OrderJoins, func(d *draft.Draft) { joinorder.Run(d, estimator) }},
		{rule.Delegate, func(d *draft.Draft) { delegate.Run(d, estimator, spark) }},
		{rule.Preaggregate, func(d *draft.Draft) { preaggregate.Run(d, estimator) }},
		{rule.ReduceLists, local(nested.ReduceLists)},
		{rule.Place, func(d *draft.Draft) { out = place.Run(d, estimator, query.Write) }},
	})
	if err != nil {
		return nil, nil, err
	}
	out.Names = query.Names[len(query.Names)-len(out.Root.Columns):] // a write outputs only what it returns
	return out, laidOut, check.Plan(out)
}

// run applies the rules that are enabled. In tests, and under pail.verify_properties, it checks the draft after each,
// so that the error names the rule at fault.
func run(d *draft.Draft, steps []step) error {
	checking, decorrelated := testing.Testing() || d.Settings.VerifyProperties, false
	for _, s := range steps {
		if !d.Enabled(s.rule) {
			continue
		}
		err := d.Run(s.apply)
		decorrelated = decorrelated || s.rule == rule.Decorrelate
		if err == nil && checking {
			err = d.Run(func(d *draft.Draft) {
				if fault := check.Logical(d, decorrelated); fault != "" {
					d.Fail(sqlerr.Internal("the rule %s made an invalid plan: %s", s.rule.Name, fault))
				}
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
