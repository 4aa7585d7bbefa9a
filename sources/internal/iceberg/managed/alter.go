package managed

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// emptyDefinition is what a new table is altered from.
func emptyDefinition() *metadata.Definition {
	return &metadata.Definition{
		LastPartitionID: metadata.FirstPartitionFieldID - 1,
		Orders:          []metadata.Order{{Fields: []metadata.SortField{}}},
		Properties:      map[string]string{},
	}
}

// creation returns a CREATE TABLE as an alteration of the emptyDefinition.
func creation(columns []statement.ColumnDefinition, options []statement.Option) *statement.AlterTable {
	a := &statement.AlterTable{Set: options}
	for _, c := range columns {
		a.Columns = append(a.Columns, statement.AlteredColumn{ColumnDefinition: c, Was: -1})
	}
	return a
}

// alter returns the definition that a statement asks for, and whether the rows must be written anew to meet it.
func alter(old *metadata.Definition, a *statement.AlterTable) (_ *metadata.Definition, rewrite bool, err error) {
	if len(a.Columns) == 0 {
		return nil, false, sqlerr.Unsupported("a table with no columns")
	}
	d := new(*old)
	d.Properties = map[string]string{}
	maps.Copy(d.Properties, old.Properties)
	o, before := options{fanout: true, autovacuum: true}, []metadata.Column(nil)
	if len(old.Schemas) > 0 {
		o, before = optionsOf(old), old.Columns(old.SchemaID)
	}
	rewrite = adoptColumns(d, before, a.Columns)
	if err := o.alter(a, before); err != nil {
		return nil, false, err
	}
	rewrite = restoreKeys(d, o) || rewrite
	columns := d.Columns(d.SchemaID)
	if err := o.check(columns); err != nil {
		return nil, false, err
	}
	adoptSpec(d, o.partitioning, columns)
	// An order of another writer's that is no option of pail's stays, until it is set anew.
	if len(o.order) > 0 || sets(a, "sorted_by") {
		adoptOrder(d, o.order, columns)
	}
	o.store(d, a)
	return d, rewrite, nil
}

func sets(a *statement.AlterTable, option string) bool {
	return slices.ContainsFunc(a.Set, func(set statement.Option) bool { return set.Name == option })
}

// alter follows the keys' columns to their new places, and sets the options that the statement gives.
func (o *options) alter(a *statement.AlterTable, before []metadata.Column) (err error) {
	follow := func(option string, column *int) {
		was := *column
		*column = slices.IndexFunc(a.Columns, func(c statement.AlteredColumn) bool { return c.Was == was })
		if *column < 0 && !sets(a, option) {
			err = sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop column %q because %s names it", before[was].Name, option).
				WithHint("Change the option first, with ALTER TABLE ... SET or RESET.")
		}
	}
	for k := range o.partitioning {
		follow("partitioned_by", &o.partitioning[k].Column)
	}
	for k := range o.order {
		follow("sorted_by", &o.order[k].Column)
	}
	columns := make([]table.Column, len(a.Columns))
	for i, c := range a.Columns {
		columns[i] = table.Column{Name: c.Name, Type: c.Type}
	}
	for i := 0; i < len(a.Set) && err == nil; i++ {
		err = o.set(a.Set[i], columns)
	}
	return err
}

// adoptColumns keeps the ID of each column whose stored values still serve, and reports whether any others are needed.
func adoptColumns(d *metadata.Definition, before []metadata.Column, columns []statement.AlteredColumn) (rewrite bool) {
	newID := func() int {
		d.LastColumnID++
		return d.LastColumnID
	}
	schema := metadata.Schema{Kind: "struct", Fields: make([]metadata.Field, len(columns))}
	if len(before) > 0 {
		schema.IdentifierIDs = d.Schema(d.SchemaID).IdentifierIDs
	}
	kept := func(c statement.AlteredColumn) bool { return c.Was >= 0 && widens(before[c.Was].Type, c.Type) }
	// Columns are numbered before the fields within them, as most catalogs number those of a new table.
	for i, c := range columns {
		f := &schema.Fields[i]
		if c.Was >= 0 {
			*f = before[c.Was].Field
		}
		if kept(c) {
			rewrite = rewrite || c.Computed || c.NotNull && !f.Required
		} else {
			f.ID, f.Initial = newID(), nil
			rewrite = rewrite || c.Was >= 0 || c.Computed || c.NotNull
		}
		f.Name, f.Required = c.Name, c.NotNull
	}
	for i, c := range columns {
		f, stored := &schema.Fields[i], metadata.StoredAs(c.Type)
		if kept(c) && c.Type == before[c.Was].Type { // which may be a type that SQL cannot declare, such as a struct
			continue
		}
		if !kept(c) || stored != before[c.Was].Stored {
			f.Type = metadata.TypeOf(stored, newID)
		}
		delete(d.Properties, declaredTypeProperty(f.ID))
		if stored != c.Type {
			d.Properties[declaredTypeProperty(f.ID)] = metadata.DeclaredType(c.Type)
		}
	}
	same := func(other metadata.Schema) bool {
		return reflect.DeepEqual(other.Fields, schema.Fields) && slices.Equal(other.IdentifierIDs, schema.IdentifierIDs)
	}
	if len(before) == 0 || !same(*d.Schema(d.SchemaID)) {
		d.Schemas, d.SchemaID = adopt(d.Schemas, schema, same, func(s *metadata.Schema) *int { return &s.ID }, 0)
	}
	return rewrite
}

func declaredTypeProperty(id int) string { return metadata.DeclaredTypePrefix + strconv.Itoa(id) }

// adopt returns a list that has an item, and the item's ID. It numbers as a catalog does: the same item keeps its ID,
// and a new one gets the next above all others, but at least first.
func adopt[T any](list []T, item T, same func(T) bool, id func(*T) *int, first int) ([]T, int) {
	if i := slices.IndexFunc(list, same); i >= 0 {
		return list, *id(&list[i])
	}
	for i := range list {
		first = max(first, *id(&list[i])+1)
	}
	*id(&item) = first
	return append(slices.Clip(list), item), first
}

// widens reports whether every value of one type is, as it is stored, the same value of another.
func widens(from, to types.Type) bool {
	fromPrecision, fromScale, fromDecimal := from.PrecisionScale()
	toPrecision, toScale, toDecimal := to.PrecisionScale()
	fromLength, fromLimited := from.Length()
	toLength, toLimited := to.Length()
	varying := func(t types.Type) bool { return t.ID == types.TextID || t.ID == types.VarcharID }
	switch {
	case from.IsInteger() && to.IsInteger(), from.IsFloat() && to.IsFloat():
		return from.Size() <= to.Size()
	case fromDecimal && toDecimal:
		return from == to || fromScale == toScale && fromPrecision <= toPrecision && metadata.StoredAs(from) == from && metadata.StoredAs(to) == to
	case varying(from) && varying(to):
		return !toLimited || fromLimited && fromLength <= toLength
	}
	return from == to
}

// adoptSpec reuses an earlier spec, or an earlier spec's field, that means the same.
func adoptSpec(d *metadata.Definition, keys []table.PartitionKey, columns []metadata.Column) {
	unchanged := func(now metadata.Key, key table.PartitionKey) bool {
		return now.Field.SourceID == columns[key.Column].Field.ID && now.Transform == key.Transform
	}
	if len(d.Specs) > 0 && slices.EqualFunc(d.Keys(d.SpecID), keys, unchanged) {
		return
	}
	spec := metadata.Spec{Fields: []metadata.PartitionField{}}
	for _, key := range keys {
		f := metadata.PartitionField{SourceID: columns[key.Column].Field.ID, Transform: metadata.TransformName(key.Transform)}
		for _, earlier := range d.Specs {
			for _, other := range earlier.Fields {
				if other.SourceID == f.SourceID && other.Transform == f.Transform {
					f = other
				}
			}
		}
		if f.ID == 0 {
			d.LastPartitionID++
			f.ID, f.Name = d.LastPartitionID, plain(columns[key.Column].Name)+"_"+strconv.Itoa(d.LastPartitionID)
		}
		spec.Fields = append(spec.Fields, f)
	}
	same := func(s metadata.Spec) bool { return slices.Equal(s.Fields, spec.Fields) }
	d.Specs, d.SpecID = adopt(d.Specs, spec, same, func(s *metadata.Spec) *int { return &s.ID }, 0)
}

func adoptOrder(d *metadata.Definition, keys []table.SortKey, columns []metadata.Column) {
	order := metadata.Order{Fields: []metadata.SortField{}}
	for _, key := range keys {
		order.Fields = append(order.Fields, metadata.NewSortField(columns[key.Column].Field.ID, key.Direction))
	}
	same := func(o metadata.Order) bool { return slices.Equal(o.Fields, order.Fields) }
	if len(keys) == 0 && !slices.ContainsFunc(d.Orders, same) { // no order has the ID 0
		d.Orders = append(slices.Clip(d.Orders), order)
	}
	d.Orders, d.OrderID = adopt(d.Orders, order, same, func(o *metadata.Order) *int { return &o.ID }, 1)
}
