package write

import (
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
)

// Shredding is the assembler's inverse: it takes jsonb documents apart into the levels and values of one leaf at a time.
// Each leaf walks only its own path. What concerns a whole record or map is checked on the way to its first leaf.

// shredder gives a run the entries of the leaf at the end of some steps.
type shredder struct {
	*run
	steps []*Column
	// repeats has, for each step, the repetition level of its entries, if it is a list or a map.
	repeats []uint32
	// checksFrom is the highest step whose first leaf this is.
	checksFrom int
	style      *codec.Style
	seen       map[string]bool
}

func (r *run) loadDocuments(steps []*Column, documents *vector.Vector, rows []uint32) error {
	s := shredder{run: r, steps: steps, style: codec.DefaultStyle(), seen: map[string]bool{}}
	var repetition uint32
	for i, c := range steps {
		repetition += uint32(vector.Bit(c.Kind != format.RecordField))
		s.repeats = append(s.repeats, repetition)
		if i > 0 && c != &steps[i-1].Children[0] {
			s.checksFrom = i
		}
	}
	for _, i := range rows {
		document := jsonb.Null
		if !documents.IsNull(i) {
			document = jsonb.Value(documents.Strings[i])
		}
		if m := s.add(0, document, levels{}); m != nil {
			return m.in(r.name)
		}
	}
	return nil
}

// add takes the value of a step, and the levels that the leaf's next entry has if the value is null.
func (s *shredder) add(step int, v jsonb.Value, at levels) *misfit {
	c := s.steps[step]
	if v.Kind() == jsonb.NullKind {
		s.addLevels(at)
		return c.checkNull()
	}
	at.definition += uint32(vector.Bit(!c.Required))
	switch {
	case c.Kind == format.ScalarField:
		scalar, m := c.scalarOf(v, s.style)
		if m == nil {
			s.addLevels(at)
			s.addElement(scalar)
		}
		return m
	case c.Kind == format.RecordField:
		return s.addMember(step, v, at)
	case c.Kind == format.ListField:
		return s.addEntries(step, v, jsonb.ArrayKind, at, s.addItem)
	case c.Children[0].Kind != format.ScalarField: // such keys cannot be an object's, so the map is an array of pairs
		return s.addEntries(step, v, jsonb.ArrayKind, at, s.addPair)
	}
	return s.addEntries(step, v, jsonb.ObjectKind, at, s.addKeyed)
}

// addMember goes on to the next step, which is a member of an object that may have only the step's children.
func (s *shredder) addMember(step int, object jsonb.Value, at levels) *misfit {
	if object.Kind() != jsonb.ObjectKind {
		return wrongKind(jsonb.ObjectKind, object)
	}
	if step >= s.checksFrom {
		if m := s.steps[step].checkMembers(object); m != nil {
			return m
		}
	}
	name := s.steps[step+1].Name
	member, given := object.Get(name)
	if !given {
		member = jsonb.Null
	}
	return s.add(step+1, member, at).underKey(name)
}

func (c *Column) checkMembers(object jsonb.Value) *misfit {
	known := 0
	for i := range c.Children {
		_, given := object.Get(c.Children[i].Name)
		known += vector.Bit(given)
	}
	for i := 0; known < object.Len(); i++ {
		name := object.Key(i)
		if !slices.ContainsFunc(c.Children, func(member Column) bool { return member.Name == name }) {
			return misfitf(sqlerr.UndefinedColumn, "there is no such member").underKey(name)
		}
	}
	return nil
}

// entryAdder adds the entry at some place in a list or a map.
type entryAdder func(step int, container jsonb.Value, place int, at levels) *misfit

func (s *shredder) addEntries(step int, container jsonb.Value, kind jsonb.Kind, at levels, add entryAdder) *misfit {
	if container.Kind() != kind {
		return wrongKind(kind, container)
	}
	if container.Len() == 0 {
		s.addLevels(at)
		return nil
	}
	at.definition++
	for i := range container.Len() {
		if m := add(step, container, i, at); m != nil {
			return m
		}
		at.repetition = s.repeats[step]
	}
	if s.steps[step].Kind == format.MapField && step >= s.checksFrom {
		return s.checkKeys(&s.steps[step].Children[0], container)
	}
	return nil
}

func (s *shredder) addItem(step int, list jsonb.Value, i int, at levels) *misfit {
	return s.add(step+1, list.At(i), at).underIndex(i)
}

func (s *shredder) addPair(step int, pairs jsonb.Value, i int, at levels) *misfit {
	return s.addMember(step, pairs.At(i), at).underIndex(i)
}

func (s *shredder) addKeyed(step int, object jsonb.Value, i int, at levels) *misfit {
	next := s.steps[step+1]
	if next != &s.steps[step].Children[0] {
		return s.add(step+1, object.At(i), at).underKey(object.Key(i))
	}
	key, m := next.parse(object.Key(i), s.style)
	if m == nil {
		s.addLevels(at)
		s.addElement(key)
	}
	return m.underKey(object.Key(i))
}

// checkKeys finds keys that are spelled differently and stored alike, as "1" and "01" are. They have just been added.
func (s *shredder) checkKeys(key *Column, entries jsonb.Value) *misfit {
	if key.Type == types.Text || entries.Len() == 1 {
		return nil
	}
	clear(s.seen)
	for i := range entries.Len() {
		var stored, shown string
		if entries.Kind() == jsonb.ObjectKind {
			v := s.elements.Value(uint32(len(s.present) - entries.Len() + i))
			stored, shown = string(codec.AppendKey(nil, key.Type, v)), entries.Key(i)
		} else {
			v, _ := entries.At(i).Get(key.Name)
			stored = string(v.Append(nil))
			shown = stored
		}
		if s.seen[stored] {
			return misfitf(sqlerr.DuplicateJSONObjectKey, "the map has the key %s twice", shown)
		}
		s.seen[stored] = true
	}
	return nil
}
