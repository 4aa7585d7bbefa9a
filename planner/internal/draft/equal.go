package draft

import "github.com/pail/pail/internal/types"

// EqualMeansIdentical is false for a type whose equal values can be told apart, as 1.0 and 1.00, or '1 day' and '24 hours'.
func EqualMeansIdentical(t types.Type) bool {
	switch t.Storage() {
	case types.AsInt, types.AsBool:
		return true
	case types.AsString:
		return t.ComparesBytewise()
	}
	_, _, hasScale := t.PrecisionScale()
	return t.ID == types.NumericID && hasScale
}
