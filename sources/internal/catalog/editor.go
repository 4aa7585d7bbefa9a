package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

const reservedName sqlerr.Code = "42939"

// Editor changes a copy of the definitions. Names are qualified. After an error, drop the editor.
type Editor struct {
	Resolver
	// Lifetime is that of new definitions, outside the temporary schema. Longer ones are left alone.
	Lifetime Lifetime
	// Session says in whose name the changes are made.
	Session authz.Session
	Notices []*sqlerr.Error
}

func (e *Editor) notice(code sqlerr.Code, format string, args ...any) {
	e.Notices = append(e.Notices, sqlerr.New(code, format, args...))
}

// reach is the longest lifetime that an edit of a relation affects. Rows are never transient, even in a start-up file.
func (e *Editor) reach(r *Relation) Lifetime {
	if r.Server == ManagedServer || r.Sequence != nil {
		return Saved
	}
	return e.Lifetime
}

// CreateSchema is CREATE SCHEMA. The owner is empty for the current user.
func (e *Editor) CreateSchema(name, owner string, ifNotExists bool) error {
	taken := e.hasLocalSchema(name) || e.RecordsMountOn(name)
	if e.Lifetime == Transient && name != PublicSchema && !IsSystemSchema(name) {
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
		if e.Lifetime == Transient { // what clients have granted on it must outlast a restart
			return e.EditAccess(func(a *authz.Editor) error {
				return a.SetOwner(authz.Schema(name), cmp.Or(owner, a.Protection(authz.Schema(name)).Owner))
			})
		}
		return e.protect(authz.Schema(name), owner)
	}
	return nil
}

// IfTaken is what to do if a new relation's name is taken.
type IfTaken uint8

// The choices.
const (
	Fail IfTaken = iota
	Skip
	Replace
)

// Create defines a relation, which has been given to Identify.
func (e *Editor) Create(r Relation, ifTaken IfTaken) error {
	if !e.HasSchema(r.Name.Schema) {
		return NoSchema(r.Name.Schema)
	}
	if err := e.checkTypes(&r); err != nil {
		return err
	}
	if r.Query() != nil {
		if err := e.checkUses(r.Query()); err != nil {
			return err
		}
	}
	old := e.Defined(r.Name)
	if old != nil && old.Lifetime < r.Lifetime {
		old = nil
	}
	// A foreign table, and anything from a start-up file, may hide a discovered table.
	taken := old != nil || e.Indexed(r.Name) != nil || r.Kind != statement.ForeignTableObject && r.Lifetime == Saved && e.undefined(r.Name) != nil
	switch {
	case taken && old != nil && old.IsType() && old.Type.ID != types.RecordID:
		return typeExists(r.Name)
	case taken && ifTaken == Skip:
		e.notice(sqlerr.DuplicateTable, "relation %q already exists, skipping", r.Name.Name)
		return nil
	case taken && ifTaken == Fail:
		return alreadyExists(r.Name)
	case taken:
		replace := replaceView
		if r.Function != nil {
			replace = replaceFunction
		}
		if err := replace(old, &r); err != nil {
			return err
		}
		if o := authz.Relation(r.Name); !e.View().Current().Owns(o) {
			return authz.NotOwner(r.Kind, r.Name.Name)
		}
	default:
		if err := e.protectRelation(&r); err != nil {
			return err
		}
	}
	if err := cmp.Or(r.numberColumns(), e.checkConstraints(nil, &r)); err != nil {
		return err
	}
	e.remove(r.Name, r.Lifetime)
	e.Put(&r)
	return nil
}

// CreateMounted frees the name of a table that a mounted server is to create from the comments on an earlier one, and gives it an owner.
func (e *Editor) CreateMounted(name statement.Name) error {
	if e.Relation(name) != nil || e.DefinedType(name) != nil {
		return alreadyExists(name)
	}
	e.forget(name, e.Lifetime)
	return e.protect(authz.Relation(name), "")
}

// Rename gives a relation another name in its schema. Views that read it follow.
func (e *Editor) Rename(kind statement.ObjectKind, name statement.Name, to string) error {
	old, err := e.defined(name, "rename")
	if err != nil {
		return err
	}
	if kind != statement.TableObject && kind != old.Kind {
		return WrongKind(kind, name)
	}
	if err := e.checkUnmentioned(old, "renaming"); err != nil {
		return err
	}
	renamed := *old
	renamed.Name.Name = to
	return e.renameTo(old, &renamed)
}

func (e *Editor) renameTo(old, renamed *Relation) error {
	name := old.Name
	switch taken := e.Relation(renamed.Name) != nil || e.Indexed(renamed.Name) != nil; {
	case e.DefinedType(renamed.Name) != nil || taken && old.IsType():
		return typeExists(renamed.Name)
	case taken:
		return alreadyExists(renamed.Name)
	}
	if old.Lifetime != Mounted { // whose server renames it
		e.remove(name, e.reach(old))
		e.Put(renamed)
	}
	e.moveComments(name, renamed.Name)
	e.redirect(name, renamed.Name)
	e.changeReferences(name, func(_ *Relation, k *statement.ForeignKey) bool {
		k.Table = renamed.Name
		return true
	})
	left := e.Access().Recorded(authz.Relation(name))
	if err := e.moveProtection(authz.Relation(name), authz.Relation(renamed.Name)); err != nil || old.Lifetime == Mounted {
		return err
	}
	if left != nil && left.RowSecurity && e.undefined(name) != nil { // which would be left with no policy
		return sqlerr.Unsupported("renaming table %q, which has row security and hides a table of the lake,", name.Name)
	}
	return nil
}

// defined returns a relation that SQL may change. Of a mounted table, the editor changes only what depends on it.
func (e *Editor) defined(name statement.Name, verb string) (*Relation, error) {
	switch r := e.Relation(name); {
	case r == nil:
		return nil, NoRelation(name)
	case r.Lifetime == Discovered:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot %s table %q because it is a file or folder of the lake", verb, name.Name)
	default:
		return r, nil
	}
}

// FinishTransaction carries out the temporary tables' ON COMMIT.
func (e *Editor) FinishTransaction() {
	for _, r := range e.layer(Temporary).relations.all() {
		switch r.OnCommit {
		case statement.PreserveRows:
		case statement.DeleteRows:
			if emptied := *r; e.Defined(r.Name) != nil {
				emptied.Contents = nil
				e.Put(&emptied)
			}
		case statement.DropTable:
			doomed := slices.Concat(e.dependents([]*Relation{r}), e.OwnedSequences(r.Columns), []*Relation{r})
			e.releaseTables(doomed)
			e.removeAll(doomed)
		}
	}
}

// Conflict is the error for a change that another transaction has overtaken.
func Conflict(table, what string) error {
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update").
		WithDetail("Another transaction has %s table %q.", what, table).WithHint("The transaction might succeed if retried.")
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
