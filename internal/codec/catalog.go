package codec

import (
	"math"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/types"
)

// Objects gives the reg* types their text. Several workers may call it at once.
type Objects interface {
	// ObjectName is empty if there is no such object of the kind that t stands for.
	ObjectName(t types.Type, oid uint32) string
	// FindObject reads a name as SQL writes it.
	FindObject(t types.Type, name string) (uint32, error)
}

const noObject = "-"

func appendObject(dst []byte, t types.Type, oid int64, style *Style) []byte {
	if oid == 0 {
		return append(dst, noObject...)
	}
	if name := style.objects().ObjectName(t, uint32(oid)); name != "" {
		return append(dst, name...)
	}
	return strconv.AppendInt(dst, oid, 10)
}

func parseObject(t types.Type, s string, style *Style) (int64, error) {
	switch {
	case s == noObject:
		return 0, nil
	case s != "" && strings.Trim(s, "0123456789") == "":
		return parseOID(s)
	}
	oid, err := style.objects().FindObject(t, s)
	return int64(oid), err
}

func (s *Style) objects() Objects {
	if s.Objects == nil {
		return BuiltinObjects{}
	}
	return s.Objects
}

// BuiltinObjects knows the objects that need no catalog: the types.
type BuiltinObjects struct{}

// ObjectName implements Objects.
func (BuiltinObjects) ObjectName(t types.Type, oid uint32) string {
	if named, ok := types.ByOID(oid); ok && t == types.Regtype {
		return named.String()
	}
	return ""
}

// FindObject implements Objects.
func (BuiltinObjects) FindObject(t types.Type, name string) (uint32, error) {
	if t != types.Regtype {
		return 0, invalidSyntax(t, name)
	}
	named, err := types.Parse(name)
	return named.OID(), err
}

// Char returns the "char" of a byte. It is stored as its text: empty for 0, and an escape beyond ASCII.
func Char(b byte) string {
	switch {
	case b == 0:
		return ""
	case b > 0x7f:
		return string(AppendEscapes(nil, string([]byte{b}), 0, 0))
	}
	return string(rune(b))
}

// CharByte returns the byte that a text stands for as a "char".
func CharByte(s string) byte {
	if raw, err := DecodeEscapes(s); err == nil && len(s) == len(`\000`) && len(raw) == 1 {
		return raw[0]
	}
	return (s + "\x00")[0]
}

// Vector returns the int2vector or oidvector of some numbers.
func Vector(elements []types.Value) string {
	return array.Array{Dimensions: []array.Dimension{{Length: len(elements)}}, Elements: elements}.Encode(types.OID)
}

func appendVector(dst []byte, encoded string) []byte {
	for i, v := range array.Decode(encoded).Elements {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = strconv.AppendInt(dst, v.Int, 10)
	}
	return dst
}

func parseOID(s string) (int64, error) {
	n, rest, err := cutInteger(types.OID, s)
	if err == nil && strings.Trim(rest, spaces) != "" {
		return 0, invalidSyntax(types.OID, s)
	}
	return n, err
}

// cutInteger reads the int2 or the oid that s begins with, as C's strtol does for PostgreSQL. So an oid is hexadecimal
// after 0x and octal after 0, and a negative one wraps around.
func cutInteger(t types.Type, s string) (n int64, rest string, _ error) {
	rest, negative := strings.CutPrefix(strings.TrimLeft(s, spaces), "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	base, digits := 10, "0123456789"
	switch {
	case t.ID != types.OIDID:
	case strings.HasPrefix(rest, "0x"), strings.HasPrefix(rest, "0X"):
		base, digits, rest = 16, "0123456789abcdefABCDEF", rest[2:]
	case strings.HasPrefix(rest, "0"):
		base, digits = 8, "01234567"
	}
	after := strings.TrimLeft(rest, digits)
	if after == rest {
		return 0, "", invalidSyntax(t, s)
	}
	n, err := strconv.ParseInt(rest[:len(rest)-len(after)], base, 64)
	if negative {
		n = -n
	}
	if t.ID == types.OIDID && math.MinInt32 <= n && n < 0 {
		n = int64(uint32(n))
	}
	if least, greatest := t.IntegerRange(); err != nil || n < least || n > greatest {
		return 0, "", integerOutOfRange(t, s)
	}
	return n, after, nil
}

// parseVector quotes, in an error, all the text from the bad number on. Only an int2vector needs spaces between numbers.
func parseVector(element types.Type, s string) (string, error) {
	var elements []types.Value
	for s = strings.TrimLeft(s, spaces); s != ""; s = strings.TrimLeft(s, spaces) {
		n, rest, err := cutInteger(element, s)
		if err != nil {
			return "", err
		}
		if element.ID != types.OIDID && rest != "" && rest[0] != ' ' {
			return "", invalidSyntax(element, s)
		}
		elements, s = append(elements, types.Value{Int: n}), rest
	}
	return Vector(elements), nil
}
