package guard

import (
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Violation returns a condition that fails with an error wherever it is evaluated. If there are values, they are listed
// in the error's detail, between before and after. It is volatile, so that no rule moves it or folds it.
func Violation(failure *sqlerr.Error, before string, values []plan.Expr, after string) plan.Expr {
	f := &function.Function{
		Name: "$violation", Args: plan.TypesOf(values), Result: types.Bool, CalledOnNull: true, Volatility: function.Volatile,
	}
	f.Scalar = func(site function.Site) function.Kernel {
		return func(_ *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			if len(args) == 0 {
				return failure
			}
			texts := make([]string, len(args))
			for i, arg := range args {
				if texts[i] = "null"; !arg.IsNull(rows[0]) {
					texts[i] = shortened(codec.Format(site.Args[i], arg.Value(rows[0]), site.Env.Style))
				}
			}
			return failure.WithDetail("%s(%s)%s", before, strings.Join(texts, ", "), after)
		}
	}
	return plan.NewCall(f, types.Bool, values...)
}

func shortened(text string) string {
	const most = 64
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
