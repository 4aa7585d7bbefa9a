package window

import (
	"cmp"
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// cachedPages of each column cover a binary search of any partition.
const cachedPages = 24

// store holds rows to be read in any order: in memory, or under pressure as pages in a file.
type store struct {
	query  *pipeline.Query
	types  []types.Type
	length int
	// stringBytes is the length of all the rows' strings.
	stringBytes int64
	// recent has the rows that are not in the file. By the time that rows are read, one of the two has them all.
	recent *pipeline.Buffer
	writer spill.Writer
	// ends has the row after each page.
	ends    []int
	columns []pagedColumn
	// err is the first failure of a read, which gave nulls.
	err error
}

type pagedColumn struct {
	pages []spill.Block
	// cache starts with the page that was used last.
	cache []cachedPage
}

type cachedPage struct {
	rows   span
	reader *spill.Reader
	values *vector.Vector
}

func newStore(q *pipeline.Query, columns []types.Type) *store {
	return &store{query: q, types: columns, recent: q.NewBuffer(columns).KeepingFewCodes()}
}

func (s *store) spilled() bool { return s.writer.File != nil }

func (s *store) append(columns []*vector.Vector, rows vector.Selection) error {
	s.length += len(rows)
	for _, v := range columns {
		s.stringBytes += v.StringBytes(rows)
	}
	switch err := s.recent.Append(columns, rows); {
	case err != nil && !pipeline.Refused(err):
		return err
	case s.spilled() && (err != nil || s.recent.Len >= s.query.BatchRows || s.recent.Bytes() > 2*s.query.BatchBytes):
		return s.writePages()
	case !s.spilled() && (err != nil || s.query.Pressed(s.recent.Bytes(), 0)):
		s.writer.File, s.columns = s.query.Spill.NewFile(), make([]pagedColumn, len(s.types))
		err = s.writePages()
		s.recent.Release()
		s.recent = s.query.NewBuffer(s.types)
		return err
	}
	return nil
}

func (s *store) writePages() error {
	defer s.recent.Clear()
	viewer, base := pipeline.NewViewer(s.recent.Columns), s.length-s.recent.Len
	return s.query.Batches(0, s.recent.Len, func(from, to int) error {
		views := viewer.Slice(from, to)
		for rows := range s.query.Cut(views, vector.All(to-from)) {
			s.ends = append(s.ends, base+from+rows.Span())
			for c := range views {
				page, err := s.writer.Write(views[c:c+1], rows)
				if err != nil {
					return err
				}
				s.columns[c].pages = append(s.columns[c].pages, page)
			}
		}
		return nil
	})
}

// seal ends the adding of rows.
func (s *store) seal() error {
	if !s.spilled() {
		return nil
	}
	return s.writePages()
}

func (s *store) clear() {
	if s.spilled() {
		s.writer.File.Close()
	}
	s.recent.Clear()
	s.length, s.stringBytes, s.writer.File, s.ends, s.columns = 0, 0, nil, nil, nil
}

func (s *store) release() {
	s.clear()
	s.recent.Release()
}

// pageOf returns the rows, at most a batch, that can be viewed together with one.
func (s *store) pageOf(row int) span {
	if !s.spilled() {
		from := row - row%s.query.BatchRows
		return span{from, min(from+s.query.BatchRows, s.length)}
	}
	n, _ := slices.BinarySearch(s.ends, row+1)
	if n == 0 {
		return span{0, s.ends[0]}
	}
	return span{s.ends[n-1], s.ends[n]}
}

// load lends a vector that has a row of a column, and says which rows it has. It may end the loan of any other of that column.
func (s *store) load(column, row int) (*vector.Vector, span) {
	if !s.spilled() {
		return s.recent.Columns[column], span{0, s.length}
	}
	c := &s.columns[column]
	at := slices.IndexFunc(c.cache, func(p cachedPage) bool { return p.rows.has(row) })
	if at < 0 {
		if len(c.cache) == 0 || len(c.cache) < cachedPages && int64(len(c.cache)*c.pages[0].Bytes) < blockBatches*s.query.BatchBytes {
			c.cache = append(c.cache, cachedPage{reader: s.writer.File.NewReader(1)})
		}
		at = len(c.cache) - 1
		s.read(&c.cache[at], column, row)
	}
	page := c.cache[at]
	copy(c.cache[1:], c.cache[:at])
	c.cache[0] = page
	return page.values, page.rows
}

func (s *store) read(into *cachedPage, column, row int) {
	n, _ := slices.BinarySearch(s.ends, row+1)
	into.rows = s.pageOf(row)
	if batch, err := into.reader.Read(s.columns[column].pages[n]); err == nil {
		into.values = batch.Columns[0]
	} else {
		into.values, s.err = &vector.Vector{}, cmp.Or(s.err, err)
		into.values.Fill(s.types[column], types.Value{Null: true}, into.rows.size())
	}
}

// view sets out to a column's values in a page.
func (s *store) view(out *vector.Vector, column int, page span) {
	v, rows := s.load(column, page.from)
	*out = v.Slice(page.from-rows.from, page.to-rows.from)
}

func (s *store) value(column, row int) types.Value {
	v, rows := s.load(column, row)
	return v.Value(uint32(row - rows.from))
}

func (s *store) isNull(column, row int) bool {
	v, rows := s.load(column, row)
	return v.IsNull(uint32(row - rows.from))
}

// gather returns a column's values at some rows, and null for NoRow. It overwrites the rows.
func (s *store) gather(column int, rows []uint32) *vector.Vector {
	if !s.spilled() {
		return pick(s.recent.Columns[column], rows)
	}
	out := vector.NewBuilder(s.types[column])
	for len(rows) > 0 {
		if rows[0] == vector.NoRow {
			out.AppendNulls(1)
			rows = rows[1:]
			continue
		}
		v, page := s.load(column, int(rows[0]))
		n := 0
		for ; n < len(rows) && page.has(int(rows[n])); n++ {
			rows[n] -= uint32(page.from)
		}
		out.Append(pick(v, rows[:n]), vector.All(n))
		rows = rows[n:]
	}
	return &out.Vector
}

// pick returns the given rows of values, at most a batch of them, and null for NoRow.
func pick(values *vector.Vector, rows []uint32) *vector.Vector {
	out := &vector.Vector{}
	out.GatherOrNull(values, rows, vector.All(len(rows)), make(vector.Selection, len(rows)))
	return out
}
