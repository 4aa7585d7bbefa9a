// Package physical is the plan that the executor obeys, with the decisions that shaped it.
package physical

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

// Plan is an immutable plan for one execution of a query.
type Plan struct {
	// Root's columns are the client's, in order.
	Root  *Node
	Names []string
	// Shared holds the subplans that run at most once, in the order of their IDs.
	Shared    []*Shared
	Decisions []Decision
	// Reliance says which of each scan's claims must be proven before a row is sent.
	Reliance map[*Scan]table.Reliance
}

// Shared is a subplan whose rows are kept for all who use them.
type Shared struct {
	ID   plan.SharedID
	Root *Node
	// Members, for a merged subplan, are its parts unmerged. Between them they have
	// Root's columns. They run alone if Root fails, so that merging adds no error.
	Members []*Node
}

// Node is one step of a plan.
type Node struct {
	Operator Operator
	Inputs   []*Node
	Columns  []*plan.Column
	Properties
	Estimate Estimate
	// Barriers are those that the node's rows pass on their way out. They take no work.
	Barriers []plan.Guard
}

// Estimate is what the planner expects of a node.
type Estimate struct {
	Rows  float64
	Width float64 // bytes in a row
	Cost  float64 // of the node and all under it
}

// Walk calls f on n and on every node under it, parents first.
func (n *Node) Walk(f func(*Node)) {
	f(n)
	for _, input := range n.Inputs {
		input.Walk(f)
	}
}

// Walk calls f on every node that runs when nothing fails.
func (p *Plan) Walk(f func(*Node)) {
	p.Root.Walk(f)
	for _, shared := range p.Shared {
		shared.Root.Walk(f)
	}
}

// Exchanges lists the mode of each exchange in the plan.
func (p *Plan) Exchanges() []ExchangeMode {
	var modes []ExchangeMode
	p.Walk(func(n *Node) {
		if exchange, ok := n.Operator.(*Exchange); ok {
			modes = append(modes, exchange.Mode)
		}
	})
	return modes
}

// UsesSpark reports whether Spark runs any of the plan.
func (p *Plan) UsesSpark() bool {
	return slices.ContainsFunc(p.Decisions, func(d Decision) bool { return d.Reason == ToSpark })
}

// SharedByID returns a shared subplan, or nil.
func (p *Plan) SharedByID(id plan.SharedID) *Shared {
	for _, shared := range p.Shared {
		if shared.ID == id {
			return shared
		}
	}
	return nil
}
