package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

const (
	catalogFile = "catalog.json"
	lockFile    = "lock"
)

// Directory is a data directory that this process holds.
type Directory struct {
	path string
	// lock is released by the kernel however the process ends.
	lock  *os.File
	disk  storage.Disk
	saved *layer
	// doubtful is set from a failed write until the next that succeeds: the file may then hold either state.
	doubtful bool
}

// OpenDirectory locks a data directory, which it creates if need be, and reads its definitions.
func OpenDirectory(path string, disk storage.Disk) (*Directory, Definitions, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, Definitions{}, storage.Failure("create data directory", path, err)
	}
	lock, err := os.OpenFile(filepath.Join(path, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, Definitions{}, storage.Failure("lock data directory", path, err)
	}
	disk.Private = true // user mappings hold passwords
	d := &Directory{path: path, lock: lock, disk: disk}
	if err := d.claim(); err != nil {
		_ = lock.Close()
		return nil, Definitions{}, err
	}
	var definitions Definitions
	definitions.layers[Saved] = d.saved
	return d, definitions, nil
}

func (d *Directory) claim() error {
	switch err := syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return sqlerr.New(sqlerr.ObjectInUse, "data directory %q is in use by another server", d.path).
			WithHint("Stop that server, or choose another --data-dir.")
	case err != nil:
		return storage.Failure("lock data directory", d.path, err)
	}
	path := filepath.Join(d.path, catalogFile)
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d.write(layer{})
	case err != nil:
		return storage.Failure("read", path, err)
	}
	if d.saved, err = decode(data); err != nil {
		return sqlerr.New(sqlerr.DataCorrupted, "could not read the catalog %q: %v", path, err)
	}
	return nil
}

// Save stores the saved definitions if they have changed. After a crash there are the old ones or the new.
func (d *Directory) Save(definitions Definitions) error {
	if definitions.layers[Saved] == d.saved && !d.doubtful {
		return nil
	}
	if err := d.write(definitions.layer(Saved)); err != nil {
		return err
	}
	d.saved = definitions.layers[Saved]
	return nil
}

func (d *Directory) write(l layer) error {
	path := filepath.Join(d.path, catalogFile)
	data, err := encode(l)
	if err != nil {
		return storage.Failure("save", path, err)
	}
	if err = d.disk.Replace(path, data); err == nil {
		err = d.disk.SyncFolder(d.path)
		d.doubtful = err != nil
	}
	return err
}

// Close releases the directory.
func (d *Directory) Close() error { return d.lock.Close() }
