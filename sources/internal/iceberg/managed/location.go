package managed

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/local"
)

// A table lies in the warehouse unless it was given a location, which is then its Folder. That may be in an object store.
// Others may keep files near it, so pail removes only what is in its two subfolders, and never the folder with all it holds.

// LocationOption names a new table's folder. Every table shows its own under that name.
const LocationOption = "location"

func isLocation(folder string) bool { return strings.Contains(folder, "/") }

// Location is empty for a table in the warehouse.
func (t *Table) Location() string {
	if isLocation(t.Folder) {
		return t.Folder
	}
	return ""
}

// ReachStores says how tables in object stores are read and written. It is asked at each use, and comes before any.
func (w *Warehouse) ReachStores(stores func() storage.Store) { w.stores = stores }

// CountMemory gives the pool that lists of files and transactions' changes count against, and the cache that accounts for the
// deletes which the tables load. It comes before any table is used.
func (w *Warehouse) CountMemory(pool *memory.Pool, deletes *evictable.Cache) {
	w.memory, w.loadedDeletes = pool, deletes
	w.lists.account, w.lists.byFolder = pool.NewAccount(), map[string]int64{}
}

// folderOf returns where a table's files are. It lacks its Origin.
func (w *Warehouse) folderOf(folder string) (f iceberg.Folder, err error) {
	f = iceberg.Folder{System: local.Store{}, Managed: true, Path: folder, Deletes: w.loadedDeletes}
	if !isLocation(folder) {
		f.Path, err = w.path(folder)
		return f, err
	}
	f.AllowList = (&storage.AllowList{Allowed: []string{f.System.Resolve(folder)}})
	if storage.HasLatency(folder) {
		f.System, f.AllowList.Allowed = w.stores(), []string{folder}
	}
	return f, nil
}

// originOf spells a folder's path as metadata does.
func originOf(path string) string {
	if storage.HasLatency(path) {
		return path
	}
	return "file://" + path
}

// withCurrentStore lets a table in an object store follow the changes to its server and its user mapping.
func (w *Warehouse) withCurrentStore(t *Table, s *state) *state {
	if !s.folder.Managed || !s.isRemote() { // a catalog's table keeps the credentials that it was opened with
		return s
	}
	if now := w.stores(); storage.ScopeOf(now) != storage.ScopeOf(s.folder.System) {
		renewed := *s
		renewed.folder.System = now
		s = renewed.ready()
		t.state.Set(s)
	}
	return s
}

func (s *state) isRemote() bool { return storage.HasLatency(s.folder.Path) }

// checkVacant fails if a location has any file, but for those of a dropped table that are about to go.
func (w *Warehouse) checkVacant(ctx context.Context, folder iceberg.Folder) error {
	if _, writable := storage.As[storage.Writable](folder.System, folder.Path); storage.HasLatency(folder.Path) && !writable {
		return sqlerr.Unsupported("a table at %q", folder.Path)
	}
	doomed := w.doomed()
	for level := []string{folder.Path}; len(level) > 0; level = level[1:] {
		entries, err := folder.System.List(storage.Afresh(ctx), level[0])
		if err != nil && !sqlerr.Is(err, sqlerr.UndefinedFile) {
			return err
		}
		for _, e := range entries {
			if e.Folder && (e.Path == folder.Path+"/"+dataFolder || e.Path == folder.Path+"/"+iceberg.MetadataFolder) {
				level = append(level, e.Path)
			} else if !doomed[e.Path] {
				return sqlerr.New(storage.DuplicateFile, "location %q is not empty", folder.Path).
					WithHint("A table needs a folder of its own. To read an Iceberg table that is there, use CREATE FOREIGN TABLE.")
			}
		}
	}
	return nil
}

// doomed returns the paths that only wait for some transactions to end.
func (w *Warehouse) doomed() map[string]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	paths := map[string]bool{}
	for _, g := range w.garbage {
		for _, path := range g.paths {
			paths[path] = true
		}
	}
	return paths
}

// vacate removes the files of a dropped table that had a location. Its metadata documents go at once, since a new table
// may reuse their names. The other files go when no running transaction can read them.
func (w *Txn) vacate(ctx context.Context, t *Table) error {
	s, err := w.load(t) // which whoever still reads the table then need not
	if err != nil {
		return err
	}
	found, err := s.listFiles(ctx)
	var documents, others []string
	for _, e := range found {
		if name := strings.TrimSuffix(e.Name(), storage.PendingSuffix); name == iceberg.HintFile || strings.HasSuffix(name, ".json") {
			documents = append(documents, e.Path)
		} else {
			others = append(others, e.Path)
		}
	}
	w.remove(documents)
	w.discard(others, s.folder.Path)
	return err
}

// removeIfEmpty removes a local location's folders, unless a table has them or a running transaction is making one there.
func (w *Warehouse) removeIfEmpty(location string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for txn := range w.running {
		if slices.Contains(txn.locations, location) {
			return
		}
	}
	if !storage.HasLatency(location) && os.Remove(location+"/"+iceberg.MetadataFolder) == nil {
		_, _ = os.Remove(location+"/"+dataFolder), os.Remove(location)
	}
}

// uploadTo has the target's files written to the warehouse, and moved to the table's folder once each is whole.
func (t *Target) uploadTo(ctx context.Context) {
	w := t.txn
	t.folders = w.makeRoot
	t.upload = func(local, path string) error {
		if err := w.claimObject(&t.state.folder, path).Upload(ctx, path, local); err != nil {
			return err
		}
		w.removeMade(w.take(func(made string, _ *made) bool { return made == local }))
		return nil
	}
}

// Within lets a context stop the target's requests to an object store.
func (t *Target) Within(ctx context.Context) {
	if t.state.isRemote() {
		t.uploadTo(ctx)
	}
}

// put writes a file that a version needs. On a disk it does so with write, and the name is durable once syncFolder has returned.
func (w *Txn) put(s *state, path string, data []byte, write func(string, []byte) error) error {
	w.claim(path).needed = true
	if s.isRemote() {
		return w.claimObject(&s.folder, path).Put(context.Background(), path, data)
	}
	return write(path, data)
}

func (w *Txn) syncFolder(s *state, subfolder string) error {
	if s.isRemote() {
		return nil
	}
	return w.disk.SyncFolder(s.folder.Path + "/" + subfolder)
}
