package engine

import (
	"context"
	"sync"
	"time"

	"github.com/pail/pail/engine/internal/worker"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/metrics"
	"github.com/pail/pail/sources"
)

// inBackground runs some work in a new superuser's session, whose queries have the lowest priority and leave no history.
// A transaction that the work leaves open is rolled back.
func (e *Engine) inBackground(application string, work func(*Session) error) (err error) {
	s, err := e.connect(Login{User: initName, Database: initName, Parameters: map[string]string{"application_name": application}}, true)
	if err != nil {
		return err
	}
	defer s.Close()
	defer sqlerr.Recover(&err)
	s.inBackground, s.requestStart = true, time.Now()
	return work(s)
}

// refreshPoll is how often refreshDue looks for views that are due.
const refreshPoll = 250 * time.Millisecond

// refreshDue is the worker that refreshes each view once its interval has passed since its last refresh, or its last failure.
func (e *Engine) refreshDue(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for worker.Sleep(ctx, refreshPoll) {
		for _, view := range e.refreshes.TakeDue(e.catalog.MaterializedViews()) {
			workers.Go(func() {
				err := e.inBackground("pail refresh", func(s *Session) error { return s.refreshAsBefore(ctx, view) })
				// A conflict means that another transaction has refreshed or changed the view, which is no failure.
				if ctx.Err() != nil || sqlerr.Is(err, sqlerr.SerializationFailure) {
					e.refreshes.Abandon(view.OID)
					return
				}
				if err != nil {
					e.metrics.CountRefresh(metrics.FailedRefresh)
					e.logger.WarnContext(ctx, "could not refresh a materialized view", "view", view.Name.String(), "error", err)
				}
				e.refreshes.Finish(view.OID, err)
			})
		}
	}
}

// refreshAsBefore refreshes a view under the settings of its last refresh. Otherwise a view that groups by day, for example,
// would change to the server's time zone.
func (s *Session) refreshAsBefore(ctx context.Context, view sources.MaterializedView) error {
	s.begin()
	for _, option := range view.Settings {
		if _, err := s.settings.Set(option.Name, option.Value, false); err != nil {
			return err
		}
	}
	t := s.newTask(ctx, nil)
	defer t.end()
	if _, err := t.refresh(ctx, &statement.Refresh{Name: view.Name}); err != nil {
		return err
	}
	return s.commit(ctx)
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
		if !worker.Sleep(ctx, wait) {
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
