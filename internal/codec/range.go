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

// cutRange takes a range off the front of s, with the space around it.
func cutRange(s string) (r rangeText, rest string, ok bool) {
	s = strings.TrimLeft(s, spaces)
	if len(s) >= len(emptyRange) && strings.EqualFold(s[:len(emptyRange)], emptyRange) {
		return rangeText{flags: emptyFlag}, strings.TrimLeft(s[len(emptyRange):], spaces), true
	}
	for _, part := range [...]struct {
		before string
		bound  *types.Value
	}{{"[(", &r.lower}, {",", &r.upper}} {
		if s == "" || strings.IndexByte(part.before, s[0]) < 0 {
			return r, s, false
		}
		r.flags |= byte(ranges.LowerInclusive * vector.Bit(s[0] == '['))
		text, after := cutField(s[1:], ",)]")
		*part.bound, s = types.Value{String: text, Null: len(after) == len(s)-1}, after
	}
	if s == "" || s[0] == ',' {
		return r, s, false
	}
	r.flags |= byte(ranges.UpperInclusive * vector.Bit(s[0] == ']'))
	return r, strings.TrimLeft(s[1:], spaces), true
}

// cutMultirange returns all the ranges of s.
func cutMultirange(s string) (list []rangeText, ok bool) {
	s, ok = strings.CutPrefix(strings.Trim(s, spaces), "{")
	if strings.TrimLeft(s, spaces) == "}" {
		return nil, ok
	}
	for ok {
		var r rangeText
		r, s, ok = cutRange(s)
		if list = append(list, r); !ok || s == "}" {
			return list, ok
		}
		s, ok = strings.CutPrefix(s, ",")
	}
	return nil, false
}

func parseRanges(t types.Type, s string, style *Style) (_ string, err error) {
	var list []rangeText
	if t.IsMultirange() {
		var ok bool
		if list, ok = cutMultirange(s); !ok {
			return "", sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed multirange literal: "%s"`, s)
		}
	} else if r, rest, ok := cutRange(s); ok && rest == "" {
		list = []rangeText{r}
	} else {
		return "", sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed range literal: "%s"`, s)
	}
	var all ranges.Set
	for _, r := range list {
		if r.flags == emptyFlag {
			continue
		}
		for _, bound := range [...]*types.Value{&r.lower, &r.upper} {
			if bound.Null {
				continue
			}
			if *bound, err = ParseText(t.Subtype(), bound.String, style); err != nil {
				return "", err
			}
		}
		set, err := ranges.New(t.Subtype(), r.lower, r.upper, r.flags)
		if err != nil {
			return "", err
		}
		all = append(all, set...)
	}
	return string(ranges.Normalize(all).Append(nil, t.Subtype())), nil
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
