package orc

import (
	"slices"

	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
)

// listReader reads a list of scalars, each of which may lie in structs that have no other member.
type listReader struct {
	root  *entries
	lists *format.Lists
}

func (r *listReader) close() { r.lists.Close() }

// read returns the selected rows of a batch of n rows. The column is at the first of them.
func (r *listReader) read(n int, rows vector.Selection) (*vector.Vector, error) {
	spans, nulls := r.lists.Begin(n)
	row := -1
	for from, to := range format.Ranges(rows) {
		if row >= 0 {
			if err := r.root.skip(int64(from - row)); err != nil {
				return nil, err
			}
		}
		total := int64(0)
		for row = from; row < to; row++ {
			i, err := r.root.take()
			if err != nil {
				return nil, err
			}
			start := r.lists.Len() + uint32(total)
			if nulls[row] = r.root.out.IsNull(i); !nulls[row] {
				total += r.root.out.Ints[i]
			}
			spans[row] = vector.Span{From: start, To: r.lists.Len() + uint32(total)}
		}
		// A total that has overflowed the spans is beyond the limit on a batch, and fails here.
		if err := r.appendElements(r.root.children[0], total); err != nil {
			return nil, err
		}
	}
	return r.lists.Finish(rows), nil
}

// appendElements takes an element from each of the next entries.
func (r *listReader) appendElements(e *entries, count int64) error {
	for count > 0 {
		from, to, err := e.takeSome(count)
		if err != nil {
			return err
		}
		if count -= int64(to - from); e.node.isNested() {
			err = r.appendMembers(e, from, to)
		} else {
			err = r.lists.Append(&e.out, from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendMembers takes the member of some structs, or a null for each that is null.
func (r *listReader) appendMembers(e *entries, from, to int) error {
	for from < to {
		present := to - from
		if e.out.Nulls != nil {
			if firstNull := slices.Index(e.out.Nulls[from:to], true); firstNull >= 0 {
				present = firstNull
			}
		}
		if err := r.appendElements(e.children[0], int64(present)); err != nil {
			return err
		}
		if from += present; from == to {
			break
		}
		if e == r.root.children[0] {
			r.lists.MarkNullRecord(r.lists.Len())
		}
		if err := r.lists.AppendNulls(1); err != nil {
			return err
		}
		from++
	}
	return nil
}
