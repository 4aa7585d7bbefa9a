package authz

import (
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

var table = Relation(statement.Name{Schema: "public", Name: "t"})

// world is an editor with the roles ann, bo and cy.
type world struct {
	*Editor
	t *testing.T
}

func newWorld(t *testing.T) world {
	t.Helper()
	w := world{&Editor{}, t}
	for _, name := range []string{"ann", "bo", "cy"} {
		w.want("", w.CreateRole(&statement.CreateRole{Name: name}, name))
	}
	return w
}

func (w world) want(code sqlerr.Code, err error) {
	w.t.Helper()
	if (err == nil) != (code == "") || err != nil && !sqlerr.Is(err, code) {
		w.t.Fatalf("got %v, want %q", err, code)
	}
}

// as runs a GRANT or REVOKE of SELECT on the table. One that fails changes nothing.
func (w world) as(user, grantee string, g statement.Grant) error {
	e := *w.Editor
	e.User, g.Kind, g.Privileges, g.Grantees = user, statement.TableObject, statement.MaySelect, []string{grantee}
	err := e.Grant(&g, table, statement.TableObject, nil)
	if err == nil {
		w.Shared, w.Saved = e.Shared, e.Saved
	}
	return err
}

func (w world) wantReaders(want string) {
	w.t.Helper()
	got := ""
	for _, name := range []string{"ann", "bo", "cy"} {
		if w.Rights(name).May(table, statement.MaySelect) {
			got += name[:1]
		}
	}
	if got != want {
		w.t.Errorf("the readers are %q, want %q", got, want)
	}
}

func TestARevokeFollowsTheChainOfGrants(t *testing.T) {
	w := newWorld(t)
	w.want(sqlerr.InsufficientPrivilege, w.as("ann", "bo", statement.Grant{}))
	w.want("", w.as(Bootstrap, "ann", statement.Grant{Option: true}))
	w.want("", w.as("ann", "bo", statement.Grant{Option: true}))
	w.want("", w.as("bo", "cy", statement.Grant{}))
	w.want(invalidGrantOperation, w.as("bo", "ann", statement.Grant{Option: true}))
	w.want(sqlerr.DependentObjectsStillExist, w.as(Bootstrap, "ann", statement.Grant{Revoke: true}))
	w.want("", w.as(Bootstrap, "cy", statement.Grant{Revoke: true})) // which is not its grant
	w.wantReaders("abc")
	w.want("", w.as(Bootstrap, "ann", statement.Grant{Revoke: true, Option: true, Cascade: true}))
	w.wantReaders("a")
	w.want(sqlerr.DependentObjectsStillExist, w.DropRole("ann", false, nil))
}

func TestPrivilegesAreInheritedOnlyAlongInheritingMemberships(t *testing.T) {
	w := newWorld(t)
	w.want("", w.as(Bootstrap, "ann", statement.Grant{}))
	w.want("", w.GrantRole(&statement.GrantRole{Roles: []string{"ann"}, Members: []string{"bo"}}))
	w.want("", w.GrantRole(&statement.GrantRole{Roles: []string{"bo"}, Members: []string{"cy"}, Inherit: new(false)}))
	if w.wantReaders("ab"); !w.Rights("cy").MaySet("ann") || w.Rights("ann").MaySet("cy") {
		t.Error("SET ROLE goes the wrong way")
	}
	w.want(invalidGrantOperation, w.GrantRole(&statement.GrantRole{Roles: []string{"cy"}, Members: []string{"ann"}}))
}

func TestAStateInUseNeverChanges(t *testing.T) {
	w := newWorld(t)
	w.want("", w.as(Bootstrap, "ann", statement.Grant{}))
	before := world{&Editor{View: w.View}, t}
	w.want("", w.as(Bootstrap, "ann", statement.Grant{Revoke: true}))
	w.want("", w.as(Bootstrap, "bo", statement.Grant{}))
	w.want("", w.GrantRole(&statement.GrantRole{Roles: []string{"bo"}, Members: []string{"cy"}}))
	w.wantReaders("bc")
	before.wantReaders("a")
}

func TestWhatAStartUpFileGrantsIsNotSaved(t *testing.T) {
	w := newWorld(t)
	w.StartUp = true
	w.want("", w.as(Bootstrap, "ann", statement.Grant{}))
	w.StartUp = false
	w.want("", w.as(Bootstrap, "bo", statement.Grant{}))
	w.wantReaders("ab")
	w.Shared = w.Saved
	w.wantReaders("b")
}

func TestWhomRowSecurityAppliesTo(t *testing.T) {
	w := newWorld(t)
	w.want("", w.SetOwner(table, "ann"))
	w.want("", w.AlterRole(&statement.AlterRole{Name: "cy", RoleOptions: statement.RoleOptions{BypassRLS: new(true)}}))
	for _, forced := range []bool{false, true} {
		w.SetRowSecurity(table.Name, new(true), &forced)
		for name, want := range map[string]bool{Bootstrap: false, "ann": forced, "bo": true, "cy": false, "no role": true} {
			if w.Rights(name).Secured(table.Name) != want {
				t.Errorf("forced %t: %s", forced, name)
			}
		}
	}
}
