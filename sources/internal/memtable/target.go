package memtable

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// A segment is worth a place in a file from leastStoredBytes on.
	leastStoredBytes = 16 << 10
	// fileBytes is the size from which a file takes no more segments. It is closed, and its space freed, when the garbage
	// collector finds that no table or running query has any of them.
	fileBytes = 64 << 20
)

// Room is where a write may keep rows.
type Room struct {
	// Charge is told of the memory that the write holds. It reports whether that may be kept.
	Charge func(bytes int64) bool
	Spill  spill.Folder
}

// Target implements table.Target, and table.FileWriter for its one file.
type Target struct {
	notNull []int
	room    Room

	mu       sync.Mutex
	appender *Appender
	// file takes the segments that may not stay in memory. rewritten is the memory of those that Remove has made.
	file      *spill.File
	rewritten int64
}

// Target begins a write. It leaves t as it is.
func (t *Table) Target(notNull []int, room Room) *Target {
	target := &Target{notNull: notNull, room: room, appender: t.Appender()}
	for _, s := range t.segments {
		target.file = cmp.Or(s.file, target.file)
	}
	return target
}

// Name implements table.Target.
func (t *Target) Name() string { return t.appender.base.name }

// Columns implements table.Target.
func (t *Target) Columns() []table.Column { return t.appender.base.columns }

// Rules implements table.Target.
func (t *Target) Rules() table.WriteRules {
	return table.WriteRules{NotNull: t.notNull, Fanout: true, KeepsArrival: true}
}

// Create implements table.Target.
func (t *Target) Create([]types.Value) (table.FileWriter, error) { return t, nil }

// Write implements table.FileWriter. With no order to keep, rows only ever come in increasing order.
func (t *Target) Write(columns []*vector.Vector, rows []uint32) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for some := range slices.Chunk(rows, vector.MaxRows) {
		t.appender.Append(columns, some)
	}
	if t.fits() || t.appender.Bytes() < segmentBytes {
		return nil
	}
	t.appender.closed = 0
	return t.store(t.appender.added)
}

func (t *Target) fits() bool { return t.room.Charge(t.appender.Bytes() + t.rewritten) }

// store replaces those of the segments that are in memory, unless they are tiny.
func (t *Target) store(segments []*segment) (err error) {
	for i, s := range segments {
		if s.memory() < leastStoredBytes {
			continue
		}
		if t.file == nil || t.file.Size() >= fileBytes {
			t.file = t.room.Spill.NewFile()
		}
		if segments[i], err = s.storedIn(t.file); err != nil {
			return err
		}
	}
	return nil
}

// Close implements table.FileWriter.
func (*Target) Close() error { return nil }

// Remove implements table.Target. It copies the segments that lose rows.
func (t *Target) Remove(_ context.Context, rowIDs iter.Seq[int64]) error {
	base := t.appender.base
	removed := make([]vector.Selection, len(base.segments))
	for id := range rowIDs {
		removed[id>>rowBits] = append(removed[id>>rowBits], uint32(id))
	}
	rest := base.Emptied()
	for number, s := range base.segments {
		kept := []*segment{s}
		if len(removed[number]) > 0 {
			var err error
			if kept, err = t.without(s, removed[number]); err != nil {
				return err
			}
		}
		rest.segments = append(rest.segments, kept...)
	}
	t.appender.base = rest
	return nil
}

// without returns a segment of the other rows, if there are any.
func (t *Target) without(s *segment, removed vector.Selection) ([]*segment, error) {
	gone, out := make([]bool, s.rows), t.appender.base.newSegment()
	for _, row := range removed {
		gone[row] = true
	}
	err := s.each(len(out.columns), func(vectors []*vector.Vector, first, n int) error {
		out.append(vectors, vector.All(n).Where(gone[first:], false, nil))
		return nil
	})
	if err != nil || out.rows == 0 {
		return nil, err
	}
	kept := []*segment{out}
	t.rewritten += out.memory()
	if t.fits() {
		return kept, nil
	}
	t.rewritten -= out.memory()
	return kept, t.store(kept)
}

// Table ends the write and returns its result.
func (t *Target) Table() (*Table, error) {
	result := t.appender.Table()
	if t.fits() {
		return result, nil
	}
	return result, t.store(result.segments)
}
