package executor

import (
	"cmp"
	"context"
	"math"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/scan"
	"github.com/pail/pail/executor/internal/stream"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

// execution is one run of a plan. Only the coordinator changes it, and only while no task runs.
type execution struct {
	query   *pipeline.Query
	plan    *physical.Plan
	options Options

	scans      map[*physical.Scan]*scan.Operator
	recursions map[*plan.WorkTable]*stream.Recursive
	// shared holds the results of each shared subplan that has run: its own, or else its members'.
	shared map[plan.SharedID][]result
	meters *meters
}

func newExecution(q *pipeline.Query, p *physical.Plan, options Options) *execution {
	e := &execution{
		query: q, plan: p, options: options,
		scans: map[*physical.Scan]*scan.Operator{}, recursions: map[*plan.WorkTable]*stream.Recursive{},
		shared: map[plan.SharedID][]result{}, meters: newMeters(p, options.TimeEveryBatch),
	}
	if q.Exprs.Shared, q.Charge = e.sharedValue, e.meters.charge; options.Settings.SharedScans {
		q.Sharer = &table.Sharer{}
	}
	return e
}

func (e *execution) run(sink *pipeline.Sink) error {
	if err := cmp.Or(e.query.Memory.Reserve(constantBytes(e.plan)), e.verifyLayouts(e.plan.Walk)); err != nil {
		return err
	}
	return e.narrow(e.plan.Root).Run(sink)
}

// constantBytes is the memory of a plan's strings, which folding may have made large.
func constantBytes(p *physical.Plan) (bytes int64) {
	counted := map[*plan.Const]bool{}
	p.Walk(func(n *physical.Node) {
		for _, e := range physical.Expressions(n.Operator) {
			plan.Walk(e, func(e plan.Expr) bool {
				const large = 64 << 10
				if c, ok := e.(*plan.Const); ok && len(c.Value.String) > large && !counted[c] {
					counted[c], bytes = true, bytes+int64(len(c.Value.String))
				}
				return true
			})
		}
	})
	return bytes
}

// verifyLayouts proves the declarations that the walked nodes' answer rests on, before they output a row.
func (e *execution) verifyLayouts(walk func(func(*physical.Node))) error {
	var checks []func(context.Context) error
	walk(func(n *physical.Node) {
		if s, ok := n.Operator.(*physical.Scan); ok && s.Source.Checks != nil {
			reliance := e.plan.Reliance[s]
			if e.options.Settings.VerifyProperties {
				reliance = table.Reliance{Layout: s.Layout, Order: len(n.Ordering.Keys) > 0}
			}
			checks = append(checks, s.Source.Checks(reliance)...)
		}
	})
	return e.query.Parallel(len(checks), math.MaxInt64, func(_, i int) error { return checks[i](e.query.Context) })
}
