package authz

import (
	"maps"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

const (
	privilegeNotRevoked   sqlerr.Code = "01006"
	privilegeNotGranted   sqlerr.Code = "01007"
	invalidGrantOperation sqlerr.Code = "0LP01"
	reservedName          sqlerr.Code = "42939"
)

// Editor makes the next states, in the name of the view's user, and checks that the user may. After an error, drop it.
//
// What a start-up file says is in force but is not saved. So there are two shared states: the rules are applied to the
// view's, and a change that has passed them is then made to Saved too. That step must never fail.
type Editor struct {
	View
	Saved *State
	// StartUp is set while a start-up file runs. Saved is then left alone.
	StartUp bool
	// Touched lists the relations whose protection has changed in Saved. TouchedOthers is set if anything else has.
	Touched       []statement.Name
	TouchedOthers bool
	Notices       []*sqlerr.Error
}

func (e *Editor) notice(code sqlerr.Code, format string, args ...any) {
	e.Notices = append(e.Notices, sqlerr.New(code, format, args...))
}

// changeShared applies a change to a copy of each shared state.
func (e *Editor) changeShared(change func(*State)) {
	same, live := e.Shared == e.Saved, e.Shared.Copy()
	change(live)
	switch e.Shared = live; {
	case e.StartUp:
	case same:
		e.Saved = live
	default:
		e.Saved = e.Saved.Copy()
		change(e.Saved)
	}
}

// change applies a change to anything but the protection of objects: roles, memberships, defaults or settings.
func (e *Editor) change(change func(*State)) {
	e.changeShared(change)
	e.TouchedOthers = true
}

// changeObject is for the protection of one object.
func (e *Editor) changeObject(o Object, change func(*State)) {
	if o.temporary() {
		e.Temporary = e.Temporary.Copy()
		change(e.Temporary)
		return
	}
	if e.changeShared(change); o.Kind == statement.TableObject {
		e.Touched = append(e.Touched, o.Name)
	} else {
		e.TouchedOthers = true
	}
}

// update changes a copy of an object's protection. It may replace the entries of Columns and of Policies.
func (e *Editor) update(o Object, change func(*Protection)) {
	e.changeObject(o, func(s *State) {
		p := *e.protectionIn(s, o)
		p.Columns, p.Policies = maps.Collect(maps.All(p.Columns)), slices.Clone(p.Policies)
		change(&p)
		maps.DeleteFunc(p.Columns, func(_ string, acl ACL) bool { return len(acl) == 0 })
		s.Record(o, &p)
	})
}

// recordedObjects lists the objects that have a recorded protection in any state that the editor changes.
func (e *Editor) recordedObjects() (all []Object) {
	for o := range e.Objects() {
		all = append(all, o)
	}
	if e.Saved != e.Shared && !e.StartUp {
		for o := range e.Saved.Objects() {
			if e.Shared.Recorded(o) == nil {
				all = append(all, o)
			}
		}
	}
	return all
}

// find returns a role, or says that there is none.
func (e *Editor) find(name string) (*Role, error) {
	if r := e.overlaid(name, e.Outsider(name)); r != nil {
		return r, nil
	}
	return nil, NoRole(name)
}

// mention checks that some roles exist, before a definition names them. Each state gets a record of those that it lacks.
func (e *Editor) mention(names ...string) error {
	for _, name := range names {
		if _, err := e.find(name); err != nil {
			return err
		}
		if e.Shared.recorded(name) == nil || !e.StartUp && e.Saved.recorded(name) == nil {
			e.change(func(s *State) {
				if s.recorded(name) == nil {
					s.Roles = put(s.Roles, name, newRole(name, Outside), true)
				}
			})
		}
	}
	return nil
}

// mentionGrantees is mention for a list that may have Public.
func (e *Editor) mentionGrantees(names []string) error {
	return e.mention(without(names, func(name string) bool { return name == Public })...)
}

// creator returns the owner of the objects that the user creates. An admin from outside SQL creates them as Bootstrap,
// so that all such admins share default privileges, and removing one of them breaks no view.
func (v *View) creator() string {
	if o := v.usualOutsider(v.user()); o != nil && o.Admin {
		return Bootstrap
	}
	return v.user()
}
