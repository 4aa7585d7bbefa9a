package managed

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

const (
	dataFolder = "data"
	// nameBytes of a table's or a column's name go into a name that is made from it.
	nameBytes = 40
)

var (
	folderName = regexp.MustCompile(`^\w+-[0-9a-f]{12}$`)
	notPlain   = regexp.MustCompile(`^\d|\W`)
)

// plain makes a name that serves both as a folder's and as an Avro field's.
func plain(name string) string {
	name = notPlain.ReplaceAllString(name, "_")
	return name[:min(len(name), nameBytes)]
}

// entryName returns a folderName that a UUID makes unique.
func entryName(name, id string) string { return plain(name) + id[strings.LastIndexByte(id, '-'):] }

// Table is one state of a table: a saved version, perhaps with a transaction's changes.
type Table struct {
	// Folder is its name in the warehouse, or else its location. Version is 0 until it is first saved.
	Folder  string
	Version int
	// Changed is set if it differs from that version.
	Changed bool

	state parallel.Lazy[*state]
	// fresh is set if this process saved the version.
	fresh bool
}

type state struct {
	folder iceberg.Folder
	// version is the Table's, unless the folder has committed a later one than the catalog knows of.
	version int
	// document and manifests are the saved version's, but for a changed Definition.
	document  *metadata.Table
	manifests []*metadata.Manifest
	// entries are the live files. Those that are not yet saved have the FileSequence unsaved.
	entries []metadata.Entry
	unsavedWork
	// written is the latest version, of those that this process has saved, that did more than compact.
	written int
	// rollbacks counts those that this process has made. swept is the time of its last sweep.
	// That expired the archives before the sequence number oldest.
	rollbacks int
	swept     time.Time
	oldest    int64

	snapshot func() *iceberg.Snapshot
}

// unsavedWork is what a transaction's changes ask of the next save.
type unsavedWork struct {
	// rowsChanged is false if they have only compacted the table.
	rowsChanged, rolledBack bool
	sweep                   *sweep
	moves                   []move
	misfits                 misfits
}

// Address implements catalog.SavedContents.
func (t *Table) Address() (folder string, version int) { return t.Folder, t.Version }

// Memory implements catalog.Contents.
func (*Table) Memory() int64 { return 0 }

// Saved returns a table that the catalog records. It is read when it is first used.
func Saved(folder string, version int) (*Table, error) {
	if !folderName.MatchString(folder) && !path.IsAbs(folder) && !storage.HasLatency(folder) || version < 1 {
		return nil, fmt.Errorf("version %d of folder %q is no table", version, folder)
	}
	return &Table{Folder: folder, Version: version}, nil
}

func newTable(folder string, s state) *Table {
	t := &Table{Folder: folder, Version: s.version, Changed: true}
	_, _ = t.state.Get(context.Background(), func() (*state, error) { return s.ready(), nil })
	return t
}

func (s state) ready() *state {
	s.snapshot = sync.OnceValue(func() *iceberg.Snapshot {
		snapshot := iceberg.NewSnapshot(s.folder, s.document, s.entries)
		if s.folder.Managed {
			snapshot.Archived = s.archivedSnapshots
		}
		return snapshot
	})
	return &s
}

// Create returns a table with no rows. It makes no file yet. A location among the options must be resolved, and allowed.
func (w *Warehouse) Create(ctx context.Context, name string, columns []statement.ColumnDefinition, options []statement.Option) (*Table, error) {
	id := uuid.NewString()
	entry := entryName(name, id)
	if at := slices.IndexFunc(options, func(o statement.Option) bool { return o.Name == LocationOption }); at >= 0 {
		entry, options = options[at].Value, slices.Concat(options[:at], options[at+1:])
	}
	definition, _, err := alter(emptyDefinition(), creation(columns, options))
	if err != nil {
		return nil, err
	}
	folder, err := w.folderOf(entry)
	if err == nil && isLocation(entry) {
		err = w.checkVacant(ctx, folder)
	}
	if err != nil {
		return nil, err
	}
	folder.Origin = originOf(folder.Path)
	document := &metadata.Table{Format: metadata.WrittenFormat, UUID: id, Location: folder.Origin, Definition: definition}
	return newTable(entry, state{folder: folder, document: document}), nil
}

const documentPattern = "v%d.metadata.json"

func documentName(version int) string { return fmt.Sprintf(documentPattern, version) }

func (s *state) metadataPath(name string) string {
	return s.folder.Path + "/" + iceberg.MetadataFolder + "/" + name
}

func (w *Warehouse) load(t *Table) (*state, error) {
	ctx := context.Background() // others wait for the same state
	s, err := t.state.Get(ctx, func() (*state, error) { return w.read(storage.Afresh(ctx), t) })
	if err != nil {
		return nil, err
	}
	return w.withCurrentStore(t, s), nil
}

func (w *Warehouse) read(ctx context.Context, t *Table) (_ *state, err error) {
	s, hinted := state{version: t.Version}, t.Version
	if s.folder, err = w.folderOf(t.Folder); err != nil {
		return nil, err
	}
	// The version hint is written after each commit. If it is ahead of the catalog, an older catalog was restored,
	// and using the catalog's version would lose rows.
	if !w.readOnly {
		if hinted, err = s.readVersionHint(ctx); err != nil {
			return nil, err
		}
	}
	s.version = max(t.Version, hinted)
	stored, err := s.folder.System.Stat(ctx, s.metadataPath(documentName(s.version)))
	if err != nil {
		return nil, err
	}
	if s.document, err = s.folder.ReadDocument(ctx, stored.File); err != nil {
		return nil, err
	}
	if err := w.readFiles(ctx, t.Folder, &s); err != nil {
		w.lists.forget(t.Folder)
		return nil, err
	}
	shareDeletes(s.entries)
	if hinted != s.version {
		s.writeVersionHint(w.disk, s.version) // a crash came between the commit and its hint
	}
	return s.ready(), nil
}

// readVersionHint returns 0 for one that is missing or damaged.
func (s *state) readVersionHint(ctx context.Context) (version int, _ error) {
	err := s.folder.Decode(ctx, s.metadataPath(iceberg.HintFile), func(text []byte) (err error) {
		version, err = strconv.Atoi(string(text))
		return err
	})
	if sqlerr.Is(err, sqlerr.UndefinedFile) || sqlerr.Is(err, sqlerr.DataCorrupted) {
		return 0, nil
	}
	return version, err
}

func (s *state) readManifests(ctx context.Context) (err error) {
	if s.manifests, err = s.folder.List(ctx, s.document.Current()); err == nil {
		s.entries, err = s.folder.Read(ctx, s.manifests)
	}
	return err
}

// shareDeletes makes all the states that have a file of position deletes share one loaded copy of it.
func shareDeletes(entries []metadata.Entry) {
	for _, e := range entries {
		if e.Content == metadata.PositionDeletes {
			e.Positions = new(evictable.Value[map[string]*roaring64.Bitmap])
		}
	}
}

// writeVersionHint tells other programs the current version. pail itself goes by the catalog, so a failure is no failure to commit.
func (s *state) writeVersionHint(disk storage.Disk, version int) {
	hint, text := s.metadataPath(iceberg.HintFile), []byte(strconv.Itoa(version))
	if store, remote := storage.As[storage.Writable](s.folder.System, hint); remote {
		_ = store.Put(context.Background(), hint, text) // they look for versions beyond a stale one
	} else if disk.Replace(hint, text) != nil {
		_ = disk.Remove(hint) // they then take the highest version
	}
}

// Snapshot returns the table's columns and rows.
func (w *Warehouse) Snapshot(t *Table) (*iceberg.Snapshot, error) {
	s, err := w.load(t)
	if err != nil {
		return nil, err
	}
	return s.snapshot(), nil
}

// SameRows reports whether two saved versions of a table differ by no more than compactions.
func (w *Warehouse) SameRows(earlier, later *Table) bool {
	if earlier == later || earlier.Folder != later.Folder {
		return earlier == later
	}
	s, err := w.load(later)
	return err == nil && s.written <= earlier.Version
}

// Bytes is the size of the table's live files, or 0 if it cannot be read.
func (w *Warehouse) Bytes(t *Table) (bytes int64) {
	if s, err := w.load(t); err == nil {
		for _, e := range s.entries {
			bytes += e.Bytes
		}
	}
	return bytes
}

// Options returns the table's location, and those of its options that are set.
func (w *Warehouse) Options(t *Table) ([]statement.Option, error) {
	s, err := w.load(t)
	if err != nil {
		return nil, err
	}
	return append([]statement.Option{{Name: LocationOption, Value: s.folder.Path}}, optionsOf(s.document.Definition).list(s.snapshot().Columns)...), nil
}
