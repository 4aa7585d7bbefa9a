package engine

import (
	"context"
	"io"

	"github.com/pail/pail/engine/internal/copyin"
	"github.com/pail/pail/engine/internal/copyout"
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources"
)

// CopyWriter is implemented by a ResultWriter that supports COPY TO STDOUT. Complete follows EndCopy.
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

// CopyReader is implemented by a ResultWriter that supports COPY FROM STDIN.
type CopyReader interface {
	// BeginCopyIn asks the client for rows, and returns what it sends. A read stops when ctx ends.
	BeginCopyIn(ctx context.Context, binary bool, columns int) io.Reader
}

// copyIn reads the client's rows on the session's goroutine, so that a slow client holds no worker.
// It collects them in a spool, and writes that to the table whenever it is full.
func (t *task) copyIn(ctx context.Context, c *statement.CopyIn, w ResultWriter) (string, error) {
	client, ok := w.(CopyReader)
	if !ok {
		return "", sqlerr.Unsupported("COPY FROM STDIN on this connection")
	}
	appender, err := t.snapshot.Writes().Write(c.Target.Name, statement.Append)
	if err == nil {
		err = t.mayWriteTo(appender, "COPY FROM")
	}
	if err != nil {
		return "", err
	}
	writer := &written{TableWriter: appender}
	writer.include(c.Write)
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
	return counted("COPY", total), t.finish(ctx, writer)
}

// copyEncoding is COPY's option, or else the client's encoding.
func (s *Session) copyEncoding(style statement.CopyStyle) (charset.Charset, error) {
	found := s.ClientEncoding()
	if style.Encoding != "" {
		found, _ = charset.Find(style.Encoding) // SQL_ASCII is none
	}
	if found.Converts() && style.Format == statement.BinaryCopy {
		return found, sqlerr.Unsupported("binary COPY in encoding %q", found.Name).WithHint("Give the option ENCODING 'UTF8'.")
	}
	return found, nil
}

// encodingRows converts each row of COPY on its way to send.
func encodingRows(to charset.Charset, send func([]byte) error) func([]byte) error {
	if !to.Converts() {
		return send
	}
	return func(row []byte) error {
		raw, err := to.Encode(string(row))
		if err != nil {
			return err
		}
		return send([]byte(raw))
	}
}
