package xml

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pail/pail/sources/internal/text"
)

// maxParts bounds the memory of one record's tree.
const maxParts = 1 << 20

// scanner reads the elements of one name, at any depth, and passes over the rest.
type scanner struct {
	tag  string
	json []byte
}

// Scan implements text.Scanner.
func (c *scanner) Scan(s string, final bool, b *text.Batch) {
	// The decoder began at base. It keeps no stack of elements, so a new one may begin anywhere.
	for base, d := 0, newDecoder(s); !b.Full(); {
		from := base + int(d.InputOffset())
		token, err := d.RawToken()
		if start, ok := token.(xml.StartElement); ok && named(start.Name, c.tag) {
			var row element
			if err = row.read(d, start, 0, new(0)); err == nil {
				c.setCells(&row, b)
				b.Add(from, base+int(d.InputOffset()))
			}
		} else if errors.Is(err, io.EOF) {
			return
		}
		if err == nil {
			continue
		}
		at := base + int(d.InputOffset())
		if base = c.nextRow(s, from); !final && (at == len(s) || base == len(s)) {
			return
		}
		b.AddFlawed(text.Record{From: from, To: c.endOfRow(s, from, base), Flaw: text.Garbled, Problem: describe(err), At: min(at, base)})
		base = b.Records[len(b.Records)-1].To
		d = newDecoder(s[base:])
	}
}

func describe(err error) string {
	if errors.Is(err, io.EOF) {
		return "invalid XML: the record is cut short"
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return "invalid XML: " + syntax.Msg
	}
	return "invalid XML: " + err.Error()
}

// nextRow finds the first start tag of a row after from, or the end of the text.
func (c *scanner) nextRow(s string, from int) int {
	for i := from + 1; i < len(s); i++ {
		n := strings.IndexByte(s[i:], '<')
		if n < 0 {
			break
		}
		i += n
		if end := strings.IndexAny(s[i+1:], " \t\r\n/<>"); end > 0 {
			if name := s[i+1 : i+1+end]; name == c.tag || strings.HasSuffix(name, ":"+c.tag) {
				return i
			}
		}
	}
	return len(s)
}

// endOfRow finds the end tag of a malformed row, which comes before limit if it has one.
func (c *scanner) endOfRow(s string, from, limit int) int {
	if n := strings.Index(s[from:limit], "</"+c.tag+">"); n >= 0 {
		return from + n + len("</>") + len(c.tag)
	}
	return limit
}

func (c *scanner) setCells(row *element, b *text.Batch) {
	if len(row.members) == 0 && row.text != "" {
		row.add(valueName, &element{text: row.text})
	}
	for _, m := range row.members {
		field := b.Field(m.name)
		if field < 0 {
			continue
		}
		cell, first := &b.Columns[field][len(b.Records)], m.values[0]
		switch {
		case len(m.values) > 1:
			c.json = m.appendJSON(c.json[:0])
			*cell = text.Cell{Text: b.Arena.CopyBytes(c.json), Kind: text.List}
		case len(first.members) > 0:
			c.json = m.appendJSON(c.json[:0])
			*cell = text.Cell{Text: b.Arena.CopyBytes(c.json), Kind: text.Object}
		case first.text == "":
			*cell = text.Cell{Kind: text.Null}
		default:
			*cell = text.Cell{Text: first.text, Kind: text.Bare}
		}
	}
}

// read reads an element's attributes and content, up to its end tag. parts counts those of the record so far.
func (e *element) read(d *xml.Decoder, start xml.StartElement, depth int, parts *int) error {
	if *parts += 1 + len(start.Attr); *parts > maxParts {
		return fmt.Errorf("a record has more than %d elements and attributes", maxParts)
	}
	if depth > text.MaxDepth {
		return fmt.Errorf("elements are nested more than %d deep", text.MaxDepth)
	}
	var content []byte
	for {
		token, err := d.RawToken()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.CharData:
			content = append(content, t...)
		case xml.StartElement:
			child := &element{}
			if err := child.read(d, t, depth+1, parts); err != nil {
				return err
			}
			e.add(t.Name.Local, child)
		case xml.EndElement:
			if t.Name != start.Name {
				return fmt.Errorf("element <%s> is closed by </%s>", written(start.Name), written(t.Name))
			}
			e.finish(start.Attr, strings.TrimSpace(string(content)))
			return nil
		}
	}
}
