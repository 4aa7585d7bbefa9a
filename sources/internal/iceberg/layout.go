package iceberg

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// Layout returns the partitioning that all of some files share, on columns that are usable, with a label for each file.
// It is nil if there is none.
func (s *Snapshot) Layout(files []*File, usable func(column int) bool) *table.Layout {
	keys := s.Table.Keys(s.Table.SpecID)
	if len(files) > 0 {
		keys = slices.Clone(files[0].Keys)
	}
	out := &table.Layout{Labels: make([]int, len(files))}
	var keyTypes []types.Type
	var transforms []layout.Transform
	keys = slices.DeleteFunc(keys, func(key metadata.Key) bool {
		column := s.place(key.Field.SourceID)
		// Writers disagree on whether -0 and 0 are one partition.
		return column < 0 || !usable(column) || key.Column.Type.IsFloat() ||
			slices.ContainsFunc(files, func(f *File) bool { return f.placeOf(&key) < 0 || f.mayBeOneTooHigh(f.placeOf(&key)) })
	})
	if len(keys) == 0 {
		return nil
	}
	for _, key := range keys {
		column := s.place(key.Field.SourceID)
		out.Fields, keyTypes, transforms = append(out.Fields, column), append(keyTypes, s.Columns[column].Type), append(transforms, key.Transform)
	}
	builder := layout.NewKeyedBuilder(keyTypes, transforms)
	if len(files) == 0 { // a scheme has at least one partition
		builder.Label(slices.Repeat([]types.Value{types.Null}, len(keys)))
	}
	for i, f := range files {
		tuple := make([]types.Value, len(keys))
		for k := range keys {
			tuple[k] = f.Tuple[f.placeOf(&keys[k])]
		}
		out.Labels[i] = builder.Label(tuple)
	}
	out.Scheme = builder.Scheme
	return out
}

// placeOf returns where the file has the same transform of the same column, or -1.
func (f *File) placeOf(key *metadata.Key) int {
	for k := range f.Keys {
		if f.Keys[k].Field.SourceID == key.Field.SourceID && f.Keys[k].Transform == key.Transform {
			return k
		}
	}
	return -1
}

// Order returns the order that each of some files has. It goes by the order that each file records, as the table's may be newer.
func (s *Snapshot) Order(files []*File) (order []table.SortKey) {
	seen := map[int]bool{}
	for _, f := range files {
		if seen[f.OrderID] {
			continue
		}
		own, shared := s.orderOf(f.OrderID), 0
		for shared < min(len(own), len(order)) && own[shared] == order[shared] {
			shared++
		}
		order = order[:shared]
		if len(seen) == 0 {
			order = own
		}
		seen[f.OrderID] = true
	}
	return order
}

func (s *Snapshot) orderOf(id int) (order []table.SortKey) {
	for _, f := range s.Table.Order(id).Fields {
		direction, plain := f.Ordering()
		column := s.place(f.SourceID)
		if !plain || column < 0 || !s.Columns[column].ComparesAsStored() || s.Columns[column].Type == types.UUID {
			break
		}
		order = append(order, table.SortKey{Column: column, Direction: direction})
		// Values that differ in the file may be equal in SQL, and the later keys are then out of order.
		if c := &s.Columns[column]; c.Type.IsFloat() || c.Field.Type.InNanoseconds() {
			break
		}
	}
	return order
}
