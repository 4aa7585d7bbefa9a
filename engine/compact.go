package engine

import (
	"context"
	"time"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources"
)

// compactor returns how the task copies the rows of files into those that replace them.
func (t *task) compactor(ctx context.Context, counted bool) sources.Fill {
	return func(writer *sources.TableWriter, compacted table.Table) error {
		if compacted == nil {
			return writer.Finish()
		}
		// A write that takes its order from its input makes a file for each of the input's partitions.
		own := *t
		own.settings = new(*t.settings)
		own.settings.Query.ExchangeElision = false
		q, err := own.newPlan(ctx, into(writer.Target, *readAll(compacted)))
		if err != nil {
			return err
		}
		q.uncounted = !counted
		if _, err := q.drain(ctx, cursor.Skip); err != nil {
			return err
		}
		return writer.Finish()
	}
}

func (t *task) vacuum(ctx context.Context, v *statement.Vacuum) error {
	if t.session.transaction.block != noBlock {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "VACUUM cannot run inside a transaction block")
	}
	return t.snapshot.Writes().Vacuum(v, func(writer *sources.TableWriter, compacted table.Table) error {
		if err := t.mayWriteTo(writer, "VACUUM"); err != nil {
			return err
		}
		return t.compactor(ctx, true)(writer, compacted)
	})
}

// mergeWritten keeps a transaction of many small writes from collecting as many files.
func (t *task) mergeWritten(ctx context.Context) error {
	s := t.session
	if !t.snapshot.Wrote() {
		return nil
	}
	release := len(s.transaction.savepoints) == 0
	for _, p := range s.portals {
		release = release && (p.rows == nil || p.spent)
	}
	return t.snapshot.Writes().MergeWritten(release, t.compactor(ctx, false))
}

// mergeBeforeCommit leaves one file in each partition of a transaction's small writes.
func (s *Session) mergeBeforeCommit(ctx context.Context) error {
	if !s.transaction.catalog.WroteRepeatedly() {
		return nil
	}
	t := s.newTask(ctx, nil)
	defer t.end()
	return t.snapshot.Writes().MergeForCommit(t.compactor(ctx, false))
}

// compactWritten is the worker that compacts the tables which commits have written to, at most once in each delay.
// A compaction is a write too, so a table is looked at until there is nothing left to do.
func (e *Engine) compactWritten(ctx context.Context, delay time.Duration) {
	const delaysAfterFailure = 12
	for wait := delay; ; {
		select {
		case <-e.catalog.Written():
		case <-ctx.Done():
		}
		if !pause(ctx, wait) {
			return
		}
		wait = delay
		for _, name := range e.catalog.TakeWritten() {
			err := e.inBackground("pail compaction", func(s *Session) error { return s.compact(ctx, name) })
			if ctx.Err() != nil {
				return
			} else if err != nil {
				e.logger.WarnContext(ctx, "could not compact a table", "table", name.String(), "error", err)
				wait = delaysAfterFailure * delay
			}
		}
	}
}

func (s *Session) compact(ctx context.Context, name statement.Name) error {
	s.begin()
	t := s.newTask(ctx, nil)
	defer t.end()
	if err := t.snapshot.Writes().Compact(name, t.compactor(ctx, false)); err != nil {
		return err
	}
	return s.commit(ctx)
}
