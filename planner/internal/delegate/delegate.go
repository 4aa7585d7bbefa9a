// Package delegate sends parts of a plan to servers that run SQL: the home of
// some tables, or Spark. Each part becomes a scan of its query's rows.
//
// It works from the leaves up. A step that a server refuses is deferred, and runs locally on the rows that come back.
// The nodes above it can still be sent, if they do not depend on that step.
package delegate

import (
	"errors"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/estimate"
	"github.com/pail/pail/planner/internal/rewrite"
)

type delegator struct {
	*draft.Draft
	estimator *estimate.Estimator
	// spark is nil unless the query is for it.
	spark            remote.Server
	aliases, inlined int
}

// part is a node, and the query that a server could run in its place.
type part struct {
	node   plan.Node
	inputs []*part
	// query is nil if no server can. refusal then says why, if a server could have run the inputs.
	query   *query
	refusal error
	// sent is set if sending the query is better than running the node locally. pulled estimates the rows that come
	// back from servers under the better choice.
	sent   bool
	pulled float64
}

// Run replaces each part that is better run by a server. Spark may be nil.
func Run(d *draft.Draft, estimator *estimate.Estimator, spark remote.Server) {
	if spark == nil && !slices.ContainsFunc(scans(d), isRemote) {
		return
	}
	g := &delegator{Draft: d, estimator: estimator, spark: spark}
	d.Rewrite(func(n plan.Node) plan.Node { return g.finish(g.weigh(n)) })
	rewrite.PruneColumns(d)
	for _, scan := range scans(d) {
		if r, ok := scan.Table.(*result); ok {
			reason := physical.ToHome
			if r.query.server == spark {
				reason = physical.ToSpark
			}
			d.Decide(physical.Delegated, reason, "%s runs the query of %s", r.query.server.Name(), r.Name())
		}
	}
}

func isRemote(scan *plan.Scan) bool {
	_, ok := scan.Table.(remote.Table)
	return ok
}

// scans lists those that run when nothing fails.
func scans(d *draft.Draft) (found []*plan.Scan) {
	collect := func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			found = append(found, scan)
		}
	}
	plan.WalkNodes(d.Root.Input, collect)
	for _, id := range d.Live() {
		plan.WalkNodes(d.Shared[id].Root, collect)
	}
	return found
}

// weigh translates n, and chooses between its query and the best for each of its inputs.
func (g *delegator) weigh(n plan.Node) *part {
	g.Checkpoint()
	p := &part{node: n}
	var inputs []*query
	for _, input := range plan.Inputs(n) {
		weighed := g.weigh(input)
		p.inputs, inputs, p.pulled = append(p.inputs, weighed), append(inputs, weighed.query), p.pulled+weighed.pulled
	}
	if slices.ContainsFunc(inputs, func(q *query) bool { return q == nil || q.server != inputs[0].server }) {
		return p
	}
	if p.query, p.refusal = g.translate(n, inputs); p.query == nil {
		return p
	}
	if len(p.query.from)+len(p.query.filter()) > maxPieces {
		p.query, p.refusal = nil, errTooLong
		return p
	}
	rows := g.estimator.Of(n).Rows
	if len(inputs) == 0 {
		p.pulled = rows
	}
	// A shared subplan alone is better run once, and read here.
	_, isShared := n.(*plan.SharedScan)
	if p.sent = p.query.worthwhile && !isShared && (p.query.server == g.spark || rows <= p.pulled); p.sent {
		p.pulled = rows
	} else if _, isJoin := n.(*plan.Join); isJoin && p.query.server != g.spark {
		p.refusal = errCheaperHere
	}
	return p
}

// finish builds the plan that weigh chose.
func (g *delegator) finish(p *part) plan.Node {
	if p.sent {
		g.explain(p.query.refusals...)
		return g.send(p.query, p.node)
	}
	if p.refusal != nil {
		g.explain(p.refusal)
	}
	inputs := p.inputs
	return plan.MapInputs(p.node, func(plan.Node) plan.Node {
		input := inputs[0]
		inputs = inputs[1:]
		return g.finish(input)
	})
}

func (g *delegator) explain(refusals ...error) {
	for _, refusal := range refusals {
		decision := physical.Decision{Kind: physical.KeptLocal, Reason: physical.Untranslatable, Detail: refusal.Error()}
		if errors.Is(refusal, errCheaperHere) {
			decision.Reason = physical.Cost
		}
		if !slices.Contains(g.Decisions, decision) {
			g.Decisions = append(g.Decisions, decision)
		}
	}
}
