package engine

import (
	"context"

	"github.com/pail/pail/engine/internal/copyout"
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
)

// CopyWriter is what a ResultWriter needs besides, to take COPY TO STDOUT. Complete follows EndCopy.
type CopyWriter interface {
	BeginCopy(binary bool, columns int) error
	// CopyData borrows one row.
	CopyData([]byte) error
	EndCopy() error
}

func (t *task) copyOut(ctx context.Context, c *statement.CopyOut, w ResultWriter) (string, error) {
	out, ok := w.(CopyWriter)
	if !ok {
		return "", sqlerr.Unsupported("COPY TO STDOUT on this connection")
	}
	encoding, err := t.session.copyEncoding(c.CopyStyle)
	if err != nil {
		return "", err
	}
	q, err := t.plan(ctx, c.Query)
	if err != nil {
		return "", err
	}
	if err := out.BeginCopy(c.Format == statement.BinaryCopy, len(c.Query.Output)); err != nil {
		return "", err
	}
	writer, err := copyout.New(c, t.env.Style, encodingRows(encoding, out.CopyData))
	if err != nil {
		return "", err
	}
	rows, err := q.drain(ctx, writer.Rows)
	if err == nil {
		err = writer.Finish()
	}
	if err != nil {
		return "", err
	}
	return counted("COPY", rows), out.EndCopy()
}

func (t *task) copyParquet(ctx context.Context, c *statement.CopyParquet) (string, error) {
	columns := make([]table.Column, len(c.Query.Output))
	for i, column := range c.Query.Output {
		columns[i] = table.Column{Name: c.Query.Names[i], Type: column.Type, FromFile: true}
	}
	folder, err := t.snapshot.Writes().CopyParquet(c, columns)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	q := c.Query
	if survey, release := t.snapshot.Writes().Survey(folder); survey != nil {
		defer release()
		if _, err := t.execute(ctx, into(survey, *q), cursor.Skip); err != nil {
			return "", err
		}
		surveyed, err := survey.Finish()
		if err != nil {
			return "", err
		}
		q = readAll(surveyed)
	}
	rows, err := t.execute(ctx, into(folder, sorted(*q, folder.Order)), cursor.Skip)
	if err != nil {
		return "", err
	}
	return counted("COPY", rows), folder.Publish(ctx)
}

func sorted(q plan.Query, order []table.SortKey) plan.Query {
	if len(order) > 0 {
		sort := &plan.Sort{Input: q.Root}
		for _, key := range order {
			sort.Keys = append(sort.Keys, plan.SortKey{Column: q.Output[key.Column], Direction: key.Direction})
		}
		q.Root = sort
	}
	return q
}
