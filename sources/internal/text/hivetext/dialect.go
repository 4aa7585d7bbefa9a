package hivetext

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/hivetype"
	"github.com/pail/pail/sources/internal/text"
)

const (
	// defaultDelimiters are Hive's for each level: the control characters that are least likely in text.
	defaultDelimiters = "\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1c\x1d\x1e\x1f"
	// columnLevel is that of the parts of a column. Level 0 separates the columns themselves.
	columnLevel = 1
)

// dialect is what a table's options say of its files.
type dialect struct {
	delimiters []byte
	// escape counts only if escaped is set.
	escape                   byte
	escaped                  bool
	null, encoding           string
	headerLines, footerLines int
}

func newDialect() *dialect { return &dialect{delimiters: []byte(defaultDelimiters), null: `\N`} }

// set checks an option's value, and takes it.
func (d *dialect) set(option statement.Option) (err error) {
	switch option.Name {
	case "delimiter":
		d.delimiters[0], err = oneByte(option)
	case "collection_delimiter":
		d.delimiters[1], err = oneByte(option)
	case "map_key_delimiter":
		d.delimiters[2], err = oneByte(option)
	case "escape":
		if d.escaped = option.Value != ""; d.escaped {
			d.escape, err = oneByte(option)
		}
	case "null":
		d.null = option.Value
	case "header_lines":
		d.headerLines, err = lineCount(option)
	case "footer_lines":
		d.footerLines, err = lineCount(option)
	case "encoding":
		d.encoding, err = option.Value, new(text.Options).Set(option)
	}
	return err
}

// oneByte reads a byte as it is, or spelled as in Hive's own declarations: '\t' or '\001'.
func oneByte(option statement.Option) (byte, error) {
	if len(option.Value) == 1 {
		return option.Value[0], nil
	}
	c, _, rest, err := strconv.UnquoteChar(option.Value, 0)
	if err != nil || rest != "" || c > 0xff {
		return 0, format.Invalid(option, `one byte, such as ',', '\t' or '\001'`)
	}
	return byte(c), nil
}

func lineCount(option statement.Option) (int, error) {
	n, err := strconv.ParseUint(option.Value, 10, 31)
	if err != nil {
		return 0, format.Invalid(option, "a number of lines")
	}
	return int(n), nil
}

// checkEncoding refuses a byte that would be gone once the text is UTF-8.
func (d *dialect) checkEncoding() error {
	beyondASCII := d.escape >= utf8.RuneSelf || slices.Max(d.delimiters) >= utf8.RuneSelf
	if set, known := charset.Find(d.encoding); known && set.Converts() && beyondASCII {
		return sqlerr.Unsupported("a delimiter beyond ASCII in the encoding %s", d.encoding)
	}
	return nil
}

// checkType refuses a type whose values, at some level, the format has no way to spell.
func (d *dialect) checkType(t hivetype.Type, level int) error {
	switch t.Kind {
	case hivetype.Variant, hivetype.YearMonthInterval, hivetype.DayTimeInterval:
		return sqlerr.Unsupported("the type %s in the format %s", t, name)
	case hivetype.Map:
		if level++; !t.Children[0].IsScalar() {
			return sqlerr.Unsupported("the type %s in the format %s", t, name)
		}
	}
	if !t.IsScalar() && level >= len(d.delimiters) {
		return sqlerr.Unsupported("more than %d levels of nesting in the format %s", len(d.delimiters), name)
	}
	for _, child := range t.Children {
		if err := d.checkType(child, level+1); err != nil {
			return err
		}
	}
	return nil
}

// syntax implements text.Syntax. Only the end of the header lines is left to find.
func (d *dialect) syntax(sample text.Sample) (text.Dialect, error) {
	start := 0
	for line := 0; line < d.headerLines && (start < len(sample.Text) || !sample.Whole); line++ {
		if _, start = lineAt(sample.Text, start, sample.Whole); start == unfinished {
			return text.Dialect{}, text.ErrShortSample
		}
	}
	return text.Dialect{Start: start, Opening: "\n", NewScanner: func() text.Scanner { return scanner{d} }}, nil
}

// cut is strings.Cut at the first delimiter of a level that is not escaped.
func (d *dialect) cut(s string, level int) (before, after string, found bool) {
	delimiter := d.delimiters[level]
	if !d.escaped {
		if i := strings.IndexByte(s, delimiter); i >= 0 {
			return s[:i], s[i+1:], true
		}
		return s, "", false
	}
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case delimiter:
			return s[:i], s[i+1:], true
		case d.escape:
			i++
		}
	}
	return s, "", false
}

// appendUnescaped keeps the byte after each escape, save that n and r stand for the line ends.
func (d *dialect) appendUnescaped(dst []byte, s string) []byte {
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == d.escape && i+1 < len(s) {
			i++
			switch c = s[i]; c {
			case 'n':
				c = '\n'
			case 'r':
				c = '\r'
			}
		}
		dst = append(dst, c)
	}
	return dst
}
