package managed

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pail/pail/sources/internal/storage"
)

// A backup runs in another process. It keeps the server from removing the files that it has yet to copy by a lock
// on the warehouse's parent, which the kernel releases however it ends.

// Pin keeps every file of a warehouse's tables in place, until the result is closed.
func Pin(root string) (io.Closer, error) {
	lock, err := lockParent(root, syscall.LOCK_EX)
	return lock, storage.Failure("lock", filepath.Dir(root), err)
}

func lockParent(root string, how int) (*os.File, error) {
	parent, err := os.Open(filepath.Dir(root))
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(parent.Fd()), how)
	}
	if err != nil {
		return nil, errors.Join(err, parent.Close())
	}
	return parent, nil
}

// remove deletes files or folders of committed tables, in their order. While they are pinned, it leaves them to a later call.
// What it fails to delete, the next VACUUM finds again.
func (w *Warehouse) remove(paths []string) {
	w.mu.Lock()
	paths, w.pinned = append(w.pinned, paths...), nil
	w.mu.Unlock()
	if len(paths) == 0 {
		return
	}
	if !w.temporary {
		lock, err := lockParent(w.root, syscall.LOCK_SH|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.pinned = append(paths, w.pinned...)
			return
		}
		defer lock.Close() // which is nil on a file system that has no locks
	}
	objects := map[storage.Writable][]string{}
	for _, path := range paths {
		if !storage.HasLatency(path) {
			_ = w.disk.Remove(path)
		} else if store, ok := storage.As[storage.Writable](w.stores(), path); ok {
			objects[store] = append(objects[store], path)
		}
	}
	for store, paths := range objects {
		_ = store.Remove(context.Background(), paths...)
	}
}
