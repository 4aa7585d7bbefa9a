// Package rest is the foreign-data wrapper of Iceberg REST catalogs. A catalog says what each
// table's metadata is, and takes its commits. The files are read and written like any others.
package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/foreign"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/network"
)

var optionNames = map[foreign.Object][]string{
	foreign.ServerObject: {"uri", "warehouse", "prefix", "oauth2_server_uri", "scope"},
	foreign.LoginObject:  {"token", "credential"},
	foreign.TableObject:  {"schema_name", "table_name"},
}

// Wrapper implements foreign.Wrapper.
type Wrapper struct {
	store *files.Store
	http  *http.Client

	mu      sync.Mutex
	clients map[address]*client
}

// NewWrapper returns a wrapper that keeps its tables' snapshots in a store.
func NewWrapper(store *files.Store) *Wrapper {
	return &Wrapper{store: store, http: network.NewClient(network.Patience, nil), clients: map[address]*client{}}
}

// Check implements foreign.Wrapper.
func (*Wrapper) Check(object foreign.Object, options foreign.Options) error {
	if err := options.Among(optionNames[object]...); err != nil {
		return err
	}
	switch {
	case object == foreign.ServerObject && options.Value("uri") == "":
		return sqlerr.New(sqlerr.InvalidParameterValue, `option "uri" is required`).WithHint("It is the catalog's URL, without /v1.")
	case options.Value("token") != "" && options.Value("credential") != "":
		return sqlerr.New(sqlerr.InvalidParameterValue, `options "token" and "credential" cannot be given together`)
	}
	for _, name := range []string{"uri", "oauth2_server_uri"} {
		if text := options.Value(name); text != "" && !isPlainURL(text) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "option %q must be an http or https URL with no login or query", name).
				WithHint("A token or a credential belongs in a user mapping.")
		}
	}
	return nil
}

func isPlainURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil && u.RawQuery == "" && u.Fragment == ""
}

// Visit implements foreign.Wrapper. A user with no mapping is anonymous.
func (w *Wrapper) Visit(access foreign.Access) (foreign.Visit, error) {
	options := foreign.Options(access.Server.Options)
	a := address{
		server: access.Server.Name, uri: options.Value("uri"), warehouse: options.Value("warehouse"), prefix: options.Value("prefix"),
		tokenURI: options.Value("oauth2_server_uri"), scope: options.Value("scope"),
		token: access.Login.Value("token"), credential: access.Login.Value("credential"),
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.clients[a] == nil {
		w.clients[a] = &client{address: a, store: w.store, network: w.http.Transport}
	}
	return &Visit{access: access, client: w.clients[a], loaded: map[Table]*iceberg.Snapshot{}}, nil
}

// Close implements foreign.Wrapper.
func (w *Wrapper) Close() { w.http.CloseIdleConnections() }

// Visit implements foreign.Visit. It asks for each table once, so that its statement sees one state of it.
type Visit struct {
	access foreign.Access
	client *client
	loaded map[Table]*iceberg.Snapshot
}

// List implements foreign.Visit. The tables declare no columns, and so follow the catalog's.
func (v *Visit) List(request *statement.ImportForeignSchema) (tables []foreign.Table, err error) {
	names, err := v.client.list(v.access.Context, request.RemoteSchema)
	for _, name := range names {
		if slices.Contains(request.Tables, name) == request.LimitTo {
			options := foreign.Options{{Name: "schema_name", Value: request.RemoteSchema}, {Name: "table_name", Value: name}}
			tables = append(tables, foreign.Table{Name: name, Options: options})
		}
	}
	return tables, err
}

// Table returns the one that a declaration names.
func (v *Visit) Table(declared foreign.Table) Table {
	return Table{
		client: v.client, fence: v.access.Fence,
		namespace: cmp.Or(declared.Options.Value("schema_name"), declared.Schema), name: cmp.Or(declared.Options.Value("table_name"), declared.Name),
	}
}

// Snapshot returns a table's current one.
func (v *Visit) Snapshot(ctx context.Context, t Table) (_ *iceberg.Snapshot, err error) {
	if v.loaded[t] == nil {
		v.loaded[t], err = t.Load(ctx)
	}
	return v.loaded[t], err
}

// Open implements foreign.Visit.
func (v *Visit) Open(declared foreign.Table) (table.Table, error) {
	snapshot, err := v.Snapshot(v.access.Context, v.Table(declared))
	if err != nil {
		return nil, err
	}
	return v.access.Files.OpenSnapshot(declared.Name, snapshot, nil), nil
}

// End implements foreign.Visit.
func (*Visit) End() {}
