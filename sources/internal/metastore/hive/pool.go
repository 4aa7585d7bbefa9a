package hive

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/network"
)

// maxConnections bounds those to one server, each of which holds a thread there.
const maxConnections = 16

// pool keeps the connections to one server. It is safe for concurrent use.
type pool struct {
	target
	// turns has an element for each call under way.
	turns chan struct{}

	mu   sync.Mutex
	idle []*connection
	// instance counts the failures, and so chooses among the addresses.
	instance int
	closed   bool
}

func newPool(t target) *pool { return &pool{target: t, turns: make(chan struct{}, maxConnections)} }

// connection remembers why it broke, since Thrift's errors do not always keep their causes.
type connection struct {
	net.Conn
	calls  *hms.ThriftHiveMetastoreClient
	broken error
}

func (c *connection) Read(p []byte) (n int, err error) {
	n, c.broken = c.Conn.Read(p)
	return n, c.broken
}

func (c *connection) Write(p []byte) (n int, err error) {
	n, c.broken = c.Conn.Write(p)
	return n, c.broken
}

func (p *pool) dial(ctx context.Context, address string) (*connection, error) {
	conn, err := network.Dial(ctx, address, p.patience)
	if err == nil && p.tls {
		conn, err = p.secure(ctx, conn, address)
	}
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: conn}
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(c), &thrift.TConfiguration{TBinaryStrictRead: new(true)})
	c.calls = hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))
	return c, nil
}

// secure reads the authorities anew for each connection, so that their file may be replaced.
func (p *pool) secure(ctx context.Context, plain net.Conn, address string) (net.Conn, error) {
	config, err := network.Trust(p.authorities)
	if err == nil {
		config.ServerName, _, _ = net.SplitHostPort(address)
		conn := tls.Client(plain, config)
		if err = conn.HandshakeContext(ctx); err == nil {
			return conn, nil
		}
	}
	_ = plain.Close()
	return nil, err
}

// take returns an idle connection or nil, and the count of failures so far.
func (p *pool) take() (c *connection, instance int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		c, p.idle = p.idle[last], p.idle[:last]
	}
	return c, p.instance
}

func (p *pool) put(c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
	if p.closed {
		p.closeIdle()
	}
}

// moveOn follows a failure of an instance. Its other connections are probably broken too.
func (p *pool) moveOn(instance int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.instance == instance {
		p.instance++
		p.closeIdle()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.closeIdle()
}

func (p *pool) closeIdle() {
	for _, c := range p.idle {
		_ = c.Close()
	}
	p.idle = nil
}

// call makes a request, which must change nothing, on each instance in turn until one answers.
// An exception that the server has thrown is returned as it is.
func (p *pool) call(ctx context.Context, request func(*hms.ThriftHiveMetastoreClient) error) (err error) {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	addresses := strings.Split(p.addresses, ",")
	for tries := len(addresses); tries > 0 && ctx.Err() == nil; {
		c, instance := p.take()
		reused := c != nil
		if !reused {
			c, err = p.dial(ctx, addresses[instance%len(addresses)])
		}
		if c != nil {
			if err = p.exchange(ctx, c, request); err == nil || isException(err) {
				return err
			}
		}
		if ctx.Err() == nil {
			p.moveOn(instance)
		}
		// A server may have closed an idle connection, which says nothing of a new one.
		if timeout, _ := errors.AsType[net.Error](err); !reused || timeout != nil && timeout.Timeout() {
			tries--
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

// exchange gives the connection back or closes it.
func (p *pool) exchange(ctx context.Context, c *connection, request func(*hms.ThriftHiveMetastoreClient) error) error {
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	err := request(c.calls)
	if stop() && c.broken == nil && (err == nil || isException(err)) {
		p.put(c)
		return err
	}
	_ = c.Close()
	if err != nil && c.broken != nil {
		return c.broken
	}
	return err
}

// isException reports whether an error is the server's answer.
func isException(err error) bool {
	thrown, ok := errors.AsType[thrift.TException](err)
	return ok && (thrown.TExceptionType() == thrift.TExceptionTypeCompiled || thrown.TExceptionType() == thrift.TExceptionTypeApplication)
}

func is[Exception error](err error) bool {
	_, ok := errors.AsType[Exception](err)
	return ok
}

// failure gives the error of a call, which may be nil, its SQLSTATE. The action takes the server as its object.
func (p *pool) failure(ctx context.Context, action string, err error) error {
	failed := func(code sqlerr.Code, cause string) *sqlerr.Error {
		return sqlerr.New(code, "could not %s server %q: %s", action, p.server, cause)
	}
	switch meta, _ := errors.AsType[*hms.MetaException](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return sqlerr.From(context.Cause(ctx))
	case is[*sqlerr.Error](err):
		return err
	case meta != nil && strings.Contains(meta.Message, "AccessControlException"):
		return failed(sqlerr.InsufficientPrivilege, meta.Message)
	case meta != nil:
		return failed(sqlerr.IOError, meta.Message)
	case isException(err):
		return failed(sqlerr.IOError, err.Error())
	case network.Untrusted(err):
		return failed(sqlerr.IOError, err.Error()).WithHint(network.TrustHint)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), network.Cause(err) == "":
		return failed(sqlerr.IOError, "the server hung up, or did not answer as a metastore does").
			WithHint(`The option "tls" must be as the server has it. A metastore that wants Kerberos, a password or framed Thrift cannot be read.`)
	}
	return failed(sqlerr.IOError, network.Cause(err))
}
