package cast

import (
	"strconv"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

func ofBits(from, to types.Type) conversion {
	isWord := func(t types.Type) bool { return t.ID == types.Int4ID || t.ID == types.Int8ID }
	switch {
	case from.Category() == types.BitCategory && to.Category() == types.BitCategory:
		return unchanged(function.Implicit)
	case isWord(from) && to.ID == types.BitID:
		return conversion{context: function.Explicit, neverFails: true, convert: integerToBits}
	case from.ID == types.BitID && isWord(to):
		return conversion{context: function.Explicit, convert: func(_ *lift.Call, v types.Value) (types.Value, error) {
			width := 8 * int(to.Size())
			if len(v.String) > width {
				return v, lift.OutOfRange(to)
			}
			n, err := strconv.ParseUint("0"+v.String, 2, width)
			return lift.Int(int64(n) << (64 - width) >> (64 - width)), err
		}}
	}
	return conversion{}
}

// integerToBits takes as many of the lowest bits as the target has, extending the sign.
func integerToBits(c *lift.Call, v types.Value) (types.Value, error) {
	width, bits := 1, c.Buffer
	if n, ok := c.Result.Length(); ok {
		width = n
	}
	for i := width - 1; i >= 0; i-- {
		bits = append(bits, '0'+byte(v.Int>>i&1))
	}
	return lift.String(c.Keep(bits)), nil
}
