package executor

import (
	"slices"
	"strings"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/stream"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// verified checks an operator's rows against the partitioning and ordering that its node claims.
func verified(q *pipeline.Query, node *physical.Node, op pipeline.Operator) pipeline.Operator {
	if !node.Partitioning.Hashed() && len(node.Ordering.Keys) == 0 {
		return op
	}
	return stream.Func(func(sink *pipeline.Sink) error {
		needs := sink.Needs
		needs.Labels, needs.Order = needs.Labels || node.Partitioning.Hashed(), needs.Order || len(node.Ordering.Keys) > 0
		return op.Run(q.NewSink(needs, func(worker int) pipeline.Consumer {
			v := &verifier{node: node, next: sink.Consumer(worker)}
			if node.Partitioning.Hashed() {
				v.router = keys.NewRouter(node.Partitioning.Scheme)
			}
			return v
		}))
	})
}

type verifier struct {
	node   *physical.Node
	next   pipeline.Consumer
	router *keys.Router
	live   vector.Selection
	// last holds the order keys of the task's latest row.
	last []types.Value
}

func (v *verifier) Push(b *vector.Batch) error {
	if v.router != nil && !v.partitioned(b) {
		return sqlerr.Internal("a %s node output a row outside the partition that its plan claims", v.node.Operator.Name())
	}
	if !v.ordered(b) {
		return sqlerr.Internal("a %s node output rows out of the order that its plan claims", v.node.Operator.Name())
	}
	return v.next.Push(b)
}

func (v *verifier) Flush() error {
	v.last = nil
	return v.next.Flush()
}

// partitioned hashes the rows once for each member of each slot, beside the first members of the others.
func (v *verifier) partitioned(b *vector.Batch) bool {
	slots := v.node.Partitioning.Slots
	members := make([][]*plan.Column, len(slots))
	first := make([]*plan.Column, len(slots))
	for s, slot := range slots {
		if members[s] = append(slot.Exact.Pick(v.node.Columns), slot.Padded.Pick(v.node.Columns)...); len(members[s]) == 0 {
			return true // the key is no longer output
		}
		first[s] = members[s][0]
	}
	for s := range slots {
		for _, member := range members[s] {
			chosen := slices.Clone(first)
			if chosen[s] = member; !v.labeled(b, chosen) {
				return false
			}
		}
	}
	return true
}

func (v *verifier) labeled(b *vector.Batch, chosen []*plan.Column) bool {
	columns, rows := pipeline.NewPicker(plan.Positions(v.node.Columns, chosen)).Pick(b.Columns), b.Rows
	for s, slot := range v.node.Partitioning.Slots {
		if !slot.Exact.Has(chosen[s]) {
			rows = vector.NotNull(columns[s:s+1], rows, &v.live)
		}
	}
	labels := v.router.Labels(columns, rows)
	return !slices.ContainsFunc(rows, func(i uint32) bool { return int(labels[i]) != b.Partition })
}

func (v *verifier) ordered(b *vector.Batch) bool {
	var columns []*plan.Column
	for _, key := range v.node.Ordering.Keys {
		members := key.Columns.Pick(v.node.Columns)
		if len(members) == 0 {
			break
		}
		columns = append(columns, members[0])
	}
	order := v.node.Ordering.Keys[:len(columns)]
	places := plan.Positions(v.node.Columns, columns)
	for _, i := range b.Rows {
		row, decided := make([]types.Value, len(order)), v.last == nil
		for k, key := range order {
			row[k] = b.Columns[places[k]].Value(i)
			row[k].String = strings.Clone(row[k].String)
			if !decided {
				outcome := codec.CompareDirected(columns[k].Type, key.Direction, v.last[k], row[k])
				if decided = outcome != 0; outcome > 0 {
					return false
				}
			}
		}
		v.last = row
	}
	return true
}
