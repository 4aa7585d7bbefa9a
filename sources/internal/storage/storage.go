// Package storage says how the files that tables are made of are named, listed and read, wherever they are.
// Its subpackages implement Store, and package stores is their registry.
package storage

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"
)

// File identifies one version of a file.
type File struct {
	Path string
	Size int64
	// Modified is in nanoseconds since 1970.
	Modified int64
	// Tag names an object's version, as its ETag does. A local file has none.
	Tag string
	// Scope is that of the store which an object is read through. It is set when the object is described, so that what
	// is then kept of it serves no other account.
	Scope string
	// A local file's Inode and Changed, its time of any change, tell it from one with the same size and Modified.
	Inode   uint64
	Changed int64
}

// Entry is a file or a folder.
type Entry struct {
	File
	Folder bool
	// Link is set if the entry is a symbolic link. The rest then describes its target.
	Link bool
}

// Name is the last element of the entry's path.
func (e Entry) Name() string { return e.Path[strings.LastIndexByte(e.Path, '/')+1:] }

// scratchSuffixes end the names of files that are still being written or copied, of Athena's descriptions of its
// results, and of the objects that stand for Hadoop's folders.
var scratchSuffixes = []string{"._COPYING_", ".tmp", ".inprogress", ".partial", ".crdownload", ".metadata", "_$folder$"}

// Hidden reports whether the entry is no part of any table: a marker, a writer's scratch, or empty.
func (e Entry) Hidden() bool {
	name := e.Name()
	if e.Folder { // as in Spark, a partition's key may begin with an underscore
		return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
	}
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || e.Size == 0 ||
		slices.ContainsFunc(scratchSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// Handle is an open file.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Store is a place that holds files. Paths are as Locate gives them, and errors have an SQLSTATE.
type Store interface {
	Stat(ctx context.Context, path string) (Entry, error)
	// List returns a folder's entries in the order of their names.
	// Of a subfolder, it may give only the path.
	List(ctx context.Context, folder string) ([]Entry, error)
	// Search returns those of List's entries that have a stem, at a cost that does not follow the number of others.
	Search(ctx context.Context, folder string, stem Stem) ([]Entry, error)
	// Tree lists all the folders from one down. It is nil if that is no cheaper than listing each.
	Tree(ctx context.Context, folder string) (Tree, error)
	// Resolve follows the links in a path, which need not exist.
	Resolve(path string) string
	// Open fails, at once or at a read, if the file is no longer this version. The context governs the reads too.
	Open(context.Context, File) (Handle, error)
}

// Stem picks the names that are Text in any letter case, alone or before a dot: "sales" picks Sales and sales.csv.gz.
type Stem struct {
	// Text is in lower case.
	Text string
	// Clipped lets anything follow it.
	Clipped bool
}

// Matches reports whether a name has the stem.
func (s Stem) Matches(name string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(name), s.Text)
	return ok && (s.Clipped || rest == "" || rest[0] == '.')
}

// ByPath orders entries as List does.
func ByPath(a, b Entry) int { return strings.Compare(a.Path, b.Path) }

// Tree has the entries of some folders, by their paths. It must not be changed.
type Tree map[string][]Entry

// Writable is a Store in which a file appears whole or not at all.
type Writable interface {
	Put(ctx context.Context, path string, data []byte) error
	// Upload is Put with the content of a local file.
	Upload(ctx context.Context, path, local string) error
	// Remove removes files, which may be absent.
	Remove(ctx context.Context, paths ...string) error
}

// Lookahead is a Store that can list many small folders in one request.
type Lookahead interface {
	// ListOnward lists a folder and those that follow it in its parent, as far as one request goes, so that the statement's
	// questions about them need none. It reports whether that is worth doing for the next folder too.
	ListOnward(ctx context.Context, folder string) bool
}

// Tail is a Store that can list the end of a folder without paying for its beginning.
type Tail interface {
	// ListAfter is List for the entries whose names sort after one.
	ListAfter(ctx context.Context, folder, name string) ([]Entry, error)
}

// Router is a Store that passes each call on to the store of its path.
type Router interface{ Route(path string) Store }

// Scoped is a Store that may reach objects with other credentials than the process's own.
type Scoped interface {
	// Scope is equal for two stores only if each path leads to the same server and login in both. The process's own is empty.
	Scope() string
}

// ScopeOf returns the scope of any store.
func ScopeOf(store Store) string {
	if scoped, ok := store.(Scoped); ok {
		return scoped.Scope()
	}
	return ""
}

// As returns the store of a path as one of the optional interfaces, such as Writable, if it implements that.
func As[T any](store Store, path string) (T, bool) {
	if router, ok := store.(Router); ok {
		store = router.Route(path)
	}
	able, ok := store.(T)
	return able, ok
}

// SameAccount reports whether two objects are reached at one server, with one login.
func SameAccount(store Store, a, b string) bool {
	router, ok := store.(Router)
	return !ok || router.Route(a) == router.Route(b)
}

// AwaitPastTimes waits until the files' times are in the past. The kernel's clock for them ticks coarsely, and a change
// within the tick would give other bytes the same identity.
func AwaitPastTimes(files []File) {
	const tick = 10 * time.Millisecond
	var latest int64
	for i := range files {
		latest = max(latest, files[i].Changed)
	}
	if age := time.Since(time.Unix(0, latest)); age >= 0 && age < tick {
		time.Sleep(tick - age)
	}
}
