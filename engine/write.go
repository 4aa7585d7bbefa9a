package engine

import (
	"context"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
)

// Only temporary tables can be written, and a read-only transaction may write those.

func (t *task) insert(ctx context.Context, c *statement.Insert) (string, error) {
	writer, err := t.snapshot.Append(c.Target.Name)
	if err != nil {
		return "", err
	}
	rows, err := t.execute(ctx, c.Query, writer.Write)
	if err != nil {
		return "", err
	}
	return counted("INSERT 0", rows), writer.Finish()
}

func (t *task) update(ctx context.Context, c *statement.Update) (string, error) {
	rows, err := t.rewrite(ctx, c.Target, c.Query, true)
	return counted("UPDATE", rows), err
}

func (t *task) delete(ctx context.Context, c *statement.Delete) (string, error) {
	rows, err := t.rewrite(ctx, c.Target, c.Query, false)
	return counted("DELETE", rows), err
}

// rewrite replaces a table's rows with those of a query that marks some, and counts the marked ones.
func (t *task) rewrite(ctx context.Context, target *statement.Relation, q *plan.Query, keepMarked bool) (marked int64, err error) {
	writer, err := t.snapshot.Replace(target.Name)
	if err != nil {
		return 0, err
	}
	var unmarked vector.Selection
	_, err = t.execute(ctx, q, func(batch *vector.Batch) error {
		unmarked = batch.Rows.Where(batch.Columns[len(target.Table.Columns())].Bools, false, unmarked)
		if marked += int64(len(batch.Rows) - len(unmarked)); keepMarked {
			return writer.Write(batch)
		}
		return writer.Write(&vector.Batch{Columns: batch.Columns, Rows: unmarked})
	})
	if err != nil {
		return 0, err
	}
	return marked, writer.Finish()
}
