package text

import (
	"cmp"
	"strings"

	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/spell"
)

// evidence is what the values of one field say of its type. The zero value has seen none.
type evidence struct {
	// kinds has a bit for each Kind. An element that is itself nested counts as an Object.
	kinds uint8
	// excluded are the forms that some scalar lacks, and excludedInLists those that some element does.
	excluded, excludedInLists spell.Forms
	values, bytes             int64
	distinct                  sketch
	// words counts the values that are of no type, and word is the first. Once most are, the rest are taken to be.
	words int64
	word  string
}

func (e *evidence) has(k Kind) bool { return e.kinds&(1<<k) != 0 }

// present reports whether any record had the field, if only as a null.
func (e *evidence) present() bool { return e.kinds > 1<<Absent }

func (e *evidence) add(other *evidence) {
	e.distinct.merge(&other.distinct)
	e.words, e.word = e.words+other.words, cmp.Or(e.word, other.word)
	e.kinds, e.excluded, e.excludedInLists = e.kinds|other.kinds, e.excluded|other.excluded, e.excludedInLists|other.excludedInLists
	e.values, e.bytes = e.values+other.values, e.bytes+other.bytes
}

// observer turns cells into evidence.
type observer struct {
	template *spell.Template
	markup   bool
}

func (w observer) observe(e *evidence, cells []Cell) {
	for _, c := range cells {
		if e.kinds |= 1 << c.Kind; c.Kind <= Null {
			continue
		}
		e.values, e.bytes = e.values+1, e.bytes+int64(len(c.Text))
		if e.distinct.add(c.Text); c.Kind == List {
			w.observeList(e, c.Text)
		} else if e.words > tailRows+e.values/2 {
			e.words++
		} else if forms := w.formsOf(c); forms != 0 {
			e.excluded |= ^forms
		} else if e.excluded, e.words = spell.Any, e.words+1; e.words == 1 {
			e.word = strings.Clone(excerpt(c.Text))
		}
	}
}

func (w observer) observeList(e *evidence, list string) {
	for _, element := range jsontext.Children(list) {
		switch c := elementCell(element, w.markup); c.Kind {
		case Null:
		case List, Object:
			e.kinds |= 1 << Object
			return
		default:
			e.excludedInLists |= ^w.formsOf(c)
		}
	}
}

func (w observer) formsOf(c Cell) spell.Forms {
	switch c.Kind {
	case Bare, Literal:
		s := spell.Trim(c.Text)
		switch {
		case s == "":
			return spell.Any
		case w.template != nil && c.Kind == Bare:
			return w.template.Classify(s)
		}
		return spell.Classify(s)
	case String:
		if w.template != nil {
			if forms := w.template.Classify(c.Text); forms&spell.Templated != 0 {
				return forms
			}
		}
		return spell.ISO(c.Text)
	default:
		return 0
	}
}

// JSONCell returns the cell of a JSON value whose syntax is valid.
func JSONCell(value string) Cell {
	switch value[0] {
	case '"':
		s, err := jsontext.Unquote(value)
		if err != nil {
			return Cell{`a string has \u0000 or half of a surrogate pair`, Broken}
		}
		return Cell{s, String}
	case '[':
		return Cell{value, List}
	case '{':
		return Cell{value, Object}
	case 'n':
		return Cell{Kind: Null}
	}
	return Cell{value, Literal}
}

func elementCell(element string, markup bool) Cell {
	c := JSONCell(element)
	if markup && c.Kind == String {
		c.Kind = Bare
	}
	return c
}

// forms are those that all the scalars have, in lists or not.
func (e *evidence) forms() spell.Forms { return ^(e.excluded | e.excludedInLists) }

// typeOf returns the type that holds every value, given the settled forms of the scalars.
func (e *evidence) typeOf(settled spell.Forms, markup bool) types.Type {
	switch {
	case e.has(Object), e.has(List) && !markup && (e.has(String) || e.has(Literal)):
		return types.JSONB
	case e.has(List):
		return types.ArrayOf(settled.Type())
	}
	return settled.Type()
}
