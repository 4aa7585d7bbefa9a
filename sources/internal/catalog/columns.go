package catalog

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// numberColumns gives an ID to each column that has none.
func (r *Relation) numberColumns() error {
	if r.Lifetime == Transient { // a start-up file may give it other columns at the next start
		return nil
	}
	r.Columns = slices.Clone(r.Columns)
	for i := range r.Columns {
		if r.Columns[i].ID == 0 {
			r.LastColumn++
			r.Columns[i].ID = r.LastColumn
		}
	}
	if r.LastColumn > math.MaxInt16 {
		return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns, dropped ones included", math.MaxInt16)
	}
	return nil
}

// Alter gives a table the columns of an ALTER TABLE, and their comments with them.
// seen is the table as the statement saw it.
func (e *Editor) Alter(seen *Relation, a *statement.AlterTable) error {
	old := e.Defined(a.Name)
	if old == nil || old.ID != seen.ID || !slices.Equal(old.Columns, seen.Columns) || !reflect.DeepEqual(old.Constraints, seen.Constraints) {
		return Conflict(a.Name.Name, "altered, dropped or renamed")
	}
	if err := e.releaseColumns(old, a, old.Lifetime); err != nil {
		return err
	}
	if err := e.releasePrimaryKey(old, a); err != nil {
		return err
	}
	altered := *old
	altered.Constraints = a.Constraints
	altered.Columns = a.Definitions()
	if a.RefreshEvery != nil {
		altered.Materialized = new(*old.Materialized)
		altered.Materialized.Every = *a.RefreshEvery
	}
	if err := cmp.Or(altered.numberColumns(), e.checkTypes(&altered), e.checkConstraints(e.Defined(a.Name), &altered)); err != nil {
		return err
	}
	if altered.holds(old) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "composite type %s cannot be made a member of itself", old.Name.Name)
	}
	if !slices.EqualFunc(old.Columns, altered.Columns, sameField) {
		if err := e.checkUnheld(old, "changing a table's columns"); err != nil {
			return err
		}
	}
	e.Put(&altered)
	if err := e.dropUnowned(old, &altered, len(a.Cascades) > 0); err != nil {
		return err
	}
	return cmp.Or(e.releaseKeys(a.Name, a.DropsReferences), e.ShareOwner(a.Name))
}

func sameField(a, b statement.ColumnDefinition) bool {
	return a.Name == b.Name && a.SQLType().Matches(b.SQLType())
}

// AlterMounted is Alter for a table that its server alters, given the columns that it had.
func (e *Editor) AlterMounted(r Relation, columns []statement.ColumnDefinition, a *statement.AlterTable) error {
	r.Columns = columns
	return e.releaseColumns(&r, a, e.Lifetime)
}

// releaseColumns has a table's views, and its comments of some lifetime, follow an ALTER TABLE.
func (e *Editor) releaseColumns(old *Relation, a *statement.AlterTable, lifetime Lifetime) error {
	comments := e.layer(lifetime).comments.get(a.Name)
	moved := Comments{}
	if own := comments[""]; own != "" {
		moved[""] = own
	}
	views, names := e.viewsOf(old.Name), map[string]string{}
	for was, before := range old.Columns {
		var after *statement.AlteredColumn
		if i := slices.IndexFunc(a.Columns, func(c statement.AlteredColumn) bool { return c.Was == was }); i >= 0 {
			after = &a.Columns[i]
			if comments[before.Name] != "" {
				moved[after.Name] = comments[before.Name]
			}
		}
		if err := e.releaseColumn(old, views, before, after); err != nil {
			return err
		}
		if after != nil && after.Name != before.Name {
			names[before.Name] = after.Name
		} else if after == nil {
			names[before.Name] = ""
			if err := e.dropColumn(old, views, before, slices.Contains(a.Cascades, before.ID)); err != nil {
				return err
			}
		}
	}
	e.putComments(a.Name, lifetime, moved)
	e.renameReferences(a.Name, names)
	return e.moveColumnGrants(a.Name, names)
}

// releaseColumn fails if a view could not follow a change to a column. after is nil if the column is dropped.
func (e *Editor) releaseColumn(table *Relation, views []*Relation, before statement.ColumnDefinition, after *statement.AlteredColumn) error {
	if after == nil || !after.Retyped && after.Name == before.Name {
		return nil
	}
	for _, view := range views {
		switch reads, byName := view.reads(table, before); {
		case e.Defined(view.Name) != view: // another column's CASCADE has dropped it
		case reads && after.Retyped:
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a view or rule").
				WithDetail("rule _RETURN on %s depends on column %q", view.describe(), before.Name)
		case reads && byName:
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot rename a column that a view finds by its name").
				WithDetail("%s depends on column %q", view.describe(), before.Name)
		}
	}
	return e.releaseFromPolicies(table, before, after)
}

func (e *Editor) dropColumn(table *Relation, views []*Relation, c statement.ColumnDefinition, cascade bool) error {
	readers := slices.DeleteFunc(slices.Clone(views), func(view *Relation) bool {
		reads, _ := view.reads(table, c)
		return !reads || e.Defined(view.Name) != view
	})
	subject, doomed := "column "+c.Name+" of "+table.describe(), slices.Concat(readers, e.dependents(readers))
	lost := describeDependents(nil, doomed)
	for i := range readers {
		lost[i].needs = subject
	}
	policies, _ := e.policiesReading(table, c)
	for _, p := range policies {
		lost = append(lost, dependent{p.String(), subject})
	}
	e.dropPolicies(policies)
	return e.dropWith([]string{subject}, lost, doomed, cascade)
}

// RenameViewColumn is ALTER VIEW ... RENAME COLUMN.
func (e *Editor) RenameViewColumn(name statement.Name, from, to string) error {
	old := e.Relation(name)
	if old == nil {
		return NoRelation(name)
	} else if old.View == nil {
		return WrongKind(statement.ViewObject, name)
	}
	named := func(name string) int {
		return slices.IndexFunc(old.Columns, func(c statement.ColumnDefinition) bool { return c.Name == name })
	}
	place := named(from)
	switch {
	case place < 0:
		return sqlerr.New(sqlerr.UndefinedColumn, "column %q does not exist", from)
	case named(to) >= 0:
		return sqlerr.New(sqlerr.DuplicateColumn, "column %q of relation %q already exists", to, name.Name)
	}
	renamed := *old
	renamed.Columns = slices.Clone(old.Columns)
	renamed.Columns[place].Name = to
	if err := e.releaseColumn(old, e.viewsOf(name), old.Columns[place], &statement.AlteredColumn{ColumnDefinition: renamed.Columns[place]}); err != nil {
		return err
	}
	e.Put(&renamed)
	if comments := e.layer(old.Lifetime).comments.get(name); comments[from] != "" {
		e.putComments(name, old.Lifetime, with(without(comments, from), to, comments[from]))
	}
	return e.moveColumnGrants(name, map[string]string{from: to})
}
