package parquet

import (
	"cmp"

	"github.com/apache/arrow-go/v18/parquet/variant"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
)

// assembler puts the leaves of a nested column together as jsonb.
type assembler struct {
	root *field
	// leaves are numbered from root.firstLeaf.
	leaves []entries
	// row is the next row, and elements counts those of the current one.
	row      int64
	elements int
	err      error

	// keys are those of the current variant.
	keys variant.Metadata

	style    *codec.Style
	document jsonb.Builder
	arena    vector.Arena
	out      vector.Vector
	account  table.Account
	reserved int64
}

func (d *decoder) newAssembler(column int) *assembler {
	root := &d.file.fields[column]
	a := &assembler{root: root, style: codec.DefaultStyle(), account: d.account}
	for leaf := root.firstLeaf; leaf < root.endLeaf; leaf++ {
		a.leaves = append(a.leaves, d.entries(leaf))
	}
	return a
}

func (a *assembler) close() { a.account.Release(a.reserved) }

func (a *assembler) first(f *field) *entries { return &a.leaves[f.firstLeaf-a.root.firstLeaf] }

// read assembles the selected rows of the batch of n rows that begins at first.
func (a *assembler) read(first int64, n int, rows vector.Selection) (*vector.Vector, error) {
	a.out.Reset(types.AsString, n)
	if a.root.hollow {
		return a.readPresence(first, rows)
	}
	a.arena.Reset()
	for _, i := range rows {
		a.skipTo(first + int64(i))
		if a.row, a.elements = a.row+1, 0; a.absent(a.root, a.root.definition) {
			a.out.SetNull(i)
		} else {
			a.add(a.root)
			a.out.Strings[i] = a.arena.Copy(string(a.document.Finish()))
			a.err = cmp.Or(a.err, format.ReserveNested(a.account, &a.reserved, a.arena.Bytes()))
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

// readPresence gives an empty object for each record that is not null.
func (a *assembler) readPresence(first int64, rows vector.Selection) (*vector.Vector, error) {
	a.document.BeginObject()
	a.document.End()
	empty, leaf := string(a.document.Finish()), a.first(a.root)
	for _, i := range rows {
		if a.skipTo(first + int64(i)); leaf.peek().definition < a.root.definition {
			a.out.SetNull(i)
		}
		a.out.Strings[i] = empty
	}
	a.skipTo(max(a.row, first+int64(rows.Span()))) // which fails if the leaf ends too early
	return &a.out, leaf.err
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
		if a.elements++; a.elements > format.MaxElements {
			a.err = format.TooManyElements()
		}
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
