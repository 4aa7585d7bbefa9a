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
	rows    pipeline.Relation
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
	whole := e.materialize(shared.Root)
	if whole.err == nil || len(shared.Members) == 0 || e.query.Err() != nil {
		return []result{whole}
	}
	// The error may be one that merging brought, so let each member speak for itself.
	results := make([]result, len(shared.Members))
	for i, member := range shared.Members {
		if results[i].err = e.verifyLayouts(member.Walk); results[i].err == nil {
			results[i] = e.materialize(member)
		}
		results[i].columns = member.Columns
	}
	return results
}

// materialize keeps a node's rows until the query ends.
func (e *execution) materialize(node *physical.Node) result {
	r := result{columns: node.Columns}
	rows := e.query.NewCollection(plan.TypesOf(node.Columns), 1)
	if r.err = e.query.Collect(rows, e.operator(node)); r.err == nil {
		r.rows, r.err = rows.Relation(0)
	}
	if r.err != nil {
		rows.Release()
	}
	return r
}

func (e *execution) sharedValue(value *plan.SharedValue) (types.Value, error) {
	for _, r := range e.shared[value.Shared] {
		switch c := slices.Index(r.columns, value.Column); {
		case c < 0:
		case r.err != nil || r.rows.Len == 0:
			return types.Null, r.err
		case r.rows.Len > 1:
			return types.Null, sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
		default:
			return r.rows.Columns[c].Value(0), nil
		}
	}
	return types.Null, sqlerr.Internal("subplan %d has no column %s", value.Shared, value.Column.Name)
}

func (e *execution) sharedScan(s *physical.SharedScan) stream.Func {
	return func(sink *pipeline.Sink) error {
		r := e.shared[s.Shared][0]
		if r.err != nil {
			return r.err
		}
		columns := pipeline.NewPicker(plan.Positions(r.columns, s.Sources)).Pick(r.rows.Columns)
		return e.query.Emit(pipeline.Relation{Columns: columns, Len: r.rows.Len}, sink)
	}
}
