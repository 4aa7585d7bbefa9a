package iceberg

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/held"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// Snapshot is a table's columns and files at one time. Statements share it.
type Snapshot struct {
	Folder
	// ID is equal for two snapshots only if they have the same columns and rows.
	ID      string
	Table   *metadata.Table
	Columns []metadata.Column
	// Archived, if set, yields lists of the snapshots from before those in Table. Each list is older than the one before it.
	Archived func(context.Context) iter.Seq2[[]metadata.Snapshot, error]

	// chosen is nil if the table was never written, or the snapshot was given its files.
	chosen    *metadata.Snapshot
	manifests parallel.Lazy[[]*manifest]
	// earlier holds the manifests that the snapshot before this one has read, until this one's are listed.
	earlier  atomic.Pointer[map[manifestKey][]metadata.Entry]
	files    parallel.Lazy[[]*File]
	matching sync.Mutex
	mapping  parallel.Lazy[[]format.MappedField]
	// size is about the memory of the document, and of the manifests that have been read. grew is called when that has changed.
	size *held.Size
	grew func()
	// given is its part of the memory of the entries that NewSnapshot was given. Their owner and its other snapshots share them.
	given int64
}

func newSnapshot(folder Folder, t *metadata.Table) *Snapshot {
	return &Snapshot{Folder: folder, Table: t, Columns: t.Columns(t.SchemaID), size: held.NewSize(0), grew: func() {}}
}

// NewSnapshot returns a snapshot of given files, with the table's current columns.
func NewSnapshot(folder Folder, t *metadata.Table, entries []metadata.Entry) *Snapshot {
	s, only := newSnapshot(folder, t), &manifest{}
	s.ID = rand.Text()
	only.entries.Set(entries)
	s.manifests.Set([]*manifest{only})
	const entryBytes, columnBytes = 600, 120
	s.given = int64(len(entries)) * int64(entryBytes+columnBytes*len(s.Columns))
	return s
}

// Open returns the snapshot that one of the Definition's options chooses, or else the current one. It reads no manifest yet.
func Open(folder Folder, t *metadata.Table, options []statement.Option) (*Snapshot, error) {
	s, chosen, schemaID := newSnapshot(folder, t), t.Current(), t.SchemaID
	options = slices.DeleteFunc(slices.Clone(options), func(o statement.Option) bool { return o.Name == VersionOption })
	if len(options) > 1 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "options %q and %q cannot be given together", options[0].Name, options[1].Name)
	}
	for _, option := range options {
		id, err := chosenID(t, option)
		if err != nil {
			return nil, err
		}
		if chosen = t.Snapshot(id); chosen == nil {
			return nil, sqlerr.New(sqlerr.UndefinedObject, "the table has no snapshot for %s %q", option.Name, option.Value).
				WithHint("iceberg_snapshots() lists those that it has.")
		}
		// A branch follows the table's columns; any other snapshot keeps its own.
		branch := option.Name == "ref" && t.Refs[option.Value].Type == "branch"
		if !branch && chosen.SchemaID != nil && t.Schema(*chosen.SchemaID) != nil {
			s.Columns, schemaID = t.Columns(*chosen.SchemaID), *chosen.SchemaID
		}
	}
	s.ID = fmt.Sprintf("%q %s %d", folder.Path, t.UUID, schemaID)
	if chosen != nil {
		s.ID += fmt.Sprintf(" %d %q", chosen.ID, chosen.ManifestList)
	}
	s.chosen = chosen
	return s, nil
}

// openDocument returns the current snapshot of a metadata document that a catalog has sent. The table is where that says.
func openDocument(env tableformat.Env, document []byte, allowed *storage.AllowList) (*Snapshot, error) {
	t, err := metadata.Parse(document)
	if err != nil {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the catalog's table is corrupt: %v", err)
	}
	path, err := storage.Locate(plainPath(t.Location))
	if err != nil {
		return nil, err
	}
	if err := allowed.Check(env.Store, path); err != nil {
		return nil, err
	}
	return Open(Folder{System: env.Store, Path: path, AllowList: allowed, Origin: t.Location, Deletes: env.Deletes}, t, nil)
}

// chosenID returns -1 if the option chooses nothing.
func chosenID(t *metadata.Table, option statement.Option) (id int64, err error) {
	id = -1
	switch option.Name {
	case "snapshot_id":
		if id, err = strconv.ParseInt(option.Value, 10, 64); err != nil {
			return 0, format.Invalid(option, "an integer")
		}
	case "ref":
		if ref, ok := t.Refs[option.Value]; ok {
			id = ref.SnapshotID
		}
	case "as_of":
		at, err := codec.ParseText(types.Timestamptz, option.Value, codec.DefaultStyle())
		if err != nil {
			return 0, format.Invalid(option, "a timestamp")
		}
		for _, entry := range t.Log {
			if entry.Millis <= datetime.ToUnix(at.Int)/1000 {
				id = entry.SnapshotID
			}
		}
	default:
		return 0, sqlerr.New(sqlerr.InvalidOptionName, "option %q does not apply to the format iceberg", option.Name)
	}
	return id, nil
}

// ChosenID is that of the snapshot which an option has chosen.
func (s *Snapshot) ChosenID() *int64 { return &s.chosen.ID }

// TableColumns returns the Columns as SQL sees them.
func (s *Snapshot) TableColumns() []table.Column {
	columns := make([]table.Column, len(s.Columns))
	for i, c := range s.Columns {
		columns[i] = c.Column
	}
	return columns
}

// place returns the column of a field, or -1.
func (s *Snapshot) place(fieldID int) int {
	return slices.IndexFunc(s.Columns, func(c metadata.Column) bool { return c.Field.ID == fieldID })
}
