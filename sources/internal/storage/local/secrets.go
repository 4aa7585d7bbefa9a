package local

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// secrets are files and folders that an allow list denies by their paths. A hard link has a path of its own.
type secrets struct{ paths []string }

// Hiding returns the store, but refusing to open any hard link to some files, or to those directly in some folders.
func (s Store) Hiding(paths []string) Store {
	s.hidden = &secrets{paths}
	return s
}

// include looks at the paths each time, since a file of logins or a key may be replaced while pail runs.
func (s *secrets) include(file *unix.Stat_t) bool {
	if s == nil {
		return false
	}
	is := func(path string) bool {
		var secret unix.Stat_t
		return unix.Stat(path, &secret) == nil && secret.Dev == file.Dev && secret.Ino == file.Ino
	}
	return slices.ContainsFunc(s.paths, func(path string) bool {
		entries, _ := os.ReadDir(path) // a file has none
		return is(path) || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return is(filepath.Join(path, e.Name())) })
	})
}
