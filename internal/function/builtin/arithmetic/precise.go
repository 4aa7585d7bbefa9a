package arithmetic

import (
	"math"
	"math/big"
)

// pair is the sum of two floats, which has twice the precision of one.
//
// Package math may be off in the last digit, where the C library behind
// PostgreSQL all but always gives the nearest float: math.Log10(1000) is below 3.
type pair struct{ hi, lo float64 }

func exactSum(a, b float64) pair {
	sum := a + b
	fromB := sum - a
	return pair{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (p pair) plus(q pair) pair {
	sum := exactSum(p.hi, q.hi)
	return exactSum(sum.hi, sum.lo+p.lo+q.lo)
}

func (p pair) times(q pair) pair {
	product := float64(p.hi * q.hi)
	return exactSum(product, math.FMA(p.hi, q.hi, -product)+p.hi*q.lo+p.lo*q.hi)
}

const octaveSteps = 64

// octave holds 2^(i/octaveSteps).
var octave = func() (powers [octaveSteps]pair) {
	step, power := big.NewFloat(2).SetPrec(128), big.NewFloat(1).SetPrec(128)
	for n := 1; n < octaveSteps; n *= 2 {
		step.Sqrt(step)
	}
	for i := range powers {
		powers[i].hi, _ = power.Float64()
		powers[i].lo, _ = new(big.Float).Sub(power, big.NewFloat(powers[i].hi)).Float64()
		power.Mul(power, step)
	}
	return powers
}()

var ln2 = pair{math.Ln2, 2.3190468138462996e-17}

func preciseExp(x pair) pair {
	if !(math.Abs(x.hi) < 750) {
		return pair{hi: math.Exp(x.hi)}
	}
	steps := math.Round(x.hi * (octaveSteps / math.Ln2))
	rest := x.plus(ln2.times(pair{hi: -steps / octaveSteps}))
	r := rest.hi
	tail := r * r * (1.0/2 + r*(1.0/6+r*(1.0/24+r*(1.0/120+r*(1.0/720+r/5040)))))
	result := pair{hi: 1}.plus(rest.plus(pair{hi: tail})).times(octave[int(steps)&(octaveSteps-1)])
	octaves := int(math.Floor(steps / octaveSteps))
	return pair{math.Ldexp(result.hi, octaves), math.Ldexp(result.lo, octaves)}
}

// preciseLog takes a finite x above zero.
func preciseLog(x float64) pair {
	fraction, exponent := math.Frexp(x)
	if fraction < 1/math.Sqrt2 {
		fraction, exponent = 2*fraction, exponent-1
	}
	guess := math.Log(fraction)
	back := preciseExp(pair{hi: guess})
	return exactSum(guess, (fraction-back.hi-back.lo)/back.hi).plus(ln2.times(pair{hi: float64(exponent)}))
}

// preciseSinCos takes a finite x.
func preciseSinCos(x float64) (sin, cos pair) {
	if x == 0 || math.Abs(x) > 1e6 {
		sin.hi, cos.hi = math.Sincos(x)
		return sin, cos
	}
	quarters := math.Round(x * (2 / math.Pi))
	r := pair{hi: x}
	for _, part := range [...]float64{math.Pi / 2, 6.123233995736766e-17, -1.4973849048591698e-33} {
		r = r.plus(pair{hi: part}.times(pair{hi: -quarters}))
	}
	square := r.times(r)
	sin, cos = alternatingSeries(square, 1).times(r), alternatingSeries(square, 0)
	for range int(quarters) & 3 {
		sin, cos = cos, pair{-sin.hi, -sin.lo}
	}
	return sin, cos
}

// alternatingSeries is cos(r), or sin(r)/r if odd is 1, from the square of a small r.
func alternatingSeries(square pair, odd float64) pair {
	divisor := func(k float64) float64 { return (2*k + odd - 1) * (2*k + odd) }
	sum := pair{hi: 1}
	for k := 10.0; k > 3; k-- { // these terms are too small to need pairs
		sum.hi = 1 - sum.hi*square.hi/divisor(k)
	}
	for k := 3.0; k > 0; k-- {
		sum = pair{hi: 1}.plus(sum.times(square).over(pair{hi: -divisor(k)}))
	}
	return sum
}

func (p pair) over(q pair) pair {
	quotient := p.hi / q.hi
	return exactSum(quotient, (math.FMA(-quotient, q.hi, p.hi)+p.lo-quotient*q.lo)/q.hi)
}

// preciseAtan2 turns a guess by the small angle that is left between it and the point.
func preciseAtan2(y, x pair) float64 {
	guess := math.Atan2(y.hi, x.hi)
	if guess == 0 || !(math.Abs(x.hi)+math.Abs(y.hi) < 1e300) || x.hi == 0 || y.hi == 0 {
		return guess
	}
	sin, cos := preciseSinCos(guess)
	across := y.times(cos).plus(x.times(pair{-sin.hi, -sin.lo}))
	return guess + across.hi/(x.hi*cos.hi+y.hi*sin.hi)
}

// otherLeg is the square root of 1 - x*x.
func otherLeg(x float64) pair {
	square := exactSum(1, -x).times(exactSum(1, x))
	root := math.Sqrt(square.hi)
	if root == 0 {
		return pair{}
	}
	return pair{root, (math.FMA(-root, root, square.hi) + square.lo) / (2 * root)}
}
