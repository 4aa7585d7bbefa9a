package managed

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/tableformat/bitmap"
)

// Target implements table.Target. It collects one statement's Change.
type Target struct {
	txn     *Txn
	state   *state
	mode    statement.WriteMode
	columns []metadata.Column
	folders func() error
	// upload, if set, moves a local file to its path in an object store.
	upload func(local, path string) error
	// data and deletes say how each kind of file is written. Only a write that makes such a file can fail for them.
	data, deletes func() (*fileSettings, error)
	// replaced are the files of a catalog's table whose rows are removed, some or all. spared are those that stay in the table.
	replaced, spared map[string]bool
	// remnants are those of them whose other rows are to be copied.
	remnants []iceberg.Remnant
	// compaction, if set, must be told the ID that each row had. That follows the row's values.
	compaction   *compaction
	keepsArrival bool
	// undecided are the numeric columns that are to be decimals, of a scale that the first rows decide.
	undecided []int
	decided   sync.Once

	mu     sync.Mutex
	change Change
	// unsavedBytes describe the files that the transaction has added to the table, once this target has added one.
	unsavedBytes int64
}

// Write begins a statement's write to a table. It makes no file yet.
func (w *Txn) Write(name string, t *Table, mode statement.WriteMode) (*Target, error) {
	s, err := w.load(t)
	if err != nil {
		return nil, err
	}
	return w.newTarget(name, t, s, mode), nil
}

func (w *Txn) newTarget(name string, t *Table, s *state, mode statement.WriteMode) *Target {
	d := s.document.Definition
	target := &Target{
		txn: w, state: s, mode: mode, columns: d.Columns(d.SchemaID), replaced: map[string]bool{}, spared: map[string]bool{},
		folders: sync.OnceValue(func() error { return w.makeFolders(t, s) }),
		change:  Change{name: name, folder: t.Folder, base: d, definition: d, rollbacks: s.rollbacks},
	}
	settings := func(content metadata.Content) func() (*fileSettings, error) {
		return sync.OnceValues(func() (*fileSettings, error) {
			settings, err := settingsOf(&s.folder, target.change.definition, content)
			if err != nil {
				return nil, err
			}
			return settings, checkFolder(&s.folder, settings.placement.folder)
		})
	}
	target.data, target.deletes = settings(metadata.Data), settings(metadata.PositionDeletes)
	target.Within(context.Background())
	return target
}

// Alter begins an ALTER TABLE. If it is to rewrite, the target must be given all of the table's rows.
func (w *Txn) Alter(name string, t *Table, a *statement.AlterTable) (_ *Target, rewrite bool, err error) {
	if sets(a, LocationOption) {
		return nil, false, sqlerr.Unsupported("changing a table's location")
	}
	target, err := w.Write(name, t, statement.Rewrite)
	if err != nil {
		return nil, false, err
	}
	d, rewrite, err := alter(target.change.base, a)
	if err != nil {
		return nil, false, err
	}
	target.redefine(d, rewrite)
	return target, rewrite, nil
}

func (t *Target) redefine(d *metadata.Definition, rewrite bool) {
	t.change.definition, t.columns = d, d.Columns(d.SchemaID)
	if !rewrite {
		t.mode = statement.Append
	}
}

// makeFolders makes those of a table that has never been saved.
func (w *Txn) makeFolders(t *Table, s *state) error {
	if t.Version > 0 || s.isRemote() {
		return nil
	}
	if t.Location() == "" {
		w.claim(s.folder.Path)
	} else {
		w.mu.Lock()
		w.locations = append(w.locations, t.Location())
		w.mu.Unlock()
	}
	return w.makeSubfolders(s)
}

func (w *Txn) makeSubfolders(s *state) error {
	if err := w.disk.MakeFolder(s.folder.Path + "/" + dataFolder); err != nil {
		return err
	}
	return w.disk.MakeFolder(s.folder.Path + "/" + iceberg.MetadataFolder)
}

// Name implements table.Target.
func (t *Target) Name() string { return t.change.name }

// Columns implements table.Target.
func (t *Target) Columns() []table.Column {
	t.mu.Lock()
	defer t.mu.Unlock()
	columns := make([]table.Column, len(t.columns))
	for i, c := range t.columns {
		columns[i] = c.Column
	}
	if t.compaction != nil {
		columns = append(columns, table.RowID())
	}
	return columns
}

// Rules implements table.Target. Only an insert has a say in the order of its rows, so others always fan out.
func (t *Target) Rules() table.WriteRules {
	o := optionsOf(t.change.definition)
	rewrites := t.mode.Modifies() || t.mode == statement.Rewrite || t.mode == statement.Compacting
	rules := table.WriteRules{Partitioning: o.partitioning, Order: o.order, Fanout: o.fanout || rewrites, KeepsArrival: t.keepsArrival}
	for i, c := range t.columns {
		if c.Field.Required {
			rules.NotNull = append(rules.NotNull, i)
		}
	}
	return rules
}

// orderID is what a new file may claim. Values that are stored as text are sorted otherwise than Iceberg would take them to be.
func (t *Target) orderID() int {
	order := t.Rules().Order
	if len(order) == 0 || slices.ContainsFunc(order, func(key table.SortKey) bool { return !t.columns[key.Column].ComparesAsStored() }) {
		return 0
	}
	return t.change.definition.OrderID
}

// Create implements table.Target.
func (t *Target) Create(partition []types.Value) (table.FileWriter, error) {
	return &fileWriter{target: t, tuple: partition}, nil
}

// Remove implements table.Target.
func (t *Target) Remove(ctx context.Context, rowIDs iter.Seq[int64]) error {
	files, err := t.state.snapshot().Files(ctx)
	if err != nil {
		return err
	}
	deleted := positions{}
	for number, rows := range byFile(rowIDs) {
		if f := files[number]; t.state.folder.Managed {
			deleted[f.Path], err = rows, t.countDeleted(ctx, f, rows)
		} else {
			err = t.removeFromShared(ctx, f, rows)
		}
		if err != nil {
			return err
		}
	}
	deleted.add(t.change.deleted)
	t.change.deleted = deleted
	return nil
}

// byFile yields the number of each file that has some of the rows, with their positions. The IDs must be in increasing order.
func byFile(rowIDs iter.Seq[int64]) iter.Seq2[int64, *roaring64.Bitmap] {
	return func(yield func(int64, *roaring64.Bitmap) bool) {
		var number int64
		var rows *roaring64.Bitmap
		for id := range rowIDs {
			if rows == nil || id>>iceberg.PositionBits != number {
				if rows != nil && !yield(number, rows) {
					return
				}
				number, rows = id>>iceberg.PositionBits, roaring64.New()
			}
			rows.Add(uint64(id & (1<<iceberg.PositionBits - 1)))
		}
		if rows != nil {
			yield(number, rows)
		}
	}
}

// countDeleted charges the transaction for some rows that it deletes from a managed table's file.
func (t *Target) countDeleted(ctx context.Context, f *iceberg.File, rows *roaring64.Bitmap) error {
	rows.RunOptimize() // a range of rows then takes a few bytes
	bytes := bitmap.Bytes(rows)
	if f.HasDeletes() {
		earlier, err := t.state.snapshot().Deleted(ctx, f)
		if err != nil {
			return err
		}
		// The table's state gets a bitmap of all the file's deleted rows, and the change one of the transaction's own.
		bytes = 2 * (bytes + bitmap.Bytes(earlier))
	}
	return t.txn.unsaved.raiseCopy(f.Path, bytes)
}

// removeFromShared removes rows from a file of a catalog's table. Unless that copies on write, a data file keeps
// one file of position deletes, which has all its deleted rows.
func (t *Target) removeFromShared(ctx context.Context, f *iceberg.File, rows *roaring64.Bitmap) error {
	copies, err := copiesOnWrite(t.change.definition, t.mode)
	if err != nil {
		return err
	}
	earlier, err := t.state.snapshot().Deleted(ctx, f)
	if err != nil {
		return err
	}
	rows.Or(earlier)
	t.replaced[f.Path] = true
	switch {
	case rows.GetCardinality() >= uint64(f.Rows):
	case copies:
		t.remnants = append(t.remnants, iceberg.Remnant{File: f, Deleted: rows})
		err = t.txn.unsaved.raise(f.Path, bitmap.Bytes(rows))
	default:
		t.spared[f.Path] = true
		_, err = t.writeDeletes(ctx, metadata.File{Content: metadata.PositionDeletes, SpecID: f.SpecID, Referenced: f.Path}, f.Tuple, rows)
	}
	return err
}

// Survivors follows Remove. It returns the rows that the target must yet be given, if it copies on write, or nil.
func (t *Target) Survivors(ctx context.Context) (*iceberg.Snapshot, error) {
	remnants := t.remnants
	t.remnants = nil
	if remnants == nil {
		return nil, nil
	}
	return t.state.snapshot().Remainder(ctx, remnants)
}

// Change ends the write. It is nil if the table is as it was.
func (t *Target) Change() (*Change, error) {
	c := &t.change
	switch replaced := t.replaced; {
	case t.remnants != nil:
		return nil, sqlerr.Internal("the rows that table %q keeps were not copied", c.name)
	case t.mode == statement.Overwrite || t.mode == statement.Rewrite:
		c.replacement = t.overwriting(func(*metadata.File) bool { return true }, nil)
	case t.mode == statement.OverwritePartitions && len(c.added) > 0:
		if slices.ContainsFunc(t.state.entries, func(e metadata.Entry) bool { return e.SpecID != c.base.SpecID }) {
			return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot overwrite partitions of table %q, which has files of an earlier partitioned_by", c.name).
				WithHint("VACUUM rewrites those files.")
		}
		written := map[string]bool{}
		for _, e := range c.added {
			written[e.Partition()] = true
		}
		specID := c.base.SpecID
		c.replacement = t.overwriting(func(f *metadata.File) bool { return f.SpecID != specID || written[f.Partition()] }, &specID)
	case t.compaction != nil:
		t.compaction.adopt(c.added)
		c.replacement, c.added = t.compaction, nil
	case len(replaced) > 0 && c.keepsRows:
		// Other writers' deletes need not say which files they apply to, so any new one is a conflict.
		c.replacement = claimFiles(t.state, func(f *metadata.File) bool { return replaced[f.Path] || f.Content != metadata.Data }, nil)
	case len(replaced) > 0:
		c.replacement = claimFiles(t.state, func(f *metadata.File) bool { return replaced[f.Path] || replaced[f.Referenced] }, t.spared)
	case c.OnlyRows() && len(c.added)+len(c.deleted) == 0:
		return nil, nil
	}
	// The new state copies the list of files, though not their descriptions.
	const copiedFileBytes = 256
	if err := t.txn.unsaved.raiseCopy(t.state.folder.Path, copiedFileBytes*int64(len(t.state.entries))); err != nil {
		return nil, err
	}
	return new(*c), nil // which does not keep the target
}

func (t *Target) overwriting(picks func(*metadata.File) bool, specID *int) replacement {
	if t.state.folder.Managed {
		return claimRows(t.state, picks, specID)
	}
	return claimFiles(t.state, picks, nil)
}

// RemoveMerged follows a compaction of the transaction's own files. Nothing may read or restore an earlier state of the table afterwards.
func (t *Target) RemoveMerged() {
	merged := map[string]bool{}
	for path := range t.change.merged {
		merged[t.state.folder.Rebase(path)] = true
	}
	t.txn.removeMade(t.txn.take(func(path string, _ *made) bool { return merged[path] }))
}
