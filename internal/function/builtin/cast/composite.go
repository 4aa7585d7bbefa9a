package cast

import (
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// convertPart converts an element or a field. Some conversions, such as that of an integer to bit(n), need the
// modifier of their own target, so the part's type stands in for the call's result meanwhile.
func (c conversion) convertPart(call *lift.Call, to types.Type, v types.Value) (types.Value, error) {
	whole := call.Result
	call.Result = to
	v, err := c.convert(call, v)
	call.Result = whole
	return v, err
}

func betweenArrays(from, to types.Type) conversion {
	element := find(from, to)
	c := conversion{context: element.context, volatility: element.volatility, neverFails: element.neverFails}
	c.convert = func(call *lift.Call, v types.Value) (_ types.Value, err error) {
		a := array.Decode(v.String)
		for i := 0; i < len(a.Elements) && err == nil; i++ {
			if !a.Elements[i].Null {
				a.Elements[i], err = element.convertPart(call, call.Result.Element(), a.Elements[i])
			}
		}
		return lift.String(a.Encode(to)), err
	}
	return c
}

func betweenRecords(from, to types.Type) conversion {
	sources, targets := from.Fields(), to.Fields()
	switch {
	case from == types.Record && to.Definition() != nil: // only each value says what fields it has
		return throughText(from, to, function.Implicit)
	case from == types.Record || to == types.Record:
		return unchanged(function.Implicit)
	case len(sources) != len(targets), from.Definition() != nil && to.Definition() != nil && !from.SameObject(to):
		return conversion{}
	}
	whole, fields := conversion{context: function.Implicit}, make([]conversion, len(sources))
	for i := range fields {
		fields[i] = find(sources[i].Type.Base(), targets[i].Type.Base())
		whole.context, whole.volatility = min(whole.context, fields[i].context), max(whole.volatility, fields[i].volatility)
	}
	if to.Definition() != nil && whole.context == function.Assignment {
		whole.context = function.Implicit
	}
	whole.convert = func(call *lift.Call, v types.Value) (_ types.Value, err error) {
		var encoded []byte
		for i, target := range targets {
			field := record.Field(v.String, i)
			if !field.Null {
				if field, err = fields[i].convertPart(call, target.Type, field); err == nil {
					field, err = codec.Fit(target.Type, field, false)
				}
			}
			if err != nil {
				return v, err
			}
			encoded = record.AppendField(encoded, target.Type, field)
		}
		return lift.String(vector.Borrow(encoded)), nil
	}
	return whole
}
