package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pail/pail/internal/sqlerr"
)

// pool is the connections to one target.
type pool struct {
	target
	connections *pgxpool.Pool
	// taken has an item for each connection in use.
	taken chan struct{}
	// sessions is guarded by the wrapper's mutex.
	sessions int
}

func newPool(t target) (*pool, error) {
	config, err := t.config()
	if err != nil {
		return nil, err
	}
	connections, err := pgxpool.NewWithConfig(context.Background(), config)
	return &pool{target: t, connections: connections, taken: make(chan struct{}, t.maxConnections)}, err
}

// take returns a connection on which start has succeeded. It waits for one only so long, since a session's own cursors may hold them all.
func (p *pool) take(ctx context.Context, start func(*pgxpool.Conn) error) (*pgxpool.Conn, error) {
	select {
	case p.taken <- struct{}{}:
		return p.connect(ctx, start)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(p.connectTimeout):
		return nil, sqlerr.New(sqlerr.TooManyConnections, "all %d connections to server %q are in use", cap(p.taken), p.name).
			WithHint("Close some cursors, or raise the server's option max_connections.")
	}
}

// takeSpare is take for work that can do without. It leaves a quarter of the connections for other statements, and returns nil otherwise.
func (p *pool) takeSpare(ctx context.Context, start func(*pgxpool.Conn) error) (*pgxpool.Conn, error) {
	if 4*len(p.taken) >= 3*cap(p.taken) {
		return nil, nil
	}
	select {
	case p.taken <- struct{}{}:
		return p.connect(ctx, start)
	default:
		return nil, nil
	}
}

func (p *pool) connect(ctx context.Context, start func(*pgxpool.Conn) error) (*pgxpool.Conn, error) {
	for retried := false; ; retried = true {
		limited, cancel := context.WithTimeout(ctx, 2*p.connectTimeout) // for an idle connection that does not answer, and then a new one
		conn, err := p.connections.Acquire(limited)
		if cancel(); err == nil {
			if err = start(conn); err == nil {
				return conn, nil
			}
			lost := conn.Conn().IsClosed() && ctx.Err() == nil
			if p.put(conn); lost && !retried {
				p.connections.Reset() // the server may have restarted under all idle connections
				continue
			}
		}
		<-p.taken
		return nil, p.failure(ctx, err)
	}
}

// release ends a connection's transaction, and returns it.
func (p *pool) release(conn *pgxpool.Conn) {
	p.put(conn)
	<-p.taken
}

func (p *pool) put(conn *pgxpool.Conn) {
	if conn.Conn().PgConn().TxStatus() != 'I' {
		p.command(conn, "ROLLBACK")
	}
	conn.Release() // which discards one that is still in a transaction
}

// command runs SQL that tidies up. If that fails, so does the connection's next use.
func (p *pool) command(conn *pgxpool.Conn, sql string) {
	ctx, cancel := context.WithTimeout(context.Background(), p.connectTimeout)
	defer cancel()
	_ = conn.Conn().PgConn().Exec(ctx, sql).Close()
}
