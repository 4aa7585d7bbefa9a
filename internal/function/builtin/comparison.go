package builtin

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

// comparisons declares the operators that the evaluator runs. Types in one family compare with each other.
func comparisons() (all lift.Set) {
	families := [][]types.Type{{types.Int2, types.Int4, types.Int8}, {types.Float4, types.Float8}}
	for _, t := range []types.Type{
		types.Bool, types.Numeric, types.Text, types.Bpchar, types.Name, types.Bytea, types.UUID, types.Date, types.Time,
		types.Timestamp, types.Timestamptz, types.Interval, types.JSONB, types.OID, types.AnyArray, types.Record,
		types.Timetz, types.Bit, types.Varbit, types.Char, types.XID, types.Inet, types.AnyEnum, types.AnyRange, types.AnyMultirange,
	} {
		families = append(families, []types.Type{t})
	}
	for op := types.Less; op <= types.GreaterOrEqual; op++ {
		if op != types.Equal && op != types.NotEqual {
			// These ignore the collation.
			for _, t := range []types.Type{types.Text, types.Bpchar} {
				all = append(all, &function.Function{
					Name: "~" + op.String() + "~", Args: []types.Type{t, t}, Result: types.Bool, Comparison: op, NeverFails: true,
				})
			}
		}
		for _, family := range families {
			for _, left := range family {
				for _, right := range family {
					all = append(all, &function.Function{
						Name: op.String(), Args: []types.Type{left, right}, Result: types.Bool, Comparison: op, NeverFails: true,
					})
				}
			}
		}
	}
	return all
}
