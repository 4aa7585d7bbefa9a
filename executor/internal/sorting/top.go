package sorting

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// topN keeps one worker's best rows. Once it has enough, the worst of them
// bounds the first key, and most later rows are dropped by one comparison.
type topN struct {
	*Operator
	kept  *pipeline.Buffer
	bound expr.Filter
}

// collectBest is CollectOrSpill for a sort of which only the first rows are needed.
func (o *Operator) collectBest(rows *pipeline.Collection, evict func(worker, partition int, b *pipeline.Buffer) error) (bool, error) {
	q := o.Query
	var spilled atomic.Bool
	err := o.Input.Run(q.NewSink(pipeline.Needs{}, func(worker int) pipeline.Consumer {
		t := &topN{Operator: o}
		return pipeline.PushFunc(func(b *vector.Batch) error {
			t.kept = rows.At(worker, 0)
			err := t.push(b)
			// Trimming copies up to half of the rows.
			if !pipeline.Refused(err) && (err != nil || t.kept.Len < 2 || !q.Pressed(t.kept.Bytes(), t.kept.Bytes()/2+BytesPerRow*int64(t.kept.Len))) {
				return err
			}
			spilled.Store(true)
			return rows.Drain(worker, evict)
		})
	}))
	if err != nil || !spilled.Load() {
		return false, err
	}
	return true, q.Parallel(q.Workers(), rows.Len(), func(_, worker int) error { return rows.Drain(worker, evict) })
}

func (t *topN) push(b *vector.Batch) error {
	rows, err := t.bound.Select(b.Columns, b.Rows)
	if err != nil || len(rows) == 0 {
		return err
	}
	if err := t.kept.Append(b.Columns, rows); err != nil || int64(t.kept.Len)/2 < t.Sort.Keep {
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
	if err != nil {
		best.Release()
		return err
	}
	t.kept.Release()
	*t.kept = *best
	key := t.Sort.Keys[0]
	worst := best.Columns[slices.Index(t.Node.Columns, key.Column)].Value(uint32(best.Len - 1))
	if worst.String = strings.Clone(worst.String); t.Bound != nil && !worst.Null {
		t.Bound.Tighten(worst.Int, len(t.Sort.Keys) > 1)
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
