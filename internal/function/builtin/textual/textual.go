// Package textual holds the operators and functions of character and binary strings.
package textual

import (
	"slices"

	"github.com/pail/pail/internal/function/lift"
)

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(substrings(), concatenation(), edits(), characterCodes(), quoting(), encodings(), bytewise(), bitStrings())
}
