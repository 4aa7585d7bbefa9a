package text

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

// encodingNamed takes the web's names and PostgreSQL's. It returns nil for any other.
func encodingNamed(name string) encoding.Encoding {
	name = strings.ToLower(name)
	if number, ok := strings.CutPrefix(name, "win"); ok && !strings.HasPrefix(number, "dows") {
		name = "windows-" + number
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "_", "-"), strings.ReplaceAll(name, "-", ""), strings.Replace(name, "utf", "utf-", 1)} {
		if found, err := htmlindex.Get(spelling); err == nil && found != encoding.Replacement {
			return found
		}
	}
	return nil
}

var xmlDeclaration = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)["']`)

// markedEncoding goes by a byte order mark, and is nil if there is none.
func markedEncoding(head []byte) encoding.Encoding {
	switch begins := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }; {
	case begins(byteOrderMark):
		return unicode.UTF8
	case begins("\xff\xfe\x00\x00"), begins("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case begins("\xff\xfe"), begins("\xfe\xff"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return nil
}

// apparentEncoding goes by UTF-16's zero bytes or XML's declaration, and is nil if there are none.
func apparentEncoding(head []byte) encoding.Encoding {
	switch {
	case len(head) < 4:
	case head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	// A declaration that can be read as ASCII is wrong if it says UTF-16.
	if m := xmlDeclaration.FindSubmatch(head); m != nil && !bytes.HasPrefix(bytes.ToLower(m[1]), []byte("utf")) {
		return encodingNamed(string(m[1]))
	}
	return nil
}

// census counts the bytes that tell whether a text is UTF-8.
type census struct {
	// valid counts characters beyond ASCII, and invalid the bytes that are none.
	valid, invalid int64
	// crowded counts the invalid bytes that follow two others beyond ASCII.
	crowded int64
	zero    bool
}

func (c *census) count(s string) {
	c.zero = c.zero || strings.IndexByte(s, 0) >= 0
	for i := 0; i < len(s); {
		const stride = 4 * WordSize
		if i+stride <= len(s) && (Word(s, i)|Word(s, i+8)|Word(s, i+16)|Word(s, i+24))&highs == 0 {
			i += stride
			continue
		}
		for end := min(i+stride, len(s)); i < end; {
			r, size := utf8.DecodeRuneInString(s[i:])
			if size > 1 {
				c.valid++
			} else if r == utf8.RuneError {
				if c.invalid++; i >= 2 && s[i-1]&s[i-2] >= utf8.RuneSelf {
					c.crowded++
				}
			}
			i += size
		}
	}
}

// countRecords leaves out what lies between records, since whether a block has that depends on where it was cut.
func (c *census) countRecords(text string, records []Record) {
	var all census
	if all.count(text[records[0].From:records[len(records)-1].To]); all != (census{}) {
		for _, r := range records {
			c.count(text[r.From:r.To])
		}
	}
}

func (c *census) add(other census) {
	c.valid, c.invalid, c.crowded, c.zero = c.valid+other.valid, c.invalid+other.invalid, c.crowded+other.crowded, c.zero || other.zero
}

// western reports whether the text looks like Windows-1252, whose accents stand alone among ASCII.
// Damaged UTF-8 has valid characters too, and other scripts have long runs of high bytes.
func (c *census) western() bool { return c.invalid > 10*c.valid && c.crowded*8 <= c.invalid }

func (c *census) clean() bool { return c.invalid == 0 && !c.zero }
