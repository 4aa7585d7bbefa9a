package engine

import (
	"context"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources"
)

// compactor returns the function that copies the rows of some files into the files that replace them.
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

// mergeWritten merges the small files that a transaction has written so far, so that many small writes do not leave as many files.
func (t *task) mergeWritten(ctx context.Context) error {
	s := t.session
	if !t.snapshot.Wrote() {
		return nil
	}
	release := len(s.transaction.savepoints) == 0
	for _, p := range s.portals {
		release = release && (p.rows == nil || p.done)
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
