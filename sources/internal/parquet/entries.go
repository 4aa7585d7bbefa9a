package parquet

import (
	"errors"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// entries reads a leaf of a nested column one entry at a time: its levels, and its value if it has one.
type entries struct {
	cursor *cursor
	total  int64
	err    error

	repetitions, definitions []uint32
	// next and nextValue are places in the levels, and in the cursor's vector.
	next      int
	nextValue uint32
}

// peek returns the next entry's levels. They are zero at the end, as if a row began, and after an error.
func (e *entries) peek() levels {
	if e.next == len(e.definitions) && e.err == nil && e.cursor.position < e.total {
		e.err = e.refill()
	}
	if e.next == len(e.definitions) || e.err != nil {
		return levels{}
	}
	return levels{e.definitions[e.next], e.repetitions[e.next]}
}

// take consumes an entry. Its value is valid until the next call.
func (e *entries) take() types.Value {
	at := e.peek()
	if e.err == nil && e.next == len(e.definitions) {
		e.err = errors.New("a column ends before its last row")
	}
	if e.err != nil {
		return types.Null
	}
	if e.next++; at.definition != e.cursor.leaf.MaxDefinition {
		return types.Null
	}
	e.nextValue++
	return e.cursor.out.Value(e.nextValue - 1)
}

func (e *entries) refill() error {
	c := e.cursor
	c.pages.Recycle(&c.page)
	if err := c.seek(c.position); err != nil {
		return err
	}
	n := int(min(c.pageEnd-c.position, vector.MaxRows))
	c.position += int64(n)
	e.repetitions, e.definitions = vector.Resize(e.repetitions, n), vector.Resize(e.definitions, n)
	e.next, e.nextValue = 0, 0
	if err := errors.Join(c.page.Repetition.Read(e.repetitions), c.page.Definition.Read(e.definitions)); err != nil {
		return err
	}
	values := 0
	for _, level := range e.definitions {
		values += vector.Bit(level == c.leaf.MaxDefinition)
	}
	c.resetOutput(values)
	if err := c.readValues(0, values); err != nil {
		return err
	}
	return c.leaf.finish(&c.out, vector.All(values))
}
