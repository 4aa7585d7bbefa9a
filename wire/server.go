// Package wire speaks version 3.0 of PostgreSQL's protocol for an engine. It knows no SQL.
package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/users"
)

const (
	defaultStartupTimeout = time.Minute
	acceptRetryDelay      = 100 * time.Millisecond
)

// Config adjusts a server. Its zero value works.
type Config struct {
	// Certificate, if set, returns the one to offer to a client that asks for TLS. That needs its Leaf.
	Certificate func() *tls.Certificate
	RequireTLS  users.TLSRule
	// Throttle slows the addresses whose logins fail. If it is nil, the server has one of its own.
	Throttle *users.Throttle
	// StartupTimeout is how long a client may take over start-up: a minute if it is 0.
	StartupTimeout time.Duration
	// ShutdownGrace is how long running statements may go on after the server is told to stop.
	ShutdownGrace time.Duration
	// MaxConnections bounds the sessions that are open at once; 0 is no limit.
	MaxConnections int
	// Logger is told of panics, of refused logins and of failures to accept. It is slog's default if nil.
	Logger *slog.Logger
}

type server struct {
	Config
	engine   *engine.Engine
	keys     cancelKeys
	sessions atomic.Int64
}

// Serve answers clients until ctx ends, which is no error, or until the listener is closed under it.
// It then ends every connection with 57P01, and returns once their sessions and the listener are closed.
func Serve(ctx context.Context, listener net.Listener, e *engine.Engine, config Config) error {
	config.StartupTimeout = cmp.Or(config.StartupTimeout, defaultStartupTimeout)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Throttle = cmp.Or(config.Throttle, &users.Throttle{})
	s := &server{Config: config, engine: e}

	accepting, stopAccepting := context.WithCancel(ctx)
	working, stopWorking := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWorking()
	closed := make(chan struct{})
	context.AfterFunc(accepting, func() {
		_ = listener.Close()
		close(closed)
	})

	var connections sync.WaitGroup
	err := s.accept(accepting, listener, func(socket net.Conn) {
		connections.Go(func() { s.serve(accepting, working, socket) })
	})
	stopAccepting()
	defer time.AfterFunc(s.ShutdownGrace, stopWorking).Stop()
	connections.Wait()
	<-closed
	return err
}

func (s *server) accept(ctx context.Context, listener net.Listener, start func(net.Conn)) error {
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			start(socket)
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			// Most often the process is out of descriptors, which passes.
			s.Logger.WarnContext(ctx, "cannot accept a connection", "error", err)
			time.Sleep(acceptRetryDelay)
		}
	}
}
