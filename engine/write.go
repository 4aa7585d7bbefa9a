package engine

import (
	"context"
	"time"

	"github.com/pail/pail/engine/internal/classify"
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources"
)

func returnedColumns(w *statement.Write) []Column {
	if columns := queryColumns(w.Query)[w.Query.Write.Consumed():]; len(columns) > 0 {
		return columns
	}
	return nil
}

// into returns a query whose Write goes to a target.
func into(target table.Target, q plan.Query) *plan.Query {
	if q.Write == nil {
		q.Write = &plan.Write{Values: len(q.Output)}
	}
	q.Write = new(*q.Write)
	q.Write.Target = target
	return &q
}

// fill runs a query, which may be nil, into a writer that may replace any row, and finishes that.
func (t *task) fill(ctx context.Context, w *sources.TableWriter, q *plan.Query, emit cursor.Emit) (rows int64, err error) {
	if q != nil {
		if rows, err = t.execute(ctx, into(w.Target, *q), emit); err != nil {
			return 0, err
		}
	}
	return rows, t.finish(ctx, replacing(w))
}

// finishWrite follows a write's query. A table that copies on write is first given the other rows of the files that lost some.
func (t *task) finishWrite(ctx context.Context, w *sources.TableWriter) error {
	survivors, err := w.Survivors()
	if survivors != nil && err == nil {
		_, err = t.execute(ctx, into(w.Target, *readAll(survivors)), cursor.Skip)
	}
	if err != nil {
		return err
	}
	return w.Finish()
}

// mayWriteTo lets a read-only transaction write temporary tables alone.
func (t *task) mayWriteTo(w *sources.TableWriter, command string) error {
	t.session.settings.FixModes()
	if w.Temporary {
		return nil
	}
	return t.mayWrite(command)
}

func (t *task) write(ctx context.Context, w *statement.Write, emit cursor.Emit) (string, error) {
	set, err := t.beginWrites(w.Steps, w)
	if err != nil {
		return "", err
	}
	defer set.release()
	tag := string(w.Command)
	if err := t.runSteps(ctx, w.Steps, set, tag); err != nil {
		return "", err
	}
	if w.Command == statement.Insert {
		tag += " 0"
	}
	if returnedColumns(w) == nil {
		emit = cursor.Skip
	}
	rows, err := t.execute(ctx, into(set.of(w).Target, *w.Query), emit)
	if err != nil {
		return "", err
	}
	return counted(tag, rows), t.finish(ctx, set.writers...)
}

// explainedWrites readies the plan of a statement for EXPLAIN, and returns its writers, of which a query has none.
// Only the statement's own query is shown. With analyze, the steps that come before it are run.
func (t *task) explainedWrites(ctx context.Context, analyze bool) (set *writeSet, err error) {
	last, _ := t.statement.(*statement.Write)
	steps, q := classify.Steps(t.statement), classify.Query(t.statement)
	if set, err = t.beginWrites(steps, last); err != nil || t.selected != nil || q == nil {
		return set, err
	}
	if last != nil {
		q = into(set.of(last).Target, *q)
	} else if bound, ok := t.statement.(*statement.CreateTable); ok {
		if bound.Materialized != nil && !bound.NoData {
			bound.Materialized.Last = &statement.Refreshed{At: time.Now(), Kind: statement.FullRefresh} // should EXPLAIN ANALYZE fill it
		}
		w, err := t.snapshot.Writes().CreateTable(bound)
		if err != nil {
			return nil, err
		} else if w != nil {
			q, set.writers = into(w.Target, *q), []*written{replacing(w)}
		}
	}
	if analyze {
		err = t.runSteps(ctx, steps, set, "a write")
	}
	if err == nil {
		t.selected, err = t.plan(ctx, q)
	}
	if err != nil {
		set.release()
	}
	return set, err
}

// readAll returns the query for all of a table's rows, or nil for no table.
func readAll(from table.Table) *plan.Query {
	if from == nil {
		return nil
	}
	scan := &plan.Scan{Table: from, Alias: from.Name()}
	q := &plan.Query{Root: scan}
	for i, c := range from.Columns() {
		scan.Columns, scan.Fields, q.Names = append(scan.Columns, q.Factory.New(c.Name, c.Type)), append(scan.Fields, i), append(q.Names, c.Name)
	}
	q.Output = scan.Columns
	return q
}
