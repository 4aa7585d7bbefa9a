package catalog

import (
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

func server() lift.Set {
	signal := func(terminate bool) lift.ValueFunc {
		return func(c *lift.Call, args []types.Value) (types.Value, error) {
			sent, err := c.Env.Server.Signal(int32(args[0].Int), terminate)
			return lift.Bool(sent), err
		}
	}
	return lift.Set{
		lift.Values("pg_cancel_backend(int4) bool volatile", signal(false)),
		lift.Values("pg_terminate_backend(pid int4, timeout int8 = 0) bool volatile", signal(true)),
		lift.Values("pg_postmaster_start_time() timestamptz stable", func(c *lift.Call, _ []types.Value) (types.Value, error) {
			return lift.Int(datetime.FromTime(c.Env.Server.Started())), nil
		}),
	}
}
