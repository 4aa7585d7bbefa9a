package system

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func random() lift.Set {
	return lift.Set{
		lift.Kernel("random() float8 volatile safe", func(out *vector.Vector, _ []*vector.Vector, rows vector.Selection) error {
			for _, i := range rows {
				out.Floats[i] = rand.Float64()
			}
			return nil
		}),
		lift.Pure2("random_normal(mean float8 = 0, stddev float8 = 1) float8 volatile", func(mean, deviation float64) float64 {
			return mean + deviation*rand.NormFloat64()
		}),
		lift.Values("gen_random_uuid() uuid volatile safe", func(c *lift.Call, _ []types.Value) (types.Value, error) {
			// The generator behind package rand is ChaCha8, seeded by the system.
			id := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.Buffer, rand.Uint64()), rand.Uint64())
			id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4, and the standard variant
			return lift.String(c.Keep(id)), nil
		}),
	}
}
