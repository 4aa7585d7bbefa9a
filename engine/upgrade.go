package engine

import (
	"context"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser"
)

// upgradePatience bounds how long binding views may delay the start, since their tables may be on a server that is down.
const upgradePatience = 30 * time.Second

// BindStoredViews binds and saves the views that an earlier release stored as text. It follows the start-up scripts, whose
// tables they may read. A view that cannot be bound now is logged, and is tried again when it is used and at the next start.
func (e *Engine) BindStoredViews(ctx context.Context) {
	s, err := e.connect(Login{User: initName, Database: initName}, true)
	if err != nil {
		e.logger.Warn("could not bind the stored views", "error", err)
		return
	}
	defer s.Close()
	ctx, cancel := context.WithTimeout(ctx, upgradePatience)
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
