package builtin

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
)

// windowFunctions declares what the window operator computes.
func windowFunctions() lift.Set {
	window := func(signature string, kind function.WindowKind) *function.Function {
		f := lift.Declare(signature + " nullable")
		f.Window = kind
		return f
	}
	return lift.Set{
		window("row_number() int8", function.RowNumber),
		window("rank() int8", function.Rank),
		window("dense_rank() int8", function.DenseRank),
		window("percent_rank() float8", function.PercentRank),
		window("cume_dist() float8", function.CumeDist),
		window("ntile(int4) int4", function.Ntile),
		window("lag(anyelement) anyelement", function.Lag),
		window("lag(anyelement, int4) anyelement", function.Lag),
		window("lag(anycompatible, int4, anycompatible) anycompatible", function.Lag),
		window("lead(anyelement) anyelement", function.Lead),
		window("lead(anyelement, int4) anyelement", function.Lead),
		window("lead(anycompatible, int4, anycompatible) anycompatible", function.Lead),
		window("first_value(anyelement) anyelement", function.FirstValue),
		window("last_value(anyelement) anyelement", function.LastValue),
		window("nth_value(anyelement, int4) anyelement", function.NthValue),
	}
}
