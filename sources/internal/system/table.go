package system

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// source divides a relation's rows into parts. It runs while the statement is bound, and the parts while it is executed.
type source func(*View) []part

type part struct {
	// subject, if set, is the relation that all the rows describe. A filter may then skip the part, and the files behind it.
	subject  *relation
	estimate int
	fill     func(*rows)
}

// whole is the source of about so many rows that cost little.
func whole(estimate int, fill func(*View, *rows)) source {
	return func(v *View) []part { return []part{{estimate: estimate, fill: func(out *rows) { fill(v, out) }}} }
}

// eachRelation is the source of about one row for each relation.
func eachRelation(fill func(*relation, *rows)) source {
	return func(v *View) []part {
		relations := v.loaded().relations
		return []part{{estimate: len(relations), fill: func(out *rows) {
			for _, r := range relations {
				if out.ctx.Err() == nil && out.definition.mayDescribe(r, out.filter) {
					fill(r, out)
				}
			}
		}}}
	}
}

// column is one of a relation's, with its attnum.
type column struct {
	statement.ColumnDefinition
	relation *relation
	number   int
}

// eachKnownColumn is the source of about one row for each column on which the user has a privilege.
// Each relation is a part, so that a join's keys prune too.
func eachKnownColumn(fill func(column, *rows)) source {
	return eachRelationsColumns(func(r *relation, out *rows) {
		if !r.known() {
			return
		}
		user := r.view.Access.Current()
		whole, options := user.Held(r.object())
		for i, c := range r.columns(out.ctx) {
			if own, _ := user.OnColumn(r.object(), c.Name); (whole|options|own)&statement.ColumnPrivileges != 0 {
				fill(column{c, r, attnum(c, i)}, out)
			}
		}
	})
}

func eachRelationsColumns(fill func(*relation, *rows)) source {
	const usualColumns = 12
	return func(v *View) (parts []part) {
		for _, r := range v.loaded().relations {
			parts = append(parts, part{subject: r, estimate: usualColumns, fill: func(out *rows) { fill(r, out) }})
		}
		return parts
	}
}

// keyOf returns the value that a column has in all rows about a relation, if it is one that names the relation.
func (d *definition) keyOf(r *relation, column int) (types.Value, bool) {
	switch d.columns[column].Name {
	case "attrelid":
		return types.Value{Int: int64(r.oid)}, true
	case "oid":
		return types.Value{Int: int64(r.oid)}, d.name.Name == "pg_class"
	case "relnamespace":
		return types.Value{Int: int64(r.schema.oid)}, true
	case "relname":
		return types.Value{String: r.name.Name}, true
	case "table_name":
		return types.Value{String: r.name.Name}, !strings.HasPrefix(d.name.Name, "view_")
	case "table_schema":
		return types.Value{String: r.schema.name}, !strings.HasPrefix(d.name.Name, "view_")
	}
	return types.Null, false
}

// mayDescribe is false if no row about a relation can pass a filter.
func (d *definition) mayDescribe(r *relation, filter table.Predicate) bool {
	switch p := filter.(type) {
	case table.And:
		return !slices.ContainsFunc(p, func(q table.Predicate) bool { return !d.mayDescribe(r, q) })
	case table.Or:
		return slices.ContainsFunc(p, func(q table.Predicate) bool { return d.mayDescribe(r, q) })
	case table.Compare:
		key, known := d.keyOf(r, p.Column)
		return !known || p.Op.Holds(codec.Compare(d.columns[p.Column].Type, key, p.Value))
	case table.In:
		key, known := d.keyOf(r, p.Column)
		return !known || slices.ContainsFunc(p.Values, func(v types.Value) bool { return v.Int == key.Int && v.String == key.String })
	}
	return true
}

// systemTable implements table.Table.
type systemTable struct {
	*definition
	parts []part
}

func (t *systemTable) Name() string     { return t.name.Name }
func (t *systemTable) Identity() string { return "system " + t.name.Name }

func (t *systemTable) Columns() []table.Column {
	columns := make([]table.Column, len(t.columns))
	for i, c := range t.columns {
		columns[i] = table.Column{Name: c.Name, Type: c.Type}
	}
	return columns
}

func (t *systemTable) Scan(_ context.Context, request table.Request) (*table.Scan, error) {
	const usualWidth = 8
	request.Columns = slices.Clone(request.Columns)
	scan := &table.Scan{System: true}
	for _, p := range t.parts {
		if s := (&split{t.definition, p, &request}); s.MayMatch(request.Filter) {
			scan.Splits, scan.Rows = append(scan.Splits, s), scan.Rows+s.Rows()
			scan.Remote = scan.Remote || s.waits()
		}
	}
	scan.Bytes = scan.Rows * usualWidth * int64(len(request.Columns))
	scan.Statistics = slices.Repeat([]table.Statistics{{Min: types.Null, Max: types.Null, Width: usualWidth}}, len(request.Columns))
	return scan, nil
}

type split struct {
	definition *definition
	part
	request *table.Request
}

func (s *split) Rows() int64 { return int64(s.estimate) }

func (s *split) MayMatch(p table.Predicate) bool {
	return s.subject == nil || s.definition.mayDescribe(s.subject, p)
}

func (s *split) Open(ctx context.Context, options table.ReadOptions) (table.Reader, error) {
	out := newRows(ctx, s.definition, s.request)
	s.fill(out)
	return &reader{rows: out, batchRows: cmp.Or(options.BatchRows, vector.MaxRows), vectors: vector.NewVectors(len(out.wanted))}, cmp.Or(out.err, ctx.Err())
}

// waits reports whether the rows need columns that only a distant table's files can tell.
func (s *split) waits() bool {
	r := s.subject
	return r != nil && len(r.Columns) == 0 && r.view.Tables.HasLatency(r.Relation)
}

// Prefetch implements table.RemoteSplit.
func (s *split) Prefetch(ctx context.Context, options table.ReadOptions, _ int64) (table.Reader, int64) {
	r := &pendingReader{done: make(chan struct{}), idle: options.Idle}
	go func() {
		defer close(r.done)
		defer sqlerr.Recover(&r.err)
		r.Reader, r.err = s.Open(ctx, options)
	}()
	return r, 0
}

// pendingReader is being opened. Its Reader and err may be used once done is closed.
type pendingReader struct {
	table.Reader
	err  error
	done chan struct{}
	idle func(wait func())
}

func (r *pendingReader) Next() (int, error) {
	select {
	case <-r.done:
	default:
		r.idle(func() { <-r.done })
	}
	if r.err != nil {
		return 0, r.err
	}
	return r.Reader.Next()
}

// Close does not cancel the work, whose result the statement's other scans share.
func (r *pendingReader) Close() { <-r.done }

type reader struct {
	*rows
	batchRows, from, to int
	vectors             []*vector.Vector
}

func (r *reader) Next() (int, error) {
	r.from, r.to = r.to, min(r.to+r.batchRows, r.count)
	return r.to - r.from, nil
}

func (r *reader) Column(column int, selected vector.Selection) (*vector.Vector, error) {
	v := r.vectors[column]
	v.Reset(r.definition.columns[r.wanted[column]].Type.Storage(), r.to-r.from)
	for _, i := range selected {
		v.Set(i, r.cells[(r.from+int(i))*len(r.wanted)+column])
	}
	return v, nil
}

func (*reader) Close() {}
