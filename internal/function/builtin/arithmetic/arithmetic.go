// Package arithmetic holds the operators and functions of numbers.
package arithmetic

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(integerOperators(), integerFunctions(), floatOperators(), floatFunctions(), trigonometry(), numericOperators(), numericFunctions())
}

// widening declares an operator for each pair of types, which are given narrowest first. Its result has the wider type.
func widening(symbol string, makeKernel func(function.Site) function.Kernel, family ...types.Type) (all lift.Set) {
	for i, left := range family {
		for j, right := range family {
			all = append(all, &function.Function{
				Name: symbol, Args: []types.Type{left, right}, Result: family[max(i, j)], Scalar: makeKernel,
			})
		}
	}
	return all
}
