package engine

import (
	"context"
	"time"

	"github.com/pail/pail/engine/internal/classify"
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

func explainColumns(e *statement.Explain) []Column {
	if e.JSON {
		return []Column{{Name: "QUERY PLAN", Type: types.JSON}}
	}
	return textColumns("QUERY PLAN")
}

func (t *task) explain(ctx context.Context, e *statement.Explain, emit cursor.Emit) error {
	t.statement = e.Statement
	if err := t.ready(ctx); err != nil {
		return err
	}
	writes, err := t.explainedWrites(ctx, e.Analyze)
	if err != nil {
		return err
	}
	defer writes.release()
	q := t.selected
	if q == nil {
		return sqlerr.Unsupported("EXPLAIN of anything but a query or a write")
	}
	options := explain.Options{
		Verbose: e.Verbose, Costs: e.Costs, Timing: e.Timing, Summary: e.Summary, Style: t.env.Style, PlanningTime: q.planning,
	}
	if t.snapshot.Restricted() && len(classify.Query(t.statement).Guards) > 0 {
		options.Costs = false // the estimates come from the least and greatest values of all rows, hidden ones too
	}
	if e.Analyze {
		if err := t.analyze(ctx, q, writes); err != nil {
			return err
		}
		options.Profile, options.ExecutionTime = q.running.Profile(), time.Since(q.started)
	}
	if !e.JSON {
		return emitText(emit, explain.Text(q.plan, options))
	}
	document, err := explain.JSON(q.plan, options)
	if err != nil {
		return err
	}
	return emitText(emit, []string{document})
}

// analyze runs a plan for EXPLAIN ANALYZE. Its write, if it has one, takes effect.
func (t *task) analyze(ctx context.Context, q *query, writes *writeSet) error {
	q.analyzed, q.options.TimeEveryBatch = true, true
	if _, err := q.drain(ctx, cursor.Skip); err != nil {
		return err
	}
	return t.finish(ctx, writes.writers...)
}
