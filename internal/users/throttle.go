package users

import (
	"context"
	"net/netip"
	"sync"
	"time"
)

const (
	// Once an address has had freeFailures, each failure makes its next login wait
	// twice as long, from firstDelay up to longestDelay. All are forgotten after a quiet time of memory.
	freeFailures = 3
	firstDelay   = 250 * time.Millisecond
	longestDelay = 2 * time.Second
	memory       = 10 * time.Minute
	// mostAddresses bounds those that are remembered.
	mostAddresses = 1 << 16
	// networkBits is the part of an IPv6 address that one client cannot choose.
	networkBits = 64
)

// Throttle slows the guessing of passwords. The zero value is ready, and safe for concurrent use.
type Throttle struct {
	mutex   sync.Mutex
	clients map[netip.Addr]*client
}

// client is one address. Its attempts take turns, so that many connections guess no faster than one.
type client struct {
	mutex    sync.Mutex
	failures int
	// next is the earliest time of its next attempt.
	next time.Time
}

func (t *Throttle) client(address netip.Addr) *client {
	if address = address.Unmap(); address.Is6() {
		network, _ := address.Prefix(networkBits)
		address = network.Addr()
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.clients[address] == nil {
		if t.clients == nil || len(t.clients) == mostAddresses {
			t.clients = map[netip.Addr]*client{}
		}
		t.clients[address] = &client{}
	}
	return t.clients[address]
}

// Try waits for the address's turn, and then calls check, which tests a password. It is false if that fails, or if ctx
// ends first. A success does not clear earlier failures, or a client could log in as itself between its guesses at
// other passwords.
func (t *Throttle) Try(ctx context.Context, address netip.Addr, check func() bool) bool {
	for c := t.client(address); ; {
		passed, wait := c.try(check)
		if wait == 0 {
			return passed
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return false
		}
	}
}

// try returns a wait, and checks nothing, if it is too soon.
func (c *client) try(check func() bool) (passed bool, wait time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if wait = time.Until(c.next); wait > 0 {
		return false, wait
	}
	if check() {
		return true, 0
	}
	if -wait > memory {
		c.failures = 0
	}
	if c.failures, c.next = c.failures+1, time.Now(); c.failures >= freeFailures {
		c.next = c.next.Add(min(firstDelay<<min(c.failures-freeFailures, 8), longestDelay))
	}
	return false, 0
}
