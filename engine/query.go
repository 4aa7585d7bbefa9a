package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pail/pail/engine/internal/constant"
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/engine/internal/results"
	"github.com/pail/pail/executor"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/planner"
)

// query is one execution of a plan. It starts when it is first read, and implements cursor.Source.
type query struct {
	session *Session
	parsed  *parser.Statement
	plan    *physical.Plan
	options executor.Options
	// uncounted is set for the engine's own queries.
	uncounted bool
	// release, if set, gives back what the plan has taken or, for a portal's query, all that its task has.
	release func()
	// analyzed is set if the plan must run, even if it is only a row of constants.
	analyzed bool
	planning time.Duration
	reuse

	started time.Time
	// running is nil, once the query has started, if the plan needs no executor.
	running *executor.Cursor
	cancel  context.CancelCauseFunc
	// asCursor, unless nil, shows the query on the page between its cursor's fetches.
	asCursor *entry
	closed   bool
}

func (t *task) plan(ctx context.Context, bound *plan.Query) (*query, error) {
	t.session.settings.FixModes()
	if q := t.earlyPlan; q != nil && t.earlyPlanOf == bound {
		t.earlyPlan = nil
		return q, nil
	}
	return t.newPlan(ctx, bound)
}

func (t *task) newPlan(ctx context.Context, bound *plan.Query) (*query, error) {
	start := time.Now()
	return t.planWith(ctx, bound, start, t.usableViews(), nil)
}

// planWith plans a query that some materialized views may serve, or that appends to one.
func (t *task) planWith(ctx context.Context, bound *plan.Query, start time.Time, views []plan.MaterializedView, appending *planner.Refresh) (*query, error) {
	options := t.plannerOptions(ctx)
	defer options.Env.Memory.Close()
	options.Views, options.Appending = views, appending
	before := t.footprint.Bytes()
	planned, err := planner.Plan(bound, options)
	if err != nil {
		return nil, err
	}
	q, grown := t.newQuery(planned, time.Since(start)), t.footprint.Bytes()-before
	q.release = func() { _ = t.footprint.Add(-grown) } // a COPY plans anew for each part of its rows
	return q, nil
}

// plannerOptions have an account for the constants that the planner folds, which the caller must close.
func (t *task) plannerOptions(ctx context.Context) planner.Options {
	env := t.env
	env.Context, env.Memory = t.snapshot.Within(ctx), t.session.engine.memory.NewAccount()
	spark := t.session.engine.spark.Server(env.Style.Zone)
	return planner.Options{
		Env: env, Settings: t.settings.Query, Params: t.parameters, Spark: spark, Conceal: t.snapshot.Restricted(), Footprint: t.footprint,
	}
}

func (t *task) newQuery(planned *physical.Plan, planning time.Duration) *query {
	options := executor.Options{Env: t.env, Settings: t.settings.Query, Background: t.session.inBackground}
	q := &query{session: t.session, parsed: t.parsed, plan: planned, planning: planning, options: options, uncounted: options.Background}
	q.warnings, q.concealed = t.warnings, t.snapshot.Restricted()
	return q
}

// planPrepared plans a prepared query, only once if nothing that a plan depends on can change.
func (t *task) planPrepared(ctx context.Context, p *prepared, selection *statement.Select) (*query, error) {
	if selection == p.bound && p.planned != nil {
		t.session.settings.FixModes()
		return t.newQuery(p.planned, 0), nil
	}
	q, err := t.plan(ctx, selection.Query)
	if err == nil && selection == p.bound && constant.PlanIsReusable(selection.Query.Root) {
		p.planned = q.plan
	}
	return q, err
}

// execute plans a query, and emits all of its rows.
func (t *task) execute(ctx context.Context, bound *plan.Query, emit cursor.Emit) (rows int64, err error) {
	q, err := t.plan(ctx, bound)
	if err != nil {
		return 0, err
	}
	return q.drain(ctx, emit)
}

// Next lets ctx cancel the query only for the length of the call: a suspended portal outlives the message that began it.
func (q *query) Next(ctx context.Context) (*vector.Batch, error) {
	if q.started.IsZero() {
		q.started = time.Now()
		if err := q.consultCache(ctx); err != nil {
			return nil, err
		} else if q.replay != nil {
			q.session.recordCacheHit(q.plan)
			return q.replay.Next(), nil
		}
		q.watchClock()
		q.session.engine.metrics.CountPlan(q.plan)
		row := constant.Row(q.plan)
		q.session.recordPlan(q.plan, row != nil)
		if row != nil && !q.analyzed {
			return row, nil
		}
		q.options.Env.Context, q.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
		q.running = q.session.engine.executor.Start(q.plan, q.options)
	}
	if q.replay != nil {
		return q.replay.Next(), nil
	} else if q.running == nil {
		return nil, nil
	}
	q.session.recordReading(q)
	defer context.AfterFunc(ctx, func() { q.cancel(context.Cause(ctx)) })()
	batch, err := q.nextRecorded()
	q.session.onSpark = err != nil && q.plan.UsesSpark()
	return batch, err
}

// Close counts the query unless it failed: the session counts each error, whatever its stage.
func (q *query) Close(err error) {
	q.reuse.close()
	if q.running != nil {
		q.running.Close()
		q.session.engine.metrics.CountSharedScans(q.running.JoinedScans())
		q.cancel(nil)
		q.session.engine.metrics.CountScanned(q.running.FetchedBytes())
		q.session.recordClosed(q)
	}
	if q.release != nil {
		q.release()
		q.release = nil
	}
	if err == nil && !q.uncounted && !q.started.IsZero() {
		q.session.engine.metrics.CountQuery(q.planning+time.Since(q.started), q.plan.UsesSpark(), nil)
	}
}

// drain emits all rows, and closes the query.
func (q *query) drain(ctx context.Context, emit cursor.Emit) (rows int64, err error) {
	defer func() { q.Close(err) }()
	defer sqlerr.Recover(&err)
	for ctx.Err() == nil {
		batch, err := q.Next(ctx)
		if batch == nil {
			return rows, err
		}
		if len(batch.Rows) == 0 {
			continue
		}
		if err := emit(batch); err != nil {
			return rows, err
		}
		rows += int64(len(batch.Rows))
	}
	return rows, context.Cause(ctx)
}

// resultsPart is the size of the column cache divided by that of the result cache.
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
	// earlierWarnings counts the warnings from before the execution. They are not cached, since each binding raises them again.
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
