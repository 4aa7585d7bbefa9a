package numeric

import (
	"cmp"
	"math"
	"math/big"

	"github.com/pail/pail/internal/sqlerr"
)

const (
	// maxExpArgument is where exp gives up.
	maxExpArgument = 6000
	// guardDigits are computed beyond a result's scale, so that it rounds correctly.
	guardDigits = 12
)

func errPower(message string) error { return sqlerr.New(sqlerr.InvalidArgumentForPower, "%s", message) }

// Errors that floats share with numerics.
var (
	ErrNegativeRoot      = errPower("cannot take square root of a negative number")
	ErrZeroToNegative    = errPower("zero raised to a negative power is undefined")
	ErrComplexPower      = errPower("a negative number raised to a non-integer power yields a complex result")
	ErrZeroLogarithm     = sqlerr.New(sqlerr.InvalidArgumentForLog, "cannot take logarithm of zero")
	ErrNegativeLogarithm = sqlerr.New(sqlerr.InvalidArgumentForLog, "cannot take logarithm of a negative number")
)

// Sqrt returns the square root, at the scale that PostgreSQL picks.
func Sqrt(n Numeric) (Numeric, error) {
	if n.negative {
		return n, ErrNegativeRoot
	}
	if !n.IsFinite() {
		return n, nil
	}
	weight, _ := n.leadingGroup()
	return n.SqrtAt(resultScale(minSignificant-weight*groupDigits/2-1, n, n)), nil
}

// SqrtAt returns the square root of a finite n that is not negative, rounded at a scale.
func (n Numeric) SqrtAt(scale int) Numeric {
	if square, fits := n.small.shift(max(2*scale-n.Scale(), 0)); fits && n.large == nil && 2*scale >= n.Scale() && square.hi < 1<<60 {
		return fromSmall(uint128{lo: square.roundedRoot()}, false, scale)
	}
	square := n.Shift(2 * (scale + 1)).Trunc(0).coefficient(0)
	return adopt(square.Sqrt(square), scale+1).Round(scale)
}

// Exp returns e to the power of n.
func Exp(n Numeric) (Numeric, error) {
	switch x := n.Float64(); {
	case n.IsInfinite() && n.negative:
		return Numeric{}, nil
	case !n.IsFinite():
		return n, nil
	case x >= maxExpArgument:
		return n, errOverflow()
	case x <= -maxExpArgument:
		return FromScaled(0, maxResultScale), nil
	default:
		weight := int(x * math.Log10E)
		scale := resultScale(minSignificant-weight, n, n)
		if result, ok := quickExp(n, scale); ok {
			return result, nil
		}
		return fromFloat(bigExp(n.float(precisionFor(weight+scale))), scale), nil
	}
}

func checkLogarithm(n Numeric) error {
	switch n.Sign() {
	case -1:
		return ErrNegativeLogarithm
	case 0:
		return ErrZeroLogarithm
	}
	return nil
}

// roughLog10 is the logarithm of the magnitude of a finite n that is not zero, even beyond the range of floats.
func (n Numeric) roughLog10() float64 {
	return math.Log10(n.Abs().Shift(-n.Exponent()).Float64()) + float64(n.Exponent())
}

// logWeight estimates the exponent of ln(n).
func (n Numeric) logWeight() int {
	switch distance := Sub(n, FromInt(1)).Abs(); {
	case distance.Sign() == 0:
		return 0
	case Cmp(distance, FromScaled(1, 1)) <= 0:
		return distance.Exponent()
	}
	// PostgreSQL looks at two groups of digits.
	weight, _ := n.leadingGroup()
	return int(math.Log10(math.Abs(n.Trunc((1-weight)*groupDigits).roughLog10() * math.Ln10)))
}

// Ln returns the natural logarithm.
func Ln(n Numeric) (Numeric, error) {
	if err := checkLogarithm(n); err != nil || !n.IsFinite() {
		return n, err
	}
	return n.lnAt(resultScale(minSignificant-n.logWeight(), n, n)), nil
}

func (n Numeric) lnAt(scale int) Numeric {
	if result, ok := quickLn(n, scale); ok {
		return result
	}
	return fromFloat(bigLog(n.float(precisionFor(scale))), scale)
}

// Log returns the logarithm of n to a base.
func Log(base, n Numeric) (Numeric, error) {
	switch err := cmp.Or(checkLogarithm(base), checkLogarithm(n)); {
	case base.IsNaN() || n.IsNaN() || err == nil && base.IsInfinite() && n.IsInfinite():
		return NaN(), nil
	case err != nil || n.IsInfinite():
		return n, err
	case base.IsInfinite():
		return Numeric{}, nil
	case Cmp(base, FromInt(1)) == 0:
		return n, errDivisionByZero()
	}
	scale := resultScale(minSignificant-n.logWeight()+base.logWeight(), base, n)
	if result, ok := quickLog(base, n, scale); ok {
		return result, nil
	}
	precision := precisionFor(scale - 2*min(base.logWeight(), 0))
	quotient := bigLog(n.float(precision))
	return fromFloat(quotient.Quo(quotient, bigLog(base.float(precision))), scale), nil
}

// Power returns base to the power of exponent.
func Power(base, exponent Numeric) (Numeric, error) {
	switch {
	case base.Sign() == 0 && exponent.negative:
		return base, ErrZeroToNegative
	case base.negative && exponent.IsFinite() && !exponent.IsInteger():
		return base, ErrComplexPower
	case !base.IsFinite() || !exponent.IsFinite():
		return specialPower(base, exponent), nil
	}
	whole, isWhole := exponent.Int64At(0)
	if isWhole && whole == int64(int32(whole)) {
		return wholePower(base, exponent, whole)
	}
	if base.Sign() == 0 {
		return FromScaled(0, minSignificant), nil
	}
	// The result's scale follows from an estimate to eight digits, so that must round as PostgreSQL's does.
	scale := max(8-base.Abs().logWeight(), 0)
	x := Mul(base.Abs().lnAt(scale), exponent).Round(scale).Float64()
	closer := x
	if math.Abs(math.Abs(x)-maxExpArgument) < 1 { // the estimate cannot tell on which side of the limit it lies
		const floatDigits = 17
		closer = Mul(base.Abs().lnAt(scale+floatDigits), exponent).Float64()
	}
	switch {
	case closer >= maxExpArgument:
		return base, errOverflow()
	case closer <= -maxExpArgument:
		return FromScaled(0, maxResultScale), nil
	}
	return inexactPower(base, exponent, int(x*math.Log10E)), nil
}

// specialPower follows the rules of floats, on stand-ins that floats can hold.
func specialPower(base, exponent Numeric) Numeric {
	x, y := base.Float64(), exponent.Float64()
	if base.IsFinite() {
		x = math.Copysign(math.Pow(2, float64(Cmp(base.Abs(), FromInt(1)))), x)
	}
	if exponent.IsFinite() {
		y = float64(exponent.Sign()) * 2
		if exponent.isOdd() {
			y /= 2
		}
	}
	return FromFloat(math.Pow(x, y), 1)
}

func (n Numeric) isOdd() bool {
	whole, ok := n.Unscaled(0)
	return ok && whole.Bit(0) == 1
}

func wholePower(base, exponent Numeric, n int64) (Numeric, error) {
	weight := 0.0
	if base.Sign() != 0 {
		group, _ := base.leadingGroup() // PostgreSQL looks at four groups of digits
		weight = float64(n) * base.Trunc((3-group)*groupDigits).roughLog10()
	}
	switch count := max(n, -n); {
	case weight > MaxWholeDigits:
		return base, errOverflow()
	case weight+1 < -maxResultScale:
		return FromScaled(0, maxResultScale), nil
	case count*int64(base.digits()) > 2*MaxWholeDigits:
		return inexactPower(base, exponent, int(weight)).Checked()
	default:
		scale := resultScale(minSignificant-int(weight), base, exponent)
		if base.Sign() == 0 {
			base = Numeric{}
		}
		exact := base.exactPower(count)
		if n < 0 {
			return divide(FromInt(1), exact, scale, true).Checked()
		}
		return exact.Round(scale).Checked()
	}
}

func (n Numeric) exactPower(count int64) Numeric {
	product, fits := uint128{lo: 1}, n.large == nil && count <= 128
	for i := int64(0); i < count && fits; i++ {
		product, fits = product.mul(n.small)
	}
	if fits {
		return fromSmall(product, n.negative && count%2 == 1, n.Scale()*int(count))
	}
	return adopt(new(big.Int).Exp(n.coefficient(0), big.NewInt(count), nil), n.Scale()*int(count))
}

// inexactPower is given the result's exponent.
func inexactPower(base, exponent Numeric, weight int) Numeric {
	scale := resultScale(minSignificant-weight, base, exponent)
	if result, ok := quickPower(base, exponent, scale); ok {
		return result
	}
	precision := precisionFor(weight + scale + max(exponent.Exponent(), 0))
	x := bigLog(base.Abs().float(precision))
	result := fromFloat(bigExp(x.Mul(x, exponent.float(precision))), scale)
	if base.negative && exponent.isOdd() {
		return result.Neg()
	}
	return result
}

// precisionFor is the number of bits that give some correct digits.
func precisionFor(digits int) uint { return uint(max(digits, 0)+guardDigits)*10/3 + 96 }

func (n Numeric) float(precision uint) *big.Float {
	f := new(big.Float).SetPrec(precision).SetInt(n.coefficient(0))
	return f.Quo(f, new(big.Float).SetInt(bigPower(n.Scale())))
}

// fromFloat rounds twice, so that a result that is truly a half is not taken for just less.
func fromFloat(f *big.Float, scale int) Numeric {
	digits, _ := f.Mul(f, new(big.Float).SetInt(bigPower(scale+guardDigits+1))).Int(nil)
	return adopt(digits, scale+guardDigits+1).Round(scale + guardDigits).Round(scale)
}

// bigExp sums the series of a small fraction of x, and squares it back.
func bigExp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil), 0) + int(math.Sqrt(float64(x.Prec())))
	precision := x.Prec() + uint(halvings)
	small := new(big.Float).SetMantExp(x, -halvings)
	sum, term := big.NewFloat(1).SetPrec(precision), big.NewFloat(1).SetPrec(precision)
	for k := 1.0; term.Sign() != 0 && term.MantExp(nil) > -int(precision); k++ {
		sum.Add(sum, term.Quo(term.Mul(term, small), big.NewFloat(k)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// bigLog improves a float's guess by Newton's method, which doubles the correct bits at each step.
func bigLog(x *big.Float) *big.Float {
	var mantissa big.Float
	exponent := x.MantExp(&mantissa)
	m, _ := mantissa.Float64()
	y := big.NewFloat(math.Log(2*m) + float64(exponent-1)*math.Ln2)
	for correct := uint(32); correct < x.Prec(); correct *= 2 {
		y.SetPrec(2*correct + 64)
		step := bigExp(new(big.Float).Neg(y))
		y.Add(y, step.Sub(step.Mul(step, x), big.NewFloat(1)))
	}
	return y.SetPrec(x.Prec())
}
