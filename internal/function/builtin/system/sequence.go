package system

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// IdentityValue is nextval for an identity column.
const IdentityValue = "$next_identity"

func sequences() lift.Set {
	current := func(c *lift.Call, args []types.Value) (types.Value, error) {
		var oid uint32
		if len(args) > 0 {
			oid = uint32(args[0].Int)
		}
		value, err := c.Env.Sequences.Current(oid)
		return lift.Int(value), err
	}
	return lift.Set{
		lift.Stateful("nextval(regclass) int8 volatile", nextValues(false)),
		lift.Stateful(IdentityValue+"(regclass) int8 volatile", nextValues(true)),
		lift.Values("currval(regclass) int8 volatile", current),
		lift.Values("lastval() int8 volatile", current),
		lift.Values("setval(regclass, int8, bool = true) int8 volatile", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return args[1], c.Env.Sequences.Set(uint32(args[0].Int), args[1].Int, args[2].Bool)
		}),
		lift.Values("pg_sequence_last_value(regclass) int8 volatile", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return c.Env.Sequences.Position(uint32(args[0].Int))
		}),
	}
}

// nextValues draws at once for each run of rows that name the same sequence.
func nextValues(isIdentity bool) func(function.Site) function.Kernel {
	return func(site function.Site) function.Kernel {
		var drawn []int64
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			for oids := args[0].Ints; len(rows) > 0; rows = rows[len(drawn):] {
				n := 1
				for n < len(rows) && oids[rows[n]] == oids[rows[0]] {
					n++
				}
				drawn = vector.Resize(drawn, n)
				if err := site.Env.Sequences.Next(uint32(oids[rows[0]]), isIdentity, drawn); err != nil {
					return err
				}
				for k, value := range drawn {
					out.Ints[rows[k]] = value
				}
			}
			return nil
		}
	}
}
