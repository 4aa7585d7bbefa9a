package parquet

import (
	"errors"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

var errEarlyEnd = errors.New("a column ends before its last row")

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
		e.err = errEarlyEnd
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

// skipRows passes over the entries of n rows. It decodes no values of the levels that it passes whole.
func (e *entries) skipRows(n int64) {
	for e.err == nil {
		if e.next == len(e.definitions) {
			if e.cursor.position >= e.total {
				if n > 0 {
					e.err = errEarlyEnd
				}
				return
			}
			if e.err = e.readLevels(); e.err != nil {
				return
			}
			if rows := int64(count(e.repetitions, 0)); rows <= n {
				n, e.next = n-rows, len(e.definitions)
				e.err = e.cursor.skipValues(count(e.definitions, e.cursor.leaf.MaxDefinition))
				continue
			}
			e.err = e.readValues()
		}
		for ; e.next < len(e.definitions); e.next++ {
			if e.repetitions[e.next] == 0 {
				if n == 0 {
					return
				}
				n--
			}
			e.nextValue += uint32(vector.Bit(e.definitions[e.next] == e.cursor.leaf.MaxDefinition))
		}
	}
}

func count(levels []uint32, wanted uint32) (n int) {
	for _, level := range levels {
		n += vector.Bit(level == wanted)
	}
	return n
}

func (e *entries) refill() error {
	if err := e.readLevels(); err != nil {
		return err
	}
	return e.readValues()
}

func (e *entries) readLevels() error {
	c := e.cursor
	c.pages.Recycle(&c.page)
	if err := c.seek(c.position); err != nil {
		return err
	}
	n := int(min(c.pageEnd-c.position, vector.MaxRows))
	c.position += int64(n)
	e.repetitions, e.definitions = vector.Resize(e.repetitions, n), vector.Resize(e.definitions, n)
	e.next, e.nextValue = 0, 0
	return errors.Join(c.page.Repetition.Read(e.repetitions), c.page.Definition.Read(e.definitions))
}

// readValues decodes those of the levels that were last read. Strings stay codes, which spares looking each one up twice.
func (e *entries) readValues() error {
	c := e.cursor
	values := count(e.definitions, c.leaf.MaxDefinition)
	c.resetOutput(values)
	c.chooseForm(nil)
	if err := c.readValues(0, values); err != nil {
		return err
	}
	return c.leaf.finish(&c.out, vector.All(values))
}
