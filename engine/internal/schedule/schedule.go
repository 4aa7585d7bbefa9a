// Package schedule decides when each materialized view with the option refresh_every is due for a refresh.
package schedule

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources"
)

// maxRunning is above 1 so that one slow view does not hold up the others, and small so that refreshes leave memory for queries.
const maxRunning = 4

// Refreshes tracks the attempts to refresh each view. The zero value is ready, and it is safe for concurrent use.
type Refreshes struct {
	mutex sync.Mutex
	// states are keyed by the view's OID.
	states map[uint32]*state
}

type state struct {
	// tried is when the latest attempt ended, or else when the view was first seen without rows.
	tried   time.Time
	running bool
	failure *sources.RefreshFailure
}

// TakeDue returns the views whose interval has passed, the most overdue first, and marks them as running.
// The caller must call Finish or Abandon for each.
func (r *Refreshes) TakeDue(views []sources.MaterializedView) (due []sources.MaterializedView) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	states, free := map[uint32]*state{}, maxRunning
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
			s = &state{tried: time.Now()}
		}
		states[v.OID] = cmp.Or(s, &state{})
		if states[v.OID].running {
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

// Failure returns the error of a view's latest attempt, or nil if that succeeded.
func (r *Refreshes) Failure(oid uint32) *sources.RefreshFailure {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if s := r.states[oid]; s != nil {
		return s.failure
	}
	return nil
}

// Finish records the outcome of an attempt. The view is next due after a whole interval, also if the attempt failed.
func (r *Refreshes) Finish(oid uint32, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := r.states[oid]
	if s == nil {
		return
	}
	*s = state{tried: time.Now()}
	if err != nil {
		e := sqlerr.From(err)
		s.failure = &sources.RefreshFailure{At: s.tried, SQLState: string(e.Code), Message: e.Message}
	}
}

// Abandon ends an attempt without recording it, so the view may be due again at once.
func (r *Refreshes) Abandon(oid uint32) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if s := r.states[oid]; s != nil {
		s.running = false
	}
}
