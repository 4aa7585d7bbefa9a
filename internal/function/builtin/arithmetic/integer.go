package arithmetic

import (
	"math/bits"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// integerLoop reports whether all results lie between -limit-1 and limit, which is one below a power of two.
type integerLoop func(out, a, b []int64, rows vector.Selection, limit int64) bool

func integerOperators() lift.Set {
	family := []types.Type{types.Int2, types.Int4, types.Int8}
	return slices.Concat(
		widening("+", checked(addInts), family...),
		widening("-", checked(subtractInts), family...),
		widening("*", checked(multiplyInts), family...),
		widening("/", nonZeroDivisor(checked(divideInts)), family...),
		lift.ForTypes("int2 int4 int8", func(_ types.Type, of func(string) string) lift.Set {
			return lift.Alias(lift.Stateful(of("%(T, T) T"), nonZeroDivisor(checked(remainderInts))), "mod")
		}),
	)
}

func checked(loop integerLoop) func(function.Site) function.Kernel {
	return func(site function.Site) function.Kernel {
		_, limit := site.Result.IntegerRange()
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			if !loop(out.Ints, args[0].Ints, args[1].Ints, rows, limit) {
				return lift.OutOfRange(site.Result)
			}
			return nil
		}
	}
}

func nonZeroDivisor(makeKernel func(function.Site) function.Kernel) func(function.Site) function.Kernel {
	return func(site function.Site) function.Kernel {
		divide := makeKernel(site)
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			divisors, distinct := args[1].Ints, rows
			if args[1].Constant {
				distinct = rows[:1]
			}
			for _, i := range distinct {
				if divisors[i] == 0 {
					return lift.ErrDivisionByZero
				}
			}
			return divide(out, args, rows)
		}
	}
}

// magnitude has the bits that n needs besides its sign.
func magnitude(n int64) int64 { return n ^ n>>63 }

func addInts(out, a, b []int64, rows vector.Selection, limit int64) bool {
	var wrapped, used int64 // wrapped is negative once a sum's sign differs from both operands'
	a, b = a[:len(out)], b[:len(out)]
	for _, i := range rows {
		sum := a[i] + b[i]
		wrapped |= (a[i] ^ sum) & (b[i] ^ sum)
		used |= magnitude(sum)
		out[i] = sum
	}
	return wrapped >= 0 && used <= limit
}

func subtractInts(out, a, b []int64, rows vector.Selection, limit int64) bool {
	var wrapped, used int64
	a, b = a[:len(out)], b[:len(out)]
	for _, i := range rows {
		difference := a[i] - b[i]
		wrapped |= (a[i] ^ b[i]) & (a[i] ^ difference)
		used |= magnitude(difference)
		out[i] = difference
	}
	return wrapped >= 0 && used <= limit
}

// multiplyInts checks single rows only if the operands are long enough to overflow.
func multiplyInts(out, a, b []int64, rows vector.Selection, limit int64) bool {
	var usedA, usedB int64
	a, b = a[:len(out)], b[:len(out)]
	for _, i := range rows {
		usedA |= magnitude(a[i])
		usedB |= magnitude(b[i])
		out[i] = a[i] * b[i]
	}
	if bits.Len64(uint64(usedA))+bits.Len64(uint64(usedB)) < bits.Len64(uint64(limit)) {
		return true
	}
	for _, i := range rows {
		if !productFits(a[i], b[i]) || magnitude(out[i]) > limit {
			return false
		}
	}
	return true
}

func productFits(a, b int64) bool {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return int64(hi)-a>>63&b-b>>63&a == int64(lo)>>63
}

func divideInts(out, a, b []int64, rows vector.Selection, limit int64) bool {
	for _, i := range rows {
		if b[i] == -1 && a[i] == -limit-1 {
			return false
		}
		out[i] = a[i] / b[i]
	}
	return true
}

func remainderInts(out, a, b []int64, rows vector.Selection, _ int64) bool {
	for _, i := range rows {
		out[i] = a[i] % b[i]
	}
	return true
}

func negateInts(out, a []int64, rows vector.Selection, limit int64) bool {
	for _, i := range rows {
		if a[i] == -limit-1 {
			return false
		}
		out[i] = -a[i]
	}
	return true
}

func absoluteInts(out, a []int64, rows vector.Selection, limit int64) bool {
	var used int64 // the least int64 stays negative
	for _, i := range rows {
		n := max(a[i], -a[i])
		out[i], used = n, used|n
	}
	return 0 <= used && used <= limit
}
