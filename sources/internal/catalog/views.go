package catalog

import (
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

func (r *Relation) uses(name statement.Name) bool { return r.Query() != nil && r.Query().Names(name) }

// viewsOf returns the views that name a relation.
func (d Definitions) viewsOf(name statement.Name) []*Relation {
	return d.definedWhere(func(r *Relation) bool { return r.uses(name) })
}

// reads reports whether a view reads a column of a relation, and if so whether it knows the column only by its name.
func (r *Relation) reads(of *Relation, column statement.ColumnDefinition) (reads, byName bool) {
	for _, use := range r.Query().Uses {
		if use.Name != of.Name {
			continue
		}
		if r.Query().Unbound { // nothing says which columns it reads
			return true, true
		}
		for _, c := range use.Columns {
			if c.Read && use.Is(c, of.ID, column) {
				reads, byName = true, byName || c.ID == 0 || use.OID != of.ID
			}
		}
	}
	return reads, byName
}

// checkUses fails if another transaction has changed what a new view was bound to.
func (e *Editor) checkUses(view *statement.View) error {
	for _, use := range view.Uses {
		if use.Name == (statement.Name{}) {
			continue
		}
		now := e.Relation(use.Name)
		if use.Call == statement.TypeUse {
			now = e.SearchType(use.Name)
		}
		if now == nil || now.ID != use.OID {
			return Conflict(use.Name.Name, "dropped or renamed")
		}
		for _, c := range use.Columns {
			same := func(d statement.ColumnDefinition) bool { return use.Is(c, now.ID, d) && d.Type == c.Type.Stored() }
			if c.Read && c.ID != 0 && now.View == nil && !slices.ContainsFunc(now.Columns, same) {
				return Conflict(use.Name.Name, "altered")
			}
		}
	}
	return nil
}

// replaceView lets a view gain columns at its end, and nothing else, so that its readers still work.
func replaceView(old, view *Relation) error {
	if old == nil || old.Kind != statement.ViewObject {
		return sqlerr.New(sqlerr.WrongObjectType, "%q is not a view", view.Name.Name)
	}
	if len(view.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		switch now := view.Columns[i]; {
		case now.Name != was.Name:
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change name of view column %q to %q", was.Name, now.Name)
		case !now.SQLType().Matches(was.SQLType()):
			return sqlerr.New(sqlerr.InvalidTableDefinition,
				"cannot change data type of view column %q from %s to %s", was.Name, was.SQLType(), now.SQLType())
		case now.Collation != was.Collation:
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change collation of view column %q", was.Name)
		}
	}
	if old.Lifetime == view.Lifetime {
		view.ID = old.ID
	}
	return nil
}

// BindView gives an unbound view its bound query, unless the view has changed meanwhile.
func (e *Editor) BindView(unbound *Relation, view *statement.View) error {
	if e.Defined(unbound.Name) != unbound {
		return Conflict(unbound.Name.Name, "altered, dropped or renamed")
	}
	bound := *unbound
	bound.View = view
	e.Put(&bound)
	return e.checkUses(view)
}

// redirect makes the views that name a relation follow its rename.
func (e *Editor) redirect(from, to statement.Name) {
	for _, old := range e.viewsOf(from) {
		query := *old.Query()
		query.Uses = slices.Clone(query.Uses)
		for i, use := range query.Uses {
			if use.Name == from {
				query.Uses[i].Name = to
			}
		}
		e.Put(old.withQuery(query))
	}
}
