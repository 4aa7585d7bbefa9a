package engine

import (
	"context"
	"strings"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
)

// upgradeTimeout bounds how long binding views may delay the start, since their tables may be on a server that is down.
const upgradeTimeout = 30 * time.Second

// BindStoredViews binds and saves the views that an earlier release stored as text. It follows the start-up scripts, whose
// tables they may read. A view that cannot be bound now is logged, and is tried again when it is used and at the next start.
func (e *Engine) BindStoredViews(ctx context.Context) {
	s, err := e.connect(Login{User: initName, Database: initName}, true)
	if err != nil {
		e.logger.Warn("could not bind the stored views", "error", err)
		return
	}
	defer s.Close()
	ctx, cancel := context.WithTimeout(ctx, upgradeTimeout)
	defer cancel()
	s.begin()
	s.upgrading = true
	t := s.newTask(ctx, nil)
	defer t.end()
	for _, name := range t.snapshot.UnboundViews() {
		if err := t.bindView(name); err != nil {
			e.logger.Warn("could not bind a stored view", "view", name.String(), "error", err, "detail", sqlerr.From(err).Detail)
		}
	}
	if err := s.commit(ctx); err != nil {
		e.logger.Warn("could not save the stored views as bound", "error", err)
	}
}

func (t *task) bindView(name statement.Name) error {
	r, err := t.snapshot.Relation(name)
	if err != nil {
		return err
	}
	view, err := parser.UpgradeView(t.environment(), r)
	if err != nil {
		return err
	}
	return t.snapshot.BindView(name, view)
}

// RunInit runs a start-up script. It may name any location, and what it defines is not saved.
func (e *Engine) RunInit(ctx context.Context, sql string) error {
	s, err := e.connect(Login{User: initName, Database: initName}, true)
	if err != nil {
		return err
	}
	defer s.Close()
	s.initializing = true
	return s.Run(ctx, sql, discard{})
}

// StartRefreshing carries out the option refresh_every of materialized views. It follows the start-up scripts, whose tables they may read.
func (e *Engine) StartRefreshing() { e.background.Start(e.refreshDue) }

// UnhintedIcebergTables names the lake's Iceberg tables that fail because they have no version hint: those found before ctx ends.
func (e *Engine) UnhintedIcebergTables(ctx context.Context) (names []string) {
	for _, name := range e.catalog.UnhintedIcebergTables(ctx) {
		names = append(names, strings.TrimPrefix(name.String(), "public."))
	}
	return names
}

// AdoptMovedTables must be called before any session begins. If the data directory has been moved or restored, it rewrites
// the paths in the managed tables' metadata, so that other engines can read them. pail does not need that, so a failure is only logged.
func (e *Engine) AdoptMovedTables(ctx context.Context) {
	if err := e.catalog.AdoptMovedTables(ctx); err != nil {
		e.logger.WarnContext(ctx, "could not rewrite the paths of moved tables, which other engines then cannot read", "error", err)
	}
}
