// Package pattern holds LIKE, SIMILAR TO and the functions of regular expressions.
package pattern

import (
	"slices"

	"github.com/pail/pail/internal/function/lift"
)

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(likeOperators(), similarTo(), regexOperators(), regexFunctions())
}
