package lift

import (
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Next fills in the columns of the next row of a set, or reports that there is none.
type Next func(row []types.Value) (ok bool, err error)

// Stream declares a set-returning function that makes its rows one by one.
func Stream(signature string, start func(c *Call, args []types.Value) (Next, error)) *function.Function {
	f := Declare(signature)
	f.Generator = func(site function.Site) function.Generator { return &generator{call: Call{Site: site}, start: start} }
	return f
}

// Table declares a set-returning function that returns the values of all its rows, one row after another. They must be few.
func Table(signature string, compute func(c *Call, args []types.Value) ([]types.Value, error)) *function.Function {
	return Stream(signature, func(c *Call, args []types.Value) (Next, error) {
		values, err := compute(c, args)
		return func(row []types.Value) (bool, error) {
			n := copy(row, values)
			values = values[n:]
			return n > 0, nil
		}, err
	})
}

// Rows holds a set's values, one row after another, in about as many bytes as their text.
type Rows struct {
	items    []byte
	storages []types.Storage
	count    int
}

// Add copies the next values.
func (r *Rows) Add(values ...types.Value) {
	for _, v := range values {
		r.items = item.Append(r.items, r.storages[r.count], v)
		if r.count++; r.count == len(r.storages) {
			r.count = 0
		}
	}
}

// Collect is Table for a function that may have a row for each few bytes of its arguments.
func Collect(signature string, compute func(c *Call, args []types.Value, rows *Rows) error) *function.Function {
	f := Declare(signature)
	f.Generator = func(site function.Site) function.Generator {
		columns := []types.Field{{Type: site.Result}}
		if f.Result.ID == types.RecordID {
			columns = site.Result.Fields()
		}
		var rows Rows
		for _, column := range columns {
			rows.storages = append(rows.storages, column.Type.Storage())
		}
		return &generator{call: Call{Site: site}, start: func(c *Call, args []types.Value) (Next, error) {
			rows.items, rows.count = rows.items[:0], 0
			err := compute(c, args, &rows)
			return Items(item.Reader(vector.Borrow(rows.items))), err
		}}
	}
	return f
}

// Items returns the rows of some encoded values.
func Items(items item.Reader) Next {
	return func(row []types.Value) (bool, error) {
		if items == "" {
			return false, nil
		}
		for k := range row {
			row[k] = items.Value()
		}
		return true, nil
	}
}

type generator struct {
	call  Call
	start func(*Call, []types.Value) (Next, error)
	next  Next
	row   []types.Value
}

func (g *generator) Start(args []types.Value) (err error) {
	g.call.arena = vector.Arena{} // rows of earlier sets may still be in use
	g.next, err = g.start(&g.call, args)
	return err
}

func (g *generator) Next(out []*vector.Vector, limit int) (int, error) {
	g.row = vector.Resize(g.row, len(out))
	for n := range limit {
		if ok, err := g.next(g.row); !ok || err != nil {
			return n, err
		}
		for k, v := range g.row {
			out[k].Set(uint32(n), v)
		}
	}
	return limit, nil
}
