package catalog

import (
	"regexp"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg/managed"
)

// ManagedTables returns them in no order.
func (d Definitions) ManagedTables() (tables []*managed.Table) {
	for _, r := range d.layer(Saved).relations {
		if r.Managed != nil {
			tables = append(tables, r.Managed)
		}
	}
	return tables
}

// SaveTables replaces each managed table that has changed by its saved version.
func (d *Definitions) SaveTables(save func(*managed.Table) (*managed.Table, error)) (err error) {
	for _, r := range d.layer(Saved).relations {
		if r.Managed != nil && r.Managed.Changed {
			saved := *r
			if saved.Managed, err = save(r.Managed); err != nil {
				return err
			}
			d.put(&saved)
		}
	}
	return nil
}

// Replace gives an existing relation another state.
func (e *Editor) Replace(r Relation) { e.put(&r) }

// reach is the longest lifetime that an edit of a relation affects. Rows are never transient, even in a start-up file.
func (e *Editor) reach(r *Relation) Lifetime {
	if r.Managed != nil {
		return Saved
	}
	return e.Lifetime
}

// Alter gives a table the columns of an ALTER TABLE, and their comments with them.
func (e *Editor) Alter(a *statement.AlterTable) error {
	old := e.Relation(a.Name)
	if old == nil || old.Kind != statement.TableObject || slices.ContainsFunc(a.Columns, func(c statement.AlteredColumn) bool { return c.Was >= len(old.Columns) }) {
		return managed.Conflict(a.Name.Name, "altered, dropped or renamed")
	}
	comments := e.layer(old.Lifetime).comments[a.Name]
	moved := Comments{}
	if own := comments[""]; own != "" {
		moved[""] = own
	}
	for was, before := range old.Columns {
		var after *statement.AlteredColumn
		if i := slices.IndexFunc(a.Columns, func(c statement.AlteredColumn) bool { return c.Was == was }); i >= 0 {
			if after = &a.Columns[i]; comments[before.Name] != "" {
				moved[after.Name] = comments[before.Name]
			}
		}
		if err := e.releaseColumn(old, before, after, a.Cascade); err != nil {
			return err
		}
	}
	altered := *old
	altered.Columns = a.Definitions()
	e.put(&altered)
	e.putComments(a.Name, old.Lifetime, moved)
	return nil
}

// releaseColumn fails if a view may read a column that is dropped, renamed or retyped. A view is kept as text, so it cannot follow.
func (e *Editor) releaseColumn(table *Relation, before statement.ColumnDefinition, after *statement.AlteredColumn, cascade bool) error {
	if after != nil && after.Name == before.Name && after.Type == before.Type {
		return nil
	}
	// A star that follows a parenthesis is that of count(*), and one that follows a value multiplies.
	mentions := regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(before.Name) + `($|\W)|(select|distinct|all|[.,])\s*\*|\b(natural|table)\b`)
	readers := slices.DeleteFunc(e.Relations(), func(r *Relation) bool { return !r.uses(table.Name) || !mentions.MatchString(r.View.SQL) })
	switch {
	case len(readers) == 0:
		return nil
	case after == nil && cascade:
		return e.dropAll(nil, nil, slices.Concat(readers, e.dependents(readers)), true)
	case after == nil:
		return stillNeeded([]string{"column " + before.Name + " of " + table.describe()}, describeDependents([]*Relation{table}, readers))
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter the name or the type of a column used by a view").
		WithDetail("%s depends on column %q.", readers[0].describe(), before.Name)
}
