// Package planner turns a bound query into a physical plan and its decisions. It reads no rows.
package planner

import (
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/check"
	"github.com/pail/pail/planner/internal/decorrelate"
	"github.com/pail/pail/planner/internal/delegate"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/estimate"
	"github.com/pail/pail/planner/internal/joinorder"
	"github.com/pail/pail/planner/internal/lower"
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
}

// Plan plans a query.
func Plan(query *plan.Query, options Options) (*physical.Plan, error) {
	d := &draft.Draft{
		Root: plan.Arm{Input: query.Root, Columns: query.Output}, Columns: query.Factory,
		Settings: options.Settings, Exprs: &expr.Context{Env: &options.Env}, Functions: builtin.Registry(),
		Guarded: len(query.Guards) > 0, Conceal: options.Conceal,
	}
	estimator := estimate.New(d)
	var (
		out   *physical.Plan
		spark remote.Server
	)
	passes := []func(*draft.Draft){
		func(d *draft.Draft) { lower.Run(d, options.Params) },
		decorrelate.Run,
		rewrite.PushFilters,
		rewrite.PruneColumns,
		func(d *draft.Draft) { spark = delegate.ChooseSpark(d, options.Spark) },
		func(d *draft.Draft) {
			if spark == nil {
				shapeForThisMachine(d, estimator)
			}
		},
		func(d *draft.Draft) { joinorder.Run(d, estimator) },
		func(d *draft.Draft) { delegate.Run(d, estimator, spark) },
		func(d *draft.Draft) { preaggregate.Run(d, estimator) },
		func(d *draft.Draft) { out = place.Run(d, estimator, query.Write) },
	}
	for _, pass := range passes {
		if err := d.Run(pass); err != nil {
			return nil, err
		}
	}
	out.Names = query.Names[len(query.Names)-len(out.Root.Columns):] // a write outputs only what it returns
	return out, check.Plan(out)
}

// shapeForThisMachine makes the changes that would only stand in Spark's way.
func shapeForThisMachine(d *draft.Draft, estimator *estimate.Estimator) {
	if d.Settings.SubplanMerging {
		merge.Run(d, rewrite.PruneColumns)
	}
	nested.Run(d, rewrite.PruneColumns)
	rowsOf := func(n plan.Node) float64 { return estimator.Of(n).Rows }
	rewrite.SeparateExtremes(d)
	rewrite.SeparateDistincts(d, rowsOf)
	rewrite.SplitDistinct(d, rowsOf)
	rewrite.FactorSums(d, rowsOf)
	rewrite.InlineDocuments(d)
	rewrite.GatherJSONFields(d)
}
