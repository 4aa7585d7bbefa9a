package orc

import (
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/orc/meta"
)

// maxValueBytes bounds the strings and keys of one row's nested value. It is PostgreSQL's limit on jsonb.
const maxValueBytes = 1 << 28

// assembler puts the parts of a nested column together as jsonb.
type assembler struct {
	root *entries
	// elements and bytes measure the current row.
	elements, bytes int

	style    *codec.Style
	document jsonb.Builder
	out      vector.Vector
	arena    vector.Arena
	account  table.Account
	reserved int64
}

func (a *assembler) close() { a.account.Release(a.reserved) }

// read assembles the selected rows of a batch of n rows. The column is at the first of them.
func (a *assembler) read(n int, rows vector.Selection) (*vector.Vector, error) {
	a.out.Reset(types.AsString, n)
	a.arena.Reset()
	for k, i := range rows {
		if k > 0 {
			if err := a.root.skip(int64(i - rows[k-1] - 1)); err != nil {
				return nil, err
			}
		}
		if err := a.assemble(i); err != nil {
			return nil, err
		}
		if err := format.ReserveNested(a.account, &a.reserved, a.arena.Bytes()); err != nil {
			return nil, err
		}
	}
	return &a.out, nil
}

func (a *assembler) assemble(row uint32) error {
	a.elements, a.bytes = 0, 0
	switch i, err := a.root.take(); {
	case err != nil:
		return err
	case a.root.out.IsNull(i):
		a.out.SetNull(row)
	default:
		if err := a.addNested(a.root, i); err != nil {
			return err
		}
		a.out.Strings[row] = a.arena.Copy(string(a.document.Finish()))
	}
	return nil
}

// take consumes an entry, and holds the row to its limits.
func (a *assembler) take(e *entries) (uint32, error) {
	i, err := e.take()
	if err != nil {
		return 0, err
	}
	if a.elements, a.bytes = a.elements+1, a.bytes+len(e.node.field.Name); e.storage == types.AsString && !e.out.IsNull(i) {
		a.bytes += len(e.out.StringAt(i))
	}
	switch {
	case a.elements > format.MaxElements:
		return 0, format.TooManyElements()
	case a.bytes > maxValueBytes:
		return 0, sqlerr.New(sqlerr.ProgramLimitExceeded, "a nested value has more than %d bytes", maxValueBytes)
	}
	return i, nil
}

// add appends the next entry to the document.
func (a *assembler) add(e *entries) error {
	switch i, err := a.take(e); {
	case err != nil:
		return err
	case e.out.IsNull(i):
		a.document.Null()
		return nil
	case e.node.isNested():
		return a.addNested(e, i)
	default:
		return codec.AddScalar(&a.document, e.node.typ, e.out.Value(i), a.style)
	}
}

// addNested appends an entry that is not null. A union is the value of its branch, as in Avro.
func (a *assembler) addNested(e *entries, i uint32) (err error) {
	switch e.node.kind {
	case meta.Union:
		return a.add(e.children[e.tag(i)])
	case meta.Struct:
		return a.addStruct(e)
	case meta.Map:
		return a.addMap(e.children[0], e.children[1], e.out.Ints[i])
	}
	a.document.BeginArray()
	for range e.out.Ints[i] {
		if err := a.add(e.children[0]); err != nil {
			return err
		}
	}
	a.document.End()
	return nil
}

func (a *assembler) addStruct(e *entries) (err error) {
	a.document.BeginObject()
	for _, member := range e.children {
		if member.node.field.Dropped {
			err = member.skip(1)
		} else {
			err = a.addMember(member.node.field.Name, member)
		}
		if err != nil {
			return err
		}
	}
	for _, member := range e.node.field.Added {
		a.document.Key(member.Name)
		a.document.Add(member.Initial)
	}
	a.document.End()
	return nil
}

func (a *assembler) addMember(key string, e *entries) error {
	a.document.Key(key)
	return a.add(e)
}

func (a *assembler) addMap(keys, values *entries, count int64) error {
	if keys.node.isNested() {
		return a.addPairs(keys, values, count)
	}
	a.document.BeginObject()
	for range count {
		i, err := a.take(keys)
		if err != nil {
			return err
		}
		if err := a.addMember(codec.ScalarText(keys.node.typ, keys.out.Value(i), a.style), values); err != nil {
			return err
		}
	}
	a.document.End()
	return nil
}

// addPairs gives a map whose keys are nested as a list, since the keys of an object are strings.
func (a *assembler) addPairs(keys, values *entries, count int64) error {
	a.document.BeginArray()
	for range count {
		a.document.BeginObject()
		if err := a.addMember("key", keys); err != nil {
			return err
		}
		if err := a.addMember("value", values); err != nil {
			return err
		}
		a.document.End()
	}
	a.document.End()
	return nil
}
