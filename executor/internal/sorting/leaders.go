package sorting

import (
	"math"
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// orderLeaders sorts only the rows that may be among the first Ranks of their group.
// It finds them by the first word of the key that follows the groups' keys.
func (o *Operator) orderLeaders(r pipeline.Relation) ([]uint32, error) {
	s := newSorter(o.keysOf(r), o.Query.Err)
	entries := s.allEntries(r.Len)
	groups, count, err := o.numberGroups(r)
	if err != nil {
		return nil, err
	}
	if ranks := o.Sort.Ranks; count*ranks < r.Len {
		loadRoughWords(entries, &s.keys[o.Sort.Grouped])
		// Each group has a heap of its least words, with the greatest of them on top.
		heaps := slices.Repeat([]uint64{math.MaxUint64}, count*ranks)
		for i, e := range entries {
			offer(heaps[int(groups[i])*ranks:][:ranks], e.word)
		}
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.word > heaps[int(groups[e.row])*ranks] })
	}
	s.sort(entries, 0, 0)
	return rowsOf(entries), s.err
}

// numberGroups returns each row's group, and their number.
func (o *Operator) numberGroups(r pipeline.Relation) (groups []uint32, count int, err error) {
	columns := plan.SortColumns(o.Sort.Keys[:o.Sort.Grouped])
	if groups = make([]uint32, r.Len); len(columns) == 0 {
		return groups, 1, nil
	}
	table := keys.NewTable(plan.TypesOf(columns), 0)
	viewer := pipeline.NewViewer(pipeline.NewPicker(plan.Positions(o.Node.Columns, columns)).Pick(r.Columns))
	err = o.Query.Batches(0, r.Len, func(from, to int) error {
		table.Insert(viewer.Slice(from, to), vector.All(to-from), groups[from:to])
		return nil
	})
	return groups, table.Len(), err
}

// loadRoughWords gives nulls words too, which some values may share. A greater word still means a later row.
func loadRoughWords(entries []entry, key *Key) {
	loadWords(entries, key, 0)
	for row, null := range key.Column.Nulls {
		if null {
			entries[row].word = math.MaxUint64 * uint64(vector.Bit(!key.NullsFirst))
		}
	}
}

// offer replaces a heap's greatest word, if this one is less.
func offer(heap []uint64, word uint64) {
	if word >= heap[0] {
		return
	}
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= word {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = word
}
