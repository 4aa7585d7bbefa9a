package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/users"
	"github.com/pail/pail/parser"
)

// Account is a name that a client gives, and what proves it.
type Account struct {
	// Verifier matches no password if the name has none that holds now. A client cannot tell that from a wrong password.
	Verifier users.Verifier
	// Superuser is set if the account may log in, and is one.
	Superuser bool
	// Either listed is set, or key is that of a role that SQL has made.
	listed *authz.Outsider
	key    string
}

// ChecksPasswords reports whether clients must prove who they are. If not, each is trusted.
func (e *Engine) ChecksPasswords() bool { return e.users != "" }

func outsiderOf(u users.User) authz.Outsider {
	return authz.Outsider{Name: u.Name, Admin: u.Admin, Listed: true, Password: users.Fingerprint(u.Verifier)}
}

// Account finds a name in the file of users, or else among the roles. It fails only if the file cannot be read.
func (e *Engine) Account(name string) (*Account, error) {
	all, err := e.users.Read()
	if err != nil {
		return nil, err
	}
	var secret []byte
	if len(all) > 0 {
		secret = all[0].Verifier.ServerKey
	}
	decoy := users.Decoy(secret, name)
	a := &Account{Verifier: decoy}
	if i := slices.IndexFunc(all, func(u users.User) bool { return u.Name == name }); i >= 0 {
		a.Verifier, a.listed = all[i].Verifier, new(outsiderOf(all[i]))
	}
	view := authz.View{Session: authz.Session{Login: name, Self: a.listed}, Shared: e.catalog.Roles()}
	role := view.Role(name)
	if role == nil {
		return a, nil
	}
	if a.Superuser = role.Superuser && role.Login; a.listed == nil {
		a.key = role.Key
	}
	// A password that SQL has set holds until "pail user add" sets another.
	if a.listed == nil || role.Supersedes == a.listed.Password {
		a.Verifier, err = users.ParseVerifier(role.Verifier)
	}
	if err != nil || role.ValidUntil != nil && *role.ValidUntil < datetime.FromTime(time.Now()) {
		a.Verifier = decoy
	}
	return a, nil
}

// identify says who a login is, if it may connect.
func (e *Engine) identify(login Login) (authz.Identity, *authz.View, error) {
	identity, roles := authz.Identity{Login: login.User}, e.catalog.Roles()
	switch role := (&authz.View{Shared: roles}).Role(login.User); {
	case login.Account != nil:
		identity.Self, identity.Key = login.Account.listed, login.Account.key
	case role != nil && role.Origin != authz.Outside:
		identity.Key = role.Key
	default:
		identity.Self = &authz.Outsider{Name: login.User, Admin: true}
	}
	view, err := identity.View(roles, nil)
	switch user := view.Current(); {
	case err != nil || !user.Login:
		return identity, nil, sqlerr.New(sqlerr.InvalidAuthorization, `role "%s" is not permitted to log in`, login.User)
	case !user.May(authz.Database, statement.MayConnect):
		return identity, nil, authz.Denied(statement.DatabaseObject, `"`+login.Database+`"`).WithDetail("User does not have CONNECT privilege.")
	}
	return identity, view, nil
}

// outsiders returns the users whom SQL has not made: those of the file or, without one, those that are connected.
func (e *Engine) outsiders() map[string]authz.Outsider {
	found := map[string]authz.Outsider{}
	if e.ChecksPasswords() {
		all, _ := e.users.Read() // while it is malformed, they have no rights
		for _, u := range all {
			found[u.Name] = outsiderOf(u)
		}
		return found
	}
	for _, s := range e.sessions.list() {
		if self := s.identity.Self; self != nil {
			found[self.Name] = *self
		}
	}
	return found
}

// actingAs returns the session's identity under some values of session_authorization and role.
func (s *Session) actingAs(authorization, role string) authz.Identity {
	identity := s.identity
	identity.Authorization, identity.Role, identity.Others = authorization, role, sync.OnceValue(s.engine.outsiders)
	return identity
}

// assume checks that SET ROLE or SET SESSION AUTHORIZATION is allowed, and reports whether the new user is a superuser.
func (s *Session) assume(authorization, role string) (superuser bool, _ error) {
	view, err := s.actingAs(authorization, role).View(s.roles.Load().Shared, nil)
	return view.Current().Superuser, err
}

// newSettings returns those of a session that has just logged in.
func (s *Session) newSettings(view *authz.View) (*settings.Store, error) {
	session := settings.Session{User: s.login.User, Assume: s.assume, Warn: func(e *sqlerr.Error) { s.queue(notice{Warning, e}) }}
	for _, option := range view.Shared.SettingsOf(s.login.User) {
		if !s.own {
			session.Defaults = append(session.Defaults, settings.Default(option))
		}
	}
	return settings.NewStore(session, s.login.Parameters)
}

// entitled fails if the session may no longer act as its role, but lets it set another, and end its transaction.
func (t *task) entitled(parsed *parser.Statement) error {
	if err := t.snapshot.Entitled(); err != nil && !parsed.ResetsIdentity() {
		return err
	}
	return nil
}
