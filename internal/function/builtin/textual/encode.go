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

	"github.com/pail/pail/internal/charset"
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
		lift.With1("md5(text) text safe costly", md5Hex),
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
			if charset.IsUnencoded(from) && !isUTF8(to) && !strings.Contains(raw, "\x00") {
				_, err := findEncoding(to)
				return raw, err
			}
			s, err := fromEncoding(raw, from)
			if err != nil || charset.IsUnencoded(to) {
				return raw, err
			}
			return toEncoding(s, to)
		}),
		lift.Try2("length(bytea, name) int4 stable", func(raw, name string) (int64, error) {
			if charset.IsUnencoded(name) && !strings.Contains(raw, "\x00") {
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
		return decodeBase64(text)
	}
	return "", lift.Invalid(`unrecognized encoding: "%s"`, name)
}

// decodeBase64 reads on after padding, as PostgreSQL does. Each later group of four then gives as few bytes as the padded one.
func decodeBase64(text string) (string, error) {
	if raw, err := base64.StdEncoding.DecodeString(text); err == nil {
		return string(raw), nil
	}
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	var raw []byte
	group, symbols, kept := 0, 0, 3
	for _, c := range text {
		digit := strings.IndexRune(alphabet, c)
		switch {
		case digit >= 0:
		case strings.ContainsRune(" \t\n\r", c):
			continue
		case c != '=':
			return "", lift.Invalid(`invalid symbol "%c" found while decoding base64 sequence`, c)
		case kept == 3 && symbols < 2:
			return "", lift.Invalid(`unexpected "=" while decoding base64 sequence`)
		case kept == 3:
			kept = symbols - 1
		}
		if group, symbols = group<<6|max(digit, 0), symbols+1; symbols == 4 {
			raw = append(raw, []byte{byte(group >> 16), byte(group >> 8), byte(group)}[:kept]...)
			group, symbols = 0, 0
		}
	}
	if symbols != 0 {
		return "", lift.Invalid("invalid base64 end sequence")
	}
	return string(raw), nil
}

func isUTF8(name string) bool {
	found, _ := charset.Find(name)
	return found == charset.UTF8
}

func findEncoding(name string) (charset.Charset, error) {
	found, ok := charset.Find(name)
	switch {
	case ok || charset.IsUnencoded(name):
		return found, nil
	case charset.IsMissing(name):
		return found, sqlerr.Unsupported("the encoding %s", name)
	}
	return found, lift.Invalid(`invalid encoding name "%s"`, name)
}

func fromEncoding(raw, name string) (string, error) {
	found, err := findEncoding(name)
	if err == nil {
		raw, err = found.Decode(raw)
	}
	return raw, cmp.Or(err, codec.CheckUTF8(raw))
}

func toEncoding(s, name string) (string, error) {
	found, err := findEncoding(name)
	if err != nil {
		return s, err
	}
	return found.Encode(s)
}
