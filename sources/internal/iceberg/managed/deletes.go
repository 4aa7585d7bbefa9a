package managed

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// A managed table's new deletes stay in memory until they are saved. So they can still be joined with those of
// other transactions, or be moved to the files that a compaction has made, and each data file keeps one file of deletes.

// positions are rows of some data files, by the files' paths. The bitmaps never change.
type positions map[string]*roaring64.Bitmap

func (p positions) add(more positions) {
	for path, rows := range more {
		if p[path] != nil {
			rows = roaring64.Or(p[path], rows)
		}
		p[path] = rows
	}
}

func (p positions) count() (n uint64) {
	for _, rows := range p {
		n += rows.GetCardinality()
	}
	return n
}

// deletedBy returns the rows that a file of deletes removes from its data file.
func (s *state) deletedBy(e metadata.Entry) (*roaring64.Bitmap, error) {
	return iceberg.ReadPositions(context.Background(), s.folder, s.document, e)
}

// deleteRows removes rows from live files, and the files that have no others. It fails if one of them is already deleted.
func (s *state) deleteRows(deleted positions) error {
	all := maps.Clone(deleted)
	for _, e := range s.entries {
		if e.Content == metadata.Data || deleted[e.Referenced] == nil {
			continue
		}
		earlier, err := s.deletedBy(e)
		if err != nil {
			return err
		}
		if earlier.Intersects(deleted[e.Referenced]) {
			return errOverlap
		}
		all.add(positions{e.Referenced: earlier})
	}
	var added []metadata.Entry
	s.entries = slices.DeleteFunc(s.entries, func(e metadata.Entry) bool {
		rows := all[dataPath(e)]
		partly := rows != nil && e.Content == metadata.Data && rows.GetCardinality() < uint64(e.Rows)
		if partly {
			added = append(added, newEntry(e.Deletes(rows)))
		}
		return rows != nil && !partly
	})
	s.entries = append(s.entries, added...)
	return nil
}

// storedDeletes is a file that a transaction has written for some deletes in memory.
type storedDeletes struct {
	rows *roaring64.Bitmap
	file *metadata.File
}

// storeDeletes returns the state's entries with a file for the deletes in memory that have at least so many rows.
// A file that was written for the same rows serves again.
func (w *Txn) storeDeletes(ctx context.Context, t *Table, s *state, leastRows int64) ([]metadata.Entry, error) {
	var places []int
	for i, e := range s.entries {
		if e.InMemory() && e.Rows >= leastRows {
			places = append(places, i)
		}
	}
	if places == nil {
		return s.entries, nil
	}
	entries, target := slices.Clone(s.entries), w.newTarget("", t, s, statement.Deleting)
	return entries, parallel.Try(ctx, storage.Width(s.folder.Path), len(places), func(ctx context.Context, i int) error {
		e := &entries[places[i]]
		rows, err := s.deletedBy(*e)
		if err != nil {
			return err
		}
		if known, ok := w.deletes.Load(e.Referenced); ok && known.(storedDeletes).rows.Equals(rows) {
			e.File = known.(storedDeletes).file
			return nil
		}
		tuple, err := e.Tuple(s.document.Keys(e.SpecID))
		if err != nil {
			return err
		}
		template := metadata.File{Content: e.Content, SpecID: e.SpecID, Referenced: e.Referenced, Positions: s.folder.Cached(ctx, e.Referenced, rows)}
		if e.File, err = target.writeDeletes(ctx, template, tuple, rows); err == nil {
			w.deletes.Store(template.Referenced, storedDeletes{rows, e.File})
		}
		return err
	})
}

// writeDeletes writes one file of position deletes.
func (t *Target) writeDeletes(ctx context.Context, template metadata.File, tuple []types.Value, deleted *roaring64.Bitmap) (*metadata.File, error) {
	const groupRows = 1 << 17
	w, err := t.newDeletesWriter(template, tuple)
	if err != nil {
		return nil, err
	}
	columns := vector.NewVectors(2)
	for left, next := int(deleted.GetCardinality()), deleted.Iterator(); left > 0; left -= groupRows {
		rows := make([]uint32, min(left, groupRows))
		columns[0].Fill(types.Text, types.Value{String: template.Referenced}, len(rows))
		columns[1].Reset(types.AsInt, len(rows))
		for i := range rows {
			rows[i], columns[1].Ints[i] = uint32(i), int64(next.Next())
		}
		if err := cmp.Or(w.Write(columns, rows), context.Cause(ctx)); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return w.closed, err
}
