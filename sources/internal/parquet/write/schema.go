package write

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
)

// Column is a column to write, or a part of one.
type Column struct {
	Name string
	// Type is that of the values that are given. It is an array or jsonb if the column has Children.
	Type     types.Type
	Required bool
	// ID is Iceberg's, or 0.
	ID int
	// Length, unless it is 0, is that of every value of a bytea.
	Length int
	// Children are a record's members, a list's element, or a map's key and value.
	// An array that has none is a list of optional elements.
	Kind     format.FieldKind
	Children []Column
}

// Schema is the columns of files to write.
type Schema struct {
	stored *schema.Schema
	// leaves are in the order of the file's chunks.
	leaves []leafPath
}

// leafPath leads from a column down to one of its scalars, both included.
type leafPath struct {
	column int
	steps  []*Column
}

func (p *leafPath) leaf() *Column { return p.steps[len(p.steps)-1] }

// NewSchema stores each type as Spark does.
func NewSchema(columns []Column) (_ *Schema, err error) {
	if len(columns) == 0 {
		return nil, sqlerr.Unsupported("a Parquet file with no columns")
	}
	s, fields := &Schema{}, make(schema.FieldList, len(columns))
	for i, c := range columns {
		if c.Type.ID == types.ArrayID && c.Children == nil {
			c.Kind, c.Children = format.ListField, []Column{{Name: "element", Type: c.Type.Element()}}
		}
		if fields[i], err = s.addNode(leafPath{i, []*Column{&c}}); err != nil {
			return nil, err
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	// Arrow's nodes note their paths at first use. This is that use, so writers that run at once only read them.
	s.stored = schema.NewSchema(root)
	return s, nil
}

// addNode returns the node at the end of a path, and adds the leaves under it.
func (s *Schema) addNode(path leafPath) (_ schema.Node, err error) {
	c := path.leaf()
	repetition, id := parquet.Repetitions.Optional, int32(cmp.Or(c.ID, -1))
	if c.Required {
		repetition = parquet.Repetitions.Required
	}
	parts := make(schema.FieldList, len(c.Children))
	for i := range parts {
		if parts[i], err = s.addNode(leafPath{path.column, append(slices.Clip(path.steps), &c.Children[i])}); err != nil {
			return nil, err
		}
	}
	switch c.Kind {
	case format.RecordField:
		return schema.NewGroupNode(c.Name, repetition, parts, id)
	case format.ListField:
		return schema.ListOfWithName(c.Name, parts[0], repetition, id)
	case format.MapField:
		return schema.MapOf(c.Name, parts[0], parts[1], repetition, id)
	}
	logical, physical, length, ok := storedAs(c.Type)
	if !ok || c.Type == types.JSONB && len(path.steps) > 1 {
		return nil, sqlerr.Unsupported("writing column %q of type %s to Parquet", path.steps[0].Name, c.Type).
			WithHint("Cast it to text.")
	}
	if c.Length > 0 {
		physical, length = parquet.Types.FixedLenByteArray, c.Length
	}
	s.leaves = append(s.leaves, path)
	return schema.NewPrimitiveNodeLogical(c.Name, repetition, logical, physical, length, id)
}

func storedAs(t types.Type) (logical schema.LogicalType, physical parquet.Type, length int, ok bool) {
	logical, length = schema.NoLogicalType{}, -1
	switch t.ID {
	case types.BoolID:
		physical = parquet.Types.Boolean
	case types.Int2ID:
		logical, physical = schema.NewIntLogicalType(16, true), parquet.Types.Int32
	case types.Int4ID:
		physical = parquet.Types.Int32
	case types.Int8ID:
		physical = parquet.Types.Int64
	case types.Float4ID:
		physical = parquet.Types.Float
	case types.Float8ID:
		physical = parquet.Types.Double
	case types.TextID, types.VarcharID, types.BpcharID, types.NameID:
		logical, physical = schema.StringLogicalType{}, parquet.Types.ByteArray
	case types.JSONID, types.JSONBID:
		logical, physical = schema.JSONLogicalType{}, parquet.Types.ByteArray
	case types.ByteaID:
		physical = parquet.Types.ByteArray
	case types.UUIDID:
		logical, physical, length = schema.UUIDLogicalType{}, parquet.Types.FixedLenByteArray, 16
	case types.DateID:
		logical, physical = schema.DateLogicalType{}, parquet.Types.Int32
	case types.TimeID:
		logical, physical = schema.NewTimeLogicalType(false, schema.TimeUnitMicros), parquet.Types.Int64
	case types.TimestampID, types.TimestamptzID:
		logical, physical = schema.NewTimestampLogicalType(t.ID == types.TimestamptzID, schema.TimeUnitMicros), parquet.Types.Int64
	default:
		return decimalStoredAs(t)
	}
	return logical, physical, length, true
}

func decimalStoredAs(t types.Type) (logical schema.LogicalType, physical parquet.Type, length int, ok bool) {
	precision, scale, ok := t.PrecisionScale()
	if !ok || scale < 0 || scale > precision {
		return nil, physical, 0, false
	}
	switch logical = schema.NewDecimalLogicalType(int32(precision), int32(scale)); {
	case precision <= 9:
		return logical, parquet.Types.Int32, -1, true
	case precision <= 18:
		return logical, parquet.Types.Int64, -1, true
	}
	limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil)
	return logical, parquet.Types.FixedLenByteArray, limit.BitLen()/8 + 1, true
}
