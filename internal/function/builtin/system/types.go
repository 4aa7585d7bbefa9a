package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func typeInformation() lift.Set {
	countNulls := func(null bool) lift.ValueFunc {
		return func(_ *lift.Call, args []types.Value) (types.Value, error) {
			return lift.Int(int64(len(slices.DeleteFunc(args, func(v types.Value) bool { return v.Null != null })))), nil
		}
	}
	return lift.Set{
		lift.Values("pg_typeof(any) regtype stable nullable safe", func(c *lift.Call, _ []types.Value) (types.Value, error) {
			return lift.Int(int64(c.Args[0].OID())), nil
		}),
		lift.Values("format_type(oid, int4) text stable nullable safe", formatType),
		lift.With2("pg_input_is_valid(text, text) bool stable", func(c *lift.Call, input, typeName string) (bool, error) {
			invalid, err := readInput(c, input, typeName)
			return invalid == nil, err
		}),
		lift.With2("pg_input_error_info(value text, type_name text) (message text, detail text, hint text, sql_error_code text) stable",
			func(c *lift.Call, input, typeName string) (string, error) {
				invalid, err := readInput(c, input, typeName)
				return ErrorInfo(invalid), err
			}),
		lift.Values("$send(any) bytea safe", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return lift.String(c.Keep(codec.AppendBinary(c.Buffer, c.Args[0], args[0]))), nil
		}),
		lift.Try1("$limit(int8) int8", notNegative(sqlerr.InvalidRowCountInLimit, "LIMIT")),
		lift.Try1("$offset(int8) int8", notNegative(sqlerr.InvalidRowCountInOffset, "OFFSET")),
		lift.Values("num_nulls(any...) int4 nullable safe", countNulls(true)),
		lift.Values("num_nonnulls(any...) int4 nullable safe", countNulls(false)),
	}
}

// notNegative checks the count of a correlated subquery's clause, which the planner has turned into a filter.
func notNegative(code sqlerr.Code, clause string) func(int64) (int64, error) {
	return func(count int64) (int64, error) {
		if count < 0 {
			return 0, sqlerr.New(code, "%s must not be negative", clause)
		}
		return count, nil
	}
}

// readInput returns why a text is no value of a type. The second error is that of the type's name.
func readInput(c *lift.Call, input, typeName string) (invalid, err error) {
	t, err := types.Parse(typeName)
	switch {
	case err != nil && c.Env.Catalog != nil:
		if _, absent := c.Env.Catalog.FindObject(types.Regtype, typeName); absent == nil {
			err = sqlerr.Unsupported("checking input for type %s, unless its name is a constant,", typeName)
		}
	case err == nil:
		_, invalid = codec.ParseText(t, input, c.Env.Style)
	}
	return invalid, err
}

// ErrorInfo returns the row of pg_input_error_info for an error, which may be nil.
func ErrorInfo(invalid error) string {
	var e sqlerr.Error
	if invalid != nil {
		e = *sqlerr.From(invalid)
	}
	var encoded []byte
	for _, text := range [...]string{e.Message, e.Detail, e.Hint, string(e.Code)} {
		encoded = record.AppendField(encoded, types.Text, types.Value{String: text, Null: text == ""})
	}
	return string(encoded)
}

func formatType(c *lift.Call, args []types.Value) (types.Value, error) {
	t, known := types.ByOID(uint32(args[0].Int))
	switch {
	case args[0].Null:
		return types.Null, nil
	case args[0].Int == 0:
		return lift.String("-"), nil
	case !known:
		return lift.String(cmp.Or(rowTypeName(c, uint32(args[0].Int)), "???")), nil
	case args[1].Null:
		return lift.String(t.String()), nil
	case args[1].Int < 0 && (t.ID == types.BpcharID || t.Elem == types.BpcharID): // "character" would mean a length of 1
		return lift.String(strings.Replace(t.String(), "character", "bpchar", 1)), nil
	}
	return lift.String(t.WithModifier(int32(args[1].Int)).FullName()), nil
}

// rowTypeName is empty unless the type is that of a relation's rows, or of arrays of them.
func rowTypeName(c *lift.Call, oid uint32) string {
	if c.Env.Catalog == nil {
		return ""
	}
	return c.Env.Catalog.ObjectName(types.Regtype, oid)
}
