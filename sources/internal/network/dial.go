package network

import (
	"context"
	"net"
	"time"
)

// Dial returns a TCP connection that fails once no byte has moved for as long as patience.
func Dial(ctx context.Context, address string, patience time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return idleTimeoutConn{conn, patience}, nil
}
