package sources

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/collation"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// Type implements statement.Types.
func (s *Snapshot) Type(name statement.Name) (types.Type, error) {
	s.forConnectors() // what is found may differ at the next statement
	switch found := s.names.SearchType(name); {
	case found == nil:
		return s.importedEnum(name), s.names.Outage()
	case found.IsType():
		return s.names.Current(found.Type), nil
	default:
		r, err := s.Target(found.Name)
		if r == nil || err != nil {
			return types.Unknown, err
		}
		return s.RowType(r), nil
	}
}

// importedEnum finds one that came with a foreign table, and asks its server for its present labels.
func (s *Snapshot) importedEnum(name statement.Name) types.Type {
	for _, r := range s.names.AllDefined() {
		for i, c := range r.Columns {
			d := c.Declared.Definition()
			if d == nil || !d.Foreign || d.Name != name.Name || r.Kind != statement.ForeignTableObject ||
				d.Schema != name.Schema && (name.Schema != "" || !slices.Contains(s.names.SearchPath, d.Schema)) {
				continue
			}
			if opened, err := s.Target(r.Name); err == nil && opened != nil {
				d = opened.Declaration(r.Columns[i].Name, c.Type).Declared.Definition()
			}
			return types.Define(*d)
		}
	}
	return types.Unknown
}

// TypeWithOID returns the type of the catalog's that has an OID, or Unknown.
func (s *Snapshot) TypeWithOID(oid uint32) (types.Type, error) {
	name, isArray := s.system.TypeName(oid)
	if name == (statement.Name{}) {
		return types.Unknown, nil
	}
	t, err := s.Type(name)
	if isArray && t != types.Unknown {
		t = types.ArrayOf(t)
	}
	return t, err
}

// CurrentType returns a type of the catalog's as it is now.
func (s *Snapshot) CurrentType(t types.Type) types.Type {
	if d := t.Definition(); d != nil && d.Foreign {
		if now := s.importedEnum(statement.Name{Schema: d.Schema, Name: d.Name}); now != types.Unknown {
			return t.Redefined(*now.Definition())
		}
	}
	return s.names.Current(t)
}

// RowType implements statement.Types.
func (s *Snapshot) RowType(r *statement.Relation) types.Type {
	d := types.Definition{Kind: types.RecordID, Schema: r.Name.Schema, Name: r.Name.Name, Table: r.OID}
	d.OID, d.ArrayOID = s.catalog.ids.RowType(r.OID)
	columns := r.Columns
	if r.Table != nil {
		columns = nil
		for _, c := range r.Table.Columns() {
			columns = append(columns, statement.ColumnDefinition{Name: c.Name, Type: c.Type})
		}
	}
	for _, c := range columns {
		c = r.Declaration(c.Name, c.Type)
		f := types.NewField(c.Name, c.SQLType())
		f.Collation = c.Collation
		d.Fields = append(d.Fields, f)
	}
	return types.Define(d)
}

// Holders implements statement.Types.
func (s *Snapshot) Holders(t types.Type) (tables []*statement.Relation, _ error) {
	for _, found := range s.names.TablesHolding(t.OID()) {
		r, err := s.Relation(found.Name)
		if err != nil {
			return nil, err
		}
		tables = append(tables, r)
	}
	return tables, nil
}

// declarer is a table that knows more of its columns than the catalog does.
type declarer interface {
	Declared() []statement.ColumnDefinition
}

// declare gives a relation that has been opened the present types and the collations of its columns.
func (s *Snapshot) declare(r *statement.Relation, columns []statement.ColumnDefinition) {
	if t, ok := r.Table.(declarer); ok {
		columns = t.Declared()
	}
	r.Columns = s.names.CurrentColumns(r.Columns)
	for _, c := range s.names.CurrentColumns(columns) {
		if !c.IsPlain() {
			r.Declared = append(r.Declared, c)
		}
	}
}

// adoptEnums gives the enums of imported columns a schema and OIDs, so that SQL and clients can find them.
func (d definer) adoptEnums(columns []statement.ColumnDefinition, schema string) {
	for i, c := range columns {
		if own := c.Declared.Definition(); own != nil && own.Foreign {
			adopted, key := *own, fmt.Sprintf("enum %q %q", schema, own.Name)
			adopted.Schema, adopted.OID, adopted.ArrayOID = schema, d.s.catalog.ids.ForKey(key), d.s.catalog.ids.ForKey(key+"[]")
			columns[i].Declared = c.Declared.Redefined(adopted)
		}
	}
}

// refuseDeclared fails for a column whose type or collation a table of another catalog's could not keep.
func refuseDeclared(columns []statement.ColumnDefinition, server string) error {
	for _, c := range columns {
		if c.Declared != types.Unknown || c.Collation != "" && !slices.Contains(collation.Bytewise, c.Collation) {
			return sqlerr.Unsupported("column %q, which has a collation or a type of pail's catalog, in a table of server %q", c.Name, server)
		}
	}
	return nil
}

func (d definer) createType(c *statement.CreateType) error {
	definition := c.Definition
	r := catalog.Relation{Kind: statement.KindOfType(&definition), Name: statement.Name{Schema: definition.Schema, Name: definition.Name}}
	if err := d.place(&r); err != nil {
		return err
	}
	definition.Schema, definition.OID = r.Name.Schema, r.ID
	_, definition.ArrayOID = d.s.catalog.ids.RowType(r.ID)
	r.Type = types.Define(definition)
	return d.edit(func(e *catalog.Editor) error { return e.CreateType(r) })
}

func (d definer) alterType(a *statement.AlterType) error {
	var validated []*catalog.Relation
	if found := d.s.names.SearchType(a.Name); found != nil {
		validated = d.s.names.TablesHolding(found.ID)
	}
	return d.editType(a.Name, func(e *catalog.Editor, name statement.Name) error {
		if err := e.AlterType(name, a); err != nil || !a.Validates {
			return err
		}
		for _, now := range e.TablesHolding(e.Defined(name).ID) {
			if !slices.ContainsFunc(validated, func(r *catalog.Relation) bool { return r.ID == now.ID && r.Contents == now.Contents }) {
				return catalog.Conflict(now.Name.Name, "written")
			}
		}
		return nil
	})
}

// qualifyType gives the name of a type the schema in which it is found.
func (s *Snapshot) qualifyType(name statement.Name) statement.Name {
	if found := s.names.SearchType(name); found != nil {
		return found.Name
	}
	return name
}

// editType changes the one that a name means.
func (d definer) editType(name statement.Name, apply func(*catalog.Editor, statement.Name) error) error {
	name = d.s.qualifyType(name)
	return d.editSame([]statement.Name{name}, false, func(e *catalog.Editor) error { return apply(e, name) })
}

func (d definer) dropTypes(c statement.Drop) error {
	c.Names = slices.Clone(c.Names)
	for i, name := range c.Names {
		c.Names[i] = d.s.qualifyType(name)
	}
	return d.editSame(c.Names, false, func(e *catalog.Editor) error { return e.Drop(c) })
}
