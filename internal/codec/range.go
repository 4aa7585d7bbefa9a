package codec

import (
	"bytes"
	"strings"

	"github.com/pail/pail/internal/codec/ranges"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const emptyRange = "empty"

// The other flags of a range's binary form.
const emptyFlag, noLowerFlag, noUpperFlag = 0x01, 0x08, 0x10

func appendRanges(dst []byte, t types.Type, encoded string, style *Style) []byte {
	set := ranges.Decode(encoded, nil)
	switch {
	case t.IsMultirange():
		dst = append(dst, '{')
		for i, r := range set {
			dst = appendRange(append(dst, ","[:min(i, 1)]...), t.Subtype(), r, style)
		}
		return append(dst, '}')
	case len(set) == 0:
		return append(dst, emptyRange...)
	}
	return appendRange(dst, t.Subtype(), set[0], style)
}

func appendRange(dst []byte, subtype types.Type, r ranges.Range, style *Style) []byte {
	appendBound := func(dst []byte, v types.Value) []byte {
		start := len(dst)
		if v.Null {
			return dst
		}
		if dst = AppendText(dst, subtype, v, style); bytes.ContainsAny(dst[start:], ", ") {
			return quoteFrom(dst, start, '"')
		}
		return dst
	}
	dst = appendBound(append(dst, "(["[vector.Bit(r.Lower.Inclusive)]), r.Lower.Value)
	return append(appendBound(append(dst, ','), r.Upper.Value), ")]"[vector.Bit(r.Upper.Inclusive)])
}

// rangeText is a range whose bounds are not read yet.
type rangeText struct {
	lower, upper types.Value
	flags        byte
}

const unexpectedEnd = "Unexpected end of input."

func hasEmptyPrefix(s string) bool {
	return len(s) >= len(emptyRange) && strings.EqualFold(s[:len(emptyRange)], emptyRange)
}

// splitRange finds the bounds of a range, or else says what is wrong with it.
func splitRange(s string) (r rangeText, fault string) {
	s = strings.TrimLeft(s, spaces)
	if hasEmptyPrefix(s) {
		if strings.TrimLeft(s[len(emptyRange):], spaces) != "" {
			return r, `Junk after "empty" key word.`
		}
		return rangeText{flags: emptyFlag}, ""
	}
	for _, part := range [...]struct {
		before, missing string
		bound           *types.Value
	}{{"[(", "Missing left parenthesis or bracket.", &r.lower}, {",", "Missing comma after lower bound.", &r.upper}} {
		if s == "" || strings.IndexByte(part.before, s[0]) < 0 {
			return r, part.missing
		}
		r.flags |= byte(ranges.LowerInclusive * vector.Bit(s[0] == '['))
		text, after := cutField(s[1:], ",)]")
		if after == "" {
			return r, unexpectedEnd
		}
		*part.bound, s = types.Value{String: text, Null: len(after) == len(s)-1}, after
	}
	switch {
	case s[0] == ',':
		return r, "Too many commas."
	case strings.TrimLeft(s[1:], spaces) != "":
		return r, "Junk after right parenthesis or bracket."
	}
	r.flags |= byte(ranges.UpperInclusive * vector.Bit(s[0] == ']'))
	return r, ""
}

func malformedRange(kind, s, fault string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed %s literal: "%s"`, kind, s).WithDetail("%s", fault)
}

func parseRange(subtype types.Type, s string, style *Style) (_ ranges.Set, err error) {
	r, fault := splitRange(s)
	if fault != "" {
		return nil, malformedRange("range", s, fault)
	}
	if r.flags == emptyFlag {
		return nil, nil
	}
	for _, bound := range [...]*types.Value{&r.lower, &r.upper} {
		if bound.Null {
			continue
		}
		if *bound, err = ParseText(subtype, bound.String, style); err != nil {
			return nil, err
		}
	}
	return ranges.New(subtype, r.lower, r.upper, r.flags)
}

// cutRange takes one of a multirange's ranges off the front of s, or else says what is wrong.
func cutRange(s string) (text, rest, fault string) {
	switch {
	case s == "":
		return "", "", unexpectedEnd
	case hasEmptyPrefix(s):
		return emptyRange, s[len(emptyRange):], ""
	case s[0] != '[' && s[0] != '(':
		return "", "", "Expected range start."
	}
	if _, rest = cutField(s, ")]"); rest == "" {
		return "", "", unexpectedEnd
	}
	return s[:len(s)-len(rest)+1], rest[1:], ""
}

// parseMultirange reads each range before it looks at what follows, so that the first fault is the one reported.
func parseMultirange(subtype types.Type, s string, style *Style) (all ranges.Set, _ error) {
	malformed := func(fault string) (ranges.Set, error) { return nil, malformedRange("multirange", s, fault) }
	rest, ok := strings.CutPrefix(strings.Trim(s, spaces), "{")
	if !ok {
		return malformed("Missing left brace.")
	}
	rest = strings.TrimLeft(rest, spaces)
	for more := !strings.HasPrefix(rest, "}"); more; {
		text, after, fault := cutRange(strings.TrimLeft(rest, spaces))
		if fault != "" {
			return malformed(fault)
		}
		set, err := parseRange(subtype, text, style)
		if err != nil {
			return nil, err
		}
		all = append(all, set...)
		rest, more = strings.CutPrefix(strings.TrimLeft(after, spaces), ",")
	}
	switch {
	case rest == "":
		return malformed(unexpectedEnd)
	case rest[0] != '}':
		return malformed("Expected comma or end of multirange.")
	case rest != "}":
		return malformed("Junk after closing right brace.")
	}
	return ranges.Normalize(all), nil
}

func parseRanges(t types.Type, s string, style *Style) (string, error) {
	parse := parseRange
	if t.IsMultirange() {
		parse = parseMultirange
	}
	set, err := parse(t.Subtype(), s, style)
	return string(set.Append(nil, t.Subtype())), err
}

// appendRangesKey orders by lower bound and then by upper bound, and puts what is empty first.
func appendRangesKey(dst []byte, subtype types.Type, encoded string) []byte {
	var scratch [1]ranges.Range
	for _, r := range ranges.Decode(encoded, scratch[:]) {
		dst = append(dst, valuePart)
		for _, bound := range [...]ranges.Bound{r.Lower, r.Upper} {
			if !bound.Value.Null {
				dst = AppendKey(append(dst, 1), subtype, bound.Value)
			}
			dst = append(dst, byte(1+bound.Side()))
		}
	}
	return append(dst, endOfParts)
}

func appendBinaryRanges(dst []byte, t types.Type, encoded string) []byte {
	set, subtype := ranges.Decode(encoded, nil), t.Subtype()
	if t.IsMultirange() {
		dst = appendInteger(dst, int64(len(set)), 4)
		for i := range set {
			dst = appendSized(dst, types.RangeOf(subtype), types.Value{String: string(set[i:i+1].Append(nil, subtype))})
		}
		return dst
	}
	if len(set) == 0 {
		return append(dst, emptyFlag)
	}
	lower, upper := set[0].Lower.Value, set[0].Upper.Value
	dst = append(dst, set[0].Flags()|byte(noLowerFlag*vector.Bit(lower.Null)|noUpperFlag*vector.Bit(upper.Null)))
	for _, v := range [...]types.Value{lower, upper} {
		if !v.Null {
			dst = appendSized(dst, subtype, v)
		}
	}
	return dst
}

func (r *binaryReader) ranges(t types.Type) (string, error) {
	read := r.oneRange
	if t.IsMultirange() {
		read = r.multirange
	}
	set, err := read(t.Subtype())
	return string(set.Append(nil, t.Subtype())), err
}

func (r *binaryReader) multirange(subtype types.Type) (all ranges.Set, _ error) {
	for n := r.integer(4); n > 0 && !r.short; n-- {
		v, err := ParseBinary(types.RangeOf(subtype), r.take(int(r.integer(4))))
		if err != nil {
			return nil, err
		}
		all = append(all, ranges.Decode(v.String, nil)...)
	}
	return ranges.Normalize(all), nil
}

func (r *binaryReader) oneRange(subtype types.Type) (_ ranges.Set, err error) {
	flags, bounds := byte(r.integer(1)), [2]types.Value{types.Null, types.Null}
	if flags&emptyFlag != 0 {
		return nil, nil
	}
	for i, absent := range [...]byte{noLowerFlag, noUpperFlag} {
		if flags&absent != 0 {
			continue
		}
		if bounds[i], err = ParseBinary(subtype, r.take(int(r.integer(4)))); err != nil {
			return nil, err
		}
	}
	return ranges.New(subtype, bounds[0], bounds[1], flags)
}
