package managed

import (
	"maps"
	"reflect"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parquet/write"
)

// Iceberg has no numeric of any scale and no jsonb, so those are stored as text, which other engines cannot compute with.
// A table that is made from a query adapts them instead: to a decimal that holds the first values, or to the nested type that the
// documents came from. SQL still sees the declared type, and may store any value of it later:
//
//   - A value that would read back otherwise, as 0 does from a decimal with a scale, also has its text in a hidden column of the file.
//   - One that does not fit has only that. The table is then rewritten with a wider decimal or with text, before it is committed.

// Adapt comes before the rows of a table that was never saved. shapeOf describes the documents that a column is to be given.
func (t *Target) Adapt(shapeOf func(column int) table.Shape) {
	o := optionsOf(t.change.definition)
	stored := map[int]metadata.Type{}
	d := new(*t.change.definition)
	for i, c := range t.columns {
		switch {
		case !c.Spelled() || o.needsText(i, c.Type):
		case c.Type == types.Numeric:
			t.undecided = append(t.undecided, i)
		case c.Type == types.JSONB:
			if nested, ok := write.NestedColumn(c.Name, shapeOf(i)); ok && nestedType(nested, new(0)).SQL() == types.JSONB {
				stored[i] = nestedType(nested, &d.LastColumnID)
			}
		}
	}
	t.retype(d, stored)
}

// needsText reports whether a column is a key that only text can serve for every value of its type.
func (o options) needsText(column int, t types.Type) bool {
	return slices.ContainsFunc(o.partitioning, func(key table.PartitionKey) bool { return key.Column == column }) ||
		t == types.JSONB && slices.ContainsFunc(o.order, func(key table.SortKey) bool { return key.Column == column })
}

// nestedType numbers the fields within a column from after lastID, which it advances.
func nestedType(c write.Column, lastID *int) metadata.Type {
	if c.Kind == format.ScalarField {
		return metadata.TypeOf(c.Type, nil)
	}
	parts := make([]metadata.Field, len(c.Children))
	for i, child := range c.Children {
		*lastID++
		parts[i] = metadata.Field{ID: *lastID, Name: child.Name}
		parts[i].Type = nestedType(child, lastID)
	}
	n := &metadata.Nested{Kind: "struct", Fields: parts}
	if c.Kind == format.ListField {
		n = &metadata.Nested{Kind: "list", ElementID: parts[0].ID, Element: &parts[0].Type, ElementRequired: new(false)}
	} else if c.Kind == format.MapField {
		n = &metadata.Nested{Kind: "map", KeyID: parts[0].ID, Key: &parts[0].Type, ValueID: parts[1].ID, Value: &parts[1].Type, ValueRequired: new(false)}
	}
	return metadata.Type{Nested: n}
}

// retype gives some columns other types in the one schema of a new table, which no file has yet.
func (t *Target) retype(d *metadata.Definition, stored map[int]metadata.Type) {
	if len(stored) == 0 {
		return
	}
	d.Schemas = slices.Clone(d.Schemas)
	schema := d.Schema(d.SchemaID)
	schema.Fields = slices.Clone(schema.Fields)
	for column, to := range stored {
		schema.Fields[column].Type = to
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.change.definition, t.columns = d, d.Columns(d.SchemaID)
}

// decide chooses the decimals by the first rows that are written. No file may be begun before it has returned.
func (t *Target) decide(columns []*vector.Vector, rows []uint32) {
	t.decided.Do(func() {
		stored := map[int]metadata.Type{}
		for _, column := range t.undecided {
			var digits write.Digits
			digits.AddRows(columns[column], rows)
			if decimal, ok := digits.Decimal(); ok {
				stored[column] = metadata.TypeOf(decimal, nil)
			}
		}
		t.retype(new(*t.change.definition), stored)
	})
}

// misfits has the IDs of the fields whose stored type cannot hold some value. For a numeric, it has the digits that are needed.
type misfits map[int]write.Digits

// with returns the union. It changes neither.
func (m misfits) with(more misfits) misfits {
	if len(more) == 0 {
		return m
	}
	all := maps.Clone(more)
	for id, digits := range m {
		digits.Join(all[id])
		all[id] = digits
	}
	return all
}

// adapted is some rows of an adapted column as a file holds them.
type adapted struct {
	// stored has the values for the column's own field, at the indexes in rows.
	// exact has the text of each value that would read back differently from there, at the indexes in places.
	stored       *vector.Vector
	exact        vector.Vector
	rows, places []uint32
}

// adapt takes some rows apart, and notes their misfits.
func (w *fileWriter) adapt(c *metadata.Column, v *vector.Vector, rows []uint32) *adapted {
	a := &adapted{stored: v, rows: rows, places: make([]uint32, len(rows))}
	if _, scale, _ := c.Stored.PrecisionScale(); v.Storage == types.AsDecimal && v.Scale == scale {
		a.exact.Fill(types.Text, types.Null, 1) // which every place points to
		return a
	}
	a.stored, a.rows = &vector.Vector{}, a.places
	a.stored.Reset(c.Type.Storage(), len(rows))
	a.exact.Reset(types.AsString, len(rows))
	fitter := write.Fitter{Column: new(storedAs(c.Field))}
	style := codec.DefaultStyle()
	for k, i := range rows {
		value, fit, place := v.Value(i), write.Exact, uint32(k)
		a.places[k] = place
		if !value.Null {
			fit = fitter.Fit(value)
		}
		if fit == write.Exact {
			a.exact.SetNull(place)
		} else {
			a.exact.Strings[place] = codec.Format(c.Type, value, style)
		}
		if fit == write.Misfit {
			digits := w.misfits[c.Field.ID]
			digits.Add(value.Numeric)
			w.misfits[c.Field.ID], value = digits, placeholder(c)
		}
		a.stored.Set(place, value)
	}
	return a
}

// placeholder stands in a file for a misfit, until the file is rewritten.
func placeholder(c *metadata.Column) types.Value {
	switch nested := c.Field.Type.Nested; {
	case nested == nil:
		return types.Value{Numeric: numeric.FromInt(0)}
	case nested.Element != nil:
		list, _ := jsonb.Parse("[]")
		return types.Value{String: string(list)}
	}
	object, _ := jsonb.Parse("{}")
	return types.Value{String: string(object)}
}

// HasMisfits reports whether the table has values that do not fit their columns, so that it cannot be committed yet.
func (t *Table) HasMisfits() bool {
	s, loaded := t.state.Peek()
	return loaded && len(s.misfits) > 0
}

// rewriteMisfits begins the rewriting of a table that HasMisfits. A wider decimal may in turn prove too short for an old value.
func (w *Txn) rewriteMisfits(name string, t *Table, s *state) (*Target, *iceberg.Snapshot) {
	target, stored := w.newTarget(name, t, s, statement.Rewrite), map[int]types.Type{}
	for i, c := range target.columns {
		digits, misfit := s.misfits[c.Field.ID]
		if !misfit {
			continue
		}
		decimal, ok := digits.Decimal()
		_, scale, _ := decimal.PrecisionScale()
		_, oldScale, wasDecimal := c.Stored.PrecisionScale()
		stored[i] = types.Text
		if ok && wasDecimal && scale > oldScale {
			stored[i] = decimal
		}
	}
	d := new(*target.change.base)
	d.Properties = maps.Clone(d.Properties)
	o := optionsOf(d)
	changeStoredTypes(d, stored)
	adoptOrder(d, o.order, d.Columns(d.SchemaID))
	target.redefine(d, true)
	target.keepsArrival, target.change.fixesMisfits = true, true
	return target, s.snapshot()
}

// changeStoredTypes has some adapted columns stored as other types. Iceberg allows no such change, so each becomes a new field.
func changeStoredTypes(d *metadata.Definition, stored map[int]types.Type) {
	schema := *d.Schema(d.SchemaID)
	schema.Fields = slices.Clone(schema.Fields)
	for _, column := range slices.Sorted(maps.Keys(stored)) {
		f := &schema.Fields[column]
		d.LastColumnID++
		d.Properties[declaredTypeProperty(d.LastColumnID)] = d.Properties[declaredTypeProperty(f.ID)]
		f.ID, f.Type = d.LastColumnID, metadata.TypeOf(stored[column], nil)
	}
	same := func(other metadata.Schema) bool { return reflect.DeepEqual(other.Fields, schema.Fields) }
	d.Schemas, d.SchemaID = adopt(d.Schemas, schema, same, func(s *metadata.Schema) *int { return &s.ID }, 0)
}

// restoreKeys gives the adapted columns that have become keys their text back, and reports whether there are any.
func restoreKeys(d *metadata.Definition, o options) bool {
	stored := map[int]types.Type{}
	for i, c := range d.Columns(d.SchemaID) {
		if c.Adapted() && o.needsText(i, c.Type) {
			stored[i] = types.Text
		}
	}
	changeStoredTypes(d, stored)
	return len(stored) > 0
}
