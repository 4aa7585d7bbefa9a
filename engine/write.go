package engine

import (
	"context"
	"io"
	"time"

	"github.com/pail/pail/engine/internal/copyin"
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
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

// fill runs a query, which may be nil, into a writer, and finishes that.
func (t *task) fill(ctx context.Context, w *sources.TableWriter, q *plan.Query, emit cursor.Emit) (rows int64, err error) {
	if q != nil {
		if rows, err = t.execute(ctx, into(w.Target, *q), emit); err != nil {
			return 0, err
		}
	}
	return rows, t.finishWrite(ctx, w)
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
	if t.session.settings.FixModes(); w.Temporary {
		return nil
	}
	return t.mayWrite(command)
}

func (t *task) writer(w *statement.Write) (*sources.TableWriter, error) {
	mode := statement.WriteMode(t.settings.InsertMode)
	switch w.Command {
	case statement.Delete:
		mode = statement.Deleting
	case statement.Update:
		mode = statement.Updating
	case statement.Merge:
		mode = statement.Merging
	}
	return t.snapshot.Writes().Write(w.Target.Name, mode)
}

func (t *task) write(ctx context.Context, w *statement.Write, emit cursor.Emit) (string, error) {
	writer, err := t.writer(w)
	if err != nil {
		return "", err
	}
	tag := string(w.Command)
	if err := t.mayWriteTo(writer, tag); err != nil {
		return "", err
	}
	if w.Command == statement.Insert {
		tag += " 0"
	}
	if returnedColumns(w) == nil {
		emit = cursor.Skip
	}
	rows, err := t.fill(ctx, writer, w.Query, emit)
	return counted(tag, rows), err
}

// explainedWrite readies the plan of a statement that writes, for EXPLAIN. It returns nil for another statement.
func (t *task) explainedWrite(ctx context.Context) (w *sources.TableWriter, err error) {
	var q *plan.Query
	switch bound := t.statement.(type) {
	case *statement.Write:
		q = bound.Query
		w, err = t.writer(bound)
	case *statement.CreateTable:
		if q = bound.Query; bound.Materialized != nil && !bound.NoData {
			bound.Materialized.Last = &statement.Refreshed{At: time.Now(), Kind: statement.FullRefresh} // should EXPLAIN ANALYZE fill it
		}
		w, err = t.snapshot.Writes().CreateTable(bound)
	}
	if w != nil {
		q = into(w.Target, *q)
	}
	if q != nil && err == nil {
		t.selected, err = t.plan(ctx, q)
	}
	return w, err
}

// CopyReader is what a ResultWriter needs besides, to take COPY FROM STDIN.
type CopyReader interface {
	// BeginCopyIn asks the client for rows, and returns what it sends. A read stops when ctx ends.
	BeginCopyIn(ctx context.Context, binary bool, columns int) io.Reader
}

// copyIn waits for the client on the session's goroutine, where that holds no worker. It writes the rows a spool at a time.
func (t *task) copyIn(ctx context.Context, c *statement.CopyIn, w ResultWriter) (string, error) {
	client, ok := w.(CopyReader)
	if !ok {
		return "", sqlerr.Unsupported("COPY FROM STDIN on this connection")
	}
	writer, err := t.snapshot.Writes().Write(c.Target.Name, statement.Append)
	if err == nil {
		err = t.mayWriteTo(writer, "COPY FROM")
	}
	if err != nil {
		return "", err
	}
	encoding, err := t.session.copyEncoding(c.CopyStyle)
	if err != nil {
		return "", err
	}
	data := client.BeginCopyIn(ctx, c.Format == statement.BinaryCopy, len(c.Source.Columns))
	reader := copyin.New(c, t.env.Style, encoding.Reader(data))
	spool := sources.NewSpool(t.session.engine.memory, c.Source.Table.Columns())
	defer spool.Clear()
	var total int64
	for ended := false; !ended; {
		batch, err := reader.Next()
		if ended = batch == nil; !ended {
			err = spool.Add(batch)
		}
		if err != nil {
			return "", err
		}
		if !ended && !spool.Full() {
			continue
		}
		c.Source.Table = spool.Table()
		rows, err := t.execute(ctx, into(writer.Target, *c.Query), cursor.Skip)
		if err != nil {
			return "", err
		}
		total += rows
		spool.Clear()
	}
	return counted("COPY", total), writer.Finish()
}

func (t *task) alterTable(ctx context.Context, a *statement.AlterTable) error {
	for _, notice := range a.Skipped {
		t.session.inform(sqlerr.New(sqlerr.SuccessfulCompletion, "%s", notice))
	}
	if a.Query == nil {
		return nil
	}
	writer, rewrite, err := t.snapshot.Writes().Alter(a)
	switch {
	case err != nil:
	case rewrite:
		_, err = t.fill(ctx, writer, a.Query, cursor.Skip)
	default:
		err = writer.Finish()
	}
	if err != nil || a.Security == nil {
		return err
	}
	return t.snapshot.Define(a.Security)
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
