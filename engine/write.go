package engine

import (
	"context"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
)

// Only temporary tables can be written, and a read-only transaction may write those.

func returnedColumns(w statement.Write) []Column {
	if w.Returning == 0 {
		return nil
	}
	return queryColumns(w.Query)[len(w.Query.Output)-w.Returning:]
}

// emitReturned emits the RETURNING columns, if there are any, of some of a batch's rows.
func emitReturned(w statement.Write, batch *vector.Batch, rows vector.Selection, emit cursor.Emit) error {
	if w.Returning == 0 || len(rows) == 0 {
		return nil
	}
	return emit(&vector.Batch{Columns: batch.Columns[len(batch.Columns)-w.Returning:], Rows: rows})
}

func (t *task) insert(ctx context.Context, w statement.Write, emit cursor.Emit) (int64, error) {
	writer, err := t.snapshot.Append(w.Target.Name)
	if err != nil {
		return 0, err
	}
	rows, err := t.execute(ctx, w.Query, func(batch *vector.Batch) error {
		if err := writer.Write(batch); err != nil {
			return err
		}
		return emitReturned(w, batch, batch.Rows, emit)
	})
	if err != nil {
		return 0, err
	}
	return rows, writer.Finish()
}

// rewrite replaces a table's rows with those of a query that marks some, and counts the marked ones.
func (t *task) rewrite(ctx context.Context, w statement.Write, keepMarked bool, emit cursor.Emit) (count int64, err error) {
	writer, err := t.snapshot.Replace(w.Target.Name)
	if err != nil {
		return 0, err
	}
	var marked, unmarked vector.Selection
	_, err = t.execute(ctx, w.Query, func(batch *vector.Batch) error {
		marked = batch.Rows.Where(batch.Columns[len(w.Target.Table.Columns())].Bools, true, marked)
		count += int64(len(marked))
		kept := *batch
		if !keepMarked {
			unmarked = batch.Rows.Without(marked, unmarked)
			kept.Rows = unmarked
		}
		if err := writer.Write(&kept); err != nil {
			return err
		}
		return emitReturned(w, batch, marked, emit)
	})
	if err != nil {
		return 0, err
	}
	return count, writer.Finish()
}
