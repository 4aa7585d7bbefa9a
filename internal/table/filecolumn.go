package table

import (
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// FileColumn is the hidden column that has the path of a row's file.
const FileColumn = "_file"

// FileSplit is a split of a table of files, all of which are Exporters.
type FileSplit interface {
	RangedSplit
	RemoteSplit
	Path() string
}

// WithFileColumn returns a table of files with FileColumn after its own columns. It returns any other table as it is,
// and so one that has a column of that name.
func WithFileColumn(t Table) Table {
	if _, ofFiles := t.(Exporter); !ofFiles || slices.ContainsFunc(t.Columns(), func(c Column) bool { return c.Name == FileColumn }) {
		return t
	}
	return &withFile{t, append(slices.Clip(t.Columns()), Column{Name: FileColumn, Type: types.Text})}
}

type withFile struct {
	Table
	columns []Column
}

func (t *withFile) Identity() string  { return t.Table.Identity() + " with " + FileColumn }
func (t *withFile) Columns() []Column { return t.columns }

func (t *withFile) Scan(ctx context.Context, request Request) (*Scan, error) {
	file, filter := len(t.columns)-1, request.Filter
	at := slices.Index(request.Columns, file)
	if at >= 0 {
		request.Columns = slices.Delete(slices.Clone(request.Columns), at, at+1)
	}
	request.Filter, _ = inFile(filter, file, nil)
	own, err := t.Table.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	// Leaving out splits and adding a column would renumber what layouts and orders refer to, so none is claimed.
	scan, paths := *own, map[string]bool{}
	scan.Splits, scan.Layouts, scan.Order, scan.Runs, scan.Share, scan.Rows = nil, nil, nil, nil, nil, 0
	for _, inner := range own.Splits {
		ofFile, ok := inner.(FileSplit)
		if !ok {
			return nil, sqlerr.Internal("table %q does not say which file a row is in", t.Name())
		}
		s := &fileSplit{Split: inner, FileSplit: ofFile, file: file, at: at}
		if _, possible := inFile(filter, file, new(s.Path())); possible {
			scan.Splits, scan.Rows, paths[s.Path()] = append(scan.Splits, s), scan.Rows+s.Rows(), true
		}
	}
	if scan.Files = len(paths); at >= 0 {
		const usualWidth = 64
		path := Statistics{Min: types.Null, Max: types.Null, Distinct: float64(len(paths)), Width: usualWidth}
		scan.Statistics = slices.Insert(slices.Clone(own.Statistics), at, path)
	}
	return &scan, nil
}

// inFile returns what is left of a predicate in the file that has a path, or in any if that is nil. The rest is nil if
// it passes every row. possible is false if the predicate passes none.
func inFile(p Predicate, file int, path *string) (rest Predicate, possible bool) {
	switch p := p.(type) {
	case And:
		var all And
		for _, part := range p {
			if rest, possible := inFile(part, file, path); !possible {
				return nil, false
			} else if rest != nil {
				all = append(all, rest)
			}
		}
		if all == nil {
			return nil, true
		}
		return all, true
	case Or:
		some := Or{}
		for _, part := range p {
			if rest, possible := inFile(part, file, path); possible && rest == nil {
				return nil, true
			} else if possible {
				some = append(some, rest)
			}
		}
		return some, len(some) > 0
	case Compare:
		if p.Column == file {
			return nil, path == nil || p.Op.Holds(strings.Compare(*path, p.Value.String))
		}
	case In:
		if p.Column == file {
			return nil, path == nil || slices.ContainsFunc(p.Values, func(v types.Value) bool { return v.String == *path })
		}
	case IsNull:
		if p.Column == file {
			return nil, path == nil || p.Negated
		}
	}
	return p, true
}

// fileSplit has FileColumn as the column file of its table, and as the column at of its request, unless that is negative.
type fileSplit struct {
	Split
	FileSplit
	file, at int
}

func (s *fileSplit) MayMatch(p Predicate) bool {
	rest, possible := inFile(p, s.file, new(s.Path()))
	return possible && (rest == nil || s.Split.MayMatch(rest))
}

func (s *fileSplit) Range(column int) (least, greatest types.Value) {
	if column == s.file {
		return types.Value{String: s.Path()}, types.Value{String: s.Path()}
	}
	return s.FileSplit.Range(column)
}

func (s *fileSplit) Open(ctx context.Context, options ReadOptions) (Reader, error) {
	r, err := s.Split.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	return s.reader(r), nil
}

func (s *fileSplit) Prefetch(ctx context.Context, options ReadOptions, allowance int64) (Reader, int64) {
	r, bytes := s.FileSplit.Prefetch(ctx, options, allowance)
	return s.reader(r), bytes
}

func (s *fileSplit) reader(r Reader) Reader {
	if s.at < 0 {
		return r
	}
	return &fileReader{Reader: r, at: s.at, path: &vector.Dictionary{Values: []string{s.Path()}}}
}

type fileReader struct {
	Reader
	at    int
	path  *vector.Dictionary
	paths vector.Vector
}

func (r *fileReader) Column(column int, rows vector.Selection) (*vector.Vector, error) {
	if column != r.at {
		return r.Reader.Column(column-vector.Bit(column > r.at), rows)
	}
	r.paths.ResetDictionary(r.path, rows.Span()) // whose codes are never set, and so are 0
	return &r.paths, nil
}

// Lists is asked only for arrays, which the path is not.
func (r *fileReader) Lists(column int, rows vector.Selection) (*vector.Vector, error) {
	return Lists(r.Reader, column-vector.Bit(column > r.at), rows)
}
