package textual

import (
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/inet"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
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
		lift.Stateful("concat(any...) text stable nullable safe", joining(false)),
		lift.Stateful("concat_ws(text, any...) text stable nullable safe", joining(true)),
	}
}

// appendCast appends what a cast to text gives, which is not always the text form.
func appendCast(dst []byte, t types.Type, v types.Value, style *codec.Style) []byte {
	switch t.ID {
	case types.BoolID:
		return strconv.AppendBool(dst, v.Bool)
	case types.BpcharID:
		return append(dst, strings.TrimRight(v.String, " ")...)
	case types.InetID:
		return inet.Append(dst, inet.Decode(v.String), true)
	default:
		return codec.AppendText(dst, t, v, style)
	}
}

func concatenateCasts(c *lift.Call, args []types.Value) (types.Value, error) {
	text := appendCast(c.Buffer, c.Args[0], args[0], c.Env.Style)
	return lift.String(c.Keep(appendCast(text, c.Args[1], args[1], c.Env.Style))), nil
}

// joining joins the arguments that are not null. If separated is set, the first of them stands between the others.
func joining(separated bool) func(function.Site) function.Kernel {
	return func(site function.Site) function.Kernel {
		var (
			arena    vector.Arena
			text     []byte
			encoders []codec.Encoder
		)
		for _, t := range site.Args {
			encoders = append(encoders, codec.TextEncoder(t, site.Env.Style))
		}
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			arena.Reset()
			for _, i := range rows {
				var separator, before string
				if separated && args[0].IsNull(i) {
					out.SetNull(i)
					continue
				}
				if separated {
					separator = args[0].Strings[i]
				}
				text = text[:0]
				for k := vector.Bit(separated); k < len(args); k++ {
					if !args[k].IsNull(i) {
						text, before = encoders[k](append(text, before...), args[k], i), separator
					}
				}
				out.Strings[i] = arena.CopyBytes(text)
			}
			return nil
		}
	}
}
