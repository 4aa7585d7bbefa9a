package textual

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
)

func encodings() lift.Set {
	digest := func(name string, newHash func() hash.Hash) *function.Function {
		return lift.Pure1(name+"(bytea) bytea", func(s string) string {
			h := newHash()
			h.Write([]byte(s))
			return string(h.Sum(nil))
		})
	}
	md5Hex := func(c *lift.Call, s string) (string, error) {
		c.Buffer = append(c.Buffer, s...)
		sum := md5.Sum(c.Buffer)
		return c.Keep(hex.AppendEncode(c.Buffer[:0], sum[:])), nil
	}
	return lift.Set{
		lift.With1("md5(text) text safe", md5Hex),
		lift.With1("md5(bytea) text safe", md5Hex),
		digest("sha224", sha256.New224),
		digest("sha256", sha256.New),
		digest("sha384", sha512.New384),
		digest("sha512", sha512.New),
		lift.Try2("encode(bytea, text) text", encode),
		lift.Try2("decode(text, text) bytea", decode),
		lift.Try2("convert_from(bytea, name) text stable", fromEncoding),
		lift.Try2("convert_to(text, name) bytea stable", toEncoding),
		lift.Try3("convert(bytea, name, name) bytea stable", func(raw, from, to string) (string, error) {
			if isUnencoded(from) && !isUTF8(to) && !strings.Contains(raw, "\x00") {
				_, err := findEncoding(to)
				return raw, err
			}
			s, err := fromEncoding(raw, from)
			if err != nil || isUnencoded(to) {
				return raw, err
			}
			return toEncoding(s, to)
		}),
		lift.Try2("length(bytea, name) int4 stable", func(raw, name string) (int64, error) {
			if isUnencoded(name) && !strings.Contains(raw, "\x00") {
				return int64(len(raw)), nil
			}
			s, err := fromEncoding(raw, name)
			return characters.length(s), err
		}),
	}
}

func encode(raw, name string) (string, error) {
	switch strings.ToLower(name) {
	case "hex":
		return hex.EncodeToString([]byte(raw)), nil
	case "escape":
		return string(codec.AppendEscapes(nil, raw, 1, 0x7f)), nil
	case "base64":
		const lineBytes = 57
		var text []byte
		for line := range slices.Chunk([]byte(raw), lineBytes) {
			if text = base64.StdEncoding.AppendEncode(text, line); len(line) == lineBytes {
				text = append(text, '\n')
			}
		}
		return string(text), nil
	}
	return "", lift.Invalid(`unrecognized encoding: "%s"`, name)
}

func decode(text, name string) (string, error) {
	switch strings.ToLower(name) {
	case "hex":
		return codec.DecodeHex(text)
	case "escape":
		return codec.DecodeEscapes(text)
	case "base64":
		raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return "", lift.Invalid("invalid base64 sequence")
		}
		return string(raw), nil
	}
	return "", lift.Invalid(`unrecognized encoding: "%s"`, name)
}

var singleByteEncodings = map[string]*charmap.Charmap{
	"latin1": charmap.ISO8859_1, "latin2": charmap.ISO8859_2, "latin3": charmap.ISO8859_3, "latin4": charmap.ISO8859_4,
	"latin5": charmap.ISO8859_9, "latin6": charmap.ISO8859_10, "latin7": charmap.ISO8859_13, "latin8": charmap.ISO8859_14,
	"latin9": charmap.ISO8859_15, "latin10": charmap.ISO8859_16, "iso88591": charmap.ISO8859_1, "iso88592": charmap.ISO8859_2,
	"iso88595": charmap.ISO8859_5, "iso88596": charmap.ISO8859_6, "iso88597": charmap.ISO8859_7, "iso88598": charmap.ISO8859_8,
	"iso885915": charmap.ISO8859_15, "koi8r": charmap.KOI8R, "koi8u": charmap.KOI8U, "win866": charmap.CodePage866,
	"win874": charmap.Windows874, "win1250": charmap.Windows1250, "win1251": charmap.Windows1251, "win1252": charmap.Windows1252,
	"win1253": charmap.Windows1253, "win1254": charmap.Windows1254, "win1255": charmap.Windows1255,
	"win1256": charmap.Windows1256, "win1257": charmap.Windows1257, "win1258": charmap.Windows1258,
}

var encodingSpelling = strings.NewReplacer("-", "", "_", "", " ", "", "windows", "win")

func encodingKey(name string) string { return encodingSpelling.Replace(strings.ToLower(name)) }

func isUTF8(name string) bool { return encodingKey(name) == "utf8" || encodingKey(name) == "unicode" }

// isUnencoded reports SQL_ASCII, in which any byte is a character and nothing is converted.
func isUnencoded(name string) bool { return encodingKey(name) == "sqlascii" }

// findEncoding returns nil for an encoding that needs no conversion.
func findEncoding(name string) (*charmap.Charmap, error) {
	key := encodingKey(name)
	table, ok := singleByteEncodings[key]
	switch {
	case ok || isUTF8(name) || isUnencoded(name):
		return table, nil
	case strings.HasPrefix(key, "euc") || slices.Contains([]string{"sjis", "big5", "gbk", "gb18030", "uhc", "johab"}, key):
		return nil, sqlerr.Unsupported("the encoding %s", name)
	}
	return nil, lift.Invalid(`invalid encoding name "%s"`, name)
}

func fromEncoding(raw, name string) (string, error) {
	table, err := findEncoding(name)
	if table != nil {
		raw, err = table.NewDecoder().String(raw)
	}
	return raw, cmp.Or(err, codec.CheckUTF8(raw))
}

func toEncoding(s, name string) (string, error) {
	table, err := findEncoding(name)
	if table == nil {
		return s, err
	}
	raw, err := table.NewEncoder().String(s)
	if err != nil {
		return "", sqlerr.New(sqlerr.UntranslatableCharacter, `a character has no equivalent in encoding "%s"`, strings.ToUpper(name))
	}
	return raw, nil
}
