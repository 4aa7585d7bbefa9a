package memtable

import (
	"cmp"
	"context"

	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// rowBits of a row's ID are its place in its segment. The rest number the segment.
const rowBits = 32

type split struct {
	*segment
	number int
	// wanted are places among the table's columns. The row's ID follows the width that a segment stores.
	wanted []int
	width  int
}

func (s split) Rows() int64                 { return int64(s.rows) }
func (split) MayMatch(table.Predicate) bool { return true }

func (s split) Open(_ context.Context, options table.ReadOptions) (table.Reader, error) {
	return s.open(cmp.Or(options.BatchRows, vector.MaxRows)), nil
}

func (s split) open(batchRows int) *reader {
	r := &reader{split: s, batchRows: batchRows, views: make([]vector.Vector, len(s.wanted)), page: -1}
	if s.file == nil {
		r.pageEnd = s.rows
		return r
	}
	r.loaded = make([]*vector.Vector, len(s.wanted))
	for range s.wanted {
		r.readers = append(r.readers, s.file.NewReader(1))
	}
	return r
}

type reader struct {
	split
	batchRows, from, to int
	views               []vector.Vector

	// The current page has the rows from pageStart up to pageEnd. loaded has those of its columns that have been read.
	page, pageStart, pageEnd int
	readers                  []*spill.Reader
	loaded                   []*vector.Vector
}

func (r *reader) Next() (int, error) {
	if r.to == r.pageEnd && r.page+1 < len(r.pages) {
		r.page++
		r.pageStart, r.pageEnd = r.pageEnd, r.pageEnd+r.pages[r.page][0].Rows
		clear(r.loaded)
	}
	r.from, r.to = r.to, min(r.to+r.batchRows, r.pageEnd)
	return r.to - r.from, nil
}

func (r *reader) Column(column int, _ vector.Selection) (*vector.Vector, error) {
	v := &r.views[column]
	switch place := r.wanted[column]; {
	case place == r.width:
		v.Reset(types.AsInt, r.to-r.from)
		for i := range v.Ints {
			v.Ints[i] = int64(r.number)<<rowBits + int64(r.from+i)
		}
	case r.file == nil:
		*v = r.columns[place].Slice(r.from, r.to)
	default:
		if r.loaded[column] == nil {
			batch, err := r.readers[column].Read(r.pages[r.page][place])
			if err != nil {
				return nil, err
			}
			r.loaded[column] = batch.Columns[0]
		}
		*v = r.loaded[column].Slice(r.from-r.pageStart, r.to-r.pageStart)
	}
	return v, nil
}

func (*reader) Close() {}
