package sources

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector/warehouse"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/reserve"
	"github.com/pail/pail/sources/internal/storage"
)

// Backup copies a data directory, which a server may be using, to a folder that is absent or empty. The copy is the data directory
// as of one commit, and other engines can read its tables in place. Its catalog is written last, so that no server
// can open an unfinished copy. Only DataDir and SecretsFolder of config are used.
func Backup(ctx context.Context, config Config, destination string) (err error) {
	c, err := Open(Config{SecretsFolder: config.SecretsFolder})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	from, fromErr := filepath.Abs(config.DataDir)
	to, toErr := filepath.Abs(destination)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	if strings.HasPrefix(c.storage.Resolve(to)+"/", c.storage.Resolve(from)+"/") {
		return sqlerr.New(sqlerr.InvalidParameterValue, "the backup %q cannot lie within the data directory", destination)
	}
	pin, err := managed.Pin(filepath.Join(from, catalog.TablesFolder))
	if err != nil {
		return err
	}
	defer pin.Close()
	definitions, err := catalog.ReadDirectory(from, warehouse.Restore)
	if err != nil {
		return err
	}
	c.committed.Store(&definitions)
	undo, err := claimEmpty(to)
	if err != nil {
		return err
	}
	if err = c.copyDirectory(ctx, from, to); err != nil {
		undo()
	}
	return err
}

// claimEmpty makes a folder, or finds it empty. undo removes all that is then put into it.
func claimEmpty(folder string) (undo func(), _ error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, storage.Failure("create", folder, err)
	}
	if entries, err := os.ReadDir(folder); err != nil {
		return nil, storage.Failure("read", folder, err)
	} else if len(entries) > 0 {
		return nil, sqlerr.New(storage.DuplicateFile, "folder %q is not empty", folder)
	}
	// This comes first, since a server would take a folder without it for a new data directory.
	tables := filepath.Join(folder, catalog.TablesFolder)
	if err := os.Mkdir(tables, 0o777); err != nil {
		return nil, storage.Failure("create", tables, err)
	}
	return func() {
		entries, _ := os.ReadDir(folder)
		for _, e := range entries {
			_ = os.RemoveAll(filepath.Join(folder, e.Name()))
		}
	}, storage.Disk{}.SyncFolder(filepath.Dir(folder))
}

func (c *Catalog) copyDirectory(ctx context.Context, from, to string) error {
	source := managed.ReadWarehouse(filepath.Join(from, catalog.TablesFolder))
	source.ReachStores(c.sharedStores)
	definitions, err := warehouse.CopyTables(ctx, source, managed.NewWarehouse(filepath.Join(to, catalog.TablesFolder), storage.Disk{}), *c.committed.Load())
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return storage.Failure("read", from, err)
	}
	// The other folders are caches, and are left out. The files are small, and stay usable if one is copied while it is being appended to.
	for _, e := range entries {
		if !e.Type().IsRegular() || catalog.IsOwnEntry(e.Name()) || e.Name() == reserve.FileName {
			continue
		}
		data, err := os.ReadFile(filepath.Join(from, e.Name()))
		if err == nil {
			err = storage.Disk{Private: true}.WriteFile(filepath.Join(to, e.Name()), data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return catalog.WriteDirectory(to, definitions)
}

// AdoptMovedTables follows a move of the data directory. It rewrites the paths in the managed tables' metadata, for other engines.
// No transaction may be running.
func (c *Catalog) AdoptMovedTables(ctx context.Context) error {
	c.commits.Lock()
	defer c.commits.Unlock()
	txn, before := c.warehouse.Begin(), c.committed.Load()
	defer txn.End()
	adopted, failures := warehouse.AdoptMoved(ctx, txn, *before)
	if adopted.Touched() == nil {
		return failures
	}
	saved, _, err := warehouse.Commit(txn, c.directory, adopted)
	if err == nil {
		c.committed.Store(new(saved.Committed()))
		warehouse.Published(txn, *before, saved)
	}
	return errors.Join(failures, err)
}
