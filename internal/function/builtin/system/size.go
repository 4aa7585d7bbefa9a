package system

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

var sizeUnits = []string{"bytes", "kB", "MB", "GB", "TB", "PB"}

func sizes() lift.Set {
	return lift.Set{
		lift.Pure1("pg_size_pretty(int8) text", func(n int64) string { return prettySize(numeric.FromInt(n)) }),
		lift.Pure1("pg_size_pretty(numeric) text", prettySize),
		lift.Try1("pg_size_bytes(text) int8", parseSize),
	}
}

func prettySize(size numeric.Numeric) string {
	shown, unit := size, 0
	for ; unit < len(sizeUnits)-1 && numeric.Cmp(shown.Abs(), numeric.FromInt(10<<10)) >= 0; unit++ {
		halves, _ := numeric.DivTrunc(size, numeric.FromInt(512<<(10*unit)))
		shown = numeric.Mul(halves, numeric.FromScaled(5, 1)).Round(0)
	}
	return shown.String() + " " + sizeUnits[unit]
}

func parseSize(text string) (int64, error) {
	s := strings.TrimSpace(text)
	number := strings.TrimRightFunc(s, unicode.IsLetter)
	name := s[len(number):]
	unit := slices.IndexFunc(sizeUnits, func(u string) bool { return strings.EqualFold(u, name) })
	if name == "" || strings.EqualFold(name, "B") {
		unit = 0
	}
	n, err := numeric.Parse(number)
	if err != nil || unit < 0 {
		return 0, lift.Invalid(`invalid size: "%s"`, text)
	}
	size, ok := numeric.Mul(n, numeric.FromInt(1<<(10*unit))).Round(0).Int64At(0)
	if !ok {
		return 0, lift.OutOfRange(types.Int8)
	}
	return size, nil
}
