package parquet

import (
	"errors"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
)

var errLevels = errors.New("a list goes on where none has begun")

// listReader reads a list of scalars, or one member of a list of records. Either has a single leaf.
type listReader struct {
	entries
	root  *field
	lists *format.Lists
	// row is the next one.
	row int64

	// spans and nulls are those of the current batch.
	spans []vector.Span
	nulls []bool

	places   []uint32
	present  vector.Selection
	gathered vector.Vector
}

func (d *decoder) newListReader(column int) *listReader {
	root := &d.file.fields[column]
	return &listReader{entries: d.entries(root.firstLeaf), root: root, lists: format.NewLists(d.file.columns[column].Type, d.account)}
}

func (r *listReader) close() { r.lists.Close() }

// read returns the selected rows of the batch of n rows that begins at first.
func (r *listReader) read(first int64, n int, rows vector.Selection) (*vector.Vector, error) {
	r.spans, r.nulls = r.lists.Begin(n)
	for from, to := range format.Ranges(rows) {
		if skipped := first + int64(from) - r.row; skipped > 0 {
			r.skipRows(skipped)
		}
		if err := r.readRange(from, to); err != nil {
			return nil, err
		}
		r.row = first + int64(to)
	}
	return r.lists.Finish(rows), nil
}

// readRange reads the rows from from up to to. It works through the levels that are decoded, and then decodes more.
func (r *listReader) readRange(from, to int) error {
	if r.peek().repetition > 0 {
		return errLevels
	}
	start, row, isElement := r.lists.Len(), from-1, false
	for row < to {
		if r.peek(); r.err != nil {
			return r.err
		}
		if r.next == len(r.definitions) {
			if row+1 < to {
				return errEarlyEnd
			}
			break
		}
		repetitions, definitions := r.repetitions[r.next:], r.definitions[r.next:]
		spans, nulls, listLevel := r.spans, r.nulls, r.root.definition
		count, taken, faults := r.lists.Len(), 0, 0
		for ; taken < len(repetitions); taken++ {
			goesOn, level := vector.Bit(repetitions[taken] > 0), definitions[taken]
			if row += 1 - goesOn; row == to {
				break
			}
			faults |= goesOn &^ (vector.Bit(isElement) & vector.Bit(level > listLevel))
			isElement = level > listLevel
			count += uint32(vector.Bit(isElement))
			spans[row].To, nulls[row] = count, level < listLevel
		}
		if faults != 0 {
			return errLevels
		}
		if err := r.appendElements(definitions[:taken], int(count-r.lists.Len())); err != nil {
			return err
		}
		r.next += taken
		if last := min(row, to-1); count-start > format.MaxElements && r.lengthOf(last, from, start) > format.MaxElements {
			return format.TooManyElements()
		}
	}
	for i := from; i < to; i++ {
		r.spans[i].From, r.spans[i].NullRecord, start = start, false, r.spans[i].To
	}
	return nil
}

// lengthOf returns the elements so far of a row, in a range whose first row and first element are given.
func (r *listReader) lengthOf(row, from int, start uint32) uint32 {
	if row > from {
		start = r.spans[row-1].To
	}
	return r.spans[row].To - start
}

// appendElements takes the n elements among some entries.
func (r *listReader) appendElements(definitions []uint32, n int) error {
	leaf, first := r.cursor.leaf, r.nextValue
	r.nextValue += uint32(count(definitions, leaf.MaxDefinition))
	if int(r.nextValue-first) == n && leaf.typ != types.Unknown {
		return r.lists.Append(&r.cursor.out, int(first), int(r.nextValue))
	}
	r.places = r.places[:0]
	for _, level := range definitions {
		switch {
		case level == leaf.MaxDefinition:
			r.places, first = append(r.places, first), first+1
		case level > r.root.definition:
			if level < r.root.recordLevel {
				r.lists.MarkNullRecord(r.lists.Len() + uint32(len(r.places)))
			}
			r.places = append(r.places, vector.NoRow)
		}
	}
	if leaf.typ == types.Unknown {
		return r.lists.AppendNulls(n)
	}
	r.present = r.gathered.GatherOrNull(&r.cursor.out, r.places, vector.All(n), r.present)
	return r.lists.Append(&r.gathered, 0, n)
}
