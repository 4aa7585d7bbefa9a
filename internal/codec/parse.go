package codec

import (
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsonpath"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

const spaces = " \t\n\r\v\f"

// ParseText reads a value's text form, and applies t's modifier as an
// assignment would. The result's string may be part of s.
func ParseText(t types.Type, s string, style *Style) (types.Value, error) {
	v, err := parseText(t, s, style)
	if err != nil || t.ID == types.ArrayID {
		return v, err
	}
	return Fit(t, v, false)
}

func parseText(t types.Type, s string, style *Style) (v types.Value, err error) {
	switch {
	case t.NamesObject():
		v.Int, err = parseObject(t, s, style)
		return v, err
	case t.IsVector():
		v.String, err = parseVector(t.Element(), s)
		return v, err
	case t.HasRanges():
		v.String, err = parseRanges(t, s, style)
		return v, err
	}
	switch t.ID {
	case types.CharID:
		v.String = Char(CharByte(s))
	case types.OIDID, types.XIDID:
		v.Int, err = parseOID(s)
	case types.BoolID:
		v.Bool, err = parseBool(s)
	case types.Int2ID, types.Int4ID, types.Int8ID:
		v.Int, err = parseInteger(t, s)
	case types.Float4ID, types.Float8ID:
		v.Float, err = parseFloat(t, s)
	case types.NumericID:
		v.Numeric, err = numeric.Parse(s)
	case types.NameID:
		v.String = CutName(s)
	case types.ByteaID:
		v.String, err = parseBytea(s)
	case types.UUIDID:
		v.String, err = parseUUID(s)
	case types.DateID:
		v.Int, err = style.parser().Date(s)
	case types.TimeID:
		v.Int, err = style.parser().Time(s)
	case types.TimetzID:
		v.Int, err = style.parser().ZonedTime(s)
	case types.BitID, types.VarbitID:
		v.String, err = parseBits(s)
	case types.TimestampID:
		v.Int, err = style.parser().Timestamp(s)
	case types.TimestamptzID:
		v.Int, err = style.parser().Timestamptz(s)
	case types.IntervalID:
		v.Interval, err = datetime.ParseInterval(s, t.Modifier(), style.IntervalStyle)
	case types.JSONID:
		v.String, err = s, jsontext.Validate(s)
	case types.JSONBID:
		var document jsonb.Value
		document, err = jsonb.Parse(s)
		v.String = string(document)
	case types.JSONPathID:
		var path jsonpath.Path
		if path, err = jsonpath.Parse(s); err == nil {
			v.String = path.String()
		}
	case types.ArrayID:
		v.String, err = parseArray(t.Element(), s, style)
	case types.RecordID:
		v.String, err = parseRecord(t, s, style)
	case types.EnumID:
		v.Int, err = parseLabel(t, s)
	case types.InetID, types.CidrID:
		v.String, err = parseNetwork(t, s)
	case types.VoidID:
	default:
		v.String = s
	}
	return v, err
}

func invalidSyntax(t types.Type, s string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, t, s)
}

func parseLabel(t types.Type, s string) (int64, error) {
	place, ok := t.PlaceOf(s)
	if !ok {
		return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, t, s)
	}
	return place, nil
}

func parseBool(s string) (bool, error) {
	word := strings.ToLower(strings.Trim(s, spaces))
	switch {
	case word == "":
	case word == "1" || word == "on" || strings.HasPrefix("true", word) || strings.HasPrefix("yes", word):
		return true, nil
	case word == "0" || word == "of" || word == "off" || strings.HasPrefix("false", word) || strings.HasPrefix("no", word):
		return false, nil
	}
	return false, invalidSyntax(types.Bool, s)
}

func parseInteger(t types.Type, s string) (int64, error) {
	text := strings.Trim(s, spaces)
	n, err := strconv.ParseInt(text, 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		n, err = parseFancyInteger(text)
	}
	if errors.Is(err, strconv.ErrSyntax) && !overflowsEarly(t, text) {
		return 0, invalidSyntax(t, s)
	}
	if least, greatest := t.IntegerRange(); err != nil || n < least || n > greatest {
		return 0, integerOutOfRange(t, s)
	}
	return n, nil
}

func integerOutOfRange(t types.Type, s string) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, s, t)
}

// overflowsEarly reports digits that are too many for t before a character that is no digit, which PostgreSQL never reaches.
func overflowsEarly(t types.Type, text string) bool {
	unsigned := strings.TrimLeft(text, "+-")
	digits := unsigned[:len(unsigned)-len(strings.TrimLeft(unsigned, "0123456789"))]
	_, greatest := t.IntegerRange()
	n, _ := strconv.ParseUint(digits, 10, 64)
	return n/10 > uint64(greatest)/10
}

// parseFancyInteger reads underscores and the prefixes 0x, 0o and 0b, as Go does but for a plain leading 0.
func parseFancyInteger(s string) (int64, error) {
	n, err := strconv.ParseInt(s, 0, 64)
	if unsigned := strings.TrimLeft(s, "+-"); len(unsigned) > 1 && unsigned[0] == '0' && strings.IndexByte("xXoObB", unsigned[1]) < 0 {
		if strings.Contains(s, "__") || strings.HasSuffix(s, "_") {
			return 0, strconv.ErrSyntax
		}
		return strconv.ParseInt(strings.ReplaceAll(s, "_", ""), 10, 64)
	}
	return n, err
}

func parseUUID(s string) (string, error) {
	raw, err := decodeUUID(s)
	return string(raw[:]), err
}

// decodeUUID takes a hyphen after any four digits but the last.
func decodeUUID(s string) (raw [16]byte, _ error) {
	rest := s
	if len(s) > 2 && s[0] == '{' && s[len(s)-1] == '}' {
		rest = s[1 : len(s)-1]
	}
	var digits [2 * len(raw)]byte
	n := 0
	for ; n < len(digits) && len(rest) >= 4; n += 4 {
		copy(digits[n:n+4], rest[:4])
		if rest = rest[4:]; len(rest) > 1 && rest[0] == '-' {
			rest = rest[1:]
		}
	}
	if _, err := hex.Decode(raw[:], digits[:]); err != nil || n < len(digits) || rest != "" {
		return raw, invalidSyntax(types.UUID, s)
	}
	return raw, nil
}

func parseBytea(s string) (string, error) {
	if digits, ok := strings.CutPrefix(s, `\x`); ok {
		return DecodeHex(digits)
	}
	return DecodeEscapes(s)
}

// DecodeHex reads pairs of hexadecimal digits, with any space between them.
func DecodeHex(s string) (string, error) {
	var raw []byte
	for word := range strings.FieldsSeq(s) {
		var err error
		raw, err = hex.AppendDecode(raw, []byte(word))
		if bad, ok := errors.AsType[hex.InvalidByteError](err); ok {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, rune(bad))
		} else if err != nil {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
		}
	}
	return string(raw), nil
}

// DecodeEscapes reads bytea's escape format.
func DecodeEscapes(s string) (string, error) {
	var raw []byte
	for {
		plain, rest, found := strings.Cut(s, `\`)
		if raw = append(raw, plain...); !found {
			return string(raw), nil
		}
		if strings.HasPrefix(rest, `\`) {
			raw, s = append(raw, '\\'), rest[1:]
			continue
		}
		b, err := strconv.ParseUint(rest[:min(3, len(rest))], 8, 8)
		if err != nil || len(rest) < 3 {
			return "", sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		raw, s = append(raw, byte(b)), rest[3:]
	}
}

// CheckUTF8 rejects bytes that are not text.
func CheckUTF8(s string) error {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, s[0])
		}
		s = s[size:]
	}
}
