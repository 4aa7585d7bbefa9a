// Package managed keeps the Iceberg tables that SQL creates and writes.
//
// A Table is an immutable value, and a Change makes another of it. To commit,
// Save writes a table's next version, and the catalog then records that version
// in one atomic step. Until it does, the new files belong to a transaction's Txn.
//
// A PendingCommit is the same for a table in an object store, whose catalog is elsewhere.
package managed

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/local"
)

// Warehouse is a folder of tables. It removes a file only when no transaction can still read it.
type Warehouse struct {
	disk storage.Disk
	// temporary is set if root is to last no longer than the process.
	temporary bool
	// readOnly is set if another process owns root, whose tables may be ahead of the catalog that was read.
	readOnly bool
	stores   func() storage.Store
	// memory and loadedDeletes are nil if the tables are only copied.
	memory        *memory.Pool
	loadedDeletes *evictable.Cache
	lists         fileLists

	mu   sync.Mutex
	root string
	// commits counts them. running are the transactions that may read.
	commits int64
	running map[*Txn]bool
	garbage []garbage
	// pinned is the garbage that a backup has kept from being removed.
	pinned []string
	turns  map[RemoteCatalog]chan struct{}
	// relocations are by the paths of the files that compactions have replaced.
	relocations map[string]*relocation
}

// garbage is the files, folders and moves that a commit has made unnecessary. since is that commit's number.
type garbage struct {
	since int64
	paths []string
	moves []move
	// location, if set, is that of the dropped table which the paths belonged to.
	location string
}

// NewWarehouse returns the warehouse in a folder, or, if that is empty, one that Close removes.
func NewWarehouse(root string, disk storage.Disk) *Warehouse {
	return &Warehouse{disk: disk, root: root, temporary: root == "", running: map[*Txn]bool{}, relocations: map[string]*relocation{}}
}

// ReadWarehouse returns one that a server may be using. Its tables can only be copied.
func ReadWarehouse(root string) *Warehouse { return &Warehouse{root: root, readOnly: true} }

// Close removes a temporary warehouse.
func (w *Warehouse) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.temporary || w.root == "" {
		return nil
	}
	return os.RemoveAll(w.root)
}

// path returns where the table of a folder's name is.
func (w *Warehouse) path(folder string) (_ string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.root == "" {
		if w.root, err = os.MkdirTemp("", "pail-tables-"); err != nil {
			return "", storage.Failure("create a folder in", os.TempDir(), err)
		}
	}
	return filepath.Join(w.root, folder), nil
}

func (w *Warehouse) makeRoot() error {
	root, err := w.path("")
	if err != nil {
		return err
	}
	return storage.Failure("create", root, os.MkdirAll(root, 0o777))
}

// Txn is one transaction's use of a warehouse.
type Txn struct {
	*Warehouse
	// disk is the warehouse's, but may have a way to make room.
	disk storage.Disk
	// horizon is the count of commits when it began. It reads no earlier state.
	horizon int64
	// made are its files and folders, under the warehouse's mutex.
	made map[string]*made
	// deletes has a storedDeletes for the paths of some data files.
	deletes sync.Map
	// unsaved counts the memory of its changes.
	unsaved charges
	// moves and swept are those of the versions that it has saved.
	moves []move
	swept []swept
	// outdated are the documents that its commit has made too old to keep. dropped are the tables with locations that it has dropped.
	outdated []string
	dropped  []*Table
	// locations are the local ones that it has made folders at, under the warehouse's mutex.
	locations []string
}

type made struct {
	// output is set while a data file is open.
	output *storage.Output
	// needed is set once a saved version has it. unsynced is set for a small file, which may be merged away before it need be durable.
	needed, unsynced bool
	// store is set for an object.
	store storage.Writable
}

// Begin must come before the transaction looks at any table.
func (w *Warehouse) Begin() *Txn {
	w.mu.Lock()
	defer w.mu.Unlock()
	txn := &Txn{Warehouse: w, disk: w.disk, horizon: w.commits, unsaved: charges{pool: w.memory}}
	w.running[txn] = true
	return txn
}

// OnFullDisk says how the files that the transaction makes from now on get room. None may be under way.
func (w *Txn) OnFullDisk(makeRoom storage.MakeRoom) { w.disk.MakeRoom = makeRoom }

// claim notes a path before it is made, so that no sweep takes it for an orphan.
func (w *Txn) claim(path string) *made {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.made == nil {
		w.made = map[string]*made{}
	}
	if w.made[path] == nil {
		w.made[path] = &made{}
	}
	return w.made[path]
}

// keep marks those of some paths as needed that the transaction has made. The others belong to earlier snapshots.
func (w *Txn) keep(paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range paths {
		if m := w.made[path]; m != nil {
			m.needed = true
		}
	}
}

// takeUnsynced reports whether the caller must sync a file.
func (w *Txn) takeUnsynced(path string) (unsynced bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := w.made[path]; m != nil {
		unsynced, m.unsynced = m.unsynced, false
	}
	return unsynced
}

// claimObject notes an object of a table before it is made, and returns its store.
func (w *Txn) claimObject(folder *iceberg.Folder, path string) storage.Writable {
	m := w.claim(path)
	m.store, _ = storage.As[storage.Writable](folder.System, path) // checkFolder has found it
	return m.store
}

// disown leaves paths as they are, however the transaction ends, unless the result is called.
func (w *Txn) disown(paths []string) (reclaim func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	disowned := map[string]*made{}
	for _, path := range paths {
		if m := w.made[path]; m != nil {
			disowned[path] = m
			delete(w.made, path)
		}
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		maps.Copy(w.made, disowned)
	}
}

// Outcome is how a transaction ended.
type Outcome uint8

// The outcomes.
const (
	RolledBack Outcome = iota
	Committed
	// InDoubt is a failed commit that a restart may yet find to have happened.
	InDoubt
)

// Cleanup must be called after a Save, and before the next commit runs. The files that were saved then stay, unless the commit was rolled back.
func (w *Txn) Cleanup(outcome Outcome) {
	saved := w.take(func(_ string, m *made) bool { return m.needed })
	if outcome == RolledBack {
		w.removeMade(saved) // now, since the next commit takes the same names
	}
	if outcome != Committed {
		w.swept = nil
	}
}

// take makes the transaction forget some of its files.
func (w *Txn) take(chosen func(string, *made) bool) map[string]*made {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := map[string]*made{}
	for path, m := range w.made {
		if chosen(path, m) {
			taken[path] = m
			delete(w.made, path)
		}
	}
	return taken
}

func (w *Txn) removeMade(all map[string]*made) {
	objects := map[storage.Writable][]string{}
	for path, m := range all {
		if m.output != nil {
			m.output.Abandon()
		}
		if m.store != nil {
			objects[m.store] = append(objects[m.store], path)
		} else {
			_ = w.disk.Remove(path) // VACUUM removes what is left
		}
	}
	for store, paths := range objects {
		ctx, cancel := context.WithTimeout(context.Background(), storage.CleanupPeriod)
		_ = store.Remove(ctx, paths...) // no snapshot has what is left
		cancel()
	}
}

// End removes the transaction's files that no commit has kept, and the garbage that only it could still read.
func (w *Txn) End() {
	w.unsaved.release()
	w.removeMade(w.take(func(string, *made) bool { return true }))
	w.mu.Lock()
	delete(w.running, w)
	if w.moves != nil {
		w.garbage = append(w.garbage, garbage{since: w.commits, moves: w.moves})
	}
	due, locations := w.outdated, w.locations
	if len(w.garbage) > 0 {
		oldest := int64(math.MaxInt64)
		for other := range w.running {
			oldest = min(oldest, other.horizon)
		}
		for len(w.garbage) > 0 && w.garbage[0].since <= oldest {
			for _, m := range w.garbage[0].moves {
				if w.relocations[m.from] == m.by {
					delete(w.relocations, m.from)
				}
			}
			if location := w.garbage[0].location; location != "" {
				locations = append(locations, location)
			}
			due, w.garbage[0] = append(due, w.garbage[0].paths...), garbage{}
			w.garbage = w.garbage[1:]
		}
	}
	w.mu.Unlock()
	w.remove(due)
	for _, location := range locations {
		w.removeIfEmpty(location)
	}
}

// Published must be called once a commit is visible, and before the next commit runs. before and after are the tables that it touched.
func (w *Txn) Published(before, after []*Table) {
	w.unsaved.release() // the tables' lists take the new files over
	var unused []string
	earlier := map[string]*Table{}
	for _, t := range before {
		earlier[t.Folder] = t
	}
	for _, t := range after {
		if t.fresh && earlier[t.Folder] != t {
			w.finishCommit(t)
		}
		delete(earlier, t.Folder)
	}
	for folder, t := range earlier {
		w.lists.forget(folder)
		if t.Location() != "" {
			w.dropped = append(w.dropped, t)
			continue
		}
		path, _ := w.path(folder)                                        // the root exists
		_ = os.WriteFile(filepath.Join(path, droppedMarker), nil, 0o644) // without it, a crash only leaves the folder for the user to remove
		unused = append(unused, path)
	}
	w.discard(unused, "")
}

// discard removes paths once the transactions that are running now have ended, unless one of them is making them.
func (w *Warehouse) discard(paths []string, location string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for txn := range w.running {
		paths = slices.DeleteFunc(paths, func(path string) bool { return txn.made[path] != nil })
	}
	w.commits++
	if len(paths) > 0 || location != "" {
		w.garbage = append(w.garbage, garbage{since: w.commits, paths: paths, location: location})
	}
}

// droppedMarker is in the folder of a dropped table while a transaction may still read it.
const droppedMarker = "dropped"

// RemoveStrays removes the folders of tables that a crash left unfinished, or half dropped. No commit may run meanwhile.
// It keeps and returns any other that is not known: an older catalog may have been restored.
func (w *Warehouse) RemoveStrays(known map[string]bool) (kept []string) {
	entries, _ := local.Store{}.List(context.Background(), w.root) // it is absent until the first table
	var strays []string
	for _, e := range entries {
		if !folderName.MatchString(e.Name()) || known[e.Name()] {
			continue
		}
		if holdsCommit(e.Path) {
			kept = append(kept, e.Path)
		} else {
			strays = append(strays, e.Path)
		}
	}
	w.discard(strays, "")
	return kept
}

// holdsCommit reports whether a folder's table was committed, and not dropped. A hint follows each commit, and so does a second version.
func holdsCommit(folder string) bool {
	if _, err := os.Stat(filepath.Join(folder, droppedMarker)); err == nil {
		return false
	}
	entries, err := os.ReadDir(filepath.Join(folder, iceberg.MetadataFolder))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == iceberg.HintFile || strings.HasSuffix(e.Name(), ".metadata.json") && e.Name() != documentName(1)
	})
}
