package catalog

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

// The entries of a data directory.
const (
	catalogFile = "catalog.json"
	logFile     = "catalog.log"
	lockFile    = "lock"
	// TablesFolder holds the managed tables. The two files hold what was learned of others': their buckets and order, and their columns.
	TablesFolder     = "tables"
	LayoutChecksFile = "layout-checks"
	SamplesFile      = "column-samples"
	// DiskCacheFolder holds what was read from object stores. Nothing is lost with it.
	DiskCacheFolder = "disk-cache"
)

// smallCatalog is the size up to which each commit writes the whole catalog, as that costs no more than a line of the log.
const smallCatalog = 32 << 10

// Directory is a data directory that this process holds.
//
// Its definitions are those of catalog.json, as changed by the lines of catalog.log. A commit adds a line, and once
// the log would outgrow the catalog, writes that anew. So a commit's mean cost does not follow the number of tables.
type Directory struct {
	path string
	// lock is released by the kernel however the process ends.
	lock *os.File
	disk storage.Disk
	// saved is what the files hold, unless inDoubt: after a failed write they may hold the next state too.
	saved   layer
	inDoubt bool
	// log is the ID that marks the log's lines as applying to the current catalog.json. It is empty if no line may be added.
	log                    string
	catalogBytes, logBytes int
}

// OpenDirectory locks a data directory, which it creates if need be, and reads its definitions.
func OpenDirectory(path string, disk storage.Disk, restore Restore) (*Directory, Definitions, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, Definitions{}, storage.Failure("create data directory", path, err)
	}
	lock, err := os.OpenFile(filepath.Join(path, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, Definitions{}, storage.Failure("lock data directory", path, err)
	}
	disk.Private = true // user mappings hold passwords
	d := &Directory{path: path, lock: lock, disk: disk}
	if err = d.claim(); err == nil {
		err = d.read(restore)
	}
	if err != nil {
		_ = lock.Close()
		return nil, Definitions{}, err
	}
	var definitions Definitions
	definitions.layers[Saved] = new(d.saved)
	return d, definitions, nil
}

func (d *Directory) claim() error {
	err := syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return sqlerr.New(sqlerr.ObjectInUse, "data directory %q is in use by another server", d.path).
			WithHint("Stop that server, or choose another --data-dir.")
	}
	return storage.Failure("lock data directory", d.path, err)
}

func (d *Directory) read(restore Restore) error {
	path := filepath.Join(d.path, catalogFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return d.create()
	} else if err != nil {
		return storage.Failure("read", path, err)
	}
	l, log, err := decode(data, restore)
	if err == nil {
		path = filepath.Join(d.path, logFile)
		var lines []byte
		if lines, err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return storage.Failure("read", path, err)
		}
		// The log may end in a part of a line, so the next commit begins another.
		err, d.logBytes = l.replay(lines, log, restore), len(lines)
	}
	if err != nil {
		return sqlerr.New(sqlerr.DataCorrupted, "could not read the catalog %q: %v", path, err)
	}
	d.saved = *l
	return nil
}

// create begins an empty catalog, unless the directory has had one.
func (d *Directory) create() error {
	for _, name := range []string{TablesFolder, logFile, LayoutChecksFile} {
		if _, err := os.Lstat(filepath.Join(d.path, name)); err == nil {
			return sqlerr.New(sqlerr.UndefinedFile, "data directory %q has %q, but no %s", d.path, name, catalogFile).
				WithDetail("Without it, every table, view and server would seem to be gone.").
				WithHint(`Restore %s from a backup. If there is none, write {"version": %d} to it to start empty: `+
					`each folder in %s/ stays, and "pail query" reads it with read_iceberg.`, catalogFile, formatVersion, TablesFolder)
		}
	}
	return d.checkpoint(layer{})
}

// Commit stores what the saved definitions have touched. After a crash there are the old ones or the new.
func (d *Directory) Commit(definitions Definitions) error {
	l := definitions.layer(Saved)
	if l.touched == nil && !l.touchedOthers {
		return nil
	}
	if d.log == "" || d.inDoubt || l.touchedOthers {
		return d.checkpoint(l)
	}
	path := filepath.Join(d.path, logFile)
	line, err := encodeEntry(l, d.log)
	if err != nil {
		return storage.Failure("save", path, err)
	}
	if d.logBytes+len(line) > d.catalogBytes {
		return d.checkpoint(l)
	}
	if err = d.disk.Append(path, line); err == nil && d.logBytes == 0 {
		err = d.disk.SyncFolder(d.path)
	}
	d.logBytes, d.inDoubt = d.logBytes+len(line), err != nil
	if err == nil {
		d.setSaved(l)
	}
	return err
}

// Undo makes sure that the files hold no more than the last Commit that succeeded.
func (d *Directory) Undo() error {
	if !d.inDoubt {
		return nil
	}
	return d.checkpoint(d.saved)
}

func (d *Directory) setSaved(l layer) {
	l.touched, l.touchedOthers = nil, false
	d.saved = l
}

// checkpoint writes the whole catalog, under a new name for its log. The old lines then no longer count.
func (d *Directory) checkpoint(l layer) error {
	path, log := filepath.Join(d.path, catalogFile), ""
	data, err := encode(l, log)
	if err == nil && len(data) > smallCatalog {
		log = rand.Text()
		data, err = encode(l, log)
	}
	if err != nil {
		return storage.Failure("save", path, err)
	}
	if err := d.disk.Replace(path, data); err != nil {
		return err
	}
	if err := d.disk.SyncFolder(d.path); err != nil {
		d.inDoubt = true
		return err
	}
	d.setSaved(l)
	d.inDoubt, d.log, d.catalogBytes = false, log, len(data)
	if d.logBytes > 0 && d.disk.Remove(filepath.Join(d.path, logFile)) != nil {
		d.log = "" // the next commit tries again
		return nil
	}
	d.logBytes = 0
	return nil
}

// Close leaves all the definitions in catalog.json, and releases the directory.
func (d *Directory) Close() error {
	var err error
	if d.logBytes > 0 && d.log != "" {
		err = d.checkpoint(d.saved)
		d.log = ""
	}
	return errors.Join(err, d.lock.Close())
}
