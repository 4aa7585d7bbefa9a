package textual

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func substrings() lift.Set {
	return slices.Concat(
		lift.Alias(lift.Kernel("length(text) int4 safe", lengths), "char_length", "character_length"),
		lift.ForTypes("text bytea", func(t types.Type, of func(string) string) lift.Set {
			u := units(t.ID == types.TextID)
			return slices.Concat(
				lift.Alias(lift.Kernel(of("substring(T, int4, int4) T"), u.substrings), "substr"),
				lift.Alias(lift.Kernel(of("substring(T, int4) T safe"), u.substrings), "substr"),
				lift.Set{
					lift.Values(of("overlay(T, T, int4, int4) T"), u.overlay),
					lift.Values(of("overlay(T, T, int4) T"), u.overlay),
					lift.Pure2(of("position(T, T) int4"), u.position),
					lift.Pure1(of("octet_length(T) int4"), octets.length),
					lift.Pure1(of("bit_length(T) int4"), func(s string) int64 { return 8 * int64(len(s)) }),
				})
		}),
		lift.Set{
			lift.Kernel("left(text, int4) text safe", lefts),
			lift.Pure2("right(text, int4) text", func(s string, n int64) string {
				switch {
				case n >= 0:
					n -= characters.length(s)
				case n == math.MinInt32: // PostgreSQL cannot negate it, and so drops nothing
					return s
				}
				return s[characters.offset(s, -n):]
			}),
			lift.Pure2("strpos(text, text) int4", characters.position),
			lift.Pure1("length(bytea) int4", octets.length),
			lift.Pure1("octet_length(bpchar) int4", octets.length),
		},
	)
}

// units says what positions in a string count.
type units bool

const (
	octets     units = false
	characters units = true
)

// isASCII looks at eight bytes at a time.
func isASCII(s string) bool {
	var seen uint64
	for ; len(s) >= 8; s = s[8:] {
		seen |= binary.LittleEndian.Uint64([]byte(s[:8]))
	}
	for i := range len(s) {
		seen |= uint64(s[i])
	}
	return seen&0x8080808080808080 == 0
}

func (u units) length(s string) int64 {
	if u == octets || isASCII(s) {
		return int64(len(s))
	}
	return int64(utf8.RuneCountInString(s))
}

// offset is the number of bytes in the first n units of s.
func (u units) offset(s string, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	if n = max(n, 0); u == octets || isASCII(s[:n]) {
		return int(n)
	}
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func (u units) position(s, part string) int64 {
	at := strings.Index(s, part)
	if at < 0 {
		return 0
	}
	return u.length(s[:at]) + 1
}

func lengths(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		out.Ints[i] = characters.length(args[0].Strings[i])
	}
	return nil
}

func lefts(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		s, n := args[0].Strings[i], args[1].Ints[i]
		if n < 0 {
			n += characters.length(s)
		}
		out.Strings[i] = s[:characters.offset(s, n)]
	}
	return nil
}

var errNegativeLength = sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")

func (u units) substrings(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	texts, starts := args[0].Strings, args[1].Ints
	for _, i := range rows {
		s, skipped := texts[i], starts[i]-1
		s = s[u.offset(s, skipped):]
		if len(args) > 2 {
			length := args[2].Ints[i]
			if length < 0 {
				return errNegativeLength
			}
			s = s[:u.offset(s, length+min(skipped, 0))]
		}
		out.Strings[i] = s
	}
	return nil
}

func (u units) overlay(_ *lift.Call, args []types.Value) (types.Value, error) {
	s, inserted, start := args[0].String, args[1].String, args[2].Int
	length := u.length(inserted)
	if len(args) > 3 {
		length = args[3].Int
	}
	switch {
	case start <= 0:
		return types.Null, errNegativeLength
	case start+length > math.MaxInt32:
		return types.Null, lift.OutOfRange(types.Int4)
	}
	return lift.String(s[:u.offset(s, start-1)] + inserted + s[u.offset(s, start-1+length):]), nil
}
