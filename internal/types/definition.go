package types

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// Definition describes a type that a catalog has: an enum, a domain, or a composite type, which a table's rows have too.
// It never changes. ALTER TYPE makes another with the same OID.
type Definition struct {
	// Kind is EnumID, DomainID or RecordID.
	Kind         ID
	Schema, Name string
	// OID and ArrayOID are those of text for an enum that only another server has, and that no catalog of pail's lists.
	OID, ArrayOID uint32

	// Fields are a composite type's. Table is the OID of the table or view whose rows have it, if any.
	Fields []Field
	Table  uint32

	// Labels are an enum's, in order. Foreign is set if another server defines them.
	Labels  []string
	Foreign bool

	// The rest describes a domain. Base may be another one.
	Base    Type
	NotNull bool
	Checks  []Check
	// Default is the SQL of an expression. It and Collation may be empty.
	Default, Collation string
}

// Check is a domain's constraint: the SQL of a condition on VALUE.
type Check struct {
	Name, SQL string
	NotValid  bool
}

// interned is the one copy of a Definition. An anonymous record has one with no name.
type interned struct {
	Definition
	serial uint32
	// places finds a label.
	places map[string]int64
}

var (
	byDescription sync.Map // string to *interned
	bySerial      sync.Map // uint32 to *interned
	lastSerial    atomic.Uint32
)

// Define returns the type of a definition: the same one for equal definitions.
func Define(d Definition) Type {
	key := d.describe()
	known, ok := byDescription.Load(key)
	if !ok {
		d.Fields, d.Labels, d.Checks = slices.Clone(d.Fields), slices.Clone(d.Labels), slices.Clone(d.Checks)
		own := &interned{Definition: d, serial: lastSerial.Add(1), places: make(map[string]int64, len(d.Labels))}
		for i, label := range d.Labels {
			own.places[label] = int64(i)
		}
		bySerial.Store(own.serial, own)
		known, _ = byDescription.LoadOrStore(key, own)
	}
	shared, _ := known.(*interned)
	return Type{ID: d.Kind, defined: shared}
}

// describe returns a text that only equal definitions share.
func (d *Definition) describe() string {
	appendType := func(key []byte, t Type) []byte {
		return fmt.Appendf(key, "%d %d %t %d %p;", t.ID, t.Elem, t.vector, t.mod, t.defined)
	}
	var key []byte
	for _, f := range d.Fields {
		key = appendType(appendType(fmt.Appendf(key, "%q%q", f.Name, f.Collation), f.Type), f.Domain)
	}
	if d.Name != "" {
		key = fmt.Appendf(appendType(key, d.Base), "%d%q%q%d %d %d%q%t%t%#v%q%q",
			d.Kind, d.Schema, d.Name, d.OID, d.ArrayOID, d.Table, d.Labels, d.Foreign, d.NotNull, d.Checks, d.Default, d.Collation)
	}
	return string(key)
}

// RecordOf returns the anonymous type of rows with the given fields.
func RecordOf(fields []Field) Type { return Define(Definition{Kind: RecordID, Fields: fields}) }

// NewField returns a field of a type as SQL declares it.
func NewField(name string, declared Type) Field {
	f := Field{Name: name, Type: declared.Underlying()}
	if f.Type != declared {
		f.Domain = declared
	}
	return f
}

// Declared is the field's domain, or else its type.
func (f Field) Declared() Type { return cmp.Or(f.Domain, f.Type) }

// Fields returns a record type's fields, which the caller must not change.
func (t Type) Fields() []Field {
	if t.defined == nil {
		return nil
	}
	return t.defined.Fields
}

// Definition returns that of t or of its elements, which the caller must not change. It is nil for a built-in type.
func (t Type) Definition() *Definition {
	if t.defined == nil || t.defined.Name == "" {
		return nil
	}
	return &t.defined.Definition
}

// SameObject reports whether two types are states of one definition, or arrays of such.
func (t Type) SameObject(other Type) bool {
	a, b := t.Definition(), other.Definition()
	if a == nil || b == nil || t.ID != other.ID || a.Kind != b.Kind {
		return false
	}
	if a.Foreign || b.Foreign {
		return a.Foreign == b.Foreign && a.Name == b.Name
	}
	return a.OID == b.OID
}

// Matches reports whether two types are one, or are states of one.
func (t Type) Matches(other Type) bool { return t == other || t.SameObject(other) }

// PlaceOf returns the value of an enum's label.
func (t Type) PlaceOf(label string) (place int64, ok bool) {
	place, ok = t.defined.places[label]
	return place, ok
}

// Underlying returns t with its domains replaced by their base types. The values are the same.
func (t Type) Underlying() Type {
	switch {
	case t.ID == DomainID:
		return t.defined.Base.Underlying()
	case t.Elem == DomainID:
		return ArrayOf(t.defined.Base.Underlying())
	}
	return t
}

// Stored returns the built-in type that a table holds for a column of type t. For an enum or a composite type that is
// text, which keeps its meaning when a label is added, and which other engines can read.
func (t Type) Stored() Type {
	if t = t.Underlying(); t.Definition() != nil {
		return Text
	}
	return t
}

// Parts returns the types that a definition, or an anonymous record, is made of.
func (t Type) Parts() (parts []Type) {
	if d := t.Definition(); d != nil && d.Kind == DomainID {
		return []Type{d.Base}
	}
	for _, f := range t.Fields() {
		parts = append(parts, f.Declared())
	}
	return parts
}

// Contains reports whether a test holds for t, or for any of its Parts at any depth.
func (t Type) Contains(test func(Type) bool) bool {
	return test(t) || slices.ContainsFunc(t.Parts(), func(part Type) bool { return part.Contains(test) })
}

// Redefined returns t, or an array of it if t is one, with another definition.
func (t Type) Redefined(d Definition) Type {
	if t.ID == ArrayID {
		return ArrayOf(Define(d))
	}
	return Define(d)
}

// Serial numbers a type's Definition for as long as the process runs. It is 0 for a type with none.
func (t Type) Serial() uint32 {
	if t.Definition() == nil {
		return 0
	}
	return t.defined.serial
}

// WithSerial gives t the definition that has a Serial.
func (t Type) WithSerial(serial uint32) Type {
	known, _ := bySerial.Load(serial)
	t.defined, _ = known.(*interned)
	return t
}
