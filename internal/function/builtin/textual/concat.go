package textual

import (
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

func concatenation() lift.Set {
	both := func(c *lift.Call, a, b string) (string, error) {
		return c.Keep(append(append(c.Buffer, a...), b...)), nil
	}
	return lift.Set{
		lift.With2("||(text, text) text safe", both),
		lift.With2("||(bytea, bytea) bytea safe", both),
		lift.Values("||(text, anynonarray) text stable safe", concatenateCasts),
		lift.Values("||(anynonarray, text) text stable safe", concatenateCasts),
		lift.Values("concat(any...) text stable nullable safe", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return joinFrom(c, args, 0, ""), nil
		}),
		lift.Values("concat_ws(text, any...) text stable nullable safe", func(c *lift.Call, args []types.Value) (types.Value, error) {
			if args[0].Null {
				return types.Null, nil
			}
			return joinFrom(c, args, 1, args[0].String), nil
		}),
	}
}

// appendCast appends what a cast to text gives, which is not always the text form.
func appendCast(dst []byte, t types.Type, v types.Value, style *codec.Style) []byte {
	switch t.ID {
	case types.BoolID:
		return strconv.AppendBool(dst, v.Bool)
	case types.BpcharID:
		return append(dst, strings.TrimRight(v.String, " ")...)
	default:
		return codec.AppendText(dst, t, v, style)
	}
}

func concatenateCasts(c *lift.Call, args []types.Value) (types.Value, error) {
	text := appendCast(c.Buffer, c.Args[0], args[0], c.Env.Style)
	return lift.String(c.Keep(appendCast(text, c.Args[1], args[1], c.Env.Style))), nil
}

func joinFrom(c *lift.Call, args []types.Value, first int, separator string) types.Value {
	text, before := c.Buffer, ""
	for i := first; i < len(args); i++ {
		if !args[i].Null {
			text, before = codec.AppendText(append(text, before...), c.Args[i], args[i], c.Env.Style), separator
		}
	}
	return lift.String(c.Keep(text))
}
