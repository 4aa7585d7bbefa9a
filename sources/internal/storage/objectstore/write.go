package objectstore

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// uploadsAtOnce is small, since each holds a few parts in memory.
const uploadsAtOnce = 4

// Put implements storage.Writable.
func (s *Store) Put(ctx context.Context, path string, data []byte) error {
	return s.write(ctx, path, bytes.NewReader(data), int64(len(data)))
}

// Upload implements storage.Writable.
func (s *Store) Upload(ctx context.Context, path, local string) error {
	file, err := os.Open(local)
	if err != nil {
		return storage.Failure("open", local, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return storage.Failure("open", local, err)
	}
	return s.write(ctx, path, file, info.Size())
}

func (s *Store) write(ctx context.Context, path string, content io.ReaderAt, size int64) error {
	defer s.recent.forget(path)
	return s.longRequest(ctx, "write", path, func(ctx context.Context) error { return s.service.Write(ctx, path, content, size) })
}

// Remove implements storage.Writable.
func (s *Store) Remove(ctx context.Context, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	return parallel.Try(ctx, storage.Width(paths[0]), len(paths), func(ctx context.Context, i int) error {
		defer s.recent.forget(paths[i])
		return s.request(ctx, "remove", paths[i], func(ctx context.Context) error { return s.service.Delete(ctx, paths[i]) })
	})
}

// checkEmpty fails if a folder has any object but those given. It reuses no listing.
func (s *Store) checkEmpty(ctx context.Context, folder string, own ...string) error {
	tree, err := s.listAll(ctx, folder, false)
	for _, entries := range tree {
		if slices.ContainsFunc(entries, func(e storage.Entry) bool { return !e.Folder && !slices.Contains(own, e.Path) }) {
			return storage.NotEmpty(folder)
		}
	}
	return err
}

// staging implements storage.Staging, in the system's temporary folder.
type staging struct {
	store         *Store
	folder, local string
}

// Stage implements storage.Stager.
func (s *Store) Stage(ctx context.Context, folder string) (storage.Staging, error) {
	if err := s.checkEmpty(ctx, folder); err != nil {
		return nil, err
	}
	return s.newStaging(folder)
}

func (s *Store) newStaging(folder string) (staging, error) {
	local, err := os.MkdirTemp("", "pail-copy-")
	return staging{s, folder, local}, storage.Failure("create a folder in", os.TempDir(), err)
}

// paths returns those of some names within the folder.
func (g staging) paths(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, g.folder+"/"+name)
	}
	return paths
}

func (g staging) uploadAll(ctx context.Context, names []string) error {
	return parallel.Try(ctx, uploadsAtOnce, len(names), func(ctx context.Context, i int) error {
		return g.store.Upload(ctx, g.folder+"/"+names[i], filepath.Join(g.local, names[i]))
	})
}

func (g staging) Folder() string { return g.local }

func (g staging) Close() { _ = os.RemoveAll(g.local) }

// Publish uploads the files. No store can add several objects at once, so a marker stands beside them until all are there,
// or until those of a failure have been removed.
func (g staging) Publish(ctx context.Context, job string, names []string) (err error) {
	s, marker, success := g.store, g.folder+"/"+storage.UnfinishedMarker+job, g.folder+"/"+storage.SuccessMarker
	var begun []string
	defer func() {
		if err == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storage.CleanupPeriod)
		defer cancel()
		if s.Remove(ctx, begun...) == nil {
			_ = s.Remove(ctx, marker) // if it stays, it says what happened
		}
	}()
	if err := s.Put(ctx, marker, nil); err != nil {
		return err
	}
	// Of two writers, at least one sees the other's marker.
	if err := s.checkEmpty(ctx, g.folder, marker); err != nil {
		return err
	}
	begun = g.paths(names...)
	if err := g.uploadAll(ctx, names); err != nil {
		return err
	}
	begun = append(begun, success)
	if err := s.Put(ctx, success, nil); err != nil {
		return err
	}
	// The marker may be gone even if this fails, and then no file must be missing.
	begun = nil
	return s.Remove(ctx, marker)
}
