package sources

import (
	"context"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/system"
)

// unpopulated is the table of a materialized view WITH NO DATA. SQL may name it, but not read it.
type unpopulated struct{ table.Table }

func (t unpopulated) Scan(context.Context, table.Request) (*table.Scan, error) {
	return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "materialized view %q has not been populated", t.Name()).
		WithHint("Use the REFRESH MATERIALIZED VIEW command.")
}

// Refresh begins a write to a materialized view. Its Finish records the settings and the refresh, which is nil for WITH NO DATA.
// The caller may complete that record until then.
func (w Writes) Refresh(name statement.Name, mode statement.WriteMode, settings []statement.Option, last *statement.Refreshed) (*TableWriter, error) {
	r, writer, err := w.writable(name)
	if err != nil {
		return nil, err
	}
	write, err := writer.Write(w.s.forConnectors(), r, mode)
	if err != nil {
		return nil, err
	}
	return w.writer(r, write, func(e *catalog.Editor) error { return e.RecordRefresh(r, settings, last) }), nil
}

// RefreshFailure is what the system catalog shows of a refresh that has failed in the background.
type RefreshFailure = system.RefreshFailure

// MaterializedView is one in a listing.
type MaterializedView struct {
	Name statement.Name
	OID  uint32
	*statement.Materialized
}

// MaterializedViews lists those that are committed.
func (c *Catalog) MaterializedViews() (views []MaterializedView) {
	for _, r := range c.committed.Load().MaterializedViews() {
		views = append(views, MaterializedView{r.Name, r.ID, r.Materialized})
	}
	return views
}

// ViewsOfTablesRead returns the materialized views all of whose tables the statement has opened. It calls bind for each,
// with a catalog whose reads are not the user's own: they add no conflict to a serializable transaction, and conceal no error.
func (s *Snapshot) ViewsOfTablesRead(bind func(statement.Catalog, *statement.Relation)) {
	if s.statement == nil {
		return
	}
	views := slices.DeleteFunc(s.names.MaterializedViews(), func(r *catalog.Relation) bool { return !s.hasOpenedAll(r.Query(), 0) })
	defer s.restricted.Store(s.restricted.Load())
	for _, view := range views {
		opened := s.opened[view.Name]
		if r, err := s.Target(view.Name); err == nil && r != nil {
			bind(untracked{s}, r)
		}
		if opened == nil { // or the next plan of this statement would take it for one of the query's tables
			delete(s.opened, view.Name)
		}
	}
}

// hasOpenedAll looks through the views that a query reads. Those cannot nest deeper than the binder lets them.
func (s *Snapshot) hasOpenedAll(query *statement.View, depth int) bool {
	const maxDepth = 100
	tables := 0
	for _, use := range query.Uses {
		r := s.names.Defined(use.Name)
		switch {
		case use.Call == statement.TypeUse:
			continue
		case use.Call == statement.FunctionUse: // which CREATE OR REPLACE may have changed since the view's last refresh
			return false
		case use.Call != "":
			if !s.calledFunction {
				return false
			}
		case r != nil && r.View != nil:
			if depth >= maxDepth || !s.hasOpenedAll(r.View, depth+1) {
				return false
			}
		case s.opened[use.Name] == nil:
			return false
		}
		tables++
	}
	return tables > 0 || depth > 0
}

// untracked is a Snapshot that keeps no record of what it reads.
type untracked struct{ *Snapshot }

func (s untracked) Relation(name statement.Name) (*statement.Relation, error) { return s.Target(name) }
