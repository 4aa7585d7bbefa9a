// Package iceberg reads Iceberg tables. It says which files a snapshot has, how
// they are laid out, and which of their rows are deleted; package files scans them.
package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/evictable"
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

// Folder is where a table is now.
type Folder struct {
	System storage.Store
	Path   string
	// AllowList limits the files that the table's metadata may name.
	AllowList *storage.AllowList
	// Origin is where the metadata says that the table is.
	Origin string
	// Managed is set if pail alone writes the table, so that its manifests need no proof.
	Managed bool
	// Registered is set if a catalog has named the metadata, which may lie anywhere. The table is then at its Origin.
	Registered bool
	// Deletes accounts for the deletes that are loaded. It may be nil.
	Deletes *evictable.Cache
}

// ReadDocument reads a version of the table's metadata, and learns the folder's Origin from it.
func (f *Folder) ReadDocument(ctx context.Context, stored storage.File) (*metadata.Table, error) {
	data, err := f.readAll(ctx, stored)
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
	if f.Registered {
		f.Path, err = storage.Locate(plainPath(t.Location))
	}
	return t, err
}

func corrupt(path string, err error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "file %q is corrupt: %v", path, err)
}

// plainPath drops the several spellings of the local scheme, and of S3's.
func plainPath(written string) string {
	if scheme, rest, _ := strings.Cut(written, "://"); scheme == "s3a" || scheme == "s3n" {
		return "s3://" + rest
	}
	if rest, ok := strings.CutPrefix(written, "file:"); ok {
		return "/" + strings.TrimLeft(rest, "/")
	}
	return written
}

// Rebase returns where a file that the metadata names is now. Paths are not URL-encoded.
// Until a document has been read the folder has no origin, and no path has moved.
func (f *Folder) Rebase(written string) string {
	if rest, ok := strings.CutPrefix(plainPath(written), strings.TrimSuffix(plainPath(f.Origin), "/")+"/"); ok && f.Origin != "" {
		return f.Path + "/" + rest
	}
	return plainPath(written)
}

// Stat finds a file that the metadata names. The result has a path even with an error. It has not passed the allow list.
func (f *Folder) Stat(ctx context.Context, written string) (storage.File, error) {
	location, err := storage.Locate(f.Rebase(written))
	if err != nil {
		return storage.File{Path: written}, err
	}
	if stored := (storage.File{Path: location}); storage.HasLatency(location) && f.Admit(stored) != nil {
		return stored, f.Admit(stored) // no request goes outside the allow list
	}
	entry, err := f.System.Stat(ctx, location)
	entry.Path = location
	return entry.File, err
}

// StatEntry is Stat for a file that a manifest lists. It makes no request of an object store: Iceberg never rewrites
// a file, so the ID of the snapshot that added it serves as its version, and each read checks its size.
func (f *Folder) StatEntry(ctx context.Context, e metadata.Entry) (storage.File, error) {
	if location, err := storage.Locate(f.Rebase(e.Path)); err == nil && storage.HasLatency(location) {
		return storage.File{Path: location, Size: e.Bytes, Modified: e.SnapshotID}, nil
	}
	return f.Stat(ctx, e.Path)
}

// Admit fails unless a file may be read.
func (f *Folder) Admit(stored storage.File) error { return f.AllowList.Check(f.System, stored.Path) }

func (f *Folder) locate(ctx context.Context, written string) (storage.File, error) {
	stored, err := f.Stat(ctx, written)
	return stored, cmp.Or(f.Admit(stored), err)
}

func (f *Folder) readAll(ctx context.Context, stored storage.File) ([]byte, error) {
	return f.readRange(ctx, stored, 0, stored.Size)
}

func (f *Folder) readRange(ctx context.Context, stored storage.File, offset, length int64) ([]byte, error) {
	if err := f.Admit(stored); err != nil {
		return nil, err
	}
	if length <= 0 || length > maxMetadataBytes || offset < 0 || offset > stored.Size-length {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "file %q is empty, cut short or too long", stored.Path)
	}
	handle, err := f.System.Open(ctx, stored)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	data := make([]byte, length)
	_, err = io.ReadFull(format.NewSection(handle, stored, offset, offset+length, format.Unmetered{}), data)
	return data, err
}

// Decode hands the bytes of a file that the metadata names to a parser.
func (f *Folder) Decode(ctx context.Context, written string, parse func([]byte) error) error {
	stored, err := f.locate(ctx, written)
	if err != nil {
		return err
	}
	data, err := f.readAll(ctx, stored)
	if err != nil {
		return err
	}
	if err := parse(data); err != nil {
		return corrupt(stored.Path, err)
	}
	return nil
}

// List returns a snapshot's manifests, unread. s may be nil.
func (f *Folder) List(ctx context.Context, s *metadata.Snapshot) (manifests []*metadata.Manifest, err error) {
	if s == nil {
		return nil, nil
	}
	if s.ManifestList == "" {
		for _, path := range s.Manifests {
			manifests = append(manifests, metadata.Unlisted(path, s.ID))
		}
		return manifests, nil
	}
	err = f.Decode(ctx, s.ManifestList, func(data []byte) (err error) {
		manifests, err = metadata.ReadList(data)
		return err
	})
	return manifests, err
}

// Read reads manifests in parallel, and returns all their entries.
func (f *Folder) Read(ctx context.Context, manifests []*metadata.Manifest) (entries []metadata.Entry, err error) {
	err = parallel.Try(ctx, storage.Width(f.Path), len(manifests), func(ctx context.Context, i int) error {
		return f.Decode(ctx, manifests[i].Path(), manifests[i].Read)
	})
	for _, m := range manifests {
		entries = append(entries, m.Entries...)
	}
	return entries, err
}
