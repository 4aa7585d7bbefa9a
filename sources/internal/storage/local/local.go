// Package local is the machine's own file system as a storage.Store.
package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

// Store is the file system. The zero value is ready, but reads a whole folder at each Search.
type Store struct {
	// indexes has an *index for each folder that was searched.
	indexes *sync.Map
	hidden  *secrets
}

// New returns a store that remembers the names in the folders that it searches.
func New() Store { return Store{indexes: &sync.Map{}} }

func entryOf(path string, stat *unix.Stat_t) storage.Entry {
	e := storage.Entry{
		File:   storage.File{Path: path, Modified: stat.Mtim.Nano(), Inode: stat.Ino, Changed: stat.Ctim.Nano()},
		Folder: stat.Mode&unix.S_IFMT == unix.S_IFDIR, Link: stat.Mode&unix.S_IFMT == unix.S_IFLNK,
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFREG { // a pipe or a device stays empty, so that it is never opened
		e.Size = stat.Size
	}
	return e
}

// examine describes the file at path, which has a name within an open folder. That spares the kernel the rest of the path.
func examine(folder int, name, path string, flags int) (storage.Entry, error) {
	var stat unix.Stat_t
	for {
		if err := unix.Fstatat(folder, name, &stat, flags); !errors.Is(err, unix.EINTR) {
			return entryOf(path, &stat), err
		}
	}
}

// Stat implements storage.Store.
func (Store) Stat(_ context.Context, path string) (storage.Entry, error) {
	entry, err := examine(unix.AT_FDCWD, path, path, 0)
	if err != nil {
		return storage.Entry{}, storage.Failure("open", path, err)
	}
	return entry, nil
}

// openFolder fails, and does not block, if a pipe has taken the folder's place.
func openFolder(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
}

// List implements storage.Store.
func (Store) List(_ context.Context, folder string) ([]storage.Entry, error) {
	dir, err := openFolder(folder)
	if err != nil {
		return nil, storage.Failure("list", folder, err)
	}
	defer dir.Close()
	listed, err := dir.ReadDir(0)
	if err != nil {
		return nil, storage.Failure("list", folder, err)
	}
	return describe(dir, listed)
}

// describe leaves out broken links, and files that have vanished. The folder itself says which names are subfolders.
func describe(dir *os.File, listed []fs.DirEntry) ([]storage.Entry, error) {
	slices.SortFunc(listed, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	entries, prefix, fd := make([]storage.Entry, 0, len(listed)), strings.TrimSuffix(dir.Name(), "/")+"/", int(dir.Fd())
	for _, item := range listed {
		name := item.Name()
		if item.IsDir() {
			entries = append(entries, storage.Entry{File: storage.File{Path: prefix + name}, Folder: true})
			continue
		}
		entry, err := examine(fd, name, prefix+name, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil && entry.Link {
			entry, err = examine(fd, name, entry.Path, 0)
			entry.Link = true
		}
		if err == nil {
			entries = append(entries, entry)
		} else if !entry.Link && !errors.Is(err, fs.ErrNotExist) {
			return nil, storage.Failure("list", dir.Name(), err)
		}
	}
	return entries, nil
}

// Tree implements storage.Store.
func (Store) Tree(context.Context, string) (storage.Tree, error) { return nil, nil }

// Resolve implements storage.Store.
func (Store) Resolve(path string) string { return resolve(path) }

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// Open implements storage.Store.
func (s Store) Open(_ context.Context, version storage.File) (storage.Handle, error) {
	f, err := os.Open(version.Path)
	if err != nil {
		return nil, storage.Failure("open", version.Path, err)
	}
	switch stat, statErr := statOf(f); {
	case statErr != nil:
		err = storage.Failure("open", version.Path, statErr)
	case stat.Nlink > 1 && s.hidden.include(stat):
		err = sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for location %q", version.Path).
			WithDetail("It is a hard link to a file that SQL may not read.")
	case entryOf(f.Name(), stat).File != version:
		err = storage.Replaced(version.Path)
	default:
		return file{f, version}, nil
	}
	_ = f.Close()
	return nil, err
}

func statOf(f *os.File) (*unix.Stat_t, error) {
	var stat unix.Stat_t
	for {
		if err := unix.Fstat(int(f.Fd()), &stat); !errors.Is(err, unix.EINTR) {
			return &stat, err
		}
	}
}

// file fails a read if it has been overwritten. One that was renamed or removed still has its bytes.
type file struct {
	*os.File
	version storage.File
}

func (f file) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	// A write sets the time before it changes any byte.
	if info, statErr := f.Stat(); statErr == nil && (info.Size() != f.version.Size || info.ModTime().UnixNano() != f.version.Modified) {
		return 0, storage.Replaced(f.version.Path)
	}
	return n, err
}
