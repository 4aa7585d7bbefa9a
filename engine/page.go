package engine

import (
	"context"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/metrics"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/sources"
)

// shownCatalog implements metrics.Catalog.
type shownCatalog struct{ *sources.Catalog }

func (c shownCatalog) Entries() (entries []metrics.Entry) {
	transaction := c.Connect().Begin()
	defer transaction.Rollback()
	for _, entry := range transaction.Snapshot(sources.Access{}).Relations() {
		entries = append(entries, metrics.Entry{Name: entry.Name, View: entry.Kind == statement.ViewObject, Options: entry.Options})
	}
	return entries
}

func (c shownCatalog) Inspect(ctx context.Context, name statement.Name, show func(table.Table) error) (err error) {
	defer sqlerr.Recover(&err)
	transaction := c.Connect().Begin()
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

// track shows a statement on the page.
func (s *Session) track(parsed *parser.Statement, q metrics.Query) (end func(error)) {
	s.tracked = true
	if q.User = s.login.User; parsed != nil {
		q.SQL = parsed.PublicText()
	}
	return s.engine.metrics.Track(q)
}
