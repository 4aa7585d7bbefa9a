package memtable

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Target implements table.Target, and table.FileWriter for its one file.
type Target struct {
	notNull []int
	// charge is told of the memory that the write holds.
	charge func(bytes int64) error

	mu       sync.Mutex
	appender *Appender
}

// Target begins a write. It leaves t as it is.
func (t *Table) Target(notNull []int, charge func(bytes int64) error) *Target {
	return &Target{notNull: notNull, charge: charge, appender: t.Appender()}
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
	return t.charge(t.appender.Bytes())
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
		if len(removed[number]) > 0 {
			s = base.without(s, removed[number])
		}
		if s.rows > 0 {
			rest.segments = append(rest.segments, s)
		}
	}
	t.appender.base = rest
	return nil
}

func (t *Table) without(s *segment, removed vector.Selection) *segment {
	kept := make(vector.Selection, s.rows)
	for i := range kept {
		kept[i] = uint32(i)
	}
	kept = kept.Without(removed, kept)
	out := t.newSegment()
	for i, column := range out.columns {
		column.Append(&s.columns[i].Vector, kept)
	}
	out.rows = len(kept)
	return out
}

// Table ends the write and returns its result.
func (t *Target) Table() *Table { return t.appender.Table() }
