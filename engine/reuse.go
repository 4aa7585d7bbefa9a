package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pail/pail/engine/internal/results"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

// resultsPart is how much smaller the result cache is than the column cache.
const resultsPart = 4

// reuse is a query's part in the result cache. At most one of replay and recording is set.
type reuse struct {
	// warnings are those of its statement. concealed is as in results.Circumstances.
	warnings  *warningLog
	concealed bool
	// readClock is set if the execution has asked the time, as a cast of the text 'today' does.
	readClock atomic.Bool

	replay    *results.Replay
	recording *results.Recording
	// earlierWarnings counts those that came before the execution, and that come again at each binding.
	earlierWarnings int
}

// warningLog passes a statement's warnings on, and keeps them to be repeated with its result. It is safe for concurrent use.
type warningLog struct {
	session *Session
	mutex   sync.Mutex
	all     []*sqlerr.Error
}

func (l *warningLog) warn(e *sqlerr.Error) {
	l.mutex.Lock()
	l.all = append(l.all, e)
	l.mutex.Unlock()
	l.session.warn(e)
}

func (l *warningLog) list() []*sqlerr.Error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.all
}

// watchClock lets the query tell whether its execution, and not only its planning, has depended on the time.
func (q *query) watchClock() {
	style := *q.options.Env.Style
	clock := style.Clock
	style.Clock = func() time.Time {
		q.readClock.Store(true)
		return clock()
	}
	q.options.Env.Style = &style
}

// consultCache finds the query's result, or begins to record it, if it is of a kind that may be kept.
func (q *query) consultCache(ctx context.Context) (err error) {
	e, settings := q.session.engine, q.options.Settings
	if e.results == nil || !settings.ResultCache || q.analyzed {
		return nil
	}
	key, ok := results.KeyOf(q.plan, results.Circumstances{Style: q.options.Env.Style, Settings: settings, Concealed: q.concealed})
	if !ok {
		return nil
	}
	if q.replay, q.recording, err = e.results.Get(ctx, key, plan.TypesOf(q.plan.Root.Columns)); err != nil {
		return err
	}
	e.metrics.CountResult(q.replay != nil)
	if q.earlierWarnings = len(q.warnings.list()); q.replay != nil {
		for _, warning := range q.replay.Warnings() {
			q.session.warn(warning)
		}
	}
	return nil
}

// nextRecorded returns the running plan's next batch.
func (q *query) nextRecorded() (*vector.Batch, error) {
	if q.recording == nil {
		return q.running.Next()
	}
	return q.recording.Record(q.running.Next, func() ([]*sqlerr.Error, bool) {
		return q.warnings.list()[q.earlierWarnings:], !q.readClock.Load()
	})
}

func (r *reuse) close() {
	if r.replay != nil {
		r.replay.Close()
	}
	if r.recording != nil {
		r.recording.Close()
	}
	r.replay, r.recording = nil, nil
}
