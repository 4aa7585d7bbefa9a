package numeric

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/precise"
	"github.com/pail/pail/internal/sqlerr"
)

// maxExactPower is the greatest power of ten that a float holds exactly.
const maxExactPower = 22

// Parse reads PostgreSQL's text form.
func Parse(text string) (Numeric, error) {
	if n, ok := parseShort(text); ok {
		return n, nil
	}
	return parseAny(text)
}

// parseShort is the fast way to read a sign, digits that fit a word, and a point between them.
func parseShort(text string) (Numeric, bool) {
	s, negative := cutSign(text)
	if s == "" || len(s) > MaxWordPower {
		return Numeric{}, false
	}
	var digits uint64
	scale := 0
	for i := range len(s) {
		switch c := s[i]; {
		case c-'0' <= 9:
			digits = digits*10 + uint64(c-'0')
		case c == '.' && scale == 0 && i+1 < len(s):
			scale = len(s) - 1 - i
		default:
			return Numeric{}, false
		}
	}
	return fromSmall(uint128{lo: digits}, negative, scale), true
}

func parseAny(text string) (Numeric, error) {
	s := strings.Trim(text, " \t\n\r\v\f")
	if strings.EqualFold(s, "nan") {
		return NaN(), nil
	}
	s, negative := cutSign(s)
	n, ok, err := parseUnsigned(s)
	switch {
	case !ok:
		return n, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, text)
	case negative:
		return n.Neg(), err
	}
	return n, err
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func parseUnsigned(s string) (n Numeric, ok bool, err error) {
	if strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity") {
		return Infinity(1), true, nil
	}
	if len(s) > 2 && s[0] == '0' && strings.IndexByte("xXoObB", s[1]) >= 0 {
		if coef, valid := new(big.Int).SetString(s, 0); valid {
			n, err = adopt(coef, 0).Checked()
			return n, true, err
		}
		return n, false, nil
	}
	whole, s := cutDigits(s)
	fraction, exponent := "", 0
	if s != "" && s[0] == '.' {
		fraction, s = cutDigits(s[1:])
	}
	if s != "" && s[0]|0x20 == 'e' {
		unsigned, negative := cutSign(s[1:])
		var digits string
		if digits, s = cutDigits(unsigned); digits == "" {
			return n, false, nil
		}
		magnitude, _ := strconv.ParseInt(digits, 10, 32) // saturates, and then overflows below
		if exponent = int(magnitude); negative {
			exponent = -exponent
		}
	}
	if s != "" || whole == "" && fraction == "" {
		return n, false, nil
	}
	n, err = fromDigits(whole, fraction, exponent)
	return n, true, err
}

// cutDigits splits off leading digits, and drops single underscores between them.
func cutDigits(s string) (digits, rest string) {
	isDigit := func(i int) bool { return i < len(s) && s[i]-'0' <= 9 }
	i := 0
	for isDigit(i) || i > 0 && i < len(s) && s[i] == '_' && isDigit(i+1) {
		i++
	}
	return strings.ReplaceAll(s[:i], "_", ""), s[i:]
}

func fromDigits(whole, fraction string, exponent int) (Numeric, error) {
	whole = strings.TrimLeft(whole, "0")
	scale := len(fraction) - exponent
	significant := len(whole) + len(fraction)
	if whole == "" {
		significant = len(strings.TrimLeft(fraction, "0"))
	}
	if scale > MaxScale || exponent > math.MaxInt32/2 || significant > 0 && significant-scale > MaxWholeDigits {
		return Numeric{}, errOverflow()
	}
	if significant > maxPower {
		coef, _ := new(big.Int).SetString(whole+fraction, 10)
		return adopt(coef, scale), nil
	}
	var magnitude uint128
	for _, part := range [...]string{whole, fraction} {
		for i := range len(part) {
			magnitude, _ = magnitude.mul(uint128{lo: 10})
			magnitude, _ = magnitude.add(uint128{lo: uint64(part[i] - '0')})
		}
	}
	return fromSmall(magnitude, false, 0).Shift(-scale), nil
}

// AppendDigits appends the digits of a finite n, with no sign, point or leading zeros.
func (n Numeric) AppendDigits(dst []byte) []byte {
	if n.large != nil {
		return n.large.Append(dst, 10)
	}
	if n.small.hi == 0 {
		return strconv.AppendUint(dst, n.small.lo, 10)
	}
	const chunk = 19
	var low [2 * chunk]byte
	rest, start := n.small, len(low)
	for rest.hi != 0 {
		var remainder uint128
		rest, remainder = rest.quoRem(powers[chunk])
		for range chunk {
			start--
			low[start] = '0' + byte(remainder.lo%10)
			remainder.lo /= 10
		}
	}
	return append(strconv.AppendUint(dst, rest.lo, 10), low[start:]...)
}

// AppendDigitPairs appends a byte for each two digits of a finite n that is not zero, up to the last that is not zero.
func (n Numeric) AppendDigitPairs(dst []byte) []byte {
	if n.large != nil || n.small.cmp(powers[MaxWordPower]) >= 0 {
		var buffer [48]byte
		digits := append(bytes.TrimRight(n.AppendDigits(buffer[:0]), "0"), '0')
		for ; len(digits) >= 2; digits = digits[2:] {
			dst = append(dst, (digits[0]-'0')*10+digits[1]-'0')
		}
		return dst
	}
	count := n.small.digits()
	digits, pairs := n.small.lo*powers[count&1].lo, (count+1)/2
	for digits%100 == 0 {
		digits, pairs = digits/100, pairs-1
	}
	start := len(dst)
	dst = slices.Grow(dst, pairs)[:start+pairs]
	for i := len(dst) - 1; i >= start; i-- {
		dst[i], digits = byte(digits%100), digits/100
	}
	return dst
}

// Append appends PostgreSQL's text form.
func (n Numeric) Append(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	switch n.kind {
	case notANumber:
		return append(dst, "NaN"...)
	case infinite:
		return append(dst, "Infinity"...)
	}
	if n.scale == 0 {
		return n.AppendDigits(dst)
	}
	var buffer [40]byte
	digits := n.AppendDigits(buffer[:0])
	point := len(digits) - n.Scale()
	if point > 0 {
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	}
	dst = append(dst, "0."...)
	for range -point {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func (n Numeric) String() string { return string(n.Append(make([]byte, 0, 48))) }

// Float64 returns the nearest float, or an infinity if n is too large.
func (n Numeric) Float64() float64 {
	// Both operands of this division are exact, so it rounds once.
	if coef, scale, ok := n.Scaled(); ok && n.small.lo < 1<<53 && scale <= maxExactPower {
		return float64(coef) / math.Pow10(scale)
	}
	f, _ := strconv.ParseFloat(n.String(), 64)
	return f
}

// FromFloat returns f rounded to some significant digits, without trailing zeros.
func FromFloat(f float64, significant int) Numeric {
	if n, ok := fromModestFloat(f, significant); ok {
		return n
	}
	return fromPrintedFloat(f, significant)
}

// fromModestFloat scales f by an exact power of ten, and rounds that. It gives up near a tie.
func fromModestFloat(f float64, significant int) (Numeric, bool) {
	x, limit := math.Abs(f), floatPowers[significant]
	if !(x >= 1e-6 && x < limit) || significant > 15 {
		return Numeric{}, f == 0
	}
	// The binary exponent gives the decimal one, or one less.
	scale := significant - 1 - (int(math.Float64bits(x)>>52)-1023)*1233>>12
	scale -= int(bit(x*floatPowers[scale] >= limit))
	if scale < 0 || scale > maxExactPower {
		return Numeric{}, false
	}
	product := precise.Product(x, floatPowers[scale])
	rounded, ok := product.Round(1e-9)
	if !ok || product.Hi*10 < limit {
		return Numeric{}, false
	}
	// Multiplying by the inverse of 5^k modulo 2^64 divides by it if that leaves no remainder, and otherwise gives a
	// huge number, as does rotating bits that are not zero. So no branch depends on the digits.
	digits := uint64(rounded)
	for _, step := range &zeroSteps {
		quotient := bits.RotateLeft64(digits*step.inverse, -step.zeros)
		divides := -(bit(quotient <= step.greatest) & bit(scale >= step.zeros))
		digits, scale = digits^(digits^quotient)&divides, scale-step.zeros&int(divides)
	}
	return fromSmall(uint128{lo: digits}, f < 0, scale), true
}

var floatPowers = func() (p [maxPower + 1]float64) {
	for i := range p {
		p[i] = math.Pow10(i)
	}
	return p
}()

// zeroSteps together take up to 15 zeros off a number.
var zeroSteps = [...]struct {
	zeros             int
	inverse, greatest uint64
}{
	{8, 0xc767074b22e90e21, math.MaxUint64 / 100_000_000},
	{4, 0xd288ce703afb7e91, math.MaxUint64 / 10_000},
	{2, 0x8f5c28f5c28f5c29, math.MaxUint64 / 100},
	{1, 0xcccccccccccccccd, math.MaxUint64 / 10},
}

func fromPrintedFloat(f float64, significant int) Numeric {
	n, _ := Parse(strconv.FormatFloat(f, 'e', significant-1, 64)) // every float is a valid numeric
	return n.Trim()
}
