package engine

import (
	"context"
	"strings"

	"github.com/pail/pail/engine/internal/advisor"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/planner"
)

// advise finds the materialized views that would have sped up the visible statements of the history.
func (e *Engine) advise(ctx context.Context, visible func(*history.Entry) bool) (advice []history.Advice, err error) {
	err = e.inBackground("pail advice", func(s *Session) error {
		s.begin()
		t := s.newTask(ctx, nil)
		defer t.end()
		shapes := advisor.Workload(ctx, e.history.Segments(), visible, t.snapshot.System().ExistingSchemas)
		enter := func(shape *advisor.Shape, work func(advisor.Setting)) error {
			return s.withSettingsOf(ctx, shape, work)
		}
		advice = advisor.Advise(ctx, shapes, enter, func(name string) (query string, taken bool) {
			r, _ := t.snapshot.Target(statement.Name{Name: name}) // a relation that cannot be opened has its name all the same
			if r != nil && r.Materialized != nil {
				query = r.Materialized.View.SQL
			}
			return query, r != nil
		})
		return context.Cause(ctx)
	})
	return advice, err
}

// withSettingsOf runs some work under the search path and the time zone that the queries of a shape had.
func (s *Session) withSettingsOf(ctx context.Context, shape *advisor.Shape, work func(advisor.Setting)) error {
	schemas := make([]string, len(shape.SearchPath))
	for i, schema := range shape.SearchPath {
		schemas[i] = textual.QuoteIdentifier(schema)
	}
	for name, value := range map[string]string{"search_path": strings.Join(schemas, ", "), "TimeZone": shape.TimeZone, "pail.engine": "local"} {
		if _, err := s.settings.Set(name, value, false); err != nil {
			return err
		}
	}
	t := s.newTask(ctx, nil)
	defer t.end()
	env, options := t.environment(), t.plannerOptions(ctx)
	defer options.Env.Memory.Close()
	env.Evaluate = nil // which would run a part of someone's query with this session's rights
	work(advisor.Setting{Environment: env, Options: func() planner.Options {
		options.Views = t.usableViews()
		return options
	}})
	return nil
}
