package textual

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func quoting() lift.Set {
	quoteValue := func(c *lift.Call, args []types.Value) (types.Value, error) {
		if args[0].Null {
			return lift.String("NULL"), nil
		}
		return lift.String(quoteLiteral(string(appendCast(nil, c.Args[0], args[0], c.Env.Style)))), nil
	}
	return lift.Set{
		lift.Pure1("quote_ident(text) text", quoteIdentifier),
		lift.Values("quote_literal(text) text", quoteValue),
		lift.Values("quote_literal(anyelement) text stable", quoteValue),
		lift.Values("quote_nullable(text) text nullable", quoteValue),
		lift.Values("quote_nullable(anyelement) text stable nullable", quoteValue),
		lift.Values("format(text) text stable nullable", format),
		lift.Values("format(text, any...) text stable nullable", format),
		lift.Try2("parse_ident(str text, strict bool = true) text[]", parseIdentifiers),
	}
}

func quoteIdentifier(s string) string {
	_, reserved := slices.BinarySearch(keywords, s)
	if s != "" && s[0] > '9' && !reserved && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
		return s
	}
	return `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
}

func quoteLiteral(s string) string {
	s = "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if strings.Contains(s, `\`) {
		return "E" + strings.ReplaceAll(s, `\`, `\\`)
	}
	return s
}

var identifier = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([A-Za-z_[:^ascii:]][\w$[:^ascii:]]*))\s*(\.?)`)

func parseIdentifiers(text string, strict bool) (string, error) {
	var names []types.Value
	for rest := text; ; {
		m := identifier.FindStringSubmatch(rest)
		if m == nil || strict && m[3] == "" && m[0] != rest {
			return "", lift.Invalid(`string is not a valid identifier: "%s"`, text)
		}
		names, rest = append(names, lift.String(strings.ReplaceAll(m[1], `""`, `"`)+strings.Map(lowerASCII, m[2]))), rest[len(m[0]):]
		if m[3] == "" {
			return array.List(names).Encode(types.Text), nil
		}
	}
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// specifier matches what follows a %: a position, flags, a width or its position, and a type.
var specifier = regexp.MustCompile(`^(?:(\d+)\$)?(-*)(?:(\d+)|(\*)(?:(\d+)\$)?)?((?s).?)`)

type formatter struct {
	*lift.Call
	args []types.Value
	last int // the argument used last
}

func format(c *lift.Call, args []types.Value) (types.Value, error) {
	f, text := formatter{Call: c, args: args}, c.Buffer
	for rest := args[0].String; ; {
		plain, after, found := strings.Cut(rest, "%")
		if text = append(text, plain...); !found {
			return types.Value{String: c.Keep(text), Null: args[0].Null}, nil
		}
		if next := f.last + 1; strings.HasPrefix(after, "s") && next < len(args) { // the usual case
			if f.last, rest = next, after[1:]; !args[next].Null {
				text = codec.AppendText(text, c.Args[next], args[next], c.Env.Style)
			}
			continue
		}
		m := specifier.FindStringSubmatch(after)
		field, err := f.field(m)
		if err != nil {
			return types.Null, err
		}
		text, rest = append(text, field...), after[len(m[0]):]
	}
}

// argument returns, as text, the argument at a position or else the next one.
func (f *formatter) argument(position string) (types.Value, error) {
	if f.last++; position != "" {
		f.last, _ = strconv.Atoi(position)
	}
	switch {
	case f.last == 0:
		return types.Null, lift.Invalid("format specifies argument 0, but arguments are numbered from 1")
	case f.last >= len(f.args):
		return types.Null, lift.Invalid("too few arguments for format()")
	case f.args[f.last].Null:
		return types.Null, nil
	}
	return lift.String(codec.Format(f.Args[f.last], f.args[f.last], f.Env.Style)), nil
}

func (f *formatter) width(m []string) (types.Value, error) {
	width := lift.String(cmp.Or(m[3], "0"))
	if m[4] != "" {
		var err error
		if width, err = f.argument(m[5]); err != nil || width.Null {
			return width, err
		}
	}
	return codec.ParseText(types.Int4, width.String, f.Env.Style)
}

func (f *formatter) field(m []string) (string, error) {
	kind := m[6]
	switch {
	case m[0] == "%":
		return "%", nil
	case kind == "":
		return "", lift.Invalid("unterminated format() type specifier")
	case kind != "s" && kind != "I" && kind != "L":
		return "", lift.Invalid(`unrecognized format() type specifier "%s"`, kind)
	}
	width, err1 := f.width(m)
	v, err2 := f.argument(m[1])
	switch err := cmp.Or(err1, err2); {
	case err != nil:
		return "", err
	case kind == "I" && v.Null:
		return "", sqlerr.New(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case kind == "I":
		v.String = quoteIdentifier(v.String)
	case kind == "L" && v.Null:
		v.String = "NULL"
	case kind == "L":
		v.String = quoteLiteral(v.String)
	}
	padding, err := repeat(f.Call, " ", max(width.Int, -width.Int)-characters.length(v.String))
	if m[2] != "" || width.Int < 0 {
		return v.String + padding, err
	}
	return padding + v.String, err
}
