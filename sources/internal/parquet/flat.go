package parquet

import (
	"slices"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// sparseRatio is the rows for each selected one beyond which picking beats decoding them all.
const sparseRatio = 4

// read decodes the selected rows of the batch of n rows that begins at first.
func (c *cursor) read(first int64, n int, rows vector.Selection) (*vector.Vector, error) {
	c.pages.Recycle(&c.page)
	c.resetOutput(n)
	for rest := rows; len(rest) > 0; {
		if err := c.seek(first + int64(rest[0])); err != nil {
			return nil, err
		}
		inPage := len(rest)
		if end := c.pageEnd - first; end < int64(rest.Span()) {
			inPage, _ = slices.BinarySearch(rest, uint32(end))
		}
		c.chooseForm(rows[:len(rows)-len(rest)])
		if err := c.readInPage(rest[:inPage]); err != nil {
			return nil, err
		}
		rest = rest[inPage:]
	}
	if !c.leaf.converts() && !c.leaf.inUnixTime {
		return &c.out, nil
	}
	if c.out.Nulls != nil {
		c.present = rows.Where(c.out.Nulls, false, c.present)
		rows = c.present
	}
	return &c.out, c.leaf.finish(&c.out, rows)
}

func (c *cursor) resetOutput(n int) {
	c.out.Reset(c.leaf.storage(), n)
	c.out.Scale = c.leaf.scale
}

// chooseForm gives a batch of strings as codes for as long as its pages have codes. done are its rows so far.
func (c *cursor) chooseForm(done vector.Selection) {
	out := &c.out
	switch {
	case len(done) == 0 && c.coded && c.leaf.keepsCodes() && len(c.dictionary.strings.Values) > 0:
		out.ResetDictionary(c.dictionary.strings, out.Len())
	case out.Dictionary != nil && !c.coded:
		for _, i := range done {
			out.Strings[i] = out.StringAt(i)
		}
		out.Dictionary = nil
	}
}

// readInPage decodes rows of the current page. The cursor is at the first of them.
func (c *cursor) readInPage(rows vector.Selection) error {
	from, to := int(rows[0]), rows.Span()
	c.position += int64(to - from)
	if !c.page.Definition.SkipRun(c.leaf.MaxDefinition, to-from) {
		return c.readWithNulls(rows)
	}
	if len(rows)*sparseRatio < to-from {
		return c.pickValues(rows)
	}
	return c.readValues(from, to)
}

// readValues decodes the page's next values into the rows from from up to to.
func (c *cursor) readValues(from, to int) (err error) {
	out := &c.out
	if !c.coded {
		c.page.Values, err = c.leaf.decodePlain(out, from, to, c.page.Values)
		return err
	}
	if out.Dictionary != nil {
		err = c.codes.Read(out.Codes[from:to])
		if size := len(out.Dictionary.Values); err == nil && size < c.codes.Limit() {
			return checkCodes(out.Codes[from:to], size)
		}
		return err
	}
	codes := c.scratch[:to-from]
	if err := c.codes.Read(codes); err != nil {
		return err
	}
	switch out.Storage {
	case types.AsBool:
		return lookUp(out.Bools[from:to], []bool{false, true}, codes)
	case types.AsString:
		return lookUp(out.Strings[from:to], c.dictionary.strings.Values, codes)
	case types.AsFloat:
		return lookUp(out.Floats[from:to], c.dictionary.numbers.Floats, codes)
	default:
		return lookUp(out.Ints[from:to], c.dictionary.numbers.Ints, codes)
	}
}

// pickValues is readValues for a few rows, none of whose neighbours is null.
func (c *cursor) pickValues(rows vector.Selection) (err error) {
	switch {
	case c.coded && c.out.Dictionary != nil:
		return c.pickCodes(rows)
	case c.coded:
		return c.pickEntries(rows)
	case c.leaf.pickable():
		c.page.Values, err = c.leaf.pickPlain(&c.out, rows, c.page.Values)
		return err
	}
	return c.readValues(int(rows[0]), rows.Span())
}

func (c *cursor) pickCodes(rows vector.Selection) error {
	codes, size := c.out.Codes, uint32(len(c.out.Dictionary.Values))
	if err := c.codes.Pick(rows, codes); err != nil {
		return err
	}
	for _, i := range rows {
		if codes[i] >= size {
			return errBadCode
		}
	}
	return nil
}

func (c *cursor) pickEntries(rows vector.Selection) error {
	out, codes := &c.out, c.scratch[:]
	if err := c.codes.Pick(rows, codes); err != nil {
		return err
	}
	switch out.Storage {
	case types.AsBool:
		return lookUpRows(out.Bools, []bool{false, true}, codes, rows)
	case types.AsString:
		return lookUpRows(out.Strings, c.dictionary.strings.Values, codes, rows)
	case types.AsFloat:
		return lookUpRows(out.Floats, c.dictionary.numbers.Floats, codes, rows)
	default:
		return lookUpRows(out.Ints, c.dictionary.numbers.Ints, codes, rows)
	}
}
