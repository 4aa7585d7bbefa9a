package catalog

import (
	"maps"
	"slices"

	"github.com/pail/pail/internal/statement"
)

// Query returns that of a view, a materialized view or a function, and otherwise nil.
func (r *Relation) Query() *statement.View {
	if r.Function != nil {
		return &r.Function.Body
	}
	if r.Materialized != nil {
		return &r.Materialized.View
	}
	return r.View
}

// withQuery returns a copy of a relation that has a Query.
func (r Relation) withQuery(v statement.View) *Relation {
	switch {
	case r.Function != nil:
		r.Function = new(*r.Function)
		r.Function.Body = v
	case r.Materialized == nil:
		r.View = &v
	default:
		r.Materialized = new(*r.Materialized)
		r.Materialized.View = v
	}
	return &r
}

// MaterializedViews returns those that are not hidden, in the order of their names. Its cost does not follow the number of tables.
func (d Definitions) MaterializedViews() (views []*Relation) {
	for _, name := range slices.SortedFunc(maps.Keys(d.layer(Saved).materialized), CompareNames) {
		if r := d.Defined(name); r != nil && r.Materialized != nil {
			views = append(views, r)
		}
	}
	return views
}

// RecordRefresh notes a refresh of a materialized view, unless another has been committed since that one began.
func (e *Editor) RecordRefresh(before *Relation, settings []statement.Option, last *statement.Refreshed) error {
	now := e.Defined(before.Name)
	switch {
	case now == nil || now.ID != before.ID:
		return Conflict(before.Name.Name, "dropped or renamed")
	case now.Materialized.Last != before.Materialized.Last:
		return Conflict(before.Name.Name, "refreshed")
	}
	refreshed := *now
	refreshed.Materialized = new(*now.Materialized)
	refreshed.Materialized.Settings, refreshed.Materialized.Last = settings, last
	e.Put(&refreshed)
	return nil
}
