package registry

import (
	"context"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/login"
	"github.com/pail/pail/sources/internal/storage/stores"
)

// Stores returns the stores as a statement's user reaches them: through each server that has a location.
// The operator's servers come before those of clients, so that no client changes what one of their paths means.
func (reg *Registry) Stores(d catalog.Definitions, caller Caller) *stores.All {
	var operators, clients []stores.Grant
	for _, server := range d.Servers() {
		w, ok := reg.wrappers[server.Wrapper].(lake.Wrapper)
		if !ok || connector.Options(server.Options).Value(lake.LocationOption) == "" {
			continue
		}
		if grant := reg.grantOf(w, RouteTo(d, server.Name, caller.User), caller); server.Trusted() {
			operators = append(operators, grant)
		} else {
			clients = append(clients, grant)
		}
	}
	return reg.stores.With(clients...).With(operators...)
}

// storesOfServer is Stores for the files of one server's tables. It also reports whether each server
// that they depend on is the operator's.
func (reg *Registry) storesOfServer(d catalog.Definitions, server *catalog.Server, caller Caller) (_ *stores.All, trusted bool, _ error) {
	names := storageOf(server)
	if _, ok := reg.wrappers[server.Wrapper].(lake.Wrapper); ok {
		names = []string{server.Name}
	}
	var grants []stores.Grant
	trusted = server.Trusted()
	for _, name := range names {
		w, store, err := reg.storeWrapper(d, name)
		if err != nil {
			return nil, false, err
		}
		grants, trusted = append(grants, reg.grantOf(w, RouteTo(d, name, caller.User), caller)), trusted && store.Trusted()
	}
	return reg.Stores(d, caller).With(grants...), trusted, nil
}

// storageOf returns the names of the object stores' servers that a catalog's option storage lists.
func storageOf(server *catalog.Server) (names []string) {
	for name := range strings.SplitSeq(connector.Options(server.Options).Value(connector.StorageOption), ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (reg *Registry) storeWrapper(d catalog.Definitions, name string) (lake.Wrapper, *catalog.Server, error) {
	w, server, err := reg.Wrapper(d, name)
	store, ok := w.(lake.Wrapper)
	if err == nil && !ok {
		err = sqlerr.New(sqlerr.WrongObjectType, "server %q is not that of an object store", name)
	}
	return store, server, err
}

// grantOf returns the credentials for an object store's server. If the server cannot be used, the grant fails
// each request, so that only the statements which read its objects get the error.
func (reg *Registry) grantOf(w lake.Wrapper, to Route, caller Caller) stores.Grant {
	trusted := caller.TrustsDefinitions
	mapping := reg.loginOf(to, trusted)
	prefix, err := w.Prefix(to.server.Options)
	g := stores.Grant{Kind: w.Kind, Prefix: prefix, Source: mapping, Account: login.Account{
		Server: to.name, Options: login.ValuesOf(to.server.Options), Untrusted: mapping.Untrusted,
	}}
	if err == nil {
		err = checkRelocation(to.server, trusted)
	}
	if err == nil && to.mapping == nil {
		err = sqlerr.New(sqlerr.UndefinedObject, "user mapping not found for %q on server %q", caller.User, to.name).
			WithHint("One with no options uses pail's own credentials.")
	}
	if err != nil {
		g.Source = refusedLogin{err}
	}
	return g
}

// refusedLogin is a login.Source that fails.
type refusedLogin struct{ err error }

func (r refusedLogin) ID() string                                 { return r.err.Error() }
func (r refusedLogin) Read(context.Context) (login.Values, error) { return nil, r.err }

func (r refusedLogin) Renew(context.Context, login.Values) (login.Values, error) { return nil, r.err }

// checkRelocation keeps clients from moving a prefix to a host of their own. --allow would then name a place that the operator
// never meant, and that host could give a trusted table metadata that names any file.
func checkRelocation(server *catalog.Server, trusted bool) error {
	options := connector.Options(server.Options)
	if trusted || server.Trusted() || options.Value(lake.LocationOption) == "" {
		return nil
	}
	for _, name := range []string{"endpoint", "account"} {
		if options.Value(name) != "" {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "only the --init file may give server %q both %q and %q",
				server.Name, lake.LocationOption, name).
				WithHint("Without a location, a server serves the foreign tables that are declared on it.")
		}
	}
	return nil
}

// CheckServer validates a server's own options, and how they agree with other servers.
func (reg *Registry) CheckServer(d catalog.Definitions, name string, trusted bool) error {
	server := d.Server(name)
	if err := reg.Check(d, name, connector.ServerObject, server.Options); err != nil {
		return err
	}
	for _, store := range storageOf(server) {
		if _, _, err := reg.storeWrapper(d, store); err != nil {
			return err
		}
	}
	w, isStore := reg.wrappers[server.Wrapper].(lake.Wrapper)
	if !isStore {
		return nil
	}
	prefix, _ := w.Prefix(server.Options) // it has been checked
	for _, other := range d.Servers() {
		// A start-up file may hide a saved server, and must not fail for what a client has defined.
		if prefix == "" || other == server || other.Wrapper != server.Wrapper || server.Trusted() && !other.Trusted() {
			continue
		}
		taken, _ := w.Prefix(other.Options)
		if taken == prefix || other.Trusted() && !server.Trusted() && taken != "" && strings.HasPrefix(prefix, taken) {
			return sqlerr.New(sqlerr.DuplicateObject, "server %q already serves %q", other.Name, prefix)
		}
	}
	return checkRelocation(server, trusted)
}
