package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// maxBatchBytes ends a batch of wide rows early.
	maxBatchBytes = 2 << 20
	// drainTime is how long a result that is no longer wanted may take to end, before it is canceled. That costs the server a process.
	drainTime = 5 * time.Millisecond
)

// split is a query.
type split struct {
	session *session
	sql     remote.SQL
	columns []types.Type
	// partition is nil unless the query is a plain scan.
	partition *partition
}

func (s *split) Rows() int64 {
	if s.partition == nil {
		return 1
	}
	return int64(s.partition.rows)
}

func (s *split) MayMatch(p table.Predicate) bool {
	return s.partition == nil || s.partition.mayMatch(p)
}

func (s *split) Open(ctx context.Context, options table.ReadOptions) (_ table.Reader, err error) {
	r := &reader{split: s, options: options}
	r.ctx, r.abandon = context.WithCancel(ctx)
	options.Idle(func() {
		if err = r.start(); sqlerr.Is(err, lockNotAvailable) && r.conn != s.session.leader {
			s.session.leaderOnly.Store(true)
			r.release()
			err = r.start()
		}
	})
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// reader decodes a result's rows as they arrive.
type reader struct {
	*split
	options table.ReadOptions
	ctx     context.Context
	// abandon drops the connection.
	abandon context.CancelFunc

	conn *pgxpool.Conn
	// result is nil once it has ended. If ahead is set, it is at a row that no batch has had.
	result   *pgconn.ResultReader
	ahead    bool
	decoders []decoder
	strings  vector.Arena
	reserved int64
}

var binaryFormat = []int16{1}

// start sends the query, and waits for its first row.
func (r *reader) start() (err error) {
	if r.conn, err = r.session.lease(r.ctx); err != nil {
		return err
	}
	sql, constants := r.sql.Render(placeholder)
	values, oids := parameters(constants)
	r.result = r.conn.Conn().PgConn().ExecParams(r.ctx, sql, values, oids, binaryFormat, binaryFormat)
	if err := r.advance(); !r.ahead {
		return err
	}
	fields := r.result.FieldDescriptions()
	for i, wanted := range r.columns {
		var sent types.Type
		if i < len(fields) {
			sent, _ = types.ByOID(fields[i].DataTypeOID)
		}
		if layout.Canonical(sent) != layout.Canonical(wanted) {
			return sqlerr.New(sqlerr.DatatypeMismatch, "server %q sent %s where %s was expected", r.session.Name(), sent, wanted)
		}
		r.decoders = append(r.decoders, decoder{sent: sent})
	}
	return nil
}

func parameters(constants []*plan.Const) (values [][]byte, oids []uint32) {
	var v vector.Vector
	for _, c := range constants {
		var value []byte
		if !c.Value.Null {
			v.Fill(c.Type, c.Value, 1)
			value = codec.BinaryEncoder(c.Type)([]byte{}, &v, 0)
		}
		values, oids = append(values, value), append(oids, c.Type.OID())
	}
	return values, oids
}

// advance moves to the next row. The result is whole only if the server says so at its end.
func (r *reader) advance() error {
	if r.ahead = r.result.NextRow(); r.ahead {
		return nil
	}
	_, err := r.result.Close()
	r.result = nil
	if err == nil && r.session.checksReads.Load() {
		batch := &pgx.Batch{}
		r.session.queueReplacedCheck(batch)
		err = r.conn.SendBatch(r.ctx, batch).Close()
	}
	return r.session.pool.failure(r.ctx, err)
}

func (r *reader) Next() (int, error) {
	r.strings.Reset()
	for i := range r.decoders {
		r.decoders[i].begin(r.options.BatchRows)
	}
	n, bytes := 0, 0
	for ; r.ahead && n < r.options.BatchRows && bytes < maxBatchBytes; n++ {
		values := r.result.Values()
		if len(values) < len(r.decoders) {
			return 0, sqlerr.New(sqlerr.ProtocolViolation, "server %q sent a row that lacks columns", r.session.Name())
		}
		for i := range r.decoders {
			if err := r.decoders[i].set(n, values[i], &r.strings); err != nil {
				return 0, err
			}
			bytes += len(values[i])
		}
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	for i := range r.decoders {
		r.decoders[i].finish(n)
	}
	r.options.Account.Fetched(int64(bytes))
	if more := int64(bytes) - r.reserved; more > 0 {
		if err := r.options.Account.Reserve(more); err != nil {
			return 0, err
		}
		r.reserved += more
	}
	return n, nil
}

func (r *reader) Column(column int, _ vector.Selection) (*vector.Vector, error) {
	return &r.decoders[column].Vector, nil
}

func (r *reader) Close() {
	if r.result != nil {
		r.options.Idle(r.cutShort)
	}
	r.release()
	r.abandon()
	r.options.Account.Release(r.reserved)
}

// cutShort ends the query but not the connection, whose snapshot the statement may still need.
func (r *reader) cutShort() {
	defer time.AfterFunc(r.session.pool.connectTimeout, r.abandon).Stop()
	canceled := make(chan struct{})
	cancel := time.AfterFunc(drainTime, func() {
		defer close(canceled)
		_ = r.conn.Conn().PgConn().CancelRequest(r.ctx)
	})
	_, _ = r.result.Close()
	if r.result = nil; !cancel.Stop() {
		<-canceled // or it might hit the next query
	}
}

func (r *reader) release() {
	if r.conn != nil {
		r.session.release(r.conn)
		r.conn = nil
	}
}
