package textual

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/vector"
)

func edits() lift.Set {
	return slices.Concat(
		lift.Alias(lift.Pure2("starts_with(text, text) bool", strings.HasPrefix), "^@"),
		lift.Set{
			lift.With1("lower(text) text safe", changeCase('A', strings.ToLower)),
			lift.With1("upper(text) text safe", changeCase('a', strings.ToUpper)),
			lift.Pure1("initcap(text) text", capitalize),
			lift.Pure2("btrim(text, text = ' ') text", strings.Trim),
			lift.Pure2("ltrim(text, text = ' ') text", strings.TrimLeft),
			lift.Pure2("rtrim(text, text = ' ') text", strings.TrimRight),
			lift.With3("lpad(text, int4, text = ' ') text", func(c *lift.Call, s string, length int64, fill string) (string, error) {
				return pad(c, "", s, length, fill)
			}),
			lift.With3("rpad(text, int4, text = ' ') text", func(c *lift.Call, s string, length int64, fill string) (string, error) {
				return pad(c, s, "", length, fill)
			}),
			lift.With2("repeat(text, int4) text", repeat),
			lift.With3("replace(text, text, text) text", replace),
			lift.With1("reverse(text) text safe", reverse),
			lift.Pure3("translate(text, text, text) text", translate),
			lift.Try3("split_part(text, text, int4) text", splitPart),
		},
	)
}

// changeCase flips the 26 ASCII letters from first on, and leaves other text to general.
func changeCase(first byte, general func(string) string) func(*lift.Call, string) (string, error) {
	return func(c *lift.Call, s string) (string, error) {
		if !isASCII(s) {
			return general(s), nil
		}
		changed := append(c.Buffer, s...)
		const ones = 0x0101010101010101
		rest := changed
		for ; len(rest) >= 8; rest = rest[8:] {
			// Each sum sets the high bit of the bytes that reach one end of the letters.
			word := binary.LittleEndian.Uint64(rest)
			letters := ((word + ones*uint64(0x80-first)) ^ (word + ones*uint64(0x80-26-first))) & (ones * 0x80)
			binary.LittleEndian.PutUint64(rest, word^letters>>2)
		}
		for i, b := range rest {
			rest[i] = b ^ byte(vector.Bit(b-first < 26))<<5
		}
		return c.Keep(changed), nil
	}
}

func capitalize(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		change := unicode.ToUpper
		if inWord {
			change = unicode.ToLower
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
		return change(r)
	}, s)
}

func reverse(c *lift.Call, s string) (string, error) {
	reversed := append(c.Buffer, s...)
	if isASCII(s) {
		slices.Reverse(reversed)
		return c.Keep(reversed), nil
	}
	for start := 0; start < len(s); {
		_, size := utf8.DecodeRuneInString(s[start:])
		copy(reversed[len(s)-start-size:], s[start:start+size])
		start += size
	}
	return c.Keep(reversed), nil
}

// pad fills the gap between two texts, of which one is empty, up to a length. A longer text is cut to that.
func pad(c *lift.Call, left, right string, length int64, fill string) (string, error) {
	if err := c.Make(length * utf8.UTFMax); err != nil {
		return "", err
	}
	s := cmp.Or(left, right)
	missing, unit := length-characters.length(s), characters.length(fill)
	if missing <= 0 || unit == 0 {
		return s[:characters.offset(s, length)], nil
	}
	padded := append(slices.Grow(c.Buffer, len(s)+int(missing/unit+1)*len(fill)), left...)
	end := len(left) + int(missing/unit)*len(fill) + characters.offset(fill, missing%unit)
	padding := padded[len(left):end]
	for filled := copy(padding, fill); filled < len(padding); {
		filled += copy(padding[filled:], padding[:filled])
	}
	return c.Keep(append(padded[:end], right...)), nil
}

func repeat(c *lift.Call, s string, count int64) (string, error) {
	if err := c.Make(count * int64(len(s))); err != nil {
		return "", err
	}
	return strings.Repeat(s, int(max(count, 0))), nil
}

func replace(c *lift.Call, s, from, to string) (string, error) {
	if from == "" {
		return s, nil
	}
	if len(to) > 2*len(from) {
		if err := c.Make(int64(len(s) + strings.Count(s, from)*(len(to)-len(from)))); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(s, from, to), nil
}

func translate(s, from, to string) string {
	return strings.Map(func(r rune) rune {
		at := strings.IndexRune(from, r)
		if at < 0 {
			return r
		}
		for _, replacement := range to[characters.offset(to, characters.length(from[:at])):] {
			return replacement
		}
		return -1
	}, s)
}

func splitPart(s, delimiter string, n int64) (string, error) {
	switch {
	case n == 0:
		return "", lift.Invalid("field position must not be zero")
	case delimiter == "" && (n == 1 || n == -1):
		return s, nil
	case delimiter == "":
		return "", nil
	case n < 0:
		n += int64(strings.Count(s, delimiter)) + 2
	}
	for part := range strings.SplitSeq(s, delimiter) {
		if n--; n == 0 {
			return part, nil
		}
	}
	return "", nil
}
