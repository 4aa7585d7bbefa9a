package composite

import (
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// placeIn counts as the subscripts of jsonb do: from 0, or back from the end.
func placeIn(length int, subscript int64) (place int64, inside bool) {
	if subscript < 0 {
		subscript += int64(length)
	}
	return subscript, uint64(subscript) < uint64(length)
}

// nth takes one element's member, from an array of the members of a jsonb list.
func nth(_ *lift.Call, args []types.Value) (types.Value, error) {
	place, inside := placeIn(array.Length(args[0].String), args[1].Int)
	if !inside {
		return types.Null, nil
	}
	items := array.Elements(args[0].String)
	for range place {
		items.Value()
	}
	return items.Value(), nil
}

func listNth(function.Site) function.Kernel {
	var places []uint32
	var present vector.Selection
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		places = vector.Resize(places, rows.Span())
		for _, i := range rows {
			span := args[0].Spans[i]
			place, inside := placeIn(span.Len(), args[1].Ints[i])
			if places[i] = span.From + uint32(place); !inside {
				places[i] = vector.NoRow
			}
		}
		present = out.GatherOrNull(args[0].Elements, places, rows, present)
		return nil
	}
}
