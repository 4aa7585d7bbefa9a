package codec

import (
	"bytes"
	"strings"

	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func appendRecord(dst []byte, encoded string, style *Style) []byte {
	dst = append(dst, '(')
	for t, v := range record.Fields(encoded) {
		if start := len(dst); !v.Null {
			if dst = AppendText(dst, t, v, style); len(dst) == start || bytes.ContainsAny(dst[start:], `(),"\`+spaces) {
				dst = quoteFrom(dst, start, '"')
			}
		}
		dst = append(dst, ',')
	}
	return append(dst[:len(dst)-min(len(encoded), 1)], ')')
}

func errAnonymousRecord() error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "input of anonymous composite types is not implemented")
}

func parseRecord(t types.Type, s string, style *Style) (string, error) {
	if len(t.Fields()) == 0 && t.Definition() == nil {
		return "", errAnonymousRecord()
	}
	var encoded []byte
	rest, ok := strings.Trim(s, spaces), true
	if len(t.Fields()) == 0 {
		rest, ok = strings.CutPrefix(rest, "(")
	}
	for i, field := range t.Fields() {
		if rest, ok = strings.CutPrefix(rest, string("(,"[min(i, 1)])); !ok {
			break
		}
		text, after := cutField(rest, ",)")
		v := types.Null
		if len(after) < len(rest) {
			var err error
			if v, err = ParseText(field.Type, text, style); err != nil {
				return "", err
			}
		}
		encoded, rest = record.AppendField(encoded, field.Type, v), after
	}
	if !ok || rest != ")" {
		return "", sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed record literal: "%s"`, s)
	}
	return string(encoded), nil
}

// cutField reads up to the first of some ends that is outside quotes.
func cutField(s, ends string) (text, rest string) {
	var field []byte
	for quoted := false; s != "" && (quoted || strings.IndexByte(ends, s[0]) < 0); s = s[1:] {
		switch {
		case s[0] == '\\' && len(s) > 1, quoted && strings.HasPrefix(s, `""`):
			s = s[1:]
			field = append(field, s[0])
		case s[0] == '"':
			quoted = !quoted
		default:
			field = append(field, s[0])
		}
	}
	return string(field), s
}
