package managed

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// Occasion is why a table is compacted, which decides the files that are rewritten.
type Occasion uint8

// The occasions.
const (
	// Vacuum takes all that have deletes or an earlier layout, and all small ones that have a neighbour. FullVacuum takes every file.
	Vacuum Occasion = iota
	FullVacuum
	// Background takes only the files that are worth rewriting, so it is cheap to run after every write.
	Background
	// AfterRefresh is Background for a materialized view, whose every refresh may leave a whole copy behind. It expires those at once.
	AfterRefresh
	// AfterStatement and BeforeCommit merge the small files of a transaction's own: the first once there are many, the second all.
	AfterStatement
	BeforeCommit
)

const (
	// ownFileBytes is the size below which a transaction merges its files, and manyOwnFiles the number at which it does not wait for its commit.
	ownFileBytes = 4 << 20
	manyOwnFiles = 32
	// In the background, manyFiles of a partition are merged, and a file is rewritten once one row in deadShare is deleted.
	manyFiles = 8
	deadShare = 5
	// backgroundBytes is about the most that one compaction in the background reads.
	backgroundBytes = 512 << 20
)

// candidate is a data file that might be rewritten.
type candidate struct {
	metadata.Entry
	// deleted is about the number of its rows that are, and 0 only if none is.
	deleted int64
}

// chooser picks the files of one partition that are to be rewritten. It may change the list.
type chooser func([]candidate) []candidate

// chooseByPartition returns the paths that a chooser picks.
func chooseByPartition(files []candidate, choose chooser) map[string]bool {
	partitions, chosen := map[string][]candidate{}, map[string]bool{}
	for _, f := range files {
		partition := f.Partition()
		partitions[partition] = append(partitions[partition], f)
	}
	for _, own := range partitions {
		for _, f := range choose(own) {
			chosen[f.Path] = true
		}
	}
	return chosen
}

// smallest returns the most files that can be merged so that each row's file at least doubles, if there are enough of them.
// A row is then rewritten only a logarithmic number of times.
func smallest(files []candidate, enough int) []candidate {
	slices.SortStableFunc(files, func(a, b candidate) int { return cmp.Compare(a.Bytes, b.Bytes) })
	var n int
	var others int64
	for i, f := range files {
		if f.Bytes <= others {
			n = i + 1
		}
		others += f.Bytes
	}
	if n < enough {
		return nil
	}
	return files[:n]
}

// candidates returns those of a managed table's data files that pass a test.
func (s *state) candidates(keep func(candidate) bool) (files []candidate) {
	deleted := map[string]int64{}
	for _, e := range s.entries {
		if e.Content != metadata.Data {
			deleted[e.Referenced] += e.Rows
		}
	}
	for _, e := range s.entries {
		if f := (candidate{e, deleted[e.Path]}); e.Content == metadata.Data && keep(f) {
			files = append(files, f)
		}
	}
	return files
}

// smallBytes is the size below which a file is worth merging with another.
func (s *state) smallBytes() int64 {
	return (&properties{values: s.document.Properties}).fileBytes() / 2
}

func (s *state) chooseOwn(occasion Occasion) map[string]bool {
	files := s.candidates(func(f candidate) bool { return f.Sequence == unsaved && f.Bytes < ownFileBytes })
	if occasion == AfterStatement && len(files) < manyOwnFiles {
		return nil
	}
	return chooseByPartition(files, func(own []candidate) []candidate {
		switch {
		case occasion == AfterStatement:
			return smallest(own, manyOwnFiles)
		case len(own) > 1 || own[0].deleted > 0:
			return own
		}
		return nil
	})
}

func (s *state) chooseInBackground() map[string]bool {
	if !optionsOf(s.document.Definition).autovacuum {
		return nil
	}
	small, room := s.smallBytes(), int64(backgroundBytes)
	manyDeletes := func(f candidate) bool { return f.deleted*deadShare >= f.Rows }
	return chooseByPartition(s.candidates(func(f candidate) bool { return f.Bytes < small || manyDeletes(f) }), func(own []candidate) (chosen []candidate) {
		merged := smallest(slices.DeleteFunc(slices.Clone(own), manyDeletes), manyFiles)
		for _, f := range slices.Concat(merged, slices.DeleteFunc(own, func(f candidate) bool { return !manyDeletes(f) })) {
			if room > 0 {
				chosen, room = append(chosen, f), room-f.Bytes
			}
		}
		return chosen
	})
}

func (t *Target) chooseForVacuum(ctx context.Context, full bool) (map[string]bool, error) {
	s, orderID, small := t.state, t.orderID(), t.state.smallBytes()
	all, err := s.snapshot().Files(ctx)
	stale := func(f candidate) bool {
		return full || f.deleted > 0 || f.SpecID != s.document.SpecID || orderID != 0 && f.OrderID != orderID
	}
	// The rows of an earlier spec may go to any partition.
	regrouped := slices.ContainsFunc(all, func(f *iceberg.File) bool { return f.SpecID != s.document.SpecID })
	var files []candidate
	for _, f := range all {
		if c := (candidate{f.Entry, int64(vector.Bit(f.HasDeletes()))}); stale(c) || f.Bytes < small {
			files = append(files, c)
		}
	}
	return chooseByPartition(files, func(own []candidate) []candidate {
		if len(own) > 1 || stale(own[0]) || regrouped {
			return own
		}
		return nil
	}), err
}

// Compact begins a compaction other than a VACUUM, as Txn.Vacuum does. The target is nil if there is nothing to do.
func (w *Txn) Compact(ctx context.Context, name string, t *Table, occasion Occasion, folder spill.Folder) (*Target, *iceberg.Snapshot, error) {
	s, err := w.load(t)
	if err != nil {
		return nil, nil, err
	}
	if t.HasMisfits() {
		target, rows := w.rewriteMisfits(name, t, s)
		return target, rows, nil
	}
	expires := occasion == AfterRefresh && s.hasSurplusSnapshots()
	if occasion == AfterRefresh {
		occasion = Background
	}
	choose := s.chooseInBackground
	if occasion != Background {
		choose = func() map[string]bool { return s.chooseOwn(occasion) }
	}
	chosen, sweeps := choose(), expires || occasion == Background && s.isDueForSweep()
	if len(chosen) == 0 && !sweeps {
		return nil, nil, nil
	}
	target := w.newTarget(name, t, s, statement.Compacting)
	target.keepsArrival = true
	if occasion != Background {
		target.change.merged = chosen
		return target, s.only(chosen), nil
	}
	if sweeps {
		if target.change.sweep, err = w.planSweep(ctx, s, !expires); err != nil {
			return nil, nil, err
		}
	}
	return target, target.relocate(chosen, folder), nil
}

// only returns a snapshot of some data files of a managed table.
func (s *state) only(paths map[string]bool) *iceberg.Snapshot {
	return iceberg.NewSnapshot(s.folder, s.document, s.entriesOf(paths))
}

func (s *state) entriesOf(paths map[string]bool) []metadata.Entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e metadata.Entry) bool { return !paths[dataPath(e)] })
}

// relocate makes the write a compaction of some files, and returns them.
func (t *Target) relocate(chosen map[string]bool, folder spill.Folder) *iceberg.Snapshot {
	t.change.keepsRows = true
	if len(chosen) == 0 {
		return nil
	}
	c := &compaction{relocation: &relocation{spill: folder.NewFile(), outputs: map[string]*origins{}}, seen: map[*metadata.File]bool{}}
	for _, e := range t.state.entriesOf(chosen) {
		c.seen[e.File] = true
		if e.Content == metadata.Data {
			c.inputs = append(c.inputs, e)
		}
	}
	c.rollbacks, t.compaction = t.state.rollbacks, c
	return t.state.only(chosen)
}

// compaction is the replacement that moves some files' rows into new files. It never conflicts: rows that others have
// deleted from the old files meanwhile are deleted from the new ones.
type compaction struct {
	*relocation
	// seen are the inputs, and the deletes that were applied to them.
	seen      map[*metadata.File]bool
	rollbacks int
	files     []metadata.Entry
}

// adopt takes the files that were written. Their rows are as old as they were, which their data sequence numbers say.
func (c *compaction) adopt(files []metadata.Entry) {
	for _, e := range files {
		e.Sequence = c.sequenceOf(e.Path)
		c.files = append(c.files, e)
	}
}

func (c *compaction) applyTo(s *state) error {
	if s.rollbacks != c.rollbacks { // rows that were not copied may be back
		return nil
	}
	replaced, lost := map[string]bool{}, positions{}
	s.moves = slices.Clip(s.moves)
	for _, e := range s.entries {
		if c.seen[e.File] && e.Content == metadata.Data {
			replaced[e.Path], s.moves = true, append(s.moves, move{e.Path, c.relocation})
		}
	}
	for _, e := range s.entries {
		if replaced[e.Referenced] && !c.seen[e.File] {
			deleted, err := s.deletedBy(e)
			if err != nil {
				return err
			}
			lost.add(positions{e.Referenced: deleted})
		}
	}
	// The rows of an input that is gone were deleted, or another compaction has copied them too.
	for _, e := range c.inputs {
		if !replaced[e.Path] {
			lost[e.Path] = roaring64.New()
			lost[e.Path].AddRange(0, uint64(e.Rows))
		}
	}
	moved, err := c.translate(lost)
	if err != nil {
		return err
	}
	s.dropFiles(replaced)
	s.entries = append(s.entries, c.files...)
	return s.deleteRows(moved)
}

// hasSurplusSnapshots reports whether a table that keeps its snapshots by their number alone has more.
func (s *state) hasSurplusSnapshots() bool {
	o := optionsOf(s.document.Definition)
	return o.autovacuum && o.keepFor == nil && o.keepSnapshots > 0 && len(s.document.Snapshots) > o.keepSnapshots
}
