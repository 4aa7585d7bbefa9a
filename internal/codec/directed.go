package codec

import "github.com/pail/pail/internal/types"

// CompareDirected is Compare for the values of a sort key, which may be null.
func CompareDirected(t types.Type, d types.Direction, a, b types.Value) int {
	switch {
	case a.Null && b.Null:
		return 0
	case a.Null || b.Null:
		if a.Null == d.NullsFirst {
			return -1
		}
		return 1
	case d.Descending:
		return Compare(t, b, a)
	}
	return Compare(t, a, b)
}
