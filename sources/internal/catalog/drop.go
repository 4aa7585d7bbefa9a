package catalog

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Drop is DROP. A name without a schema is one that the search path did not find.
func (e *Editor) Drop(d statement.Drop) error {
	if d.Kind == statement.SchemaObject {
		return e.dropSchemas(d)
	}
	if d.Kind == statement.ServerObject {
		return e.dropServers(d)
	}
	var targets []*Relation
	var subjects []string
	for _, name := range d.Names {
		r, err := e.dropTarget(d, name)
		if err != nil {
			return err
		}
		if r != nil && !slices.Contains(targets, r) {
			targets, subjects = append(targets, r), append(subjects, r.describe())
		}
	}
	return e.dropAll(subjects, targets, e.dependents(targets), d.Cascade)
}

func (e *Editor) dropTarget(d statement.Drop, name statement.Name) (*Relation, error) {
	var absent error
	switch {
	case name.Schema != "" && !e.HasSchema(name.Schema):
		absent = NoSchema(name.Schema)
	case d.Kind.IsType():
		return e.typeToDrop(d, name)
	case e.Relation(name) == nil:
		code := sqlerr.UndefinedTable
		switch d.Kind {
		case statement.ForeignTableObject:
			code = sqlerr.UndefinedObject
		case statement.FunctionObject:
			code = sqlerr.UndefinedFunction
		default:
		}
		absent = sqlerr.New(code, "%s %q does not exist", noun(d.Kind), name.Name)
	}
	if absent != nil {
		return nil, e.skipIf(d.IfExists, absent)
	}
	if d.IfExists && e.Defined(name) == nil && d.Kind == statement.ForeignTableObject {
		return nil, e.skipIf(true, sqlerr.New(sqlerr.UndefinedObject, "foreign table %q does not exist", name.Name))
	}
	r, err := e.defined(name, "drop")
	// Clients see foreign tables as ordinary ones, so they may drop them as such.
	if err == nil && r.Kind != d.Kind && (r.Kind != statement.ForeignTableObject || d.Kind != statement.TableObject) {
		return nil, WrongKind(d.Kind, name).WithHint("Use DROP %s to remove a %s.", r.Kind, noun(r.Kind))
	}
	if err == nil && r.Sequence != nil {
		err = e.checkNotIdentity(r)
	}
	return r, err
}

func (e *Editor) skipIf(ifExists bool, absent error) error {
	if !ifExists {
		return absent
	}
	e.notice(sqlerr.SuccessfulCompletion, "%v, skipping", absent)
	return nil
}

func (e *Editor) dropSchemas(d statement.Drop) error {
	var members []*Relation
	var subjects []string
	var mounts []dependent
	for _, name := range d.Names {
		switch schema := name.Name; {
		case !e.HasSchema(schema) || schema == TemporarySchema:
			if err := e.skipIf(d.IfExists, NoSchema(schema)); err != nil {
				return err
			}
		case IsSystemSchema(schema):
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop schema %s because it is required by the database system", schema)
		case schema == PublicSchema || e.Discovered.HasSchema(schema):
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop schema %s because it is a folder of the lake", schema)
		default:
			subjects = append(subjects, "schema "+schema)
			members = append(members, e.definedWhere(func(r *Relation) bool { return r.Name.Schema == schema })...)
			if m := e.MountOn(schema); m != nil {
				mounts = append(mounts, dependent{m.describe(), "schema " + schema})
				if err := e.Unmount(schema); err != nil {
					return err
				}
			}
			e.removeSchema(schema, e.Lifetime)
			e.unprotect(authz.Schema(schema))
		}
	}
	doomed := slices.Concat(members, e.dependents(members))
	told := slices.Clone(doomed) // as in PostgreSQL, a table's own sequences go unmentioned
	for _, r := range members {
		for _, s := range e.OwnedSequences(r.Columns) {
			told = slices.DeleteFunc(told, func(other *Relation) bool { return other == s })
		}
	}
	return e.dropWith(subjects, append(mounts, describeDependents(nil, told)...), doomed, d.Cascade)
}

// dependents returns the other views that read the given relations, and the views and domains that are made of them,
// directly or not.
func (e *Editor) dependents(of []*Relation) []*Relation {
	if len(of) == 0 {
		return nil
	}
	found, all := slices.Clone(of), e.definedWhere(func(r *Relation) bool { return r.Query() != nil || r.IsType() })
	for i := 0; i < len(found); i++ {
		for _, r := range all {
			if r.needs(found[i]) && !slices.Contains(found, r) {
				found = append(found, r)
			}
		}
	}
	return found[len(of):]
}

func (e *Editor) dropAll(subjects []string, targets, dependents []*Relation, cascade bool) error {
	return e.dropWith(subjects, describeDependents(targets, dependents), slices.Concat(targets, dependents), cascade)
}

// dropWith removes some relations, if cascade allows for what is lost with them: what is described, and the policies that need them.
func (e *Editor) dropWith(subjects []string, lost []dependent, doomed []*Relation, cascade bool) error {
	for _, r := range slices.Clone(doomed) {
		owned := slices.DeleteFunc(e.OwnedSequences(r.Columns), func(s *Relation) bool { return slices.Contains(doomed, s) })
		readers := slices.DeleteFunc(e.dependents(owned), func(view *Relation) bool { return slices.Contains(doomed, view) })
		lost, doomed = append(lost, describeDependents(owned, readers)...), slices.Concat(doomed, owned, readers)
	}
	if err := e.checkHolders(subjects, doomed, cascade); err != nil {
		return err
	}
	lost = append(lost, e.releaseTables(doomed)...)
	_, policies := e.policiesNeeding(doomed)
	if err := e.cascade(subjects, append(lost, policies...), cascade); err != nil {
		return err
	}
	e.removeAll(doomed)
	return nil
}

func (e *Editor) removeAll(relations []*Relation) {
	policies, _ := e.policiesNeeding(relations)
	e.dropPolicies(policies)
	for _, r := range relations {
		e.unprotectRelation(r)
		e.remove(r.Name, e.reach(r))
		e.forget(r.Name, e.reach(r))
	}
}

// dependent describes an object that a DROP takes along, and the one that it needs.
type dependent struct{ object, needs string }

func describeDependents(targets, dependents []*Relation) []dependent {
	doomed, described := slices.Concat(targets, dependents), make([]dependent, len(dependents))
	for i, r := range dependents {
		described[i] = dependent{r.describe(), "schema " + r.Name.Schema}
		if at := slices.IndexFunc(doomed, r.needs); at >= 0 {
			described[i].needs = doomed[at].describe()
		}
	}
	return described
}

// cascade tells of the dependents that a DROP takes along, or fails if it may not.
func (e *Editor) cascade(subjects []string, dependents []dependent, allowed bool) error {
	if len(dependents) > 0 && !allowed {
		return stillNeeded(subjects, dependents)
	}
	if len(dependents) == 1 {
		e.notice(sqlerr.SuccessfulCompletion, "drop cascades to %s", dependents[0].object)
	} else if len(dependents) > 1 {
		lines := make([]string, len(dependents))
		for i, d := range dependents {
			lines[i] = "drop cascades to " + d.object
		}
		e.Notices = append(e.Notices, sqlerr.New(sqlerr.SuccessfulCompletion, "drop cascades to %d other objects", len(lines)).
			WithDetail("%s", strings.Join(lines, "\n")))
	}
	return nil
}

func stillNeeded(subjects []string, dependents []dependent) error {
	err := sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop desired object(s) because other objects depend on them")
	if len(subjects) == 1 {
		err = sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", subjects[0])
	}
	lines := make([]string, len(dependents))
	for i, d := range dependents {
		lines[i] = d.object + " depends on " + d.needs
	}
	return err.WithDetail("%s", strings.Join(lines, "\n")).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}

func (r *Relation) describe() string {
	if r.Name.Schema == PublicSchema || r.Name.Schema == TemporarySchema {
		return noun(r.Kind) + " " + r.Name.Name
	}
	return noun(r.Kind) + " " + r.Name.String()
}
