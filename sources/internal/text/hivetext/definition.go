// Package hivetext reads Hive's text tables, as its LazySimpleSerDe does.
//
// A line is a row, and a delimiter of one byte separates its columns. Nothing is quoted, and the files name no columns.
// A value that is missing or does not fit its type is null. Each level of nesting has a delimiter of its own.
package hivetext

import (
	"context"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/hivetype"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/text"
)

const name = "hive_text"

// Definition is that of the format, which no suffix or content tells.
var Definition = format.Definition{
	Name: name,
	Options: []string{
		"delimiter", "collection_delimiter", "map_key_delimiter", "escape", "null", "header_lines", "footer_lines", "encoding",
	},
	Check:  func(option statement.Option) error { return newDialect().set(option) },
	Traits: func([]statement.Option) format.Traits { return format.Traits{Surveyed: true, Schemaless: true} },
	New: func(c format.Config) format.Format {
		f, err := newFormat(c)
		if err != nil {
			return unreadable{err}
		}
		return f
	},
}

// unreadable is the format of a table whose declaration does not say how to read it.
type unreadable struct{ err error }

func (u unreadable) Describe(context.Context, storage.Store, storage.File) (format.File, error) {
	return nil, u.err
}

func newFormat(c format.Config) (*text.Stated, error) {
	d := newDialect()
	for _, option := range c.Options {
		_ = d.set(option) // it has been checked
	}
	members, err := columnTypes(c)
	if err != nil {
		return nil, err
	}
	f := &text.Stated{Syntax: d.syntax, Encoding: d.encoding, FooterRecords: int64(d.footerLines)}
	for _, member := range members {
		if err := d.checkType(member, columnLevel); err != nil {
			return nil, err
		}
		f.Columns = append(f.Columns, table.Column{Name: member.Name, Type: sqlType(member), FromFile: true})
	}
	f.NewConverter = func(column int, checkText func(string) error) text.Converter {
		return newConverter(d, members[column], checkText)
	}
	return f, d.checkEncoding()
}

// columnTypes returns the columns of a line in order. A table that declares none has those of hive_types.
func columnTypes(c format.Config) (members []hivetype.Type, err error) {
	for _, column := range c.Declared {
		member, ok := c.HiveTypes.Member(column.Name)
		if !ok {
			if member, ok = likeliestType(column.Type); !ok {
				return nil, sqlerr.Unsupported("column %q, of type %s, in the format %s", column.Name, column.Type, name).
					WithHint("State its type in Hive with the option hive_types.")
			}
		}
		member.Name = column.Name
		members = append(members, member)
	}
	if members == nil {
		members = c.HiveTypes.Children
	}
	if members == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "files of the format %s do not name their columns", name).
			WithHint("Declare the columns, or give them in the option hive_types.")
	}
	return members, nil
}

var likeliestKinds = map[types.ID]hivetype.Kind{
	types.BoolID: hivetype.Boolean, types.Int2ID: hivetype.SmallInt, types.Int4ID: hivetype.Int, types.Int8ID: hivetype.BigInt,
	types.Float4ID: hivetype.Float, types.Float8ID: hivetype.Double, types.NumericID: hivetype.Decimal,
	types.TextID: hivetype.String, types.VarcharID: hivetype.Varchar, types.BpcharID: hivetype.Char,
	types.ByteaID: hivetype.Binary, types.DateID: hivetype.Date,
	types.TimestampID: hivetype.Timestamp, types.TimestamptzID: hivetype.Instant,
}

// likeliestType is that of a column which hive_types does not name. A plain numeric is a decimal of precision 0.
func likeliestType(t types.Type) (hivetype.Type, bool) {
	if t.ID == types.ArrayID {
		element, ok := likeliestType(t.Element())
		return hivetype.Type{Kind: hivetype.Array, Children: []hivetype.Type{element}}, ok
	}
	kind, ok := likeliestKinds[t.ID]
	like := hivetype.Type{Kind: kind}
	like.Precision, like.Scale, _ = t.PrecisionScale()
	if length, limited := t.Length(); limited {
		like.Length = length
	} else if t.Category() == types.StringCategory {
		like.Kind = hivetype.String
	}
	return like, ok
}

func sqlType(t hivetype.Type) types.Type {
	switch {
	case t.Kind == hivetype.Decimal && t.Precision == 0:
		return types.Numeric
	case t.Kind == hivetype.Array && t.Children[0].IsScalar():
		return types.ArrayOf(sqlType(t.Children[0]))
	}
	return t.SQLType(name)
}
