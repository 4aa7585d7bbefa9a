package codec

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func floatBits(t types.Type) int { return 8 * int(t.Size()) }

func parseFloat(t types.Type, s string) (float64, error) {
	text := strings.Trim(s, spaces)
	f, err := strconv.ParseFloat(text, floatBits(t))
	if errors.Is(err, strconv.ErrSyntax) && strings.EqualFold(text[min(1, len(text)):], "nan") && (text[0] == '-' || text[0] == '+') {
		return math.NaN(), nil
	}
	if errors.Is(err, strconv.ErrSyntax) && strings.ContainsAny(text, "xX") {
		f, err = strconv.ParseFloat(text+"p0", floatBits(t))
	}
	if errors.Is(err, strconv.ErrSyntax) || strings.IndexByte(text, '_') >= 0 {
		return 0, invalidSyntax(t, s)
	}
	if err != nil || f == 0 && underflowed(text) {
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, s, t)
	}
	return f, nil
}

// underflowed reports whether text that was read as zero has a digit that is not.
func underflowed(text string) bool {
	rest := strings.TrimLeft(text, "+-0.")
	return rest != "" && rest[0]-'1' < 9
}

func appendFloat(dst []byte, f float64, bits, extraDigits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	digits, smallest, exact := 15, 1e-4, float64(1<<53)
	if bits == 32 {
		digits, smallest, exact = 6, float64(float32(1e-4)), 1<<24
	}
	switch magnitude := math.Abs(f); {
	case extraDigits <= 0:
		return strconv.AppendFloat(dst, f, 'g', max(digits+extraDigits, 1), bits)
	case f == 0 || smallest <= magnitude && magnitude < math.Pow10(digits):
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	case magnitude < exact:
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return append(dst, formatLargeFloat(f, bits)...)
}

// formatLargeFloat avoids digits that lie just halfway between two floats:
// they read back the same, but PostgreSQL does not print them.
func formatLargeFloat(f float64, bits int) string {
	text := strconv.FormatFloat(f, 'e', -1, bits)
	for precision := max(strings.IndexByte(text, 'e')-2-vector.Bit(f < 0), 0) + 1; ; precision++ {
		n, _ := numeric.Parse(text)
		nudge := numeric.FromScaled(1, 1)
		below, _ := strconv.ParseFloat(numeric.Sub(n, nudge).String(), bits)
		above, _ := strconv.ParseFloat(numeric.Add(n, nudge).String(), bits)
		if below == f && above == f {
			return text
		}
		text = strconv.FormatFloat(f, 'e', precision, bits)
	}
}
