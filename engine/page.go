package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/metrics"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/sources"
)

// monitored is an engine as the query page sees it. It implements metrics.Engine.
type monitored struct{ *Engine }

func (e monitored) Relations() (entries []metrics.Relation) {
	transaction := e.catalog.Connect().Begin()
	defer transaction.Rollback()
	for _, entry := range transaction.Snapshot(sources.Access{}).Relations() {
		entries = append(entries, metrics.Relation{Name: entry.Name, View: entry.Kind == statement.ViewObject, Options: entry.Options})
	}
	return entries
}

func (e monitored) Inspect(ctx context.Context, name statement.Name, show func(table.Table) error) (err error) {
	defer sqlerr.Recover(&err)
	transaction := e.catalog.Connect().Begin()
	defer transaction.Rollback()
	snapshot := transaction.Snapshot(sources.Access{Context: ctx, AllFooters: true})
	defer snapshot.Close()
	relation, err := snapshot.Relation(name)
	if err != nil {
		return err
	}
	if relation == nil {
		return show(nil)
	}
	return show(relation.Table)
}

func (e monitored) History() *history.Log { return e.history }

func (e monitored) Advice(ctx context.Context) ([]history.Advice, error) {
	return e.advise(ctx, func(*history.Entry) bool { return true })
}

func (e monitored) Running(withPlan int64) (running []history.Entry) {
	for _, s := range e.sessions.list() {
		s.mutex.Lock()
		unfinished := slices.Clone(s.unfinished)
		s.mutex.Unlock()
		for _, u := range unfinished {
			now := history.Entry{
				ID: u.ID, Started: u.Started, Duration: time.Since(u.Started), User: u.User, Client: u.Client, Application: u.Application,
				Query: u.Query, SQLState: string(sqlerr.SuccessfulCompletion),
			}
			if q := u.running.Load(); q != nil {
				now.Unsaved, now.ScannedBytes = q.measured().report(u.ID == withPlan), q.running.FetchedBytes()
			}
			now.Redact(parser.RedactIfSecret)
			now.Query = explain.Shorten(now.Query, history.MaxQueryBytes)
			running = append(running, now)
		}
	}
	slices.SortFunc(running, func(a, b history.Entry) int { return cmp.Compare(a.ID, b.ID) })
	return running
}

// Progress is how much of its tables the oldest running query has read, from 0 to 1.
func (e *Engine) Progress() (share float64, running bool) {
	for _, statement := range (monitored{e}).Running(0) {
		if statement.Unsaved != nil {
			return statement.Unsaved.Progress, true
		}
	}
	return 0, false
}

// viewStates tells the metrics of every materialized view.
func (e *Engine) viewStates() (states []metrics.MaterializedView) {
	for _, v := range e.catalog.MaterializedViews() {
		state := metrics.MaterializedView{Name: v.Name.String()}
		if v.Last != nil {
			state.Refreshed = v.Last.At
		}
		if failure := e.refreshes.Failure(v.OID); failure != nil && failure.At.After(state.Refreshed) {
			state.SQLState = failure.SQLState
		}
		states = append(states, state)
	}
	return states
}
