package system

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func random() lift.Set {
	return lift.Set{
		lift.Stateful("random() float8 volatile safe", func(site function.Site) function.Kernel {
			return func(out *vector.Vector, _ []*vector.Vector, rows vector.Selection) error {
				source := site.Env.Session.Random()
				for _, i := range rows {
					out.Floats[i] = source.Float64()
				}
				return nil
			}
		}),
		lift.With2("random_normal(mean float8 = 0, stddev float8 = 1) float8 volatile safe", func(c *lift.Call, mean, deviation float64) (float64, error) {
			source := c.Env.Session.Random()
			radius := math.Sqrt(-2 * math.Log(1-source.Float64())) // the Box-Muller transform
			return mean + deviation*radius*math.Sin(2*math.Pi*(1-source.Float64())), nil
		}),
		lift.With1("setseed(float8) void volatile", func(c *lift.Call, seed float64) (string, error) {
			if !(-1 <= seed && seed <= 1) {
				return "", lift.Invalid("setseed parameter %g is out of allowed range [-1,1]", seed)
			}
			c.Env.Session.Random().Seed(uint64(int64(seed * (1<<52 - 1))))
			return "", nil
		}),
		lift.Values("gen_random_uuid() uuid volatile safe", func(c *lift.Call, _ []types.Value) (types.Value, error) {
			// The generator behind package rand is ChaCha8, seeded by the system.
			id := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.Buffer, rand.Uint64()), rand.Uint64())
			id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4, and the standard variant
			return lift.String(c.Keep(id)), nil
		}),
	}
}
