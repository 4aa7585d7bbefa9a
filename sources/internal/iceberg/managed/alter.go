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

// alter returns the definition that a statement asks for, and whether the rows must be written anew to meet it.
func alter(old *metadata.Definition, a *statement.AlterTable) (_ *metadata.Definition, rewrite bool, err error) {
	if len(a.Columns) == 0 {
		return nil, false, sqlerr.Unsupported("a table with no columns")
	}
	d := new(*old)
	d.Properties = maps.Clone(old.Properties)
	o, before := options{fanout: true, keepSnapshots: 1}, []metadata.Column(nil)
	if len(old.Schemas) > 0 {
		o, before = optionsOf(old), old.Columns(old.SchemaID)
	}
	rewrite = adoptColumns(d, before, a.Columns)
	if err := o.alter(a, before); err != nil {
		return nil, false, err
	}
	columns := d.Columns(d.SchemaID)
	if err := o.check(columns); err != nil {
		return nil, false, err
	}
	adoptSpec(d, o.partitioning, columns)
	adoptOrder(d, o.order, columns)
	d.Properties[fanoutProperty], d.Properties[keepProperty] = strconv.FormatBool(o.fanout), strconv.Itoa(o.keepSnapshots)
	return d, rewrite, nil
}

// alter follows the keys' columns to their new places, and sets the options that the statement gives.
func (o *options) alter(a *statement.AlterTable, before []metadata.Column) (err error) {
	follow := func(option string, column *int) {
		was := *column
		*column = slices.IndexFunc(a.Columns, func(c statement.AlteredColumn) bool { return c.Was == was })
		if *column < 0 && !slices.ContainsFunc(a.Set, func(set statement.Option) bool { return set.Name == option }) {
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
	schema := metadata.Schema{Kind: "struct", ID: len(d.Schemas)}
	for _, c := range columns {
		f, stored := metadata.Field{Name: c.Name, Required: c.NotNull}, metadata.StoredAs(c.Type)
		if c.Was >= 0 && widens(before[c.Was].Type, c.Type) {
			was := before[c.Was]
			if f.ID, f.Type = was.Field.ID, was.Field.Type; stored != was.Stored {
				f.Type = metadata.TypeOf(stored, newID)
			}
			rewrite = rewrite || c.Computed || c.NotNull && !was.Field.Required
		} else {
			f.ID = newID()
			f.Type = metadata.TypeOf(stored, newID)
			rewrite = rewrite || c.Was >= 0 || c.Computed || c.NotNull
		}
		property := metadata.DeclaredTypePrefix + strconv.Itoa(f.ID)
		if delete(d.Properties, property); stored != c.Type {
			d.Properties[property] = metadata.DeclaredType(c.Type)
		}
		schema.Fields = append(schema.Fields, f)
	}
	if len(before) == 0 || !reflect.DeepEqual(schema.Fields, d.Schema(d.SchemaID).Fields) {
		d.Schemas, d.SchemaID = append(slices.Clip(d.Schemas), schema), schema.ID
	}
	return rewrite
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
	spec := metadata.Spec{ID: len(d.Specs), Fields: []metadata.PartitionField{}}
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
	if d.SpecID = slices.IndexFunc(d.Specs, func(s metadata.Spec) bool { return slices.Equal(s.Fields, spec.Fields) }); d.SpecID < 0 {
		d.Specs, d.SpecID = append(slices.Clip(d.Specs), spec), spec.ID
	}
}

func adoptOrder(d *metadata.Definition, keys []table.SortKey, columns []metadata.Column) {
	order := metadata.Order{ID: len(d.Orders)}
	for _, key := range keys {
		order.Fields = append(order.Fields, metadata.NewSortField(columns[key.Column].Field.ID, key.Direction))
	}
	if d.OrderID = slices.IndexFunc(d.Orders, func(o metadata.Order) bool { return slices.Equal(o.Fields, order.Fields) }); d.OrderID < 0 {
		d.Orders, d.OrderID = append(slices.Clip(d.Orders), order), order.ID
	}
}
