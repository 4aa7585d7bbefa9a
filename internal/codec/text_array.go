package codec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func appendArray(dst []byte, element types.Type, encoded string, style *Style) []byte {
	var scratch [array.MaxDimensions]array.Dimension
	dimensions, items := array.Open(encoded, scratch[:])
	if len(dimensions) == 0 {
		return append(dst, "{}"...)
	}
	if slices.ContainsFunc(dimensions, func(d array.Dimension) bool { return d.Lower != 1 }) {
		dst = append(AppendBounds(dst, dimensions), '=')
	}
	return appendSubarray(dst, element, dimensions, &items, style)
}

// AppendBounds appends dimensions as [1:2][0:3].
func AppendBounds(dst []byte, dimensions []array.Dimension) []byte {
	for _, d := range dimensions {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Upper())
	}
	return dst
}

func appendSubarray(dst []byte, element types.Type, dimensions []array.Dimension, items *item.Reader, style *Style) []byte {
	if len(dimensions) > 0 {
		for i := range dimensions[0].Length {
			dst = appendSubarray(append(dst, "{,"[min(i, 1)]), element, dimensions[1:], items, style)
		}
		return append(dst, '}')
	}
	v, start := items.Value(), len(dst)
	if v.Null {
		return append(dst, "NULL"...)
	}
	dst = AppendText(dst, element, v, style)
	if text := vector.Borrow(dst[start:]); text == "" || strings.EqualFold(text, "null") || strings.ContainsAny(text, `{},"\`+spaces) {
		return quoteFrom(dst, start, '\\')
	}
	return dst
}

// quoteFrom puts the end of dst in quotes. A quote inside gets beforeQuote in front, and a backslash is doubled.
func quoteFrom(dst []byte, start int, beforeQuote byte) []byte {
	end := len(dst)
	dst = append(dst, '"')
	for _, c := range dst[start:end] {
		switch c {
		case '"':
			dst = append(dst, beforeQuote)
		case '\\':
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(append(dst[:start], dst[end:]...), '"')
}

type arrayParser struct {
	text, rest string
	lengths    []int // for each depth; -1 until a list of that depth has ended
	leafDepth  int
	// items holds the text of the elements, so that the shape is checked before them.
	items []types.Value
}

func parseArray(element types.Type, s string, style *Style) (string, error) {
	p := arrayParser{text: s, rest: s}
	dimensions, err := p.parse()
	for i := 0; i < len(p.items) && err == nil; i++ {
		if !p.items[i].Null {
			p.items[i], err = ParseText(element, p.items[i].String, style)
		}
	}
	if err != nil {
		return "", err
	}
	return array.Array{Dimensions: dimensions, Elements: p.items}.Encode(element), nil
}

func (p *arrayParser) malformed(detail string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed array literal: "%s"`, p.text).WithDetail("%s", detail)
}

func (p *arrayParser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, spaces), token)
	return found
}

func (p *arrayParser) parse() ([]array.Dimension, error) {
	declared, err := p.bounds()
	if err != nil {
		return nil, err
	}
	if !p.accept("{") {
		return nil, p.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err := p.list(1); err != nil {
		return nil, err
	}
	if strings.TrimLeft(p.rest, spaces) != "" {
		return nil, p.malformed("Junk after closing right brace.")
	}
	if declared == nil {
		for _, n := range p.lengths {
			declared = append(declared, array.Dimension{Lower: 1, Length: n})
		}
	}
	if !slices.EqualFunc(declared, p.lengths, func(d array.Dimension, n int) bool { return d.Length == n }) {
		return nil, p.malformed("Specified array dimensions do not match array contents.")
	}
	return declared, array.Check(declared)
}

func (p *arrayParser) bounds() (dimensions []array.Dimension, err error) {
	for p.accept("[") {
		inside, rest, closed := strings.Cut(p.rest, "]")
		first, second, both := strings.Cut(inside, ":")
		if !both {
			first, second = "1", first
		}
		lower, err1 := strconv.ParseInt(first, 10, 32)
		upper, err2 := strconv.ParseInt(second, 10, 32)
		if !closed || err1 != nil || err2 != nil {
			return nil, p.malformed(`"[" must introduce explicitly-specified array dimensions.`)
		}
		if upper < lower {
			return nil, sqlerr.New(sqlerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		p.rest, dimensions = rest, append(dimensions, array.Dimension{Lower: int(lower), Length: int(upper - lower + 1)})
	}
	if dimensions != nil && !p.accept("=") {
		return nil, p.malformed(`Missing "=" after array dimensions.`)
	}
	return dimensions, nil
}

// list reads what follows an opening brace.
func (p *arrayParser) list(depth int) error {
	const ragged = "Multidimensional arrays must have sub-arrays with matching dimensions."
	if depth > array.MaxDimensions {
		return array.Check(make([]array.Dimension, depth))
	}
	if depth > len(p.lengths) {
		p.lengths = append(p.lengths, -1)
	}
	n := 0
	for ; !p.accept("}"); n++ {
		var err error
		switch {
		case n > 0 && !p.accept(","):
			return p.unexpected()
		case p.accept("{"):
			err = p.list(depth + 1)
		default:
			p.leafDepth = min(cmp.Or(p.leafDepth, depth), depth)
			err = p.element()
		}
		if err != nil {
			return err
		}
	}
	if known := p.lengths[depth-1]; known >= 0 && known != n || n == 0 && depth > 1 || p.leafDepth != 0 && p.leafDepth != len(p.lengths) {
		return p.malformed(ragged)
	}
	p.lengths[depth-1] = n
	return nil
}

func (p *arrayParser) unexpected() error {
	if p.rest == "" {
		return p.malformed("Unexpected end of input.")
	}
	return p.malformed("Unexpected array element.")
}

func (p *arrayParser) element() error {
	quoted := p.accept(`"`)
	var text []byte
	kept, literal := 0, quoted // kept leaves out the spaces that end an unquoted element
	for ; p.rest != "" && p.rest[0] != '"' && (quoted || strings.IndexByte("{},", p.rest[0]) < 0); p.rest = p.rest[1:] {
		escaped := p.rest[0] == '\\' && len(p.rest) > 1
		if escaped {
			p.rest, literal = p.rest[1:], true
		}
		if text = append(text, p.rest[0]); quoted || escaped || strings.IndexByte(spaces, p.rest[0]) < 0 {
			kept = len(text)
		}
	}
	if quoted && !p.accept(`"`) || !quoted && kept == 0 {
		return p.unexpected()
	}
	s := string(text[:kept])
	p.items = append(p.items, types.Value{String: s, Null: !literal && strings.EqualFold(s, "null")})
	return nil
}
