package parquet

import (
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// listIndex describes the decoded levels of a list of scalars, so that reading a row needs no loop over its elements.
type listIndex struct {
	built bool
	// starts has the place of each row's first level.
	starts []uint32
	// regular says that every entry is a value, or else all of a list that is null or empty.
	regular bool
	// encoded says that items has all the values.
	encoded bool
	items   item.Run
}

// build takes the definition level of an empty list. It encodes all the values at once if most are wanted.
func (x *listIndex) build(e *entries, empty uint32, mostWanted bool) {
	defined, definitions := e.cursor.leaf.MaxDefinition, e.definitions[:len(e.repetitions)]
	starts, rows, irregular := vector.Resize(x.starts, len(definitions)), 0, 0
	for i, repetition := range e.repetitions {
		starts[rows] = uint32(i)
		rows += vector.Bit(repetition == 0)
		irregular |= vector.Bit(definitions[i] != defined) & (vector.Bit(definitions[i] > empty) | vector.Bit(repetition > 0))
	}
	x.built, x.starts, x.regular = true, starts[:rows], irregular == 0
	x.encoded = mostWanted && x.items.Encode(&e.cursor.out)
}

// readWholeArrays is the fast way through the selected rows of a list of scalars. It takes those that lie whole among
// the levels that are already decoded, and returns the others.
func (a *assembler) readWholeArrays(first int64, rows vector.Selection) vector.Selection {
	e := &a.leaves[0]
	leaf, values := e.cursor.leaf, &e.cursor.out
	if leaf.typ == types.Unknown || e.next >= len(e.definitions) {
		return rows
	}
	lists := &e.lists
	if !lists.built {
		lists.build(e, a.root.definition, len(rows)*sparseRatio > rows.Span()-int(rows[0]))
	}
	// The row that begins at the last start may go on in the next levels.
	following, _ := slices.BinarySearch(lists.starts, uint32(e.next+1))
	for ; len(rows) > 0 && following < len(lists.starts); following++ {
		end := int(lists.starts[following])
		levels, row := e.definitions[e.next:end], rows[0]
		switch {
		case a.row < first+int64(row):
			for _, level := range levels {
				e.nextValue += uint32(vector.Bit(level == leaf.MaxDefinition))
			}
		case levels[0] <= a.root.definition && len(levels) > 1: // damage, which the general way reports
			return rows
		case levels[0] < a.root.definition:
			a.out.SetNull(row)
			rows = rows[1:]
		case levels[0] == a.root.definition:
			a.out.Strings[row], rows = array.Empty, rows[1:]
		default:
			start := len(a.arrays)
			encoded := array.AppendListHeader(a.arrays, len(levels))
			least := leaf.MaxDefinition
			if !lists.regular {
				least = slices.Min(levels)
			}
			switch {
			case least < leaf.MaxDefinition:
				if encoded = e.appendWithNulls(encoded, levels); least < a.root.recordLevel {
					array.MarkNullRecord(encoded[start:])
				}
			case lists.encoded:
				encoded = append(encoded, lists.items.Items(e.nextValue, len(levels))...)
				e.nextValue += uint32(len(levels))
			default:
				encoded = item.AppendRows(encoded, values, e.nextValue, len(levels))
				e.nextValue += uint32(len(levels))
			}
			a.arrays, a.out.Strings[row], rows = encoded, vector.Borrow(encoded[start:]), rows[1:]
		}
		e.next, a.row = end, a.row+1
	}
	return rows
}

func (e *entries) appendWithNulls(encoded []byte, levels []uint32) []byte {
	for _, level := range levels {
		if level == e.cursor.leaf.MaxDefinition {
			encoded = item.AppendRow(encoded, &e.cursor.out, e.nextValue)
			e.nextValue++
		} else {
			encoded = item.AppendNull(encoded)
		}
	}
	return encoded
}
