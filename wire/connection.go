package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime/debug"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
)

// finalWriteTimeout bounds the wait for a client that does not read its last message.
const finalWriteTimeout = time.Second

// connection is one client after start-up.
type connection struct {
	in      *input
	out     *output
	session *engine.Session
	results results
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
	// idle is set from a ReadyForQuery until the next message.
	idle bool
}

// serve runs a connection to its end. Once accepting ends it waits for no further
// message, and once working ends it cancels the running statement.
func (s *server) serve(accepting, working context.Context, socket net.Conn) {
	defer socket.Close()
	accepting, stopAccepting := context.WithCancel(accepting)
	defer stopAccepting()
	working, stopWorking := context.WithCancel(working)
	defer stopWorking()
	ctx, hangUp := context.WithCancel(working)
	defer hangUp()
	in, out := newInput(socket, hangUp), &output{socket: socket}
	hurry := func() { _ = socket.SetWriteDeadline(time.Now().Add(finalWriteTimeout)) }
	defer context.AfterFunc(accepting, in.interrupt)()
	defer context.AfterFunc(working, hurry)()

	err := s.runSession(ctx, in, out, func() { stopAccepting(); stopWorking() })
	if accepting.Err() != nil {
		err = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")
	}
	// Any other kind of error is the socket's, and there is no one left to tell.
	if fatal, ok := errors.AsType[*sqlerr.Error](err); ok {
		hurry()
		out.fail(severityFatal, fatal)
	}
}

// runSession returns the reason why the connection ends.
func (s *server) runSession(ctx context.Context, in *input, out *output, terminate func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Logger.ErrorContext(ctx, "panic in a connection", "cause", cause, "stack", string(debug.Stack()))
			err = sqlerr.Internal("%v", cause)
		}
	}()
	login, err := s.startUp(ctx, in, out)
	if err != nil {
		return err
	}
	defer s.sessions.Add(-1)
	if open := s.sessions.Add(1); s.MaxConnections > 0 && open > int64(s.MaxConnections) {
		s.Logger.WarnContext(ctx, "too many connections", "user", login.User, "limit", s.MaxConnections)
		return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already")
	}
	login.Terminate = terminate
	out.send(&pgproto3.AuthenticationOk{})
	session, err := s.engine.Connect(login)
	if err != nil {
		return sqlerr.From(err)
	}
	defer session.Close()
	out.session = session
	defer context.AfterFunc(ctx, session.Cancel)() // Parse and Bind take no context
	key := s.keys.add(session)
	defer s.keys.remove(key)

	c := &connection{in: in, out: out, session: session, results: results{in: in, out: out, session: session}}
	c.reportParameters()
	out.send(&key)
	c.ready()
	for err == nil {
		err = c.next(ctx)
	}
	return err
}

// next answers one message. It returns only errors that end the connection.
func (c *connection) next(ctx context.Context) error {
	if err := c.out.broken(); err != nil {
		return err
	}
	kind, body, err := c.receive()
	switch {
	case err != nil:
		return err
	case kind == terminateMessage:
		return io.EOF
	case kind == syncMessage:
		c.skipping = false
	case c.skipping:
		return nil
	}
	err = c.answer(ctx, kind, body)
	if err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if sqlerr.Is(err, sqlerr.AdminShutdown) {
			return err
		}
		c.out.fail(severityError, sqlerr.From(err))
	}
	switch kind {
	case queryMessage, functionCallMessage, syncMessage:
		c.ready()
	default:
		c.skipping = err != nil
	}
	return nil
}

// receive reads the next message, within the session's idle timeout if it waits for a query.
func (c *connection) receive() (kind byte, body []byte, err error) {
	timeout, expired := c.session.IdleTimeout()
	idle := c.idle
	if c.idle = false; !idle || timeout == 0 {
		return c.in.message()
	}
	c.in.setDeadline(time.Now().Add(timeout))
	defer c.in.setDeadline(time.Time{})
	if kind, body, err = c.in.message(); errors.Is(err, os.ErrDeadlineExceeded) {
		err = expired
	}
	return kind, body, err
}

func (c *connection) ready() {
	c.idle = true
	c.reportParameters()
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: c.session.Status()})
	c.out.flush()
}

func (c *connection) reportParameters() {
	for _, p := range c.session.ChangedParameters() {
		c.out.send(&pgproto3.ParameterStatus{Name: p.Name, Value: c.out.toClientEncoding(p.Value)})
	}
}
