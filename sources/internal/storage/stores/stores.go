// Package stores is the registry of the places that hold files.
package stores

import (
	"context"

	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/azure"
	"github.com/pail/pail/sources/internal/storage/gcs"
	"github.com/pail/pail/sources/internal/storage/local"
	"github.com/pail/pail/sources/internal/storage/objectstore"
	"github.com/pail/pail/sources/internal/storage/s3"
)

// Kinds has a line for each kind of object store.
var Kinds = []*objectstore.Kind{
	&s3.Kind,
	&gcs.Kind,
	&azure.Kind,
}

// byScheme does not change once the program has been initialized.
var byScheme = map[string]*objectstore.Kind{}

func init() {
	for _, kind := range Kinds {
		for _, scheme := range kind.Schemes {
			storage.Register(scheme)
			byScheme[scheme.Name] = kind
		}
	}
}

// KindOf returns the kind of store that holds a path, or nil if it is local.
func KindOf(path string) *objectstore.Kind {
	if scheme := storage.SchemeOf(path); scheme != nil {
		return byScheme[scheme.Name]
	}
	return nil
}

// All is the storage.Store of all locations. It reaches objects with the process's own credentials, but for its grants.
type All struct {
	local    local.Store
	accounts *accounts
	// grants are in the order in which they are tried.
	grants []grant
	scope  string
}

// New makes no client, and looks for no credentials, until it is given a path in an object store.
func New(options objectstore.Options) *All {
	return &All{local: local.New(), accounts: newAccounts(options)}
}

// Hide keeps some local files, and those directly in some folders, from being read through hard links. It comes before any read.
func (a *All) Hide(paths []string) { a.local = a.local.Hiding(paths) }

// Close drops the idle connections, also of all that With has returned.
func (a *All) Close() { a.accounts.close() }

// Route implements storage.Router.
func (a *All) Route(path string) storage.Store {
	kind := KindOf(path)
	if kind == nil {
		return a.local
	}
	return a.accounts.store(kind, a.grantOf(kind, path))
}

// Stat implements storage.Store.
func (a *All) Stat(ctx context.Context, path string) (storage.Entry, error) {
	return a.Route(path).Stat(ctx, path)
}

// List implements storage.Store.
func (a *All) List(ctx context.Context, folder string) ([]storage.Entry, error) {
	return a.Route(folder).List(ctx, folder)
}

// Search implements storage.Store.
func (a *All) Search(ctx context.Context, folder string, stem storage.Stem) ([]storage.Entry, error) {
	return a.Route(folder).Search(ctx, folder, stem)
}

// Tree implements storage.Store.
func (a *All) Tree(ctx context.Context, folder string) (storage.Tree, error) {
	return a.Route(folder).Tree(ctx, folder)
}

// Resolve implements storage.Store.
func (a *All) Resolve(path string) string {
	if storage.HasLatency(path) { // an object store has no links
		return path
	}
	return a.local.Resolve(path)
}

// Open implements storage.Store.
func (a *All) Open(ctx context.Context, file storage.File) (storage.Handle, error) {
	return a.Route(file.Path).Open(ctx, file)
}
