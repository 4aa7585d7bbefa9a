// Package hivetype reads the types that a metastore records: in Hive's syntax, or in the JSON of Spark's schemas.
package hivetype

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Kind is a type without its parameters or children.
type Kind uint8

// The kinds. Those before Variant are scalars.
const (
	Void Kind = iota
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	String
	Varchar
	Char
	Binary
	Date
	// Timestamp is what Hive and Spark both call timestamp. The file format decides whether it has a time zone.
	Timestamp
	// TimestampNTZ is Spark's wall clock.
	TimestampNTZ
	// Instant is Hive's timestamp with local time zone.
	Instant
	YearMonthInterval
	DayTimeInterval
	Variant
	Array
	Map
	Struct
	Union
)

// kinds has the name and the SQL type of each kind.
var kinds = [...]struct {
	name string
	sql  types.Type
}{
	Void: {"void", types.Text}, Boolean: {"boolean", types.Bool},
	TinyInt: {"tinyint", types.Int2}, SmallInt: {"smallint", types.Int2},
	Int: {"int", types.Int4}, BigInt: {"bigint", types.Int8},
	Float: {"float", types.Float4}, Double: {"double", types.Float8}, Decimal: {"decimal", types.Numeric},
	String: {"string", types.Text}, Varchar: {"varchar", types.Text}, Char: {"char", types.Text},
	Binary: {"binary", types.Bytea}, Date: {"date", types.Date},
	Timestamp: {"timestamp", types.Timestamp}, TimestampNTZ: {"timestamp_ntz", types.Timestamp},
	Instant:           {"timestamp with local time zone", types.Timestamptz},
	YearMonthInterval: {"interval_year_month", types.Interval}, DayTimeInterval: {"interval_day_time", types.Interval},
	Variant: {"variant", types.JSONB}, Array: {"array", types.JSONB}, Map: {"map", types.JSONB},
	Struct: {"struct", types.JSONB}, Union: {"uniontype", types.JSONB},
}

func (k Kind) String() string { return kinds[k].name }

// Type is a type of Hive's or Spark's. A table's columns are the members of a Struct.
type Type struct {
	Kind Kind
	// Precision and Scale are a Decimal's, and Length is a Varchar's or a Char's.
	Precision, Scale, Length int
	// Children are an array's element, a map's key and value, a struct's members, or a union's alternatives.
	Children []Type
	// Name is set for a member of a struct, in the case in which it was written.
	Name string
	// Metadata is the JSON object that Spark's schema gives a member, if any.
	Metadata json.RawMessage
}

// IsScalar reports whether the values of t have no parts.
func (t Type) IsScalar() bool { return t.Kind < Variant }

// SQLType returns the type that pail gives a column of t in files of a format, such as "parquet" or "orc".
// An array of scalars is an array, and any other nested type is jsonb.
func (t Type) SQLType(fileFormat string) types.Type {
	switch {
	case t.Kind == Decimal:
		return types.NumericOf(t.Precision, t.Scale)
	case t.Kind == Timestamp && (fileFormat == "parquet" || fileFormat == "avro"):
		// Hive and Spark convert a timestamp to UTC for these formats. In the others they write the wall clock.
		return types.Timestamptz
	case t.Kind == Array && t.Children[0].IsScalar():
		return types.ArrayOf(t.Children[0].SQLType(fileFormat))
	}
	return kinds[t.Kind].sql
}

// Shape describes a column of t in files of a format.
func (t Type) Shape(fileFormat string) table.Shape {
	shape := table.Shape{Name: t.Name, Type: t.SQLType(fileFormat)}
	if t.Kind == Array {
		shape.Element = new(t.Children[0].Shape(fileFormat))
	}
	if t.Kind == Map {
		shape.Key, shape.Value = new(t.Children[0].Shape(fileFormat)), new(t.Children[1].Shape(fileFormat))
	}
	for i := 0; t.Kind == Struct && i < len(t.Children); i++ {
		shape.Members = append(shape.Members, t.Children[i].Shape(fileFormat))
	}
	return shape
}

// Member finds a struct's member by its name: as it is written or else, as Hive does, in any case.
func (t Type) Member(name string) (member Type, found bool) {
	for _, child := range t.Children {
		if child.Name == name {
			return child, true
		}
		if !found && strings.EqualFold(child.Name, name) {
			member, found = child, true
		}
	}
	return member, found
}

// String writes t in Hive's syntax, which Parse reads back.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case Varchar, Char:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case Array, Map, Struct, Union:
		parts := make([]string, len(t.Children))
		for i, child := range t.Children {
			if parts[i] = child.String(); t.Kind == Struct {
				parts[i] = quoteName(child.Name) + ":" + parts[i]
			}
		}
		return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
	}
	return t.Kind.String()
}

func quoteName(name string) string {
	if name != "" && strings.TrimSpace(name) == name && !strings.ContainsAny(name, punctuation+"`") {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}
