package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/parquet/page"
)

// cursor is a position in a column chunk, with the buffers to decode from there. Cursors are reused.
type cursor struct {
	leaf  *leaf
	pages page.Reader
	page  page.Data
	// position is the next entry, and pageEnd the first one after the current page.
	position, pageEnd int64
	// coded says that the page's values are in codes, not in page.Values. Booleans always are.
	coded      bool
	codes      page.Hybrid
	dictionary dictionary

	out     vector.Vector
	scratch [vector.MaxRows]uint32
	// nulls are rows, present those that are selected and not null, and places where their values lie among those of the page.
	nulls, present, places vector.Selection
}

func (f *Format) openCursor(l *leaf, file io.ReaderAt, chunk page.Chunk, account table.Account) *cursor {
	c, ok := f.cursors.Get().(*cursor)
	if !ok {
		c = &cursor{}
	}
	c.leaf, c.position, c.pageEnd = l, 0, 0
	c.pages.Reset(&f.pages, file, chunk, account)
	c.dictionary.reset(account)
	return c
}

func (f *Format) closeCursor(c *cursor) {
	c.pages.Close()
	c.dictionary.reset(nil)
	c.page, c.codes = page.Data{}, page.Hybrid{}
	f.cursors.Put(c)
}

// seek moves forward to an entry. It loads only the page that holds it.
func (c *cursor) seek(entry int64) error {
	for entry >= c.pageEnd {
		h, err := c.pages.Next()
		if err != nil {
			return err
		}
		switch h.Kind {
		case page.Dictionary:
			c.dictionary.header = h
		case page.DataV1, page.DataV2:
			if c.position, c.pageEnd = c.pageEnd, c.pageEnd+int64(h.Count); entry < c.pageEnd {
				if err := c.load(&h); err != nil {
					return err
				}
			}
		}
	}
	return c.skip(int(entry - c.position))
}

// skipCodedPages moves from a page of codes to the next page that has none, since a writer stops using a dictionary that
// has grown too large. It returns that page's first entry, or else total.
func (c *cursor) skipCodedPages(total int64) (int64, error) {
	for c.pageEnd < total {
		h, err := c.pages.Next()
		if err != nil {
			return 0, err
		}
		if h.Kind == page.DataV1 || h.Kind == page.DataV2 {
			if c.position, c.pageEnd = c.pageEnd, c.pageEnd+int64(h.Count); h.Count > 0 && !page.Coded(h.Encoding) {
				return c.position, c.load(&h)
			}
		}
	}
	return total, nil
}

func (c *cursor) load(h *page.Header) error {
	if page.Coded(h.Encoding) {
		if err := c.dictionary.load(&c.pages, c.leaf); err != nil {
			return err
		}
	}
	if err := c.pages.LoadData(h, c.leaf.Shape, &c.page); err != nil {
		return err
	}
	values, isBool := c.page.Values, c.leaf.stored == storedBool
	c.coded = isBool || c.page.Encoding != parquet.Encodings.Plain
	switch encoding := c.page.Encoding; {
	case !c.coded:
	case len(values) == 0 && (isBool || encoding == parquet.Encodings.RLEDict):
		c.codes.Reset(nil, 0)
	case encoding == parquet.Encodings.Plain:
		c.codes.ResetBits(values)
	case encoding == parquet.Encodings.RLE && isBool && len(values) >= 4:
		c.codes.Reset(values[4:min(4+int(binary.LittleEndian.Uint32(values)), len(values))], 1)
	case encoding == parquet.Encodings.RLEDict && values[0] <= page.MaxWidth:
		c.codes.Reset(values[1:], int(values[0]))
	default:
		return errors.New("a page's values do not fit its encoding")
	}
	return nil
}

// skip passes over n entries of the current page, of a column that does not repeat.
func (c *cursor) skip(n int) (err error) {
	if n == 0 {
		return nil
	}
	c.position += int64(n)
	values := n
	for ; n > 0 && !c.page.Definition.SkipRun(c.leaf.MaxDefinition, n); n -= vector.MaxRows {
		if c.nulls, err = c.page.Definition.Nulls(c.leaf.MaxDefinition, 0, min(n, vector.MaxRows), c.nulls); err != nil {
			return err
		}
		values -= len(c.nulls)
	}
	return c.skipValues(values)
}

func (c *cursor) skipValues(n int) (err error) {
	if c.coded {
		return c.codes.Skip(n)
	}
	c.page.Values, err = c.leaf.skipPlain(c.page.Values, n)
	return err
}
