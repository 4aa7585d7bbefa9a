package textual

import (
	"strings"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
)

// bitStrings declares the functions of bit strings, which are stored as text of 0s and 1s.
func bitStrings() lift.Set {
	return lift.Set{
		lift.Pure2("||(varbit, varbit) varbit", func(a, b string) string { return a + b }),
		lift.Try2("&(bit, bit) bit", bitwise("AND", func(a, b byte) byte { return a & b })),
		lift.Try2("|(bit, bit) bit", bitwise("OR", func(a, b byte) byte { return a | b })),
		lift.Try2("#(bit, bit) bit", bitwise("XOR", func(a, b byte) byte { return a ^ b })),
		lift.Pure1("~(bit) bit", strings.NewReplacer("0", "1", "1", "0").Replace),
		lift.Pure2("<<(bit, int4) bit", shiftBits),
		lift.Pure2(">>(bit, int4) bit", func(bits string, n int64) string { return shiftBits(bits, -n) }),
		lift.Pure1("length(bit) int4", octets.length),
		lift.Pure1("bit_length(bit) int4", octets.length),
		lift.Pure1("octet_length(bit) int4", func(bits string) int64 { return int64(len(bits)+7) / 8 }),
		lift.Pure1("bit_count(bit) int8", func(bits string) int64 { return int64(strings.Count(bits, "1")) }),
		lift.Kernel("substring(bit, int4, int4) bit", octets.substrings),
		lift.Kernel("substring(bit, int4) bit safe", octets.substrings),
		lift.Values("overlay(bit, bit, int4, int4) bit", octets.overlay),
		lift.Values("overlay(bit, bit, int4) bit", octets.overlay),
		lift.Pure2("position(bit, bit) int4", func(bits, part string) int64 { return min(octets.position(bits, part), int64(len(bits))) }),
		lift.Try2("get_bit(bit, int4) int4", func(bits string, i int64) (int64, error) {
			if err := checkIndex(i, len(bits)); err != nil {
				return 0, err
			}
			return int64(bits[i] & 1), nil
		}),
		lift.Try3("set_bit(bit, int4, int4) bit", func(bits string, i, value int64) (string, error) {
			if err := checkIndex(i, len(bits)); err != nil {
				return "", err
			}
			if value&^1 != 0 {
				return "", lift.Invalid("new bit must be 0 or 1")
			}
			return bits[:i] + "01"[value:value+1] + bits[i+1:], nil
		}),
	}
}

func bitwise(name string, combine func(a, b byte) byte) func(a, b string) (string, error) {
	return func(a, b string) (string, error) {
		if len(a) != len(b) {
			return "", sqlerr.New(sqlerr.StringDataLengthMismatch, "cannot %s bit strings of different sizes", name)
		}
		bits := make([]byte, len(a))
		for i := range bits {
			bits[i] = '0' | combine(a[i], b[i])
		}
		return string(bits), nil
	}
}

// shiftBits shifts left, or right if n is negative, and keeps the length.
func shiftBits(bits string, n int64) string {
	zeros := strings.Repeat("0", int(min(max(n, -n), int64(len(bits)))))
	if n < 0 {
		return zeros + bits[:len(bits)-len(zeros)]
	}
	return bits[len(zeros):] + zeros
}
