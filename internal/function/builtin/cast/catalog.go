package cast

import (
	"math"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// ofObjects converts the reg* types, which are OIDs that show as names.
func ofObjects(from, to types.Type) conversion {
	isFunction := func(t types.Type) bool { return t == types.Regproc || t == types.Regprocedure }
	switch {
	case from.NamesObject() && to == types.OID, from == types.OID && to.NamesObject(), isFunction(from) && isFunction(to):
		return unchanged(function.Implicit)
	case from.IsInteger() && to.NamesObject(), from.NamesObject() && to.IsInteger():
		return ofOID(from, to)
	case to == types.Regclass && (from == types.Text || from == types.Varchar):
		return throughText(from, to, function.Implicit)
	}
	return conversion{}
}

func ofChar(from, to types.Type) conversion {
	switch {
	case (from == types.Char || from == types.NodeTree) && to == types.Text:
		return unchanged(function.Implicit)
	case to == types.Char && from.Category() == types.StringCategory && from != types.Name:
		return throughText(from, to, function.Assignment)
	case from == types.Char && to == types.Int4:
		return conversion{context: function.Explicit, convert: func(_ *lift.Call, v types.Value) (types.Value, error) {
			return lift.Int(int64(int8(codec.CharByte(v.String)))), nil
		}}
	case from == types.Int4 && to == types.Char:
		return conversion{context: function.Explicit, convert: func(_ *lift.Call, v types.Value) (types.Value, error) {
			if v.Int < math.MinInt8 || v.Int > math.MaxInt8 {
				return v, sqlerr.New(sqlerr.NumericValueOutOfRange, `"char" out of range`)
			}
			return lift.String(codec.Char(byte(v.Int))), nil
		}}
	}
	return conversion{}
}
