package executor

import (
	"slices"

	"github.com/pail/pail/executor/internal/aggregate"
	"github.com/pail/pail/executor/internal/join"
	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/scan"
	"github.com/pail/pail/executor/internal/sorting"
	"github.com/pail/pail/executor/internal/stream"
	"github.com/pail/pail/executor/internal/window"
	"github.com/pail/pail/executor/internal/write"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
)

// operator returns what runs a node and all under it.
func (e *execution) operator(node *physical.Node) pipeline.Operator {
	op := e.afterShared(physical.SharedUses(node.Operator), e.bareOperator(node))
	if e.options.Settings.VerifyProperties {
		op = verified(e.query, node, op)
	}
	return e.metered(node, op)
}

// narrow is operator for the input of something that copies rows.
func (e *execution) narrow(node *physical.Node) pipeline.Operator {
	return stream.Narrow(e.query, e.operator(node), node.Columns)
}

func (e *execution) bareOperator(node *physical.Node) pipeline.Operator {
	q := e.query
	switch op := node.Operator.(type) {
	case *physical.Scan:
		out := e.scanOf(op)
		out.Output, out.Whole = node.Columns, node.Partitioning.Single
		return out
	case *physical.Sort:
		out := &sorting.Operator{Query: q, Node: node, Sort: op, Input: e.narrow(node.Inputs[0])}
		if op.Bound != nil {
			out.Bound = e.bound(*op.Bound)
		}
		return out
	case *physical.Values:
		return stream.Values(q, node.Columns, op.Rows)
	case *physical.SharedScan:
		return e.sharedScan(node, op)
	case *physical.WorkScan:
		return e.recursions[op.Work].WorkScan()
	case *physical.Recursive:
		recursion := &stream.Recursive{Query: q, Types: plan.TypesOf(node.Columns), Distinct: op.Distinct}
		e.recursions[op.Work] = recursion
		recursion.Anchor, recursion.Step = e.narrow(node.Inputs[0]), e.narrow(node.Inputs[1])
		return recursion
	case *physical.Join:
		return e.join(node, op)
	case *physical.Aggregate:
		return e.aggregate(node, op)
	case *physical.Write:
		return e.write(node.Inputs[0], op)
	case *physical.Union:
		arms := make([]pipeline.Operator, len(node.Inputs))
		for i, input := range node.Inputs {
			arms[i] = stream.Project(q, e.operator(input), input.Columns, plan.ColumnExprs(op.Sources[i]))
		}
		return stream.Union(arms)
	}
	return e.unaryOperator(node, e.operator(node.Inputs[0]), node.Inputs[0].Columns)
}

// scanOf returns the one operator of a scan, to which the operators above it add their filters.
func (e *execution) scanOf(s *physical.Scan) *scan.Operator {
	if e.scans[s] == nil {
		e.scans[s] = &scan.Operator{Query: e.query, Scan: s}
	}
	return e.scans[s]
}

// bound returns a new bound, which its scan then heeds.
func (e *execution) bound(b physical.Bound) *keys.Bound {
	bound, bounded := keys.NewBound(b.Direction), e.scanOf(b.Scan)
	bounded.Bounds = append(bounded.Bounds, scan.Bound{Bound: bound, Column: b.Column, Rows: b.Rows})
	return bound
}

func (e *execution) unaryOperator(node *physical.Node, input pipeline.Operator, columns []*plan.Column) pipeline.Operator {
	q := e.query
	switch op := node.Operator.(type) {
	case *physical.Filter:
		return stream.Filter(q, input, columns, op.Conditions)
	case *physical.Project:
		return stream.Project(q, input, columns, op.Exprs)
	case *physical.Window:
		return &window.Operator{Query: q, Window: op, Input: input, Columns: columns}
	case *physical.Generate:
		if op.Folds != nil {
			return aggregate.Fold(q, input, columns, node.Columns, op)
		}
		return stream.Generate(q, input, columns, node.Columns, op)
	case *physical.Regroup:
		return stream.Regroup(input, op.Labels)
	case *physical.Limit:
		limit := stream.Limit(q, input, columns, op)
		return stream.Func(func(sink *pipeline.Sink) error {
			needs := sink.Needs
			needs.Serial = needs.Serial || isPlainRead(node.Inputs[0])
			return limit.Run(sink.Needing(needs))
		})
	case *physical.Exchange:
		// What an exchange gives owes nothing to the labels or the order of what it takes.
		unlabeled := stream.Func(func(sink *pipeline.Sink) error { return input.Run(sink.Needing(pipeline.Needs{Serial: sink.Serial})) })
		if op.Mode == physical.Hash {
			return stream.Shuffle(unlabeled, columns, op)
		}
		return unlabeled // workers share memory, so there is nothing to copy
	}
	return stream.Func(func(*pipeline.Sink) error { return sqlerr.Internal("cannot run %s", node.Operator.Name()) })
}

func (e *execution) join(node *physical.Node, op *physical.Join) pipeline.Operator {
	slots := make([]*keys.FilterSlot, len(op.Keys))
	for _, f := range op.KeyFilters {
		if slots[f.Key] == nil {
			slots[f.Key] = &keys.FilterSlot{}
		}
		filtered := e.scanOf(f.Scan)
		filtered.KeyFilters = append(filtered.KeyFilters, scan.KeyFilter{Column: f.Column, Slot: slots[f.Key]})
	}
	return join.New(e.query, node, op, e.operator(node.Inputs[0]), e.narrow(node.Inputs[1]), slots)
}

func (e *execution) aggregate(node *physical.Node, op *physical.Aggregate) pipeline.Operator {
	input := node.Inputs[0]
	if exchange, ok := input.Operator.(*physical.Exchange); ok && exchange.Mode == physical.Hash && slices.Equal(exchange.Keys, op.Keys) {
		source := input.Inputs[0]
		return aggregate.New(e.query, op, source, e.metered(input, e.narrow(source))).Exchanging(exchange.Scheme)
	}
	out := aggregate.New(e.query, op, input, e.narrow(input))
	for _, b := range op.Bounds {
		out.Bounds = append(out.Bounds, e.bound(b))
	}
	return out
}

func (e *execution) write(input *physical.Node, op *physical.Write) pipeline.Operator {
	if _, sorts := input.Operator.(*physical.WriteSort); sorts {
		return &write.Operator{Query: e.query, Write: op, Sorts: true, Input: e.metered(input, e.narrow(input.Inputs[0]))}
	}
	return &write.Operator{Query: e.query, Write: op, Serial: op.Rules.KeepsArrival && isPlainRead(input), Input: e.narrow(input)}
}

// isPlainRead reports whether a node gives all of a table's rows, as they are.
// One worker then keeps up with any client, and the rows come in the files' order.
func isPlainRead(node *physical.Node) bool {
	switch op := node.Operator.(type) {
	case *physical.Scan:
		return len(op.Conditions) == 0
	case *physical.Project, *physical.Exchange:
		return isPlainRead(node.Inputs[0])
	}
	return false
}
