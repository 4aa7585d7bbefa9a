package json

import (
	"fmt"
	"strings"

	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/text"
)

// scanner checks the syntax of whole records, and keeps the values of the wanted keys.
type scanner struct {
	// opening is where to go on after a malformed record.
	opening string
	inArray bool
	// leads are those of the last record's members. The next record usually has the same.
	leads []lead
	lexer
}

// lead is all the text between two values of an object, which names the second's field.
type lead struct {
	text  []byte
	field int
}

// Scan implements text.Scanner.
func (c *scanner) Scan(s string, final bool, b *text.Batch) {
	for i := 0; !b.Full(); {
		for i < len(s) && c.separates(s[i]) {
			i++
		}
		if i == len(s) {
			return
		}
		end := c.record(s, i, b)
		if end != failed {
			b.Add(i, end)
		} else if end = c.recover(s, i, final, b); end == failed {
			return
		}
		i = end
	}
}

func (c *scanner) separates(b byte) bool {
	return isSpace(b) || b == ',' || c.inArray && (b == '[' || b == ']')
}

// recover adds the malformed record that begins at from, unless more text may mend it or tell where it ends.
func (c *scanner) recover(s string, from int, final bool, b *text.Batch) (end int) {
	n := strings.Index(s[from:], c.opening)
	if !final && (n < 0 || c.at+longestWord > len(s)) {
		return failed
	}
	if end = from + n; n < 0 {
		end = len(s)
	}
	problem := c.problem
	if c.at >= len(s) {
		problem = "the record is cut short"
	}
	at := min(c.at, from+len(strings.TrimRight(s[from:end], "\r\n")))
	problem = fmt.Sprintf("invalid JSON at byte %d of the record: %s", at-from+1, problem)
	b.AddFlawed(text.Record{From: from, To: end, Flaw: text.Garbled, Problem: problem, At: at})
	return end
}

// record sets the cells of the object at s[i:], and returns its end.
func (c *scanner) record(s string, i int, b *text.Batch) int {
	if s[i] != '{' {
		return c.fail(i, "a record must be an object")
	}
	row := len(b.Records)
	for member := 0; ; member++ {
		var field int
		if member < len(c.leads) && strings.HasPrefix(s[i:], vector.Borrow(c.leads[member].text)) {
			i, field = i+len(c.leads[member].text), c.leads[member].field
		} else if end := closingBrace(s, i, member); end != failed {
			return end
		} else if i, field = c.lead(s, i, member, b); i == failed {
			return failed
		}
		start := skipSpace(s, i)
		if i = c.value(s, start, 1); i == failed {
			return failed
		}
		switch {
		case field < 0:
		case s[start] == '"' && !c.escaped:
			b.Columns[field][row] = text.Cell{Text: s[start+1 : i-1], Kind: text.String}
		case s[start] != '"' && s[start] <= '9':
			b.Columns[field][row] = text.Cell{Text: s[start:i], Kind: text.Literal}
		default:
			b.Columns[field][row] = text.JSONCell(s[start:i])
		}
	}
}

// closingBrace returns the object's end, if it comes in place of a member.
func closingBrace(s string, i, member int) int {
	if member == 0 {
		i++
	}
	if i = skipSpace(s, i); i < len(s) && s[i] == '}' {
		return i + 1
	}
	return failed
}

// lead reads and remembers what comes before a member's value.
func (c *scanner) lead(s string, from, member int, b *text.Batch) (end, field int) {
	i := skipSpace(s, from)
	if member > 0 && (i == len(s) || s[i] != ',') {
		return c.fail(i, `expected "," or "}"`), -1
	}
	key, end := c.key(s, i+1)
	if end == failed {
		return failed, -1
	}
	name := text.JSONCell(key)
	if name.Kind == text.Broken {
		return c.fail(i, name.Text), -1
	}
	end, field = skipSpace(s, end), b.Field(name.Text)
	if member == len(c.leads) && member < text.MaxFields {
		c.leads = append(c.leads, lead{})
	}
	if member < len(c.leads) {
		c.leads[member] = lead{append(c.leads[member].text[:0], s[from:end]...), field}
	}
	return end, field
}
