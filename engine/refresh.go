package engine

import (
	"context"
	"sync"
	"time"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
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

// refresh runs a materialized view's query as its owner, as PostgreSQL does, and returns how many rows it has written.
func (t *task) refresh(ctx context.Context, c *statement.Refresh) (rows int64, _ error) {
	view, err := t.snapshot.Target(c.Name)
	if err != nil {
		return 0, err
	}
	t = t.session.newTaskAs(ctx, t.parsed, view.Owner)
	defer t.end()
	if err := t.snapshot.Permit(c); err != nil {
		return 0, err
	}
	if c.NoData {
		writer, err := t.snapshot.Writes().Refresh(c.Name, statement.Overwrite, func() *statement.Refreshed { return nil })
		if err != nil {
			return 0, err
		}
		return 0, writer.Finish()
	}
	record := &statement.Refreshed{At: time.Now(), Kind: statement.FullRefresh}
	query, err := parser.BindRefresh(t.environment(), view)
	if err != nil {
		return 0, err
	}
	writer, err := t.snapshot.Writes().Refresh(c.Name, statement.Overwrite, func() *statement.Refreshed { return record })
	if err != nil {
		return 0, err
	}
	return t.fill(ctx, writer, query, cursor.Skip)
}
