// Package sources is the catalog, and every kind of table in it.
//
// A Catalog serves many Connections. Each runs one Transaction at a time, and
// each statement of that takes a Snapshot, through which it finds, defines and
// writes relations. Only the Catalog and the tables are safe for concurrent use.
package sources

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector/warehouse"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/layoutcheck"
	"github.com/pail/pail/sources/internal/mount"
	"github.com/pail/pail/sources/internal/registry"
	"github.com/pail/pail/sources/internal/reserve"
	"github.com/pail/pail/sources/internal/samples"
	"github.com/pail/pail/sources/internal/sharing"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/diskcache"
	"github.com/pail/pail/sources/internal/storage/objectstore"
	"github.com/pail/pail/sources/internal/storage/stores"
	"github.com/pail/pail/sources/internal/turns"
)

// Config says where a catalog's tables are.
type Config struct {
	// Lake is a folder, or a prefix in an object store, whose files and folders are tables. It may be empty.
	Lake string
	// DataDir keeps definitions, managed tables and layout checks between runs. If it is empty, nothing is kept.
	DataDir string
	// Allow lists further locations that SQL may name.
	Allow []string
	// Secrets lists local files that SQL may not read. Empty names are ignored.
	Secrets []string
	// SecretsFolder holds the files that clients' user mappings may name. SQL may not read it. It may be empty.
	SecretsFolder string
	// Memory is what temporary tables count against. If it is nil, they have no limit.
	Memory *memory.Pool
	// Spill takes the rows of temporary tables that pass their part of Memory.
	Spill spill.Folder
	// CacheSize is the most bytes of decoded columns to keep, out of Memory.
	CacheSize int64
	// DiskCache is the most bytes of object stores' files to keep in DataDir.
	DiskCache int64
	// DiskReserve is the bytes to keep back in DataDir, for the statements that free a full disk.
	DiskReserve int64
	// ListingTTL is how old an object store's listing may be when a statement begins, for the statement to reuse it.
	ListingTTL time.Duration
	// GuessIcebergVersions reads an Iceberg folder that has no version hint at its latest version.
	GuessIcebergVersions bool
	// Fault, for tests, is asked before each step that changes the data directory, and fails it by returning an error.
	Fault func(step, path string) error
}

// Catalog is the schemas and relations of one server.
type Catalog struct {
	storage      *stores.All
	diskCache    diskcache.Cache
	lake         lake.Lake
	allowed      *storage.AllowList
	guards       storage.Guards
	secrets      string
	files        *files.Opener
	iceberg      *iceberg.Format
	samples      *samples.Store
	cache        *decoded.Cache
	layoutChecks *layoutcheck.Cache
	warehouse    *managed.Warehouse
	reserve      *reserve.Reserve
	memory       *memory.Pool
	spill        spill.Folder
	ids          *catalog.IDs
	connectors   *registry.Registry
	delays       mount.Delays

	// commits orders the changes to committed and directory. Readers do not take it.
	commits   sync.Mutex
	committed atomic.Pointer[catalog.Definitions]
	directory *catalog.Directory
	// mayUseReserve lets the directory's next write spend the disk reserve. Whoever locks commits in order to write sets it.
	mayUseReserve bool
	// serializable orders the commits of serializable transactions. It is taken before commits.
	serializable sync.Mutex
	// turns makes commits wait for a transaction that is being retried. A turn is taken before either mutex.
	turns turns.Queue
	// written are the tables that a compaction in the background has yet to look at.
	written writtenTables
}

// Open opens a catalog. It reads no table.
func Open(config Config) (*Catalog, error) {
	c := &Catalog{allowed: &storage.AllowList{}, layoutChecks: &layoutcheck.Cache{}, memory: cmp.Or(config.Memory, memory.NewPool(math.MaxInt64))}
	c.spill, c.written.signal = config.Spill, make(chan struct{}, 1)
	c.storage = stores.New(objectstore.Options{ListingTTL: config.ListingTTL, Cache: &c.diskCache})
	c.warehouse = managed.NewWarehouse("", storage.Disk{})
	c.committed.Store(&catalog.Definitions{})
	for _, location := range config.Allow {
		path, err := storage.Locate(location)
		if err != nil {
			return nil, err
		}
		c.allowed.Allowed = append(c.allowed.Allowed, c.storage.Resolve(path))
	}
	for _, secret := range config.Secrets {
		if path, err := filepath.Abs(secret); secret != "" && err == nil {
			c.allowed.Denied = append(c.allowed.Denied, c.storage.Resolve(path))
		}
	}
	if config.SecretsFolder != "" {
		if err := c.openSecrets(config.SecretsFolder); err != nil {
			return nil, err
		}
	}
	if config.Lake != "" {
		if err := c.openLake(config.Lake); err != nil {
			c.storage.Close()
			return nil, err
		}
	}
	if config.DataDir != "" {
		if err := c.openDirectory(config.DataDir, storage.Disk{Fault: config.Fault}); err != nil {
			return nil, err
		}
		c.reserve = reserve.Open(c.lake.Reserved, config.DiskReserve)
		c.diskCache.Start(filepath.Join(c.lake.Reserved, catalog.DiskCacheFolder), config.DiskCache)
	}
	c.warehouse.ReachStores(c.sharedStores)
	c.storage.Hide(c.allowed.Denied)
	c.cache = decoded.NewCache(config.CacheSize, c.memory)
	c.files = files.NewOpener(files.Config{
		Store: c.storage, Memory: c.memory, Columns: c.cache, Scans: sharing.NewScans(c.memory),
		LayoutChecks: c.layoutChecks, Samples: c.samples, GuessVersions: config.GuessIcebergVersions,
	})
	c.iceberg = iceberg.NewFormat(c.files.Env())
	c.warehouse.CountMemory(c.memory, c.files.Env().Deletes)
	c.ids = catalog.NewIDs(*c.committed.Load())
	c.lake.IDs = c.ids
	c.connectors = registry.New(registry.Config{Stores: c.storage, Warehouse: c.warehouse, Iceberg: c.iceberg, Secrets: c.secrets})
	return c, nil
}

// allowList returns the locations that a statement's SQL may name.
func (c *Catalog) allowList(access *Access) *storage.AllowList {
	if access.Trusted {
		return nil
	}
	return c.allowed
}

// trustsDefinitions reports whether all that a statement finds defined is the operator's. A data directory may hold what clients defined.
func (c *Catalog) trustsDefinitions(access *Access) bool { return access.Trusted && c.directory == nil }

func (c *Catalog) caller(access *Access) registry.Caller {
	return registry.Caller{User: access.user(), TrustsDefinitions: c.trustsDefinitions(access), AllowList: c.allowList(access)}
}

// storesOf returns the object stores with the credentials of a statement's user.
func (c *Catalog) storesOf(d catalog.Definitions, access *Access) *stores.All {
	return c.connectors.Stores(d, c.caller(access))
}

func (c *Catalog) openSecrets(folder string) error {
	path, err := filepath.Abs(folder)
	if err != nil {
		return storage.Failure("find", folder, err)
	}
	entry, err := c.storage.Stat(context.Background(), path)
	if err != nil {
		return err
	}
	if !entry.Folder {
		return sqlerr.New(sqlerr.WrongObjectType, "%q, given for the secrets, is not a folder", folder)
	}
	c.secrets = c.storage.Resolve(path)
	c.allowed.Denied = append(c.allowed.Denied, c.secrets)
	return nil
}

// CacheUsage counts the reads of column chunks that the cache served and did not, and its bytes.
func (c *Catalog) CacheUsage() (hits, misses, bytes int64) { return c.cache.Usage() }

// MetadataCacheBytes is the memory that holds footers, surveys, manifests and deletes.
func (c *Catalog) MetadataCacheBytes() int64 { return c.files.CachedBytes() }

// DiskCacheUsage is what the cache of object stores' files holds, and has done.
type DiskCacheUsage = diskcache.Usage

// DiskCacheUsage returns it as of now.
func (c *Catalog) DiskCacheUsage() DiskCacheUsage { return c.diskCache.Usage() }

func (c *Catalog) openLake(location string) error {
	root, err := storage.Locate(location)
	if err != nil {
		return err
	}
	entry, err := c.storage.Stat(context.Background(), root)
	if storage.HasLatency(root) && sqlerr.Is(err, sqlerr.UndefinedFile) {
		entry.Folder, err = true, nil // an object store has no empty folders
	}
	if err != nil {
		return err
	}
	if !entry.Folder {
		return sqlerr.New(sqlerr.WrongObjectType, "lake %q is not a folder", location)
	}
	c.lake.System, c.lake.Root = c.storage, c.storage.Resolve(root)
	c.allowed.Allowed = append(c.allowed.Allowed, c.lake.Root)
	return nil
}

func (c *Catalog) openDirectory(location string, disk storage.Disk) error {
	path, err := filepath.Abs(location)
	if err != nil {
		return storage.Failure("find", location, err)
	}
	catalogDisk := disk
	catalogDisk.MakeRoom = func(write func() error) error {
		if c.mayUseReserve {
			return c.reserve.Spend(write)
		}
		return write()
	}
	directory, definitions, err := catalog.OpenDirectory(path, catalogDisk, warehouse.Restore)
	if err != nil {
		return err
	}
	if c.layoutChecks, err = layoutcheck.Open(filepath.Join(path, catalog.LayoutChecksFile)); err != nil {
		return errors.Join(err, directory.Close())
	}
	c.samples = samples.Open(filepath.Join(path, catalog.SamplesFile))
	c.directory, c.lake.Reserved = directory, c.storage.Resolve(path)
	c.allowed.Denied = append(c.allowed.Denied, c.lake.Reserved)
	c.warehouse = managed.NewWarehouse(filepath.Join(path, catalog.TablesFolder), disk)
	c.committed.Store(&definitions)
	return nil
}

// Close releases the data directory. No transaction may commit afterwards.
func (c *Catalog) Close() error {
	c.commits.Lock()
	defer c.commits.Unlock()
	c.connectors.Close()
	c.diskCache.Close()
	c.storage.Close()
	if c.directory == nil {
		return c.warehouse.Close()
	}
	c.mayUseReserve = true
	return errors.Join(c.layoutChecks.Close(), c.directory.Close(), c.reserve.Close())
}
