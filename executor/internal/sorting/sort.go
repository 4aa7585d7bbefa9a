package sorting

import (
	"slices"
	"strings"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Operator runs a physical.Sort.
type Operator struct {
	Query *pipeline.Query
	Node  *physical.Node
	Sort  *physical.Sort
	Input pipeline.Operator
	// Bound is nil unless the sort has a bounded scan.
	Bound *keys.Bound
}

// Run collects the input, then sorts and outputs each partition as one task.
func (o *Operator) Run(sink *pipeline.Sink) error {
	q := o.Query
	rows := q.NewCollection(plan.TypesOf(o.Node.Columns), o.Node.Partitioning.Count())
	defer rows.Release()
	runs := &external{Operator: o, file: q.Spill.NewFile()}
	defer runs.file.Close()
	if spilled, err := o.collect(rows, runs); err != nil {
		return err
	} else if spilled {
		return runs.output(sink)
	}
	return q.Produce(sink, rows.Partitions(), rows.Len(), func(_, p int, next pipeline.Consumer) error {
		relation, err := rows.Relation(p)
		if err != nil {
			return err
		}
		held := q.Memory.NewHolding()
		defer held.Release()
		if err := held.Resize(BytesPerRow * int64(relation.Len)); err != nil {
			return err
		}
		order, err := o.order(relation)
		if err != nil {
			return err
		}
		gatherer, out := pipeline.NewGatherer(len(relation.Columns)), pipeline.Output{Next: next}
		return q.Batches(0, len(order), func(from, to int) error {
			return out.Push(gatherer.Gather(relation.Columns, order[from:to]), vector.All(to-from), p)
		})
	})
}

// order returns the needed rows of a relation, sorted.
func (o *Operator) order(r pipeline.Relation) ([]uint32, error) {
	columns := make([]Key, len(o.Sort.Keys))
	for k, key := range o.Sort.Keys {
		columns[k] = Key{Column: r.Columns[slices.Index(o.Node.Columns, key.Column)], Type: key.Column.Type, Direction: key.Direction}
	}
	order, err := Order(columns, r.Len, o.Query.Err)
	if keep := o.Sort.Keep; keep > 0 && keep < int64(len(order)) {
		order = order[:keep]
	}
	return order, err
}

func (o *Operator) collect(rows *pipeline.Collection, runs *external) (spilled bool, err error) {
	if o.Bound != nil {
		o.Bound.Reset()
	}
	// A top-N cannot spill, and each worker holds its rows up to three times.
	best := 3 * float64(o.Sort.Keep) * (o.Node.Estimate.Width + BytesPerRow) * float64(o.Query.Workers())
	if o.Sort.Keep == 0 || rows.Partitions() > 1 || best > float64(o.Query.Memory.Share()) {
		return o.Query.CollectOrSpill(rows, o.Input, BytesPerRow, runs.evict)
	}
	return false, o.Input.Run(o.Query.NewSink(pipeline.Needs{}, func(worker int) pipeline.Consumer {
		return pipeline.PushFunc((&topN{Operator: o, kept: rows.At(worker, 0)}).push)
	}))
}

// topN keeps one worker's best rows. Once it has enough, the worst of them
// bounds the first key, and most later rows are dropped by one comparison.
type topN struct {
	*Operator
	kept  *pipeline.Buffer
	bound expr.Filter
}

func (t *topN) push(b *vector.Batch) error {
	rows, err := t.bound.Select(b.Columns, b.Rows)
	if err != nil || len(rows) == 0 {
		return err
	}
	if err := t.kept.Append(b.Columns, rows); err != nil || int64(t.kept.Len-t.Query.BatchRows/4)/2 < t.Sort.Keep {
		return err
	}
	return t.trim()
}

func (t *topN) trim() error {
	order, err := t.order(t.kept.Relation)
	if err != nil {
		return err
	}
	best, gatherer := t.Query.NewBuffer(plan.TypesOf(t.Node.Columns)), pipeline.NewGatherer(len(t.Node.Columns))
	err = t.Query.Batches(0, len(order), func(from, to int) error {
		return best.Append(gatherer.Gather(t.kept.Columns, order[from:to]), vector.All(to-from))
	})
	t.kept.Release()
	if *t.kept = *best; err != nil {
		return err
	}
	key := t.Sort.Keys[0]
	worst := best.Columns[slices.Index(t.Node.Columns, key.Column)].Value(uint32(best.Len - 1))
	if worst.String = strings.Clone(worst.String); t.Bound != nil && !worst.Null {
		t.Bound.Tighten(worst.Int)
	}
	t.bound = t.Query.Exprs.Filter(plan.Conjuncts(notAfter(key, worst)), t.Node.Columns)
	return nil
}

// notAfter is the condition that a row's key sorts no later than a value.
func notAfter(key plan.SortKey, value types.Value) plan.Expr {
	isNull := &plan.IsNull{Arg: key.Column}
	switch {
	case value.Null && key.NullsFirst:
		return isNull
	case value.Null:
		return plan.NewBool(true)
	}
	within := &plan.Compare{Op: types.LessOrEqual, Left: key.Column, Right: &plan.Const{Type: key.Column.Type, Value: value}}
	if key.Descending {
		within.Op = types.GreaterOrEqual
	}
	if key.NullsFirst {
		return plan.NewOr(within, isNull)
	}
	return within
}
