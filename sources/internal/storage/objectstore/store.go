// Package objectstore makes a storage.Store of any cloud's object store. It finds folders among keys, shares
// listings between statements, keeps what it reads on disk, and publishes folders. A Service only makes the requests.
package objectstore

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/network"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/diskcache"
)

// Options say how a store works.
type Options struct {
	// ListingTTL is how old a listing may be when a statement begins, for the statement to reuse it.
	ListingTTL time.Duration
	// Cache may be nil.
	Cache *diskcache.Cache
	// Unsorted says that the service cannot begin a listing at a key, or may not list keys in the order of their bytes.
	// A page that is not the last then says nothing of which names are absent.
	Unsorted bool
}

// Store implements storage.Store, and all its optional interfaces.
type Store struct {
	service  Service
	cache    *diskcache.Cache
	recent   recent
	unsorted bool
	// requests has an element for each that is under way.
	requests chan struct{}
	// deep has the folders that were once found to have more than a page of keys, and wide those with more than a page of entries.
	deep, wide sync.Map
}

// New returns the store of a service.
func New(service Service, options Options) *Store {
	return &Store{
		service: service, cache: options.Cache, unsorted: options.Unsorted,
		recent: recent{ttl: options.ListingTTL}, requests: make(chan struct{}, network.Connections),
	}
}

// Close drops the idle connections.
func (s *Store) Close() { s.service.Close() }

// request makes one whose answer is small, and so must not trickle for long.
func (s *Store) request(ctx context.Context, verb, path string, call func(context.Context) error) error {
	return s.longRequest(ctx, verb, path, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, network.AnswerPeriod)
		defer cancel()
		return call(ctx)
	})
}

// longRequest makes one that may take as long as its bytes keep moving.
func (s *Store) longRequest(ctx context.Context, verb, path string, call func(context.Context) error) (err error) {
	defer sqlerr.Recover(&err)
	select {
	case s.requests <- struct{}{}:
		defer func() { <-s.requests }()
		if err = call(ctx); err == nil {
			return nil
		}
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return sqlerr.From(context.Cause(ctx))
	}
	return failure(verb, path, err)
}

func failure(verb, path string, err error) error {
	named := sqlerr.New(sqlerr.IOError, "could not %s %q: %v", verb, path, err)
	switch coded, ok := errors.AsType[*sqlerr.Error](err); {
	case errors.Is(err, ErrReplaced):
		return storage.Replaced(path)
	case errors.Is(err, ErrAbsent):
		named.Code = sqlerr.UndefinedFile
	case ok:
		named.Code, named.Hint = coded.Code, coded.Hint
	}
	return named
}

// Resolve implements storage.Store.
func (*Store) Resolve(path string) string { return path }

// Open implements storage.Store. It makes no request.
func (s *Store) Open(ctx context.Context, file storage.File) (storage.Handle, error) {
	if !s.cache.On() {
		return storage.NewObject(ctx, file, s.read, nil), nil
	}
	endpoint, err := s.service.Endpoint(ctx)
	if err != nil {
		return nil, failure("open", file.Path, err)
	}
	kept := s.cache.Copy(endpoint, file)
	return storage.NewObject(ctx, file, func(ctx context.Context, file storage.File, p []byte, offset int64) error {
		err := s.read(ctx, file, p, offset)
		if err == nil {
			kept.Add(p, offset)
		}
		return err
	}, kept), nil
}

func (s *Store) read(ctx context.Context, file storage.File, p []byte, offset int64) error {
	err := s.request(ctx, "read", file.Path, func(ctx context.Context) error { return s.service.Read(ctx, file, p, offset) })
	if sqlerr.Is(err, sqlerr.UndefinedFile) {
		s.recent.forget(file.Path)
	}
	return err
}
