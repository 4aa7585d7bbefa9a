// Package login provides the credentials for a server, and reads the secrets that a user mapping keeps in a file or a variable.
//
// Any option NAME of a mapping may be given as NAME_file or NAME_env instead. Its value is then read whenever it is
// used, so it is in neither the catalog nor the start-up file, and may be rotated while pail runs.
package login

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// Values are options by name. They must not be changed once they are shared.
type Values map[string]string

// ValuesOf returns those of a list.
func ValuesOf(options []statement.Option) Values {
	values := make(Values, len(options))
	for _, option := range options {
		values[option.Name] = option.Value
	}
	return values
}

// AnonymousOption is true in a login that is to send no credentials at all.
const AnonymousOption = "anonymous"

// Anonymous reports whether a login has that option.
func (v Values) Anonymous() bool {
	anonymous, _ := strconv.ParseBool(v[AnonymousOption])
	return anonymous
}

// Account is a server and a login there, with its secrets as they are now. The zero value is the process's own.
type Account struct {
	// Server is a name for errors.
	Server         string
	Options, Login Values
	// Untrusted is set if a client has had a say in the server or the login.
	Untrusted bool
}

// ID is equal for two accounts only if all their fields are. It does not show their secrets.
func (a Account) ID() string {
	return Digest(fmt.Sprintf("%q %q %q %t", a.Server, a.Options, a.Login, a.Untrusted))
}

// Digest names a text that may hold a secret.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:20])
}

// Withheld is the error of an Untrusted account that would take the process's credentials to a host of its choosing.
func (a Account) Withheld() error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "server %q may not use pail's own credentials", a.Server).
		WithDetail("A client has defined or altered the server or its user mapping.").
		WithHint("Give the user mapping credentials of its own, or define both in the --init file.")
}

// Source gives a login whose values may change. It is safe for concurrent use.
type Source interface {
	// ID is equal for two sources only if they have the same rights. It outlasts a change of their values.
	ID() string
	// Read returns the values to use now.
	Read(context.Context) (Values, error)
	// Renew is Read after a server has refused some values.
	Renew(_ context.Context, refused Values) (Values, error)
}
