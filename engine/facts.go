package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pail/pail/engine/internal/xid"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/sources"
)

// sessionFacts is the session as one statement's functions and system tables see it.
// It implements function.Session, function.Server and sources.Server.
type sessionFacts struct {
	session     *Session
	snapshot    *sources.Snapshot
	transaction *xid.Transaction
}

func (f sessionFacts) User() string     { return f.snapshot.Access().User }
func (f sessionFacts) Database() string { return f.session.login.Database }
func (f sessionFacts) ProcessID() int32 { return f.session.id }

func (f sessionFacts) Random() *function.Random { return &f.session.random }

func (f sessionFacts) Transaction() function.Transaction { return f.transaction }

func (f sessionFacts) SearchPath() []string {
	return f.snapshot.System().ExistingSchemas(f.session.settings.Current().SearchPath)
}

func (f sessionFacts) Setting(name string) (string, bool) {
	value, err := f.session.settings.Show(name)
	return value, err == nil
}

func (f sessionFacts) SetSetting(name, value string, local bool) (string, error) {
	return f.session.settings.Set(name, value, local)
}

func (f sessionFacts) Started() time.Time { return f.session.engine.start }

func (f sessionFacts) Signal(processID int32, terminate bool) (bool, error) {
	return f.session.signal(processID, terminate)
}

func (f sessionFacts) History() []history.Segment { return f.session.engine.history.Segments() }

func (f sessionFacts) RefreshFailure(oid uint32) *sources.RefreshFailure {
	return f.session.engine.refreshes.Failure(oid)
}

func (f sessionFacts) Advice(ctx context.Context, visible func(*history.Entry) bool) ([]history.Advice, error) {
	return f.session.engine.advise(ctx, visible)
}

func (f sessionFacts) Settings() []settings.State { return f.session.settings.States() }

func (f sessionFacts) Backends() (all []sources.Backend) {
	for _, s := range f.session.engine.sessions.list() {
		all = append(all, s.backend(f.session))
	}
	return all
}

func (f sessionFacts) Cursors() (all []sources.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(f.session.portals)) {
		if p := f.session.portals[name]; p.parsed != nil {
			binary := len(p.columns) > 0 && p.columns[0].Binary
			all = append(all, sources.Cursor{Name: name, SQL: p.parsed.PublicText(), Hold: p.hold, Binary: binary, Scroll: p.scroll, Created: p.created})
		}
	}
	return all
}

func (f sessionFacts) PreparedStatements() (all []sources.PreparedStatement) {
	for _, name := range slices.Sorted(maps.Keys(f.session.prepared)) {
		if p := f.session.prepared[name]; name != "" && p.parsed != nil {
			all = append(all, sources.PreparedStatement{
				Name: name, SQL: p.parsed.PublicText(), Parameters: p.parameters, Results: columnTypes(p.columns),
				FromSQL: p.fromSQL, Executions: p.executions, Created: p.created,
			})
		}
	}
	return all
}
