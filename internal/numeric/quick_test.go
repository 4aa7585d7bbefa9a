package numeric

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func drawShort(random *rand.Rand) Numeric {
	if random.IntN(8) == 0 { // near 1, where a logarithm has few whole digits and many others
		return Add(FromInt(1), FromScaled(random.Int64N(2000)-1000, 4+random.IntN(12)))
	}
	return FromScaled(1+random.Int64N(1<<random.IntN(50)), random.IntN(12))
}

func TestQuickPowersEqualTheExactOnes(t *testing.T) {
	random, tried, answered := rand.New(rand.NewPCG(1, 1)), 0, 0
	check := func(what string, a, b Numeric, scale int, exact func() *big.Float) func(Numeric, bool) {
		return func(got Numeric, ok bool) {
			if tried++; !ok {
				return
			}
			if answered++; got.String() != fromFloat(exact(), scale).String() {
				t.Fatalf("%s(%s, %s) at scale %d is not %s", what, a, b, scale, got)
			}
		}
	}
	const precision = 300
	for range 1500 {
		a, b, scale := drawShort(random), drawShort(random), 13+random.IntN(6)
		x := FromScaled(random.Int64N(8000)-6000, 3)
		ln := func(n Numeric) *big.Float { return bigLog(n.float(precision)) }
		lnScale := minSignificant - a.logWeight()
		check("ln", a, a, lnScale, func() *big.Float { return ln(a) })(quickLn(a, lnScale))
		check("log", b, a, scale, func() *big.Float { return new(big.Float).Quo(ln(a), ln(b)) })(quickLog(b, a, scale))
		check("exp", x, x, scale, func() *big.Float { return bigExp(x.float(precision)) })(quickExp(x, scale))
		power := func() *big.Float { return bigExp(new(big.Float).Mul(ln(a), x.float(precision))) }
		check("power", a, x, scale, power)(quickPower(a, x, scale))
	}
	if answered < tried*3/4 {
		t.Errorf("only %d of %d were answered", answered, tried)
	}
}

func TestShortcutsEqualTheGeneralWays(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	same := func(what string, got, want Numeric) {
		t.Helper()
		if got.String() != want.String() {
			t.Fatalf("%s: got %s, want %s", what, got, want)
		}
	}
	var sum, slowSum Numeric
	for i := range 30_000 {
		n := drawShort(random)
		if random.IntN(4) == 0 {
			n = n.Neg()
		}
		anyFloat, power := math.Ldexp(random.NormFloat64(), random.IntN(100)-40), math.Pow10(random.IntN(24)-8)
		for _, f := range []float64{n.Float64(), anyFloat, power, math.Nextafter(power, 0), power * (1 - 4e-15), float64(i) + 0.5} {
			same("float8", FromFloat(f, 15), fromPrintedFloat(f, 15))
			same("float4", FromFloat(f, 6), fromPrintedFloat(f, 6))
		}

		text := n.String()
		cut := random.IntN(len(text))
		text = text[:cut] + []string{"", "", ".", "-", "_", "0"}[random.IntN(6)] + text[cut:]
		if got, ok := parseShort(text); ok {
			want, err := parseAny(text)
			if same(text, got, want); err != nil {
				t.Fatalf("%s was accepted", text)
			}
		}

		scale := random.IntN(n.Scale() + 1)
		same("round", n.Round(scale), divide(n, FromInt(1), scale, true))
		third, _ := Div(n, FromInt(3))
		for _, x := range []Numeric{n, third, Mul(n, third)} {
			var digits [1]int64
			places := random.IntN(x.Scale() + 3)
			want, _, fits := x.Round(places).Scaled()
			if ok := RoundEach(digits[:], []Numeric{x}, []uint32{0}, places); ok != fits || ok && digits[0] != want {
				t.Fatalf("%s at scale %d has the digits %d (%t), want %d (%t)", x, places, digits[0], ok, want, fits)
			}
			long := x.pad(x.Scale() + 50) // the same number, with digits that need a big.Int
			want, fits = long.Int64At(places)
			if got, ok := x.Int64At(places); ok != fits || ok && got != want {
				t.Fatalf("%s at scale %d is %d (%t), want %d (%t)", x, places, got, ok, want, fits)
			}
			if x.Sign() != 0 && !bytes.Equal(x.AppendDigitPairs(nil), long.AppendDigitPairs(nil)) {
				t.Fatalf("%s has the pairs %d, want %d", x, x.AppendDigitPairs(nil), long.AppendDigitPairs(nil))
			}
		}
		same("trunc", n.Trunc(scale), divide(n, FromInt(1), scale, false))

		for _, divisor := range []Numeric{drawShort(random), FromScaled(int64(i%99+1)*int64(math.Pow10(i%12)), i%7)} {
			quotient, _ := Div(n, divisor)
			same("quotient", quotient, divide(n, divisor, quotientScale(n, divisor), true))
		}

		count := random.Int64N(6)
		same("power", n.exactPower(count), adopt(new(big.Int).Exp(n.coefficient(0), big.NewInt(count), nil), n.Scale()*int(count)))

		if term := n.exactPower(1 + count/2); i%20 == 0 {
			sum, slowSum = term, term
		} else {
			sum.Increase(&term)
			slowSum = Add(slowSum, term)
		}
		same("sum", sum, slowSum)
	}
}
