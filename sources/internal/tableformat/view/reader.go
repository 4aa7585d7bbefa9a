package view

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
)

// reader reads a span of a view. A batch with deleted rows is closed up.
type reader struct {
	table.Reader
	*view
	// start is the position of the block's first row, and first that of the file's current batch.
	start, first int64
	// deleted is nil if no row is.
	deleted roaring64.IntPeekable64
	// rows counts those of the batch that are alive. If it has others, alive lists them.
	rows                 int
	gapped               bool
	alive, dead, ownRows vector.Selection
	made                 []*scratch
}

// scratch holds the vectors of a column that do not come straight from the file.
type scratch struct{ gathered, overriding, computed vector.Vector }

// Next implements table.Reader.
func (r *reader) Next() (int, error) {
	for {
		n, err := r.Reader.Next()
		if n == 0 || err != nil {
			return 0, err
		}
		r.first, r.dead = r.start+format.FirstRow(r.Reader), r.dead[:0]
		if r.deleted != nil {
			for r.deleted.AdvanceIfNeeded(uint64(r.first)); r.deleted.HasNext() && r.deleted.PeekNext() < uint64(r.first)+uint64(n); {
				r.dead = append(r.dead, uint32(int64(r.deleted.Next())-r.first))
			}
		}
		if r.rows, r.gapped = n-len(r.dead), len(r.dead) > 0; r.gapped {
			r.alive = vector.All(n).Without(r.dead, r.alive)
		}
		if r.rows > 0 {
			return r.rows, nil
		}
	}
}

func (r *reader) scratch(column int) *scratch {
	if r.made[column] == nil {
		r.made[column] = &scratch{}
	}
	return r.made[column]
}

// Lists implements table.ListReader.
func (r *reader) Lists(column int, rows vector.Selection) (*vector.Vector, error) {
	if s := &r.sources[column]; s.Err == nil && s.Own != Position && s.Own != Constant && s.Convert == nil && s.Override == nil {
		return r.storedColumn(table.Lists, s.Own, rows, &r.scratch(column).gathered)
	}
	return r.Column(column, rows)
}

// Column implements table.Reader.
func (r *reader) Column(column int, rows vector.Selection) (*vector.Vector, error) {
	s, t := &r.sources[column], r.columns[column].Type
	if s.Err != nil {
		return nil, s.Err
	}
	if s.Own == Position {
		return r.positions(s.Value.Int, rows, &r.scratch(column).computed), nil
	}
	if s.Own == Constant {
		out := &r.scratch(column).computed
		if out.Len() != r.rows {
			out.Fill(t, s.Value, r.rows)
		}
		return out, nil
	}
	v, err := r.storedColumn(table.Reader.Column, s.Own, rows, &r.scratch(column).gathered)
	if err != nil || s.Convert == nil && s.Override == nil {
		return v, err
	}
	converted, convert := v, s.Convert
	if o := s.Override; o != nil {
		if converted, err = r.storedColumn(table.Reader.Column, o.Own, rows, &r.scratch(column).overriding); err != nil {
			return nil, err
		}
		convert = o.Convert
	}
	out := &r.scratch(column).computed
	out.Reset(t.Storage(), r.rows)
	for _, i := range rows {
		value := converted.Value(i)
		if value.Null {
			value = v.Value(i)
		} else if value, err = convert(value); err != nil {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "file %q is corrupt: %v", r.path, err)
		}
		out.Set(i, value)
	}
	out.Narrow(rows)
	return out, nil
}

// storedColumn reads one of the file's. It uses out if it must close up gaps.
func (r *reader) storedColumn(read table.ColumnFunc, own int, rows vector.Selection, out *vector.Vector) (*vector.Vector, error) {
	if !r.gapped {
		return read(r.Reader, own, rows)
	}
	r.ownRows = vector.Resize(r.ownRows, len(rows))
	for k, i := range rows {
		r.ownRows[k] = r.alive[i]
	}
	v, err := read(r.Reader, own, r.ownRows)
	if err != nil {
		return nil, err
	}
	out.Gather(v, r.alive, rows)
	return out, nil
}

func (r *reader) positions(base int64, rows vector.Selection, out *vector.Vector) *vector.Vector {
	out.Reset(types.AsInt, r.rows)
	first, own := base+r.first, vector.All(r.rows)
	if r.gapped {
		own = r.alive
	}
	for _, i := range rows {
		out.Ints[i] = first + int64(own[i])
	}
	return out
}
