// Package registry lists the connectors and foreign-data wrappers. It validates the servers and user mappings that SQL defines,
// and connects a user to a server with that user's credentials.
package registry

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/connector/temporary"
	"github.com/pail/pail/sources/internal/connector/warehouse"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/iceberg/rest"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/login"
	"github.com/pail/pail/sources/internal/metastore/glue"
	"github.com/pail/pail/sources/internal/metastore/hive"
	"github.com/pail/pail/sources/internal/postgres"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/stores"
)

// Config is what the connectors work with.
type Config struct {
	Stores    *stores.All
	Warehouse *managed.Warehouse
	Iceberg   *iceberg.Format
	// Secrets is the folder of the files that any user mapping may name. It may be empty.
	Secrets string
}

// Registry has a connector for each kind of place that holds tables. It is safe for concurrent use.
type Registry struct {
	// builtin are by the name of their one server, and wrappers by the name that CREATE SERVER gives.
	builtin      map[string]connector.Connector
	wrappers     map[string]connector.Wrapper
	wrapperNames []string
	stores       *stores.All
	secrets      string
}

// Caller is the statement on whose behalf a server is reached. The zero value has only the user mappings for PUBLIC.
type Caller struct {
	User string
	// TrustsDefinitions is set if no client can have defined a server or a user mapping.
	TrustsDefinitions bool
	// AllowList limits the locations that the statement may name.
	AllowList *storage.AllowList
}

// New returns a registry, which the caller must Close.
func New(config Config) *Registry {
	files := lake.Connector{System: config.Stores}
	all := &Registry{
		stores: config.Stores, secrets: config.Secrets,
		builtin: map[string]connector.Connector{
			catalog.FilesServer:     files,
			catalog.ManagedServer:   warehouse.Connector{Warehouse: config.Warehouse, Format: config.Iceberg},
			catalog.TemporaryServer: temporary.Connector{},
		},
		wrappers: map[string]connector.Wrapper{
			"glue":         glue.NewWrapper(),
			"hive":         hive.NewWrapper(),
			"iceberg":      rest.NewWrapper(config.Iceberg),
			"postgres_fdw": &postgres.Wrapper{},
		},
	}
	for _, kind := range stores.Kinds {
		all.wrappers[kind.Name] = lake.Wrapper{Kind: kind, Files: files}
	}
	all.wrapperNames = slices.Sorted(maps.Keys(all.wrappers))
	return all
}

// WrapperNames returns the names that CREATE SERVER accepts, in order.
func (reg *Registry) WrapperNames() []string { return reg.wrapperNames }

// Close closes every connector.
func (reg *Registry) Close() {
	for _, builtin := range reg.builtin {
		builtin.Close()
	}
	for _, w := range reg.wrappers {
		w.Close()
	}
}

// Connector returns the connector of a server, which may be built in.
func (reg *Registry) Connector(d catalog.Definitions, server string) (connector.Connector, error) {
	if builtin := reg.builtin[server]; builtin != nil {
		return builtin, nil
	}
	w, _, err := reg.Wrapper(d, server)
	return w, err
}

// Wrapper returns the wrapper and the definition of a server that SQL has defined.
func (reg *Registry) Wrapper(d catalog.Definitions, server string) (connector.Wrapper, *catalog.Server, error) {
	defined, err := d.FindServer(server)
	switch {
	case err != nil:
		return nil, nil, err
	case reg.wrappers[defined.Wrapper] != nil:
		return reg.wrappers[defined.Wrapper], defined, nil
	case defined.Wrapper == catalog.FilesServer:
		return nil, nil, sqlerr.Unsupported("a second server of files")
	}
	return nil, nil, sqlerr.New(sqlerr.UndefinedObject, "foreign-data wrapper %q does not exist", defined.Wrapper)
}

// Check asks a server's wrapper about some options.
func (reg *Registry) Check(d catalog.Definitions, server string, object connector.Object, options connector.Options) error {
	w, _, err := reg.Wrapper(d, server)
	if err != nil {
		return err
	}
	return w.Check(object, options)
}

// CheckMapping validates a user mapping's options. trusted is as Caller.TrustsDefinitions.
func (reg *Registry) CheckMapping(d catalog.Definitions, name statement.Mapping, trusted bool) error {
	options, err := reg.loginOf(Route{name.Server, d.Server(name.Server), d.Mapping(name)}, trusted).Plain()
	if err != nil {
		return err
	}
	return reg.Check(d, name.Server, connector.LoginObject, options)
}

// loginOf returns the credentials of a route, whose server must exist. trusted is as Caller.TrustsDefinitions.
func (reg *Registry) loginOf(to Route, trusted bool) login.Mapping {
	m := login.Mapping{Folder: reg.secrets, Untrusted: !trusted && !to.server.Trusted()}
	if to.mapping != nil {
		m.Options, m.Untrusted = to.mapping.Options, m.Untrusted || !trusted && !to.mapping.Trusted()
	}
	return m
}

// Route is a server together with the user mapping that applies to one user. Routes are comparable, and
// a route is no longer equal to an earlier one once its server or its mapping has been altered.
type Route struct {
	name    string
	server  *catalog.Server
	mapping *catalog.Mapping
}

// RouteTo returns a user's route to a server.
func RouteTo(d catalog.Definitions, server, user string) Route {
	own, public := statement.Mapping{Server: server, User: user}, statement.Mapping{Server: server}
	return Route{server, d.Server(server), cmp.Or(d.Mapping(own), d.Mapping(public))}
}

// Connect begins a session. The caller's allow list applies to the files of the server's tables, unless a start-up file
// has defined both the server and the object stores that it names.
func (reg *Registry) Connect(d catalog.Definitions, to Route, caller Caller) (connector.Session, error) {
	if builtin := reg.builtin[to.name]; builtin != nil {
		return builtin.Connect(connector.Server{})
	}
	w, defined, err := reg.Wrapper(d, to.name)
	if err != nil {
		return nil, err
	}
	server := connector.Server{Server: defined.Server, User: caller.User, Mapped: to.mapping != nil}
	reached, trusted, err := reg.storesOfServer(d, defined, caller)
	if err != nil {
		return nil, err
	}
	server.Stores = reached
	if !trusted {
		server.AllowList = caller.AllowList
	}
	server.Mapping = reg.loginOf(to, caller.TrustsDefinitions)
	if server.Login, err = server.Mapping.Resolve(); err != nil {
		return nil, err
	}
	return w.Connect(server)
}

// CheckTable validates the options of a server's table.
func (reg *Registry) CheckTable(d catalog.Definitions, r *catalog.Relation) error {
	if _, builtin := reg.builtin[r.Server]; builtin {
		return nil
	}
	return reg.Check(d, r.Server, connector.TableObject, r.Options)
}
