package authz

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Grant is GRANT or REVOKE on one object, and on some of its columns. shown is the object's kind, for messages.
func (e *Editor) Grant(g *statement.Grant, o Object, shown statement.ObjectKind, columns map[string]statement.Privileges) error {
	if g.Privileges != 0 {
		if err := e.grant(g, target{o, shown, ""}, g.Privileges, true); err != nil {
			return err
		}
	}
	// As the standard says, what is revoked on a table is revoked on each of its columns.
	wanted := maps.Collect(maps.All(columns))
	for column := range e.Protection(o).Columns {
		if g.Revoke {
			wanted[column] |= g.Privileges & statement.ColumnPrivileges
		}
	}
	for _, column := range slices.Sorted(maps.Keys(wanted)) {
		if err := e.grant(g, target{o, shown, column}, wanted[column], columns[column] != 0); err != nil {
			return err
		}
	}
	return nil
}

// CheckGrantees comes before Grant, once for each statement.
func (e *Editor) CheckGrantees(g *statement.Grant) error {
	if g.Option && !g.Revoke && slices.Contains(g.Grantees, Public) {
		return sqlerr.New(invalidGrantOperation, "grant options can only be granted to roles")
	}
	return e.mentionGrantees(g.Grantees)
}

// target is an object or, if column is set, one column of it.
type target struct {
	Object
	shown  statement.ObjectKind
	column string
}

func (t target) acl(p *Protection) ACL {
	if t.column != "" {
		return p.Columns[t.column]
	}
	return p.Granted(t.Kind)
}

func (t target) set(p *Protection, acl ACL) {
	if t.column != "" {
		p.Columns[t.column] = acl
	} else {
		p.ACL = acl
	}
}

// grant changes one ACL, as far as the user may. stated is false for a column that the statement only implies, which
// raises no error or warning.
func (e *Editor) grant(g *statement.Grant, t target, wanted privileges, stated bool) error {
	p, user := e.Protection(t.Object), e.Current()
	grantor, options := user.bestGrantor(t, p, wanted)
	if options == 0 && stated {
		held, heldOptions := user.Held(t.Object)
		if onColumn, _ := user.OnColumn(t.Object, t.column); held|heldOptions|onColumn == 0 {
			return Denied(t.shown, t.Name.Name)
		}
	}
	if stated && options != wanted && (options == 0 || !g.All) {
		e.warnOfShortfall(g, t, options == 0)
	}
	if options == 0 {
		return nil
	}
	if err := e.mention(grantor); err != nil {
		return err
	}
	for _, grantee := range g.Grantees {
		item, p := itemOf(g, grantee, grantor, options), e.Protection(t.Object)
		if _, cascaded := e.revoke(t.acl(p), p.Owner, item); g.Revoke && cascaded && !g.Cascade {
			return dependentPrivileges()
		}
		if !g.Revoke && g.Option && grantor != p.Owner {
			if err := e.checkCircle(t.acl(p), p.Owner, item); err != nil {
				return err
			}
		}
		e.update(t.Object, func(own *Protection) {
			item := item
			item.Grantor = replaced(grantor, p.Owner, own.Owner) // a start-up file may have given it another owner
			t.set(own, e.apply(g, t.acl(own), own.Owner, item))
		})
	}
	return nil
}

func dependentPrivileges() error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
}

// itemOf returns what a statement adds for one grantee, or takes away.
func itemOf(g *statement.Grant, grantee, grantor string, wanted privileges) Item {
	item := Item{Grantee: grantee, Grantor: grantor, Privileges: wanted}
	if g.Option {
		item.Options = wanted
	}
	if g.Option && g.Revoke {
		item.Privileges = 0
	}
	return item
}

func (v *View) apply(g *statement.Grant, acl ACL, owner string, item Item) ACL {
	if !g.Revoke {
		return acl.with(item)
	}
	acl, _ = v.revoke(acl, owner, item)
	return acl
}

// bestGrantor returns the role that a grant is made in the name of: that with the most of the wanted grant options.
func (r *Rights) bestGrantor(t target, p *Protection, wanted privileges) (grantor string, options privileges) {
	if r.Superuser || r.owns(t.Object, p) {
		return p.Owner, wanted
	}
	acl := slices.Concat(p.Granted(t.Kind), p.Columns[t.column])
	for _, role := range r.inherited {
		_, own := acl.held(func(grantee string) bool { return grantee == role })
		if bits.OnesCount16(uint16(own&wanted)) > bits.OnesCount16(uint16(options)) {
			grantor, options = role, own&wanted
		}
	}
	return grantor, options
}

func (e *Editor) warnOfShortfall(g *statement.Grant, t target, none bool) {
	code, some, verb, subject := privilegeNotGranted, "not all", "were granted", `"`+t.Name.Name+`"`
	if g.Revoke {
		code, verb = privilegeNotRevoked, "could be revoked"
	}
	if none {
		some = "no"
	}
	if t.column != "" {
		subject = `column "` + t.column + `" of relation ` + subject
	}
	e.notice(code, "%s privileges %s for %s", some, verb, subject)
}
