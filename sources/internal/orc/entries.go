package orc

import (
	"errors"

	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/orc/meta"
	"github.com/pail/pail/sources/internal/orc/stream"
)

var errTag = errors.New("a union has a value of none of its types")

// lengths are the values of a list's or a map's own column.
type lengths struct {
	stored  *stream.Ints[uint64]
	scratch []uint64
}

func (l *lengths) decode(out *vector.Vector, rows vector.Selection) error {
	l.scratch = vector.Resize(l.scratch, rows.Span())
	if err := readInts(l.stored, l.scratch, rows); err != nil {
		return err
	}
	for _, i := range rows {
		if l.scratch[i] > format.MaxElements {
			return format.TooManyElements()
		}
		out.Ints[i] = int64(l.scratch[i])
	}
	return nil
}

func (l *lengths) skip(n int64) error {
	l.stored.Skip(n)
	return nil
}

// entries reads one part of a nested column an entry at a time, from batches that it decodes ahead.
// A child has no entry where its parent is null, so only the parent can tell how many it has.
type entries struct {
	*column
	children []*entries
	// next is a row of column.out. known counts the entries that are sure to follow that batch.
	next  int
	known int64
}

// newEntries makes a tree of the first column and its descendants, which follow it. It returns the columns after those.
func newEntries(columns []*column) (_ *entries, rest []*column) {
	e := &entries{column: columns[0], children: make([]*entries, len(columns[0].node.children))}
	rest = columns[1:]
	for i := range e.children {
		e.children[i], rest = newEntries(rest)
	}
	return e, rest
}

// restart follows a seek of all the columns, to a place that so many rows follow.
func (e *entries) restart(rows int64) {
	e.forget()
	e.known = rows
}

// forget drops what was decoded ahead, after the streams have moved.
func (e *entries) forget() {
	e.next, e.known = e.out.Len(), 0
	for _, child := range e.children {
		child.forget()
	}
}

// take consumes an entry, and returns its row of e.out, which is valid until the next call.
func (e *entries) take() (uint32, error) {
	if e.next == e.out.Len() {
		if err := e.refill(); err != nil {
			return 0, err
		}
	}
	e.next++
	return uint32(e.next - 1), nil
}

// takeSome consumes at least one entry and at most n, and returns their rows of e.out.
func (e *entries) takeSome(n int64) (from, to int, _ error) {
	if e.next == e.out.Len() {
		if err := e.refill(); err != nil {
			return 0, 0, err
		}
	}
	from = e.next
	e.next += int(min(n, int64(e.out.Len()-from)))
	return from, e.next, nil
}

func (e *entries) refill() error {
	n := int(min(e.known, vector.MaxRows))
	if n == 0 {
		return stream.ErrShort
	}
	e.next, e.known = 0, e.known-int64(n)
	if err := e.read(n, vector.All(n)); err != nil {
		return err
	}
	for i := 0; e.node.kind == meta.Union && i < n; i++ {
		if !e.out.IsNull(uint32(i)) && e.tag(uint32(i)) >= len(e.children) {
			return errTag
		}
	}
	return e.eachChild(0, n, func(child *entries, count int64) error {
		child.known += count
		return nil
	})
}

func (e *entries) tag(i uint32) int { return int(uint8(e.out.Ints[i])) }

// eachChild tells visit how many entries each child has for some rows of the batch.
func (e *entries) eachChild(from, to int, visit func(child *entries, count int64) error) error {
	var count int64
	for c, child := range e.children {
		if c == 0 || e.node.kind == meta.Union {
			count = e.countEntries(c, vector.All(to)[from:])
		}
		if err := visit(child, count); err != nil {
			return err
		}
	}
	return nil
}

func (e *entries) countEntries(child int, rows vector.Selection) (count int64) {
	for _, i := range rows {
		switch {
		case e.out.IsNull(i):
		case e.node.kind == meta.Struct:
			count++
		case e.node.kind == meta.Union:
			count += int64(vector.Bit(e.tag(i) == child))
		default:
			count += e.out.Ints[i]
		}
	}
	return count
}

// skip passes over n entries, and over those of the descendants that belong to them.
func (e *entries) skip(n int64) error {
	for n > 0 {
		if e.next == e.out.Len() {
			if len(e.children) == 0 {
				e.known -= n
				return e.column.skip(n)
			}
			if err := e.refill(); err != nil {
				return err
			}
		}
		step := int(min(n, int64(e.out.Len()-e.next)))
		if err := e.eachChild(e.next, e.next+step, (*entries).skip); err != nil {
			return err
		}
		e.next, n = e.next+step, n-int64(step)
	}
	return nil
}
