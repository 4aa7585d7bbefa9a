package local

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/sources/internal/storage"
)

// coarsestTick is that of FAT's clock. A folder that changes twice within a tick keeps the times of the first change.
const coarsestTick = 2 * time.Second

// index is the names in one version of a folder, in the order of their lower case.
type index struct {
	version storage.File
	names   []indexed
}

type indexed struct {
	lower string
	fs.DirEntry
}

// Search implements storage.Store. A folder's times change with its names but not with its files, which are examined anew.
func (s Store) Search(_ context.Context, folder string, stem storage.Stem) ([]storage.Entry, error) {
	dir, err := openFolder(folder)
	if err != nil {
		return nil, storage.Failure("list", folder, err)
	}
	defer dir.Close()
	candidates, err := s.candidates(dir, stem.Text)
	if err != nil {
		return nil, storage.Failure("list", folder, err)
	}
	return describe(dir, slices.DeleteFunc(candidates, func(e fs.DirEntry) bool { return !stem.Matches(e.Name()) }))
}

// candidates returns at least the names whose lower case has a prefix.
func (s Store) candidates(dir *os.File, prefix string) ([]fs.DirEntry, error) {
	now := time.Now()
	stat, err := statOf(dir)
	if err != nil {
		return nil, err
	}
	version := entryOf(dir.Name(), stat).File
	if s.indexes == nil || now.Sub(time.Unix(0, version.Changed)) <= coarsestTick {
		return dir.ReadDir(0)
	}
	if known, ok := s.indexes.Load(version.Path); ok && known.(*index).version == version {
		return known.(*index).withPrefix(prefix), nil
	}
	listed, err := dir.ReadDir(0)
	if err != nil || !keepsFolderTimes(dir) {
		return listed, err
	}
	fresh := &index{version, make([]indexed, len(listed))}
	for i, e := range listed {
		fresh.names[i] = indexed{strings.ToLower(e.Name()), e}
	}
	slices.SortFunc(fresh.names, func(a, b indexed) int { return strings.Compare(a.lower, b.lower) })
	s.indexes.Store(version.Path, fresh)
	return listed, nil
}

func (x *index) withPrefix(prefix string) (found []fs.DirEntry) {
	i, _ := slices.BinarySearchFunc(x.names, prefix, func(n indexed, prefix string) int { return strings.Compare(n.lower, prefix) })
	for ; i < len(x.names) && strings.HasPrefix(x.names[i].lower, prefix); i++ {
		found = append(found, x.names[i].DirEntry)
	}
	return found
}
