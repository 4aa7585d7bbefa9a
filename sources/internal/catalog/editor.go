package catalog

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/memtable"
)

const reservedName sqlerr.Code = "42939"

// Editor changes a copy of the definitions. Names are qualified. After an error, drop the editor.
type Editor struct {
	Definitions
	Lake *lake.Listing
	// Lifetime is that of new definitions, outside the temporary schema. Longer ones are left alone.
	Lifetime Lifetime
	Notices  []*sqlerr.Error
}

func (e *Editor) notice(code sqlerr.Code, format string, args ...any) {
	e.Notices = append(e.Notices, sqlerr.New(code, format, args...))
}

// HasSchema reports whether a schema is defined or discovered.
func (e *Editor) HasSchema(name string) bool {
	return name == lake.Public || name == TemporarySchema || IsSystemSchema(name) || slices.Contains(e.Schemas(), name) || e.Lake.HasSchema(name)
}

// Has reports whether a relation is defined or discovered.
func (e *Editor) Has(name statement.Name) bool {
	return e.Relation(name) != nil || e.Lake.HasTable(name)
}

// CreateSchema is CREATE SCHEMA.
func (e *Editor) CreateSchema(name string, ifNotExists bool) error {
	taken := e.HasSchema(name)
	if e.Lifetime == Transient && name != lake.Public && !IsSystemSchema(name) {
		taken = e.layer(Transient).schemas[name]
	}
	switch {
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(reservedName, "unacceptable schema name %q", name).WithDetail(`The prefix "pg_" is reserved for system schemas.`)
	case taken && ifNotExists:
		e.notice(sqlerr.DuplicateSchema, "schema %q already exists, skipping", name)
	case taken:
		return sqlerr.New(sqlerr.DuplicateSchema, "schema %q already exists", name)
	default:
		e.putSchema(name, e.Lifetime)
	}
	return nil
}

// Conflict is what to do if a new relation's name is taken.
type Conflict uint8

// The ways to meet a conflict.
const (
	Fail Conflict = iota
	Skip
	Replace
)

// Create defines a relation.
func (e *Editor) Create(r Relation, conflict Conflict) error {
	if r.Lifetime = e.reach(&r); r.Name.Schema == TemporarySchema {
		r.Lifetime = Temporary
	}
	if err := e.checkReferences(&r); err != nil {
		return err
	}
	old := e.Relation(r.Name)
	if old != nil && old.Lifetime < r.Lifetime {
		old = nil
	}
	// A foreign table, and anything from a start-up file, may hide a discovered table.
	taken := old != nil || r.Kind != statement.ForeignTableObject && r.Lifetime == Saved && e.Lake.HasTable(r.Name)
	switch {
	case taken && conflict == Skip:
		e.notice(sqlerr.DuplicateTable, "relation %q already exists, skipping", r.Name.Name)
		return nil
	case taken && conflict == Fail:
		return alreadyExists(r.Name)
	case taken:
		if err := e.checkReplacement(old, &r); err != nil {
			return err
		}
	}
	if old != nil {
		r.key = old.key
	} else if key := e.freeKey(r.Name); key != r.Name.Name {
		r.key = key
	}
	e.remove(r.Name, r.Lifetime)
	e.put(&r)
	return nil
}

func (e *Editor) checkReferences(r *Relation) error {
	if !e.HasSchema(r.Name.Schema) {
		return NoSchema(r.Name.Schema)
	}
	if r.View != nil {
		for _, use := range r.View.Uses {
			if e.HasSchema(use.Resolved.Schema) && !IsSystemSchema(use.Resolved.Schema) && !e.Has(use.Resolved) {
				return NoRelation(use.Resolved)
			}
		}
	}
	return nil
}

// checkReplacement lets a view gain columns at its end, and nothing else, so that its readers still work.
func (e *Editor) checkReplacement(old, view *Relation) error {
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
		case now.Type != was.Type:
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change data type of view column %q from %s to %s", was.Name, was.Type, now.Type)
		}
	}
	return nil
}

// SetRows gives a temporary table new contents.
func (e *Editor) SetRows(name statement.Name, rows *memtable.Table) error {
	old := e.Relation(name)
	if old == nil || old.Rows == nil {
		return NoRelation(name)
	}
	changed := *old
	changed.Rows = rows
	e.put(&changed)
	return nil
}

// Rename gives a relation another name in its schema. Views that read it follow.
func (e *Editor) Rename(kind statement.ObjectKind, name statement.Name, to string) error {
	old, err := e.defined(name, "rename")
	if err != nil {
		return err
	}
	renamed := *old
	renamed.key = old.Key()
	switch renamed.Name.Name = to; {
	case kind != statement.TableObject && kind != old.Kind:
		return WrongKind(kind, name)
	case e.Has(renamed.Name):
		return alreadyExists(renamed.Name)
	case renamed.Rows != nil:
		renamed.Rows = renamed.Rows.Renamed(to)
	}
	e.remove(name, e.reach(old))
	e.put(&renamed)
	e.moveComments(name, renamed.Name)
	for _, r := range e.Relations() {
		if r.uses(name) {
			e.put(redirected(*r, name, renamed.Name))
		}
	}
	return nil
}

func redirected(r Relation, from, to statement.Name) *Relation {
	r.View = new(*r.View)
	r.View.Uses = slices.Clone(r.View.Uses)
	for i, use := range r.View.Uses {
		if use.Resolved == from {
			r.View.Uses[i].Resolved = to
		}
	}
	return &r
}

// defined returns a relation that SQL may change.
func (e *Editor) defined(name statement.Name, verb string) (*Relation, error) {
	switch r := e.Relation(name); {
	case r != nil:
		return r, nil
	case e.Lake.HasTable(name):
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot %s table %q because it is a file or folder of the lake", verb, name.Name)
	}
	return nil, NoRelation(name)
}

// FinishTransaction carries out the temporary tables' ON COMMIT.
func (e *Editor) FinishTransaction() {
	for _, r := range e.layer(Temporary).relations {
		switch r.OnCommit {
		case statement.PreserveRows:
		case statement.DeleteRows:
			emptied := *r
			emptied.Rows = r.Rows.Emptied()
			if e.Relation(r.Name) != nil {
				e.put(&emptied)
			}
		case statement.DropTable:
			for _, doomed := range append(e.dependents([]*Relation{r}), r) {
				e.remove(doomed.Name, Temporary)
				e.forget(doomed.Name, Temporary)
			}
		}
	}
}

// NoSchema is the error for a schema that does not exist.
func NoSchema(name string) error {
	return sqlerr.New(sqlerr.InvalidSchemaName, "schema %q does not exist", name)
}

// NoRelation is the error for a relation that does not exist.
func NoRelation(name statement.Name) error {
	return sqlerr.New(sqlerr.UndefinedTable, "relation %q does not exist", name.String())
}

func alreadyExists(name statement.Name) error {
	return sqlerr.New(sqlerr.DuplicateTable, "relation %q already exists", name.Name)
}

// WrongKind is the error for a relation that is not of the kind that a statement names.
func WrongKind(wanted statement.ObjectKind, name statement.Name) *sqlerr.Error {
	return sqlerr.New(sqlerr.WrongObjectType, "%q is not a %s", name.Name, noun(wanted))
}

func noun(kind statement.ObjectKind) string { return strings.ToLower(string(kind)) }
