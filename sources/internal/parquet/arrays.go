package parquet

import (
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// readWholeArrays is the fast way through the selected rows of a list of scalars. It takes those that lie whole among
// the levels that are already decoded, and returns the others.
func (a *assembler) readWholeArrays(first int64, rows vector.Selection) vector.Selection {
	e := &a.leaves[0]
	leaf, values := e.cursor.leaf, &e.cursor.out
	if leaf.typ == types.Unknown {
		return rows
	}
	repetitions, definitions := e.repetitions, e.definitions[:len(e.repetitions)]
	for len(rows) > 0 {
		end := e.next + 1
		for end < len(repetitions) && repetitions[end] > 0 {
			end++
		}
		if end >= len(repetitions) { // the row may go on in the next levels
			break
		}
		levels, row := definitions[e.next:end], rows[0]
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
			if least := slices.Min(levels); least == leaf.MaxDefinition {
				encoded = item.AppendRows(encoded, values, e.nextValue, len(levels))
				e.nextValue += uint32(len(levels))
			} else if encoded = e.appendWithNulls(encoded, levels); least < a.root.recordLevel {
				array.MarkNullRecord(encoded[start:])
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
