package parquet

import (
	"cmp"

	"github.com/apache/arrow-go/v18/parquet/variant"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
)

// maxElements bounds one row's nested value, which a few bytes of levels could make huge.
const maxElements = 1 << 24

// assembler puts the leaves of a nested column together, as arrays or as jsonb.
type assembler struct {
	root    *field
	isArray bool
	// leaves are numbered from root.firstLeaf.
	leaves []entries
	// row is the next row, and elements counts those of the current one.
	row      int64
	elements int
	err      error

	// keys are those of the current variant.
	keys variant.Metadata

	style *codec.Style
	array array.Builder
	// arrays holds those of the batch that readWholeArrays has made.
	arrays   []byte
	document jsonb.Builder
	arena    vector.Arena
	out      vector.Vector
}

func (d *decoder) newAssembler(column int) *assembler {
	root := &d.file.fields[column]
	a := &assembler{root: root, isArray: d.file.columns[column].Type.ID == types.ArrayID, style: codec.DefaultStyle()}
	for leaf := root.firstLeaf; leaf < root.endLeaf; leaf++ {
		a.leaves = append(a.leaves, entries{cursor: d.cursor(leaf), total: d.file.chunks[d.block][leaf].Count})
	}
	return a
}

func (a *assembler) first(f *field) *entries { return &a.leaves[f.firstLeaf-a.root.firstLeaf] }

// read assembles the selected rows of the batch of n rows that begins at first.
func (a *assembler) read(first int64, n int, rows vector.Selection) (*vector.Vector, error) {
	a.out.Reset(types.AsString, n)
	a.arena.Reset()
	for a.arrays = a.arrays[:0]; len(rows) > 0; rows = rows[1:] {
		if a.isArray {
			if rows = a.readWholeArrays(first, rows); len(rows) == 0 {
				break
			}
		}
		i := rows[0]
		a.skipTo(first + int64(i))
		switch a.row, a.elements = a.row+1, 0; {
		case a.absent(a.root, a.root.definition):
			a.out.SetNull(i)
		case a.isArray:
			a.each(a.root, a.addElement)
			a.out.Strings[i] = a.arena.CopyBytes(a.array.Finish())
		default:
			a.add(a.root)
			a.out.Strings[i] = a.arena.Copy(string(a.document.Finish()))
		}
		for k := range a.leaves {
			a.err = cmp.Or(a.leaves[k].err, a.err)
		}
		if a.err != nil {
			return nil, a.err
		}
	}
	return &a.out, nil
}

func (a *assembler) skipTo(row int64) {
	for k := 0; row > a.row && k < len(a.leaves); k++ {
		a.leaves[k].skipRows(row - a.row)
	}
	a.row = row
}

// absent reports whether f is not defined down to a level. Each leaf then has one entry for it, which is consumed.
func (a *assembler) absent(f *field, definition uint32) bool {
	if a.first(f).peek().definition >= definition {
		return false
	}
	a.skipEntry(f)
	return true
}

func (a *assembler) skipEntry(f *field) {
	for leaf := f.firstLeaf; leaf < f.endLeaf; leaf++ {
		a.leaves[leaf-a.root.firstLeaf].take()
	}
}

// each calls visit for each entry of a list or map that is not null.
func (a *assembler) each(f *field, visit func(*field)) {
	if a.absent(f, f.definition+1) {
		return
	}
	for visit(f); a.err == nil && a.first(f).peek().repetition > f.repetition; visit(f) {
		if a.elements++; a.elements > maxElements {
			a.err = sqlerr.New(sqlerr.ProgramLimitExceeded, "a nested value has more than %d elements", maxElements)
		}
	}
}

func (a *assembler) addElement(list *field) {
	leaf := a.first(list)
	if leaf.peek().definition < list.recordLevel {
		a.array.MarkNullRecord()
	}
	if t, v := leaf.cursor.leaf.typ, leaf.take(); t == types.Unknown {
		a.array.Add(types.AsString, types.Null)
	} else {
		a.array.Add(t.Storage(), v)
	}
}

func (a *assembler) add(f *field) {
	switch {
	case a.absent(f, f.definition):
		a.document.Null()
		return
	case f.kind == scalarField:
		t, v := a.takeScalar(f)
		a.err = cmp.Or(a.err, codec.AddScalar(&a.document, t, v, a.style))
		return
	case f.kind == variantField:
		a.addVariant(f)
		return
	case f.kind == listField:
		a.document.BeginArray()
		a.each(f, a.addItem)
	case f.kind == mapField:
		a.document.BeginObject()
		a.each(f, a.addPair)
	default:
		a.document.BeginObject()
		for i := range f.children {
			a.addMember(&f.children[i])
		}
		for _, member := range f.added {
			a.document.Key(member.Name)
			a.document.Add(member.Initial)
		}
	}
	a.document.End()
}

func (a *assembler) takeScalar(f *field) (types.Type, types.Value) {
	leaf := a.first(f)
	stored := leaf.cursor.leaf.typ
	if t := cmp.Or(f.shownAs, stored); t != stored {
		return t, format.Widen(leaf.take(), stored, t)
	}
	return stored, leaf.take()
}

// addMember reads a dropped member too, into a document of its own, to keep the leaves in step.
func (a *assembler) addMember(f *field) {
	if f.dropped {
		outer := a.document
		defer func() { a.document = outer }()
		a.document = jsonb.Builder{}
		a.document.BeginObject()
	}
	a.document.Key(f.name)
	a.add(f)
}

func (a *assembler) addItem(list *field) { a.add(&list.children[0]) }

func (a *assembler) addPair(m *field) {
	t, key := a.takeScalar(&m.children[0])
	a.document.Key(codec.ScalarText(t, key, a.style))
	a.add(&m.children[1])
}
