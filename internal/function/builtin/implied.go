package builtin

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// The functions that a clause implies, and that no SQL names.
var (
	lengthCheck = sync.OnceValue(func() *function.Function {
		return lift.Values("$fit(anyelement) anyelement", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return codec.Fit(c.Result, args[0], false)
		})
	})
	sampleChance = sync.OnceValue(func() *function.Function {
		return lift.Values("$sample_chance(float4) float8 nullable", chanceOf)
	})
	repeatableDraw = sync.OnceValue(func() *function.Function {
		return lift.Values("$sample_draw(text, float8) float8 nullable", drawFor)
	})
)

// LengthCheck returns the function that fits a value to t's length in an
// assignment, which fails where a cast would cut it. It is nil if t has no length.
func LengthCheck(t types.Type) *function.Function {
	if t.ID == types.ArrayID {
		t = t.Element()
	}
	if _, ok := t.Length(); !ok {
		return nil
	}
	return lengthCheck()
}

// SampleChance returns the function that checks TABLESAMPLE's percentage, and makes it a fraction.
func SampleChance() *function.Function { return sampleChance() }

// RepeatableDraw returns the function that gives a number in [0, 1) for a row's text and a seed.
func RepeatableDraw() *function.Function { return repeatableDraw() }

func chanceOf(_ *lift.Call, args []types.Value) (types.Value, error) {
	switch percent := args[0].Float; {
	case args[0].Null:
		return types.Null, sqlerr.New(sqlerr.InvalidTablesampleArgument, "TABLESAMPLE parameter cannot be null")
	case percent >= 0 && percent <= 100:
		return lift.Float(percent / 100), nil
	}
	return types.Null, sqlerr.New(sqlerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
}

func drawFor(_ *lift.Call, args []types.Value) (types.Value, error) {
	if args[1].Null {
		return types.Null, sqlerr.New(sqlerr.InvalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter cannot be null")
	}
	var seed [8]byte
	binary.LittleEndian.PutUint64(seed[:], math.Float64bits(args[1].Float))
	hash := fnv.New64a()
	_, _ = hash.Write(seed[:])
	_, _ = hash.Write([]byte(args[0].String))
	// FNV's high bits barely depend on the last bytes, so a generator's step mixes them.
	var mixer rand.PCG
	mixer.Seed(hash.Sum64(), hash.Sum64())
	return lift.Float(float64(mixer.Uint64()>>11) / (1 << 53)), nil
}
