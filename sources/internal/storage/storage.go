// Package storage lists and reads the files that tables are made of.
package storage

import (
	"io"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
)

// File identifies one version of a file.
type File struct {
	Path string
	Size int64
	// Modified is in nanoseconds since 1970.
	Modified int64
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

// Hidden reports whether the entry is no part of any table: a marker, a writer's scratch, or empty.
func (e Entry) Hidden() bool {
	name := e.Name()
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || !e.Folder && e.Size == 0
}

// Handle is an open file.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// System is a place that holds files. Paths are absolute and use slashes, and errors have an SQLSTATE.
type System interface {
	Stat(path string) (Entry, error)
	// List returns a folder's entries in the order of their names.
	List(folder string) ([]Entry, error)
	// Resolve follows the links in a path, which need not exist.
	Resolve(path string) string
	// Open fails if the file is no longer this version.
	Open(File) (Handle, error)
}

// Locate returns the system that holds a location, and the location's absolute form.
func Locate(location string) (System, string, error) {
	location = strings.TrimPrefix(location, "file://")
	if scheme, _, ok := strings.Cut(location, "://"); ok && !strings.Contains(scheme, "/") {
		return nil, "", sqlerr.Unsupported("a location in %s://", scheme)
	}
	path, err := absolute(location)
	return Local{}, path, err
}
