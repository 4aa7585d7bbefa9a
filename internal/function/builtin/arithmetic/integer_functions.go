package arithmetic

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func integerFunctions() lift.Set {
	return slices.Concat(
		lift.ForTypes("int2 int4 int8", signsAndBits),
		lift.ForTypes("int4 int8", func(t types.Type, of func(string) string) lift.Set {
			return lift.Set{
				lift.Try2(of("gcd(T, T) T"), func(a, b int64) (int64, error) { return absolute(t, gcd(a, b)) }),
				lift.Try2(of("lcm(T, T) T"), func(a, b int64) (int64, error) { return lcm(t, a, b) }),
			}
		}),
	)
}

func signsAndBits(t types.Type, of func(string) string) lift.Set {
	_, limit := t.IntegerRange()
	width := 8 * int64(t.Size())
	countMask := max(width, 32) - 1 // as the processor shifts
	unary := func(signature string, loop func(out, a []int64, rows vector.Selection, limit int64) bool) *function.Function {
		return lift.Kernel(of(signature), func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			if !loop(out.Ints, args[0].Ints, rows, limit) {
				return lift.OutOfRange(t)
			}
			return nil
		})
	}
	return append(lift.Alias(unary("abs(T) T", absoluteInts), "@"),
		lift.Identity(of("+(T) T")),
		unary("-(T) T", negateInts),
		lift.Pure2(of("&(T, T) T"), func(a, b int64) int64 { return a & b }),
		lift.Pure2(of("|(T, T) T"), func(a, b int64) int64 { return a | b }),
		lift.Pure2(of("#(T, T) T"), func(a, b int64) int64 { return a ^ b }),
		lift.Pure1(of("~(T) T"), func(a int64) int64 { return ^a }),
		lift.Pure2(of("<<(T, int4) T"), func(a, n int64) int64 { return a << (n & countMask) << (64 - width) >> (64 - width) }),
		lift.Pure2(of(">>(T, int4) T"), func(a, n int64) int64 { return a >> (n & countMask) }),
	)
}

func absolute(t types.Type, n int64) (int64, error) {
	if least, greatest := t.IntegerRange(); n <= least || n > greatest {
		return 0, lift.OutOfRange(t)
	}
	return max(n, -n), nil
}

// gcd may be negative.
func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func lcm(t types.Type, a, b int64) (int64, error) {
	if a == 0 || b == 0 {
		return 0, nil
	}
	if a /= gcd(a, b); !productFits(a, b) {
		return 0, lift.OutOfRange(t)
	}
	return absolute(t, a*b)
}
