package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/metrics"
	"github.com/pail/pail/sources"
)

const (
	// refreshPoll is how often the refresher looks for views that are due.
	refreshPoll = 250 * time.Millisecond
	// refreshesAtOnce keeps one slow view from holding up the others, and many from taking the memory.
	refreshesAtOnce = 4
)

// refresher carries out refresh_every. The zero value has no history.
type refresher struct {
	mutex sync.Mutex
	// states are by the OID of each view that has the option.
	states map[uint32]*refreshState
}

type refreshState struct {
	// tried is when the latest attempt ended, or else when the view was first seen without rows.
	tried   time.Time
	running bool
	failure *sources.RefreshFailure
}

// refreshDue is the worker that refreshes each view once its interval has passed since its last refresh, or its last failure.
func (e *Engine) refreshDue(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for pause(ctx, refreshPoll) {
		for _, view := range e.refresher.takeDue(e.catalog.MaterializedViews()) {
			workers.Go(func() {
				err := e.inBackground("pail refresh", func(s *Session) error { return s.refreshAsBefore(ctx, view) })
				// A conflict means that another has refreshed or changed the view, so it is looked at again at once.
				if ctx.Err() != nil || sqlerr.Is(err, sqlerr.SerializationFailure) {
					e.refresher.end(view.OID, func(*refreshState) {})
					return
				}
				if err != nil {
					e.metrics.CountRefresh(metrics.FailedRefresh)
					e.logger.WarnContext(ctx, "could not refresh a materialized view", "view", view.Name.String(), "error", err)
				}
				e.refresher.end(view.OID, func(s *refreshState) { s.note(err) })
			})
		}
	}
}

// takeDue marks as running the views that it returns, which are those that have waited longest.
func (r *refresher) takeDue(views []sources.MaterializedView) (due []sources.MaterializedView) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	states, free := map[uint32]*refreshState{}, refreshesAtOnce
	dueAt := func(v sources.MaterializedView) time.Time {
		last := states[v.OID].tried
		if v.Last != nil && v.Last.At.Add(v.Last.Took).After(last) {
			last = v.Last.At.Add(v.Last.Took)
		}
		return last.Add(v.Every)
	}
	for _, v := range views {
		s := r.states[v.OID]
		if s == nil && v.Every == 0 {
			continue
		} else if s == nil && v.Last == nil {
			s = &refreshState{tried: time.Now()}
		}
		if states[v.OID] = cmp.Or(s, &refreshState{}); states[v.OID].running {
			free--
		} else if v.Every > 0 && time.Until(dueAt(v)) <= 0 {
			due = append(due, v)
		}
	}
	slices.SortStableFunc(due, func(a, b sources.MaterializedView) int { return dueAt(a).Compare(dueAt(b)) })
	due, r.states = due[:max(min(len(due), free), 0)], states
	for _, v := range due {
		states[v.OID].running = true
	}
	return due
}

func (r *refresher) end(oid uint32, change func(*refreshState)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if s := r.states[oid]; s != nil {
		s.running = false
		change(s)
	}
}

func (s *refreshState) note(err error) {
	if s.tried, s.failure = time.Now(), nil; err != nil {
		e := sqlerr.From(err)
		s.failure = &sources.RefreshFailure{At: s.tried, SQLState: string(e.Code), Message: e.Message}
	}
}

func (r *refresher) failureOf(oid uint32) *sources.RefreshFailure {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if s := r.states[oid]; s != nil {
		return s.failure
	}
	return nil
}

// refreshAsBefore refreshes a view under the settings of its last refresh, so that its days stay those of its time zone.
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

// viewStates tells the metrics of every materialized view.
func (e *Engine) viewStates() (states []metrics.MaterializedView) {
	for _, v := range e.catalog.MaterializedViews() {
		state := metrics.MaterializedView{Name: v.Name.String()}
		if v.Last != nil {
			state.Refreshed = v.Last.At
		}
		if failure := e.refresher.failureOf(v.OID); failure != nil && failure.At.After(state.Refreshed) {
			state.SQLState = failure.SQLState
		}
		states = append(states, state)
	}
	return states
}
