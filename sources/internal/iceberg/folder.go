// Package iceberg reads Iceberg tables. It says which files a snapshot has, how
// they are laid out, and which of their rows are deleted; package files scans them.
package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// The names within a table's folder.
const (
	MetadataFolder = "metadata"
	HintFile       = "version-hint.text"
)

// maxMetadataBytes bounds a file that is read whole.
const maxMetadataBytes = 1 << 30

var versionName = regexp.MustCompile(`^v?(\d+)(?:-.*?)?(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// Folder is where a table is now.
type Folder struct {
	System storage.System
	Path   string
	// Fence limits the files that the table's metadata may name.
	Fence *storage.Fence
	// Origin is where the metadata says that the table is.
	Origin string
}

// Find returns the metadata document that a location names: itself, or a folder's current one.
// It is false if the location is no Iceberg table.
func Find(system storage.System, location string, fence *storage.Fence) (Folder, storage.File, bool) {
	folder := Folder{System: system, Path: location, Fence: fence}
	if entry, err := system.Stat(location); err != nil || !entry.Folder {
		folder.Path = path.Dir(path.Dir(location))
		return folder, entry.File, err == nil && versionName.MatchString(entry.Name())
	}
	entries, _ := system.List(location + "/" + MetadataFolder)
	var hint string
	for _, e := range entries {
		if e.Name() == HintFile {
			text, _ := folder.readAll(e.File) // without a hint, the highest version serves
			hint = strings.TrimSpace(string(text))
		}
	}
	var current storage.File
	highest := int64(-1)
	for _, e := range entries {
		m := versionName.FindStringSubmatch(e.Name())
		if m == nil || e.Size == 0 {
			continue
		}
		version, _ := strconv.ParseInt(m[1], 10, 64)
		if hint == strconv.FormatInt(version, 10) || hint == e.Name() || hint+".metadata.json" == e.Name() {
			return folder, e.File, true
		}
		if version > highest || version == highest && e.Modified > current.Modified {
			highest, current = version, e.File
		}
	}
	return folder, current, highest >= 0
}

// ReadDocument reads a version of the table's metadata, and learns the folder's Origin from it.
func (f *Folder) ReadDocument(stored storage.File) (*metadata.Table, error) {
	data, err := f.readAll(stored)
	if err != nil {
		return nil, err
	}
	if unzipped, zipErr := gzip.NewReader(bytes.NewReader(data)); zipErr == nil {
		if data, err = io.ReadAll(io.LimitReader(unzipped, maxMetadataBytes)); err != nil {
			return nil, corrupt(stored.Path, err)
		}
	}
	t, err := metadata.Parse(data)
	if err != nil {
		return nil, corrupt(stored.Path, err)
	}
	f.Origin = t.Location
	return t, nil
}

func corrupt(path string, err error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "file %q is corrupt: %v", path, err)
}

// plainPath drops the several spellings of the local scheme.
func plainPath(written string) string {
	if rest, ok := strings.CutPrefix(written, "file:"); ok {
		return "/" + strings.TrimLeft(rest, "/")
	}
	return written
}

// Rebase returns where a file that the metadata names is now. Paths are not URL-encoded.
func (f *Folder) Rebase(written string) string {
	if rest, ok := strings.CutPrefix(plainPath(written), strings.TrimSuffix(plainPath(f.Origin), "/")+"/"); ok {
		return f.Path + "/" + rest
	}
	return plainPath(written)
}

// Stat finds a file that the metadata names. The result has a path even with an error. It has not passed the fence.
func (f *Folder) Stat(written string) (storage.File, error) {
	_, location, err := storage.Locate(f.Rebase(written))
	if err != nil {
		return storage.File{Path: written}, err
	}
	entry, err := f.System.Stat(location)
	entry.Path = location
	return entry.File, err
}

// Admit fails unless a file may be read.
func (f *Folder) Admit(stored storage.File) error { return f.Fence.Check(f.System, stored.Path) }

func (f *Folder) locate(written string) (storage.File, error) {
	stored, err := f.Stat(written)
	return stored, cmp.Or(f.Admit(stored), err)
}

func (f *Folder) readAll(stored storage.File) ([]byte, error) {
	return f.readRange(stored, 0, stored.Size)
}

func (f *Folder) readRange(stored storage.File, offset, length int64) ([]byte, error) {
	if err := f.Admit(stored); err != nil {
		return nil, err
	}
	if length <= 0 || length > maxMetadataBytes || offset < 0 || offset > stored.Size-length {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "file %q is empty, cut short or too long", stored.Path)
	}
	handle, err := f.System.Open(stored)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	data := make([]byte, length)
	_, err = io.ReadFull(format.NewSection(handle, stored, offset, offset+length, format.Unmetered{}), data)
	return data, err
}

// decode hands the bytes of a file that the metadata names to a parser.
func (f *Folder) decode(written string, parse func([]byte) error) error {
	stored, err := f.locate(written)
	if err != nil {
		return err
	}
	data, err := f.readAll(stored)
	if err != nil {
		return err
	}
	if err := parse(data); err != nil {
		return corrupt(stored.Path, err)
	}
	return nil
}

// List returns a snapshot's manifests, unread. s may be nil.
func (f *Folder) List(s *metadata.Snapshot) (manifests []*metadata.Manifest, err error) {
	if s == nil {
		return nil, nil
	}
	if s.ManifestList == "" {
		for _, path := range s.Manifests {
			manifests = append(manifests, metadata.Unlisted(path, s.ID))
		}
		return manifests, nil
	}
	err = f.decode(s.ManifestList, func(data []byte) (err error) {
		manifests, err = metadata.ReadList(data)
		return err
	})
	return manifests, err
}

// Read reads manifests in parallel, and returns all their entries.
func (f *Folder) Read(ctx context.Context, manifests []*metadata.Manifest) (entries []metadata.Entry, err error) {
	failures := make([]error, len(manifests))
	parallel.For(len(manifests), func(i int) {
		if failures[i] = context.Cause(ctx); failures[i] == nil {
			failures[i] = f.decode(manifests[i].Path(), manifests[i].Read)
		}
	})
	for _, m := range manifests {
		entries = append(entries, m.Entries...)
	}
	return entries, cmp.Or(failures...)
}
