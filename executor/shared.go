package executor

import (
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/stream"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// result is the outcome of a shared subplan. Its error is raised only when a
// row needs its value, so a subquery in an untaken CASE arm fails no query.
type result struct {
	columns []*plan.Column
	// partitions has one element unless the rows keep the labels of buckets.
	partitions []pipeline.Relation
	// spilled, unless nil, holds the rows instead. There are then several.
	spilled *pipeline.Overflow
	err     error
}

// afterShared makes op wait for the shared subplans that it uses.
func (e *execution) afterShared(ids []plan.SharedID, op pipeline.Operator) pipeline.Operator {
	if len(ids) == 0 {
		return op
	}
	return stream.Func(func(sink *pipeline.Sink) error {
		for _, id := range ids {
			if e.shared[id] == nil {
				e.shared[id] = e.runShared(e.plan.SharedByID(id))
			}
		}
		if err := e.query.Err(); err != nil {
			return err
		}
		return op.Run(sink)
	})
}

func (e *execution) runShared(shared *physical.Shared) []result {
	partitions := 1
	if len(shared.Root.Partitioning.Scans) > 0 {
		partitions = shared.Root.Partitioning.Count()
	}
	whole := e.materialize(shared.Root, partitions)
	if whole.err == nil || len(shared.Members) == 0 || e.query.Err() != nil {
		return []result{whole}
	}
	// The error may be one that merging brought, so let each member speak for itself.
	results := make([]result, len(shared.Members))
	for i, member := range shared.Members {
		if results[i].err = e.verifyLayouts(member.Walk); results[i].err == nil {
			results[i] = e.materialize(member, 1)
		}
		results[i].columns = member.Columns
	}
	return results
}

// materialize keeps a node's rows until the query ends.
func (e *execution) materialize(node *physical.Node, partitions int) result {
	r := result{columns: node.Columns, partitions: make([]pipeline.Relation, partitions)}
	rows := e.query.NewCollection(plan.TypesOf(node.Columns), partitions).KeepingCodes()
	overflow := e.query.NewOverflow(plan.TypesOf(node.Columns), partitions)
	spilled, err := e.query.CollectOrSpill(rows, e.narrow(node), 0, overflow.Write)
	if r.err = err; spilled && overflow.Len() > 1 && err == nil {
		r.spilled = overflow
		return r
	}
	defer overflow.Release()
	if spilled && err == nil {
		r.err = e.query.Collect(rows, overflow)
	}
	for p := 0; p < partitions && r.err == nil; p++ {
		r.partitions[p], r.err = rows.Relation(p)
	}
	if r.err != nil {
		rows.Release()
	}
	return r
}

// release closes the files of the shared subplans.
func (e *execution) release() {
	for _, results := range e.shared {
		for _, r := range results {
			if r.spilled != nil {
				r.spilled.Release()
			}
		}
	}
}

func (e *execution) sharedValue(value *plan.SharedValue) (types.Value, error) {
	results := e.shared[value.Shared]
	r := results[slices.IndexFunc(results, func(r result) bool { return slices.Contains(r.columns, value.Column) })]
	only, rows := types.Null, 0
	for _, p := range r.partitions {
		if rows += p.Len; p.Len > 0 && r.err == nil {
			only = p.Columns[slices.Index(r.columns, value.Column)].Value(0)
		}
	}
	if r.err == nil && (rows > 1 || r.spilled != nil) {
		return types.Null, sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
	}
	return only, r.err
}

func (e *execution) sharedScan(node *physical.Node, s *physical.SharedScan) stream.Func {
	return func(sink *pipeline.Sink) error {
		r := e.shared[s.Shared][min(s.Member, len(e.shared[s.Shared])-1)]
		if r.err != nil {
			return r.err
		}
		rows := stream.Func(func(sink *pipeline.Sink) error {
			needs := sink.Needs // an ordered subplan's rows stay so for those who use them
			needs.Serial = needs.Serial || node.Partitioning.Single && len(e.plan.SharedByID(s.Shared).Root.Ordering.Keys) > 0
			return e.emit(r, s.Sources, sink.Needing(needs))
		})
		if len(r.partitions) >= node.Partitioning.Count() {
			return rows.Run(sink)
		}
		// A member that ran alone has no labels.
		exchange := &physical.Exchange{Scheme: node.Partitioning.Scheme}
		for _, slot := range node.Partitioning.Slots {
			exchange.Keys = append(exchange.Keys, slot.Exact.Pick(node.Columns)[0])
		}
		return stream.Shuffle(rows, node.Columns, exchange).Run(sink)
	}
}

// emit pushes some columns of a result.
func (e *execution) emit(r result, columns []*plan.Column, sink *pipeline.Sink) error {
	if r.spilled != nil {
		return stream.Project(e.query, r.spilled, r.columns, plan.ColumnExprs(columns)).Run(sink)
	}
	partitions := make([]pipeline.Relation, len(r.partitions))
	for p, stored := range r.partitions {
		partitions[p] = pipeline.Relation{Columns: pipeline.NewPicker(plan.Positions(r.columns, columns)).Pick(stored.Columns), Len: stored.Len}
	}
	return e.query.Emit(sink, partitions...)
}
