package spark

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/spark/connect"
)

// definedAtOnce is how many of a query's views are created side by side.
const definedAtOnce = 4

// query is a statement for Spark, as the only split of its rows.
type query struct {
	endpoint  *connect.Endpoint
	sql       remote.SQL
	columns   []types.Type
	relations []*relation
	rows      int64
}

// Read implements remote.Server.
func (s *Server) Read(given remote.Query) (*table.Scan, error) {
	q := &query{endpoint: s.Endpoint, sql: given.SQL, columns: given.Columns}
	scan := &table.Scan{Splits: []table.Split{q}}
	for _, read := range given.Reads {
		r, err := s.relationOf(read)
		if err != nil {
			return nil, err
		}
		if scan.Files, q.rows = scan.Files+r.files, max(q.rows, r.rows); !slices.Contains(q.relations, r) {
			q.relations = append(q.relations, r)
		}
	}
	return scan, nil
}

// Rows implements table.Split.
func (q *query) Rows() int64 { return q.rows }

// MayMatch implements table.Split.
func (*query) MayMatch(table.Predicate) bool { return true }

// Open implements table.Split.
func (q *query) Open(ctx context.Context, options table.ReadOptions) (table.Reader, error) {
	session, err := q.endpoint.Open(ctx, settings)
	if err != nil {
		return nil, translateError(err)
	}
	var r *reader
	if err = q.prepare(ctx, session, options); err == nil {
		r, err = start(ctx, session, q.sql, q.columns, options)
	}
	if err != nil {
		session.Close(ctx)
		return nil, translateError(err)
	}
	return r, nil
}

// prepare creates the query's views, and then runs the checks of their files.
func (q *query) prepare(ctx context.Context, session *connect.Session, options table.ReadOptions) error {
	definitions := map[string]definition{}
	for _, r := range q.relations {
		maps.Copy(definitions, r.definitions)
	}
	names := slices.Sorted(maps.Keys(definitions))
	err := parallel.Try(ctx, definedAtOnce, len(names), func(ctx context.Context, i int) error {
		return definitions[names[i]](ctx, session, names[i], options.Account)
	})
	ask := func(sql remote.SQL) (types.Value, error) {
		r, err := start(ctx, session, sql, []types.Type{types.Int8}, options)
		if err != nil {
			return types.Null, err
		}
		defer r.end()
		if rows, err := r.Next(); rows != 1 {
			return types.Null, cmp.Or(err, malformed("it is not one row"))
		}
		v, err := r.Column(0, vector.All(1))
		return v.Value(0), err
	}
	for _, r := range q.relations {
		if err == nil && r.check != nil {
			err = r.check(ask)
		}
	}
	return err
}

// start runs a SELECT whose columns have some types.
func start(ctx context.Context, session *connect.Session, sql remote.SQL, columns []types.Type, options table.ReadOptions) (*reader, error) {
	_, values := sql.Render(func(int) string { return "" })
	text, _ := sql.Render(func(number int) string { return quoteText(values[number-1].Value.String) })
	result, err := session.Query(ctx, connect.SQL(text))
	return &reader{ctx: ctx, options: options, session: session, result: result, columns: columns, vectors: vector.NewVectors(len(columns))}, err
}

// reader holds one message of Spark's at a time, so a slow client slows the stream.
type reader struct {
	ctx     context.Context
	options table.ReadOptions
	session *connect.Session
	result  *connect.Result
	columns []types.Type
	vectors []*vector.Vector

	records  *ipc.Reader
	reserved int64
	// The current batch is record's rows from from up to to, of size.
	record         arrow.RecordBatch
	from, to, size int
}

// Next implements table.Reader.
func (r *reader) Next() (int, error) {
	for r.to == r.size {
		if r.records == nil || !r.records.Next() {
			if more, err := r.receive(); !more {
				return 0, err
			}
			continue
		}
		r.record = r.records.RecordBatch()
		if r.to, r.size = 0, int(r.record.NumRows()); int(r.record.NumCols()) < len(r.columns) {
			return 0, malformed("it lacks a column")
		}
	}
	r.from, r.to = r.to, min(r.to+cmp.Or(r.options.BatchRows, vector.MaxRows), r.size)
	return r.to - r.from, nil
}

// receive replaces the message that has been read by the next.
func (r *reader) receive() (more bool, err error) {
	if r.records != nil && r.records.Err() != nil {
		return false, malformed(r.records.Err().Error())
	}
	r.release()
	data, err := r.result.Next()
	if data == nil {
		return false, translateError(err)
	}
	r.options.Account.Fetched(int64(len(data)))
	needed := 2 * int64(len(data)) // Arrow's reader copies it
	if err := r.options.Account.Reserve(needed); err != nil {
		return false, err
	}
	r.reserved = needed
	if r.records, err = ipc.NewReader(bytes.NewReader(data)); err != nil {
		return false, malformed(err.Error())
	}
	return true, nil
}

func (r *reader) release() {
	r.options.Account.Release(r.reserved)
	r.records, r.record, r.reserved = nil, nil, 0
}

// Column implements table.Reader.
func (r *reader) Column(column int, _ vector.Selection) (*vector.Vector, error) {
	return r.vectors[column], decode(r.vectors[column], r.columns[column], r.record.Column(column), r.from, r.to)
}

// end stops the statement, and leaves its session open.
func (r *reader) end() {
	r.release()
	r.result.Close()
}

// Close implements table.Reader.
func (r *reader) Close() {
	r.end()
	r.session.Close(r.ctx)
}

func malformed(why string) error {
	return sqlerr.New(sqlerr.ProtocolViolation, "a batch of rows from Spark is malformed: %s", why)
}
