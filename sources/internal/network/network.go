// Package network makes HTTP requests with timeouts and a bounded number of retries.
package network

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	// Patience is how long a server may be silent.
	Patience = 10 * time.Second
	// Connections is the most that a client keeps to one server.
	Connections = 128
	// AnswerPeriod bounds an answer of limited size, however steadily it trickles.
	AnswerPeriod = 6 * Patience

	// A request is tried up to Attempts times. No try follows one that ends after RetryPeriod.
	Attempts    = 4
	RetryPeriod = 15 * time.Second
	firstPause  = 50 * time.Millisecond
)

// NewClient returns a client whose requests fail when no byte has moved for so long. It follows no redirect.
func NewClient(patience time.Duration, trust *tls.Config) *http.Client {
	dialer := net.Dialer{Timeout: patience}
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust, DisableCompression: true,
			MaxIdleConnsPerHost: Connections, IdleConnTimeout: patience * 9 / 10,
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dialer.DialContext(ctx, network, address)
				if err != nil {
					return nil, err
				}
				return idleTimeoutConn{conn, patience}, nil
			},
		},
	}
}

// idleTimeoutConn moves its deadline whenever it is used.
type idleTimeoutConn struct {
	net.Conn
	patience time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience)) // the read fails too
	return c.Conn.Read(p)
}

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Write(p)
}

// Retry calls try until it succeeds, fails in a way that will not pass, or has had its share of attempts.
func Retry(ctx context.Context, mayPass func(error) bool, try func() error) error {
	start := time.Now()
	for attempt := 1; ; attempt++ {
		err := try()
		if err == nil || attempt == Attempts || ctx.Err() != nil || !mayPass(err) || time.Since(start) > RetryPeriod {
			return err
		}
		select {
		case <-time.After(Pause(attempt)):
		case <-ctx.Done():
			return err
		}
	}
}

// Pause is how long to wait after an attempt, counted from 1. Each is about four times the last.
func Pause(attempt int) time.Duration {
	longest := firstPause << (2 * max(attempt-1, 0))
	return longest/2 + rand.N(longest/2)
}

// Retryable reports whether a request that got an HTTP status may get a better one later.
func Retryable(status int) bool {
	return status >= http.StatusInternalServerError && status != http.StatusNotImplemented ||
		status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// Cause says why an exchange broke off, without its URL, which may hold a secret. It is empty for an error of another kind.
func Cause(err error) string {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() || errors.Is(err, context.DeadlineExceeded) {
		return "the server did not answer in time"
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return "the server's answer was cut short"
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Error()
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err.Error()
	}
	return ""
}
