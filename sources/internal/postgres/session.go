package postgres

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/connector"
)

const (
	begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	// maxAttempts bounds the snapshots that a statement takes, if tables keep being replaced under them.
	maxAttempts = 3
)

// session is one transaction on a server, for one or more of pail's statements. It implements connector.Session and remote.Server.
//
// It begins its transaction when the first table is planned. All are bound by then, so they are locked and described at once.
type session struct {
	// statement is the one that is being planned, and planning its context.
	statement *connector.Statement
	planning  context.Context
	pool      *pool
	leave     func()
	tables    []*foreignTable
	// lookedUp has the columns of each mounted table that HasTable has found.
	lookedUp map[string][]statement.ColumnDefinition

	// failed is the error that describing met, which the planner would otherwise wait for at each question.
	failed error
	// leader has the transaction. vacant has an item while no reader uses it.
	leader   *pgxpool.Conn
	vacant   chan struct{}
	snapshot string
	database database
	// collation is the one besides the default that columns may keep, as no other can then meet it.
	collation uint32
	// leaderOnly is set once a second connection has failed.
	leaderOnly atomic.Bool
	// leaderLent is set if a cursor of an earlier statement had the leader when this one began. Waiting for it could last for ever.
	leaderLent atomic.Bool
	// checksReads is set if a read may lock tables that describing did not, such as those of a function that a view calls.
	checksReads atomic.Bool
}

// enter begins a statement, unless it has begun. A failure of the one before, and the tables that it never planned, are forgotten.
func (v *session) enter(s *connector.Statement) {
	if v.statement == s {
		return
	}
	v.statement, v.planning, v.failed = s, s.Context, nil
	v.tables = slices.DeleteFunc(v.tables, func(t *foreignTable) bool { return t.root == nil })
	v.leaderLent.Store(v.leader != nil && len(v.vacant) == 0)
}

// describe learns what the server has for each table that it has not yet been asked about.
func (v *session) describe() error {
	pending := slices.DeleteFunc(slices.Clone(v.tables), func(t *foreignTable) bool { return t.root != nil })
	switch {
	case v.failed != nil || len(pending) == 0:
	case v.leader != nil:
		v.failed = v.use(func(conn *pgxpool.Conn) error {
			if conn != v.leader { // its locks end with it, so each later read must look again for a replaced table
				v.checksReads.Store(true)
			}
			return v.ask(conn, &pgx.Batch{}, pending)
		})
	default:
		for range maxAttempts {
			if v.failed = v.begin(pending); !sqlerr.Is(v.failed, sqlerr.SerializationFailure) {
				break
			}
		}
	}
	return v.failed
}

func (v *session) begin(tables []*foreignTable) (err error) {
	v.leader, err = v.pool.take(v.planning, func(conn *pgxpool.Conn) error {
		batch := &pgx.Batch{}
		batch.Queue(begin)
		batch.Queue("SELECT pg_export_snapshot()").QueryRow(func(row pgx.Row) error { return row.Scan(&v.snapshot) })
		v.database.queue(batch)
		return v.ask(conn, batch, tables)
	})
	v.vacant = make(chan struct{}, 1)
	v.vacant <- struct{}{}
	return err
}

// ask adds the questions about some tables to a batch, and sends it.
func (v *session) ask(conn *pgxpool.Conn, batch *pgx.Batch, tables []*foreignTable) error {
	answers := make([]description, len(tables))
	for i, t := range tables {
		answers[i].queue(batch, t.relation)
	}
	v.queueReplacedCheck(batch)
	batch.Queue("SAVEPOINT described") // a read that fails or is cut short goes back here, and so keeps the snapshot and the locks
	if err := conn.SendBatch(v.planning, batch).Close(); err != nil {
		return err
	}
	for i, t := range tables {
		t.learn(answers[i])
		if slices.ContainsFunc(answers[i].relations, func(r *relation) bool { return r.isView }) {
			v.checksReads.Store(true)
		}
	}
	return nil
}

// use asks a question in the session's snapshot, while a statement is planned.
func (v *session) use(ask func(*pgxpool.Conn) error) error {
	conn, err := v.lease(v.planning)
	if err != nil {
		return err
	}
	defer v.release(conn)
	return v.pool.failure(v.planning, ask(conn))
}

// lease returns a connection that sees the session's snapshot. It waits for no other statement, so none can deadlock with this one.
func (v *session) lease(ctx context.Context) (*pgxpool.Conn, error) {
	select {
	case <-v.vacant:
		return v.leader, nil
	default:
	}
	// A follower's locks may queue behind a statement that waits for the leader's, which the server cannot see as a deadlock.
	follow := func(conn *pgxpool.Conn) error {
		return conn.Conn().PgConn().Exec(ctx, begin+"; SET TRANSACTION SNAPSHOT "+textual.QuoteLiteral(v.snapshot)+"; SET LOCAL lock_timeout = '200ms'").Close()
	}
	if v.leaderLent.Load() {
		return v.pool.take(ctx, follow)
	}
	if !v.leaderOnly.Load() {
		conn, err := v.pool.takeSpare(ctx, follow)
		if conn != nil {
			return conn, nil
		}
		if err != nil {
			v.leaderOnly.Store(true)
		}
	}
	select {
	case <-v.vacant:
		return v.leader, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (v *session) release(conn *pgxpool.Conn) {
	if conn != v.leader {
		v.pool.release(conn)
		return
	}
	if conn.Conn().PgConn().TxStatus() == 'E' {
		v.pool.command(conn, "ROLLBACK TO described")
	}
	v.vacant <- struct{}{}
}

// Close implements connector.Session.
func (v *session) Close() {
	if v.leader != nil {
		v.pool.release(v.leader)
	}
	v.leave()
}
