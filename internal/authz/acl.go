package authz

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

type privileges = statement.Privileges

// Item is what one role has granted to another. Options are the privileges that were given WITH GRANT OPTION.
type Item struct {
	Grantee, Grantor    string
	Privileges, Options privileges
}

// ACL lists items in the order in which they were first granted. No method changes its receiver.
type ACL []Item

// Initial returns the ACL that an object of a kind begins with.
func Initial(kind statement.ObjectKind, owner string) ACL {
	acl := ACL{}
	switch kind {
	case statement.DatabaseObject:
		acl = ACL{{Public, owner, statement.MayConnect | statement.MayCreateTemporary, 0}}
	case statement.FunctionObject:
		acl = ACL{{Public, owner, statement.MayExecute, 0}}
	default:
	}
	return append(acl, Item{owner, owner, kind.Privileges(), 0})
}

// Granted is the object's ACL, with the initial one in place of nil.
func (p *Protection) Granted(kind statement.ObjectKind) ACL {
	if p.ACL == nil {
		return Initial(kind, p.Owner)
	}
	return p.ACL
}

// Letters spells the privileges, with a star after each that has the grant option.
func (i Item) Letters() string {
	var letters []byte
	for bit, letter := range []byte(statement.PrivilegeLetters) {
		if i.Privileges&(1<<bit) != 0 {
			letters = append(letters, letter)
		}
		if i.Options&(1<<bit) != 0 {
			letters = append(letters, '*')
		}
	}
	return string(letters)
}

// ParseLetters undoes Letters.
func ParseLetters(letters string) (granted, options statement.Privileges) {
	for i, letter := range letters {
		if bit := strings.IndexRune(statement.PrivilegeLetters, letter); bit >= 0 {
			if granted |= 1 << bit; strings.HasPrefix(letters[i+1:], "*") {
				options |= 1 << bit
			}
		}
	}
	return granted, options
}

// String is the item as an aclitem.
func (i Item) String() string { return quoted(i.Grantee) + "=" + i.Letters() + "/" + quoted(i.Grantor) }

func quoted(name string) string {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// ParseItem undoes String.
func ParseItem(text string) (i Item) {
	i.Grantee, text = cutName(text)
	letters, text, _ := strings.Cut(strings.TrimPrefix(text, "="), "/")
	i.Privileges, i.Options = ParseLetters(letters)
	i.Grantor, _ = cutName(text)
	return i
}

func cutName(text string) (name, rest string) {
	if !strings.HasPrefix(text, `"`) {
		name, rest, _ = strings.Cut(text, "=")
		return name, rest
	}
	var parts []string
	for rest = text; strings.HasPrefix(rest, `"`); { // a doubled quote ends one part and begins the next
		name, rest, _ = strings.Cut(rest[1:], `"`)
		parts = append(parts, name)
	}
	return strings.Join(parts, `"`), rest
}

// Strings returns each item as an aclitem.
func (a ACL) Strings() []string {
	items := make([]string, len(a))
	for i, item := range a {
		items[i] = item.String()
	}
	return items
}

func (a ACL) place(of Item) int {
	return slices.IndexFunc(a, func(i Item) bool { return i.Grantee == of.Grantee && i.Grantor == of.Grantor })
}

// with adds the privileges and options of some items.
func (a ACL) with(items ...Item) ACL {
	a = append(ACL{}, a...)
	for _, item := range items {
		if i := a.place(item); i >= 0 {
			a[i].Privileges, a[i].Options = a[i].Privileges|item.Privileges, a[i].Options|item.Options
		} else if item.Privileges != 0 {
			a = append(a, item)
		}
	}
	return a
}

// held returns the union of the items whose grantees pass a test.
func (a ACL) held(by func(grantee string) bool) (granted, options privileges) {
	for _, item := range a {
		if by(item.Grantee) {
			granted, options = granted|item.Privileges, options|item.Options
		}
	}
	return granted, options
}

func (a ACL) mentions(role string) bool {
	return slices.ContainsFunc(a, func(i Item) bool { return i.Grantee == role || i.Grantor == role })
}

// renamed puts one role in another's place, and merges the items that then agree. Nil stays nil.
func (a ACL) renamed(from, to string) ACL {
	if a == nil {
		return nil
	}
	items := slices.Clone(a)
	for i, item := range items {
		items[i].Grantee, items[i].Grantor = replaced(item.Grantee, from, to), replaced(item.Grantor, from, to)
	}
	return ACL{}.with(items...)
}

func replaced(name, from, to string) string {
	if name == from {
		return to
	}
	return name
}

// revoke removes an item's privileges and grant options. If the grantee loses an option, the grants that it made with
// that option are revoked too, and cascaded is true.
func (v *View) revoke(a ACL, owner string, item Item) (_ ACL, cascaded bool) {
	i := a.place(item)
	if i < 0 {
		return a, false
	}
	a = slices.Clone(a)
	lost := a[i].Options & (item.Privileges | item.Options)
	a[i].Privileges, a[i].Options = a[i].Privileges&^item.Privileges, a[i].Options&^lost
	if a[i].Privileges == 0 {
		a = slices.Delete(a, i, i+1)
	}
	if lost == 0 {
		return a, false
	}
	lost &^= v.Rights(item.Grantee).options(a, owner) // it may have them from someone else
	for {
		i := slices.IndexFunc(a, func(i Item) bool { return i.Grantor == item.Grantee && i.Privileges&lost != 0 })
		if i < 0 {
			return a, cascaded
		}
		a, _ = v.revoke(a, owner, Item{a[i].Grantee, item.Grantee, lost, lost})
		cascaded = true
	}
}

// checkCircle refuses an option that the grantor has only by way of the grantee. No REVOKE could end such a circle.
func (v *View) checkCircle(a ACL, owner string, item Item) error {
	for {
		i := slices.IndexFunc(a, func(i Item) bool { return i.Grantee == item.Grantee && i.Options != 0 })
		if i < 0 {
			break
		}
		a, _ = v.revoke(a, owner, a[i])
	}
	if item.Options&^v.Rights(item.Grantor).options(a, owner) != 0 {
		return sqlerr.New(invalidGrantOperation, "grant options cannot be granted back to your own grantor")
	}
	return nil
}
