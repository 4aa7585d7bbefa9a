package system

import (
	"context"
	"slices"
	"time"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// rows collects the requested columns of a relation. Its setters fill in the latest row, by the
// names of columns. One that is left alone is null or, if it is NOT NULL, zero, false or empty.
type rows struct {
	// err, if its source sets it, fails the scan.
	err        error
	ctx        context.Context
	definition *definition
	filter     table.Predicate
	wanted     []int

	cells []types.Value
	count int
}

func newRows(ctx context.Context, d *definition, request *table.Request) *rows {
	return &rows{ctx: ctx, definition: d, filter: request.Filter, wanted: request.Columns}
}

func (r *rows) add() *rows {
	for _, c := range r.wanted {
		r.cells = append(r.cells, types.Value{Null: !r.definition.columns[c].NotNull})
	}
	r.count++
	return r
}

// place is negative for a column that was not requested. An unknown name is a bug.
func (r *rows) place(column string) int {
	c, ok := r.definition.places[column]
	if !ok {
		panic(r.definition.name.Name + " has no column " + column)
	}
	return slices.Index(r.wanted, c)
}

// wants spares the work for a costly column.
func (r *rows) wants(column string) bool { return r.place(column) >= 0 }

func (r *rows) set(column string, v types.Value) *rows {
	if place := r.place(column); place >= 0 {
		r.cells[len(r.cells)-len(r.wanted)+place] = v
	}
	return r
}

func (r *rows) text(column, s string) *rows          { return r.set(column, types.Value{String: s}) }
func (r *rows) int(column string, n int) *rows       { return r.set(column, types.Value{Int: int64(n)}) }
func (r *rows) oid(column string, n uint32) *rows    { return r.set(column, types.Value{Int: int64(n)}) }
func (r *rows) bool(column string, b bool) *rows     { return r.set(column, types.Value{Bool: b}) }
func (r *rows) float(column string, f float64) *rows { return r.set(column, types.Value{Float: f}) }

// optional is null for the empty string.
func (r *rows) optional(column, s string) *rows {
	return r.set(column, types.Value{String: s, Null: s == ""})
}

// time is null for the zero time.
func (r *rows) time(column string, t time.Time) *rows {
	return r.set(column, types.Value{Int: datetime.FromTime(t), Null: t.IsZero()})
}

// yes is information_schema's boolean.
func (r *rows) yes(column string, b bool) *rows { return r.text(column, choose(b, "YES", "NO")) }

// each gives several columns the same value.
func (r *rows) each(v types.Value, columns ...string) *rows {
	for _, column := range columns {
		r.set(column, v)
	}
	return r
}

// texts sets an array, which is null if it has no elements.
func (r *rows) texts(column string, list ...string) *rows {
	if len(list) == 0 || !r.wants(column) {
		return r
	}
	elements := make([]types.Value, len(list))
	for i, s := range list {
		elements[i].String = s
	}
	return r.text(column, array.List(elements).Encode(types.Text))
}

// acl sets an array of aclitem, which is null for the ACL that an object begins with.
func (r *rows) acl(column string, acl authz.ACL) *rows {
	if acl != nil && len(acl) == 0 {
		return r.text(column, array.Array{}.Encode(types.Text))
	}
	return r.texts(column, acl.Strings()...)
}

// oids sets an array of them.
func (r *rows) oids(column string, list []uint32) *rows {
	elements := make([]types.Value, len(list))
	for i, oid := range list {
		elements[i].Int = int64(oid)
	}
	return r.text(column, array.List(elements).Encode(types.OID))
}

func typeOIDs(list []types.Type) []types.Value {
	elements := make([]types.Value, len(list))
	for i, t := range list {
		elements[i].Int = int64(t.OID())
	}
	return elements
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
