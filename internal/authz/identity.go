package authz

import (
	"cmp"

	"github.com/pail/pail/internal/sqlerr"
)

// Identity is who has logged in, and whom the session has since asked to act as.
type Identity struct {
	// Login is the name that the client gave. Either Self is set, or Key is that of the role which had the name then.
	Login, Key string
	Self       *Outsider
	Others     func() map[string]Outsider
	// Authorization is the setting session_authorization, and Role the setting role. Either may be empty.
	Authorization, Role string
	// Owner, if set, is the role that the statement acts as instead, as a refresh does for its materialized view.
	Owner string
}

// nobody is a name that no role can have.
const nobody = "\x00"

// View returns a state as the session sees it. The session must still be entitled to act as it does. If it is
// not, or if its role has been dropped, the error says so, and the view's user has no rights of its own.
func (i Identity) View(shared, temporary *State) (*View, error) {
	v := &View{Session: Session{Login: i.Login, Self: i.Self, Others: i.Others, Authorized: nobody, User: nobody}, Shared: shared, Temporary: temporary}
	if i.Key != "" {
		role := shared.RoleWithKey(i.Key, i.Login)
		if role == nil {
			v.Login = nobody
			return v, sqlerr.New(sqlerr.InsufficientPrivilege, `role "%s" has been dropped`, i.Login).WithHint("Connect as another.")
		}
		v.Login = role.Name
	}
	authorized := cmp.Or(v.Login, Bootstrap)
	if i.Authorization != "" && i.Authorization != i.Login {
		if err := v.checkBecoming(i.Authorization, v.Rights(authorized).Superuser, "set session authorization"); err != nil {
			return v, err
		}
		authorized = i.Authorization
	}
	if v.Authorized = authorized; i.Role != "" {
		if err := v.checkBecoming(i.Role, v.Rights(authorized).MaySet(i.Role), "set role"); err != nil {
			return v, err
		}
	}
	v.User = cmp.Or(i.Owner, i.Role, authorized)
	return v, nil
}

func (v *View) checkBecoming(role string, allowed bool, action string) error {
	switch {
	case v.Role(role) == nil:
		return sqlerr.New(sqlerr.InvalidParameterValue, `role "%s" does not exist`, role)
	case !allowed:
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to %s "%s"`, action, role)
	}
	return nil
}
