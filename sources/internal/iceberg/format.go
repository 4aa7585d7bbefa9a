package iceberg

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/held"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// Definition is that of Iceberg.
var Definition = tableformat.Definition{
	Name:    "iceberg",
	Options: []string{"snapshot_id", "as_of", "ref", VersionOption},
	Check: func(option statement.Option) error {
		if option.Name == VersionOption && !strings.EqualFold(option.Value, "latest") {
			return format.Invalid(option, "'latest'. To read one version, name its metadata file as the location")
		}
		return nil
	},
	New: func(env tableformat.Env) tableformat.Format { return NewFormat(env) },
}

// Format implements tableformat.Format. It also serves the connectors whose own catalogs say what a table's metadata is.
type Format struct{ env tableformat.Env }

// NewFormat returns one. Those of one Env share what they learn.
func NewFormat(env tableformat.Env) *Format { return &Format{env: env} }

// Through returns the format as it reads through another store.
func (f *Format) Through(store storage.Store) *Format { return NewFormat(f.env.Through(store)) }

// Find implements tableformat.Format.
func (f *Format) Find(ctx context.Context, at tableformat.Location, stated bool) (tableformat.Table, error) {
	versions, err := Find(ctx, f.env.Store, at.Path, at.Allowed, stated)
	if versions == nil {
		return nil, err
	}
	versions.Folder.Registered, versions.Folder.Deletes = at.Registered, f.env.Deletes
	return &foundTable{format: f, versions: versions, chosen: map[string]tableformat.Version{}}, nil
}

// LacksVersion reports whether a location is a table that cannot be read, because it has no version hint.
func (f *Format) LacksVersion(ctx context.Context, at tableformat.Location) bool {
	if f.env.GuessVersions {
		return false
	}
	versions, _ := Find(ctx, f.env.Store, at.Path, at.Allowed, false) // any other failure shows when the table is read
	return versions != nil && !versions.Known()
}

type foundTable struct {
	format   *Format
	versions *Versions
	// chosen are by the options that chose them.
	chosen map[string]tableformat.Version
}

// snapshotKey names a table, and not its version, so that a snapshot leaves the cache when the next one comes.
type snapshotKey struct {
	table   tableformat.Location
	options string
}

type cachedSnapshot struct {
	document storage.File
	snapshot *Snapshot
}

// snapshot returns the one of a document, which it calls read for unless it is in the cache.
func (f *Format) snapshot(key snapshotKey, document storage.File, read func() (*Snapshot, error)) (*Snapshot, error) {
	known, _ := metacache.Get[cachedSnapshot](f.env.Cache, key)
	if known.document == document {
		return known.snapshot, nil
	}
	s, err := read()
	if err != nil {
		return nil, err
	}
	s.follow(known.snapshot)
	s.size = held.NewSize(2 * document.Size) // a parsed document takes about twice its bytes
	s.grew = func() { metacache.Put(f.env.Cache, key, cachedSnapshot{document, s}, s.size.Bytes()) }
	s.grew()
	return s, nil
}

func (t *foundTable) Version(ctx context.Context, options []statement.Option) (tableformat.Version, error) {
	f, folder := t.format, t.versions.Folder
	key := snapshotKey{tableformat.Location{Path: folder.Path, Allowed: folder.AllowList, Registered: folder.Registered}, fmt.Sprintf("%q", options)}
	if known := t.chosen[key.options]; known != nil {
		return known, nil
	}
	guess := f.env.GuessVersions || slices.ContainsFunc(options, func(o statement.Option) bool { return o.Name == VersionOption })
	current, err := t.versions.Current(ctx, guess, f)
	if err != nil {
		return nil, err
	}
	s, err := f.snapshot(key, current, func() (*Snapshot, error) {
		document, err := folder.ReadDocument(ctx, current)
		if err != nil {
			return nil, err
		}
		return Open(folder, document, options)
	})
	if err != nil {
		return nil, err
	}
	t.chosen[key.options] = f.VersionOf(s)
	return t.chosen[key.options], nil
}

// CatalogSnapshot returns the current snapshot of a metadata document that a catalog has sent for a table of some name.
// It caches the snapshot, and so its files.
func (f *Format) CatalogSnapshot(name string, document []byte, allowed *storage.AllowList) (*Snapshot, error) {
	digest := sha256.Sum256(document)
	key, stored := snapshotKey{table: tableformat.Location{Path: name, Allowed: allowed}}, storage.File{Tag: string(digest[:]), Size: int64(len(document))}
	return f.snapshot(key, stored, func() (*Snapshot, error) { return openDocument(f.env, document, allowed) })
}

// Travel returns a table's version that some options choose. With none it is the given snapshot.
func (f *Format) Travel(current *Snapshot, options []statement.Option) (_ tableformat.Version, err error) {
	if len(options) > 0 {
		if current, err = Open(current.Folder, current.Table, options); err != nil {
			return nil, err
		}
	}
	return f.VersionOf(current), nil
}

// Lineage implements LineageCache.
func (f *Format) Lineage(stored storage.File, read func() (Lineage, error)) (Lineage, error) {
	const nameBytes = 80
	if known, ok := metacache.Get[Lineage](f.env.Cache, stored); ok {
		return known, nil
	}
	lineage, err := read()
	if err == nil {
		metacache.Put(f.env.Cache, stored, lineage, int64(nameBytes*(1+len(lineage.earlier))))
	}
	return lineage, err
}
