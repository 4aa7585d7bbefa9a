package catalog

import (
	"fmt"

	"github.com/pail/pail/internal/types"
)

// savedType is a type with the whole of its definition, so that each entry of the catalog can be read by itself.
type savedType struct {
	// Builtin is the name of a type that needs no definition. Modifier is its own.
	Builtin  string `json:"builtin,omitempty"`
	Modifier int32  `json:"typmod,omitempty"`

	// Kind is enum, domain or composite. With Array, the type is that of arrays of it.
	Kind     string `json:"kind,omitempty"`
	Schema   string `json:"schema,omitempty"`
	Name     string `json:"name,omitempty"`
	Array    bool   `json:"array,omitempty"`
	OID      uint32 `json:"oid,omitempty"`
	ArrayOID uint32 `json:"array_oid,omitempty"`

	Fields []savedField `json:"fields,omitempty"`
	Table  uint32       `json:"table,omitempty"`

	Labels  []string `json:"labels,omitempty"`
	Foreign bool     `json:"foreign,omitempty"`

	Base      *savedType   `json:"base,omitempty"`
	NotNull   bool         `json:"not_null,omitempty"`
	Checks    []savedCheck `json:"checks,omitempty"`
	Default   string       `json:"default,omitempty"`
	Collation string       `json:"collation,omitempty"`
}

type savedField struct {
	Name      string     `json:"name"`
	Type      *savedType `json:"type"`
	Collation string     `json:"collation,omitempty"`
}

type savedCheck struct {
	Name     string `json:"name"`
	SQL      string `json:"sql"`
	NotValid bool   `json:"not_valid,omitempty"`
}

var savedKinds = map[types.ID]string{types.EnumID: "enum", types.DomainID: "domain", types.RecordID: "composite"}

// encodeDefined returns nil for a built-in type.
func encodeDefined(t types.Type) *savedType {
	if t.Definition() == nil {
		return nil
	}
	return encodeType(t)
}

func encodeType(t types.Type) *savedType {
	d := t.Definition()
	if d == nil {
		return &savedType{Builtin: t.CatalogName(), Modifier: t.Modifier()}
	}
	saved := &savedType{
		Kind: savedKinds[d.Kind], Schema: d.Schema, Name: d.Name, Array: t.ID == types.ArrayID, OID: d.OID, ArrayOID: d.ArrayOID,
		Table: d.Table, Labels: d.Labels, Foreign: d.Foreign, NotNull: d.NotNull, Default: d.Default, Collation: d.Collation,
	}
	if d.Kind == types.DomainID {
		saved.Base = encodeType(d.Base)
	}
	for _, f := range d.Fields {
		saved.Fields = append(saved.Fields, savedField{f.Name, encodeType(f.Declared()), f.Collation})
	}
	for _, check := range d.Checks {
		saved.Checks = append(saved.Checks, savedCheck(check))
	}
	return saved
}

// decode gives Unknown for nil.
func (s *savedType) decode() (_ types.Type, err error) {
	if s == nil {
		return types.Unknown, nil
	}
	if t, ok := types.ByName(s.Builtin); ok {
		return t.WithModifier(s.Modifier), nil
	}
	d := types.Definition{
		Schema: s.Schema, Name: s.Name, OID: s.OID, ArrayOID: s.ArrayOID, Table: s.Table, Labels: s.Labels, Foreign: s.Foreign,
		NotNull: s.NotNull, Default: s.Default, Collation: s.Collation,
	}
	for kind, name := range savedKinds {
		if name == s.Kind {
			d.Kind = kind
		}
	}
	if d.Kind == types.UnknownID || d.Name == "" || d.Kind == types.DomainID && s.Base == nil {
		return types.Unknown, fmt.Errorf("type %q is of no known kind", s.Name+s.Builtin)
	}
	if d.Base, err = s.Base.decode(); err != nil {
		return types.Unknown, err
	}
	for _, saved := range s.Fields {
		t, err := saved.Type.decode()
		if err != nil {
			return t, err
		}
		f := types.NewField(saved.Name, t)
		f.Collation = saved.Collation
		d.Fields = append(d.Fields, f)
	}
	for _, check := range s.Checks {
		d.Checks = append(d.Checks, types.Check(check))
	}
	if s.Array {
		return types.ArrayOf(types.Define(d)), nil
	}
	return types.Define(d), nil
}
