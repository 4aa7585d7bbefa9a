package memtable

import (
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/vector"
)

const (
	// A segment is a unit of parallel work, and is rewritten whole. It takes no more rows from segmentRows or segmentBytes on.
	segmentRows, segmentBytes = 1 << 16, 4 << 20
	// pageBytes bounds the strings of a page in a file, unless it has one row.
	pageBytes = 1 << 20
)

// segment is a run of rows: in flat vectors, or else in pages of a file.
type segment struct {
	rows    int
	columns []*vector.Builder

	file *spill.File
	// pages has a block for each column of each page.
	pages [][]spill.Block
}

func (t *Table) newSegment() *segment {
	s := &segment{}
	for _, c := range t.columns {
		s.columns = append(s.columns, vector.NewBuilder(c.Type))
	}
	return s
}

func (s *segment) append(vectors []*vector.Vector, rows vector.Selection) {
	for i, column := range s.columns {
		column.Append(vectors[i], rows)
	}
	s.rows += len(rows)
}

// memory is what the rows hold.
func (s *segment) memory() (bytes int64) {
	for _, column := range s.columns {
		bytes += column.Bytes()
	}
	return bytes
}

// size is the bytes of a column, wherever they are. It is 0 for a row's ID.
func (s *segment) size(column int) (bytes int64) {
	if column < len(s.columns) {
		return s.columns[column].Bytes()
	}
	for _, page := range s.pages {
		if column < len(page) {
			bytes += int64(page[column].Bytes)
		}
	}
	return bytes
}

// each lends the rows, a batch at a time, with the place of the first.
func (s *segment) each(width int, use func(vectors []*vector.Vector, first, n int) error) error {
	all := make([]int, width)
	for c := range all {
		all[c] = c
	}
	r, vectors := split{segment: s, width: width, wanted: all}.open(vector.MaxRows), make([]*vector.Vector, width)
	for {
		n, err := r.Next()
		for c := 0; c < width && n > 0 && err == nil; c++ {
			vectors[c], err = r.Column(c, nil)
		}
		if n == 0 || err != nil {
			return err
		}
		if err := use(vectors, r.from, n); err != nil {
			return err
		}
	}
}

// storedIn returns the same rows in a file.
func (s *segment) storedIn(file *spill.File) (*segment, error) {
	stored, writer := &segment{rows: s.rows, file: file}, spill.Writer{File: file}
	return stored, s.each(len(s.columns), func(vectors []*vector.Vector, _, n int) error {
		for rows := range vector.Cut(vectors, vector.All(n), pageBytes) {
			page := make([]spill.Block, len(vectors))
			for c := range page {
				var err error
				if page[c], err = writer.Write(vectors[c:c+1], rows); err != nil {
					return err
				}
			}
			stored.pages = append(stored.pages, page)
		}
		return nil
	})
}
