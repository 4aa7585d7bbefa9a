package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/planner"
	"github.com/pail/pail/sources"
)

// onBehalfOf makes an identity act as the owner of a materialized view, if one is named.
func (s *Session) onBehalfOf(owner string, identity authz.Identity) authz.Identity {
	if identity.Owner = owner; owner != "" && !s.engine.ChecksPasswords() {
		// Where every client is trusted, the owner is an admin even while it is not connected.
		identity.Others = sync.OnceValue(func() map[string]authz.Outsider {
			others := s.engine.outsiders()
			others[owner] = authz.Outsider{Name: owner, Admin: true}
			return others
		})
	}
	return identity
}

// populate ends a CREATE MATERIALIZED VIEW. The view is made empty and then refreshed, so that its rows come one way only.
func (t *task) populate(ctx context.Context, created *sources.TableWriter) (rows int64, _ error) {
	if err := created.Finish(); err != nil {
		return 0, err
	}
	return t.refresh(ctx, &statement.Refresh{Name: created.Name})
}

// resultSettings are the settings that can change the values in a result.
var resultSettings = []string{"TimeZone", "DateStyle", "IntervalStyle", "extra_float_digits", "bytea_output", "pail.text_encoding"}

func (t *task) resultOptions() (options []statement.Option) {
	for _, name := range resultSettings {
		options = append(options, statement.Option{Name: name, Value: t.settings.Show(name)})
	}
	return options
}

// usableViews binds the materialized views of the statement's tables. One that no longer binds lacks its Rows, and cannot serve.
func (t *task) usableViews() (views []plan.MaterializedView) {
	if !t.settings.Query.ViewRewrite {
		return nil
	}
	t.snapshot.ViewsOfTablesRead(func(catalog statement.Catalog, r *statement.Relation) {
		// The user gets only what the query would give, so needs no right to the view.
		env := t.environment()
		env.Catalog, env.Authority = catalog, nil
		view, _ := parser.BindMaterializedView(env, r)
		views = append(views, view)
	})
	return views
}

// refresh runs a materialized view's query as its owner, as PostgreSQL does, and returns how many rows it has written.
func (t *task) refresh(ctx context.Context, c *statement.Refresh) (rows int64, err error) {
	view, err := t.snapshot.Target(c.Name)
	if err == nil && view != nil {
		t = t.session.newTaskAs(ctx, t.parsed, view.Owner)
		defer t.end()
		t.settings = new(*t.settings)
		t.settings.Query.DisabledRules = 0    // so that the query has the form that was surveyed
		view, err = t.snapshot.Target(c.Name) // which another transaction may have changed meanwhile
	}
	switch {
	case err != nil:
		return 0, err
	case view == nil || view.Materialized == nil:
		return 0, sqlerr.New(sqlerr.SerializationFailure, "materialized view %q was dropped or renamed during its refresh", c.Name.Name)
	}
	if err := t.snapshot.Permit(c); err != nil {
		return 0, err
	}
	if !c.NoData {
		return t.bringUpToDate(ctx, view)
	}
	writer, err := t.snapshot.Writes().Refresh(c.Name, statement.Overwrite, t.resultOptions(), nil)
	if err != nil {
		return 0, err
	}
	return 0, writer.Finish()
}

// bringUpToDate reads only the files that the view lacks, if its tables have only been appended to and its query allows.
func (t *task) bringUpToDate(ctx context.Context, view *statement.Relation) (rows int64, err error) {
	start := time.Now()
	bound, err := parser.BindMaterializedView(t.environment(), view)
	if err != nil {
		return 0, err
	}
	options := t.plannerOptions(ctx)
	defer options.Env.Memory.Close()
	how, err := planner.Survey(bound, options)
	if err != nil {
		return 0, err
	}
	record, mode := &statement.Refreshed{At: start, Kind: how.Kind, Basis: how.Basis}, statement.Overwrite
	if how.Appends || how.Kind == statement.NeedlessRefresh {
		mode = statement.Append
	}
	writer, err := t.snapshot.Writes().Refresh(view.Name, mode, t.resultOptions(), record)
	if err != nil {
		return 0, err
	}
	if how.Kind != statement.NeedlessRefresh {
		q, err := t.planRefresh(ctx, view, bound, writer, how)
		if err != nil {
			return 0, err
		}
		if rows, err = q.drain(ctx, cursor.Skip); err != nil {
			return 0, err
		}
		if q.readClock.Load() {
			record.Basis = nil
		}
		if !how.Appends && !slices.ContainsFunc(q.plan.Decisions, func(d physical.Decision) bool { return d.Kind == physical.ViewUsed }) {
			record.Kind = statement.FullRefresh
		}
	}
	record.Took = time.Since(start)
	t.session.engine.metrics.CountRefresh(record.Kind)
	return rows, t.finish(ctx, replacing(writer))
}

// planRefresh plans the query of a refresh. If the view cannot be appended to but can be refreshed incrementally, the plan
// reads the view's present rows, and combines them with those of the new files.
func (t *task) planRefresh(
	ctx context.Context, view *statement.Relation, bound plan.MaterializedView, writer *sources.TableWriter, how *planner.Refresh,
) (*query, error) {
	stored, err := parser.BindRefresh(t.environment(), view)
	if err != nil {
		return nil, err
	}
	var itself []plan.MaterializedView
	if !how.Appends {
		if how.Kind == statement.IncrementalRefresh {
			itself = append(itself, bound)
		}
		how = nil
	}
	t.session.settings.FixModes()
	return t.planWith(ctx, into(writer.Target, *stored), time.Now(), itself, how)
}
