package s3test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Fault stands between pail and a server. It answers a request itself, or passes it on.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Gate is a server on loopback whose requests can be counted and spoiled.
type Gate struct {
	URL string

	mu       sync.Mutex
	fault    Fault
	requests []string
}

// NewGate serves a handler until the test ends.
func NewGate(t *testing.T, next http.Handler) *Gate {
	g := &Gate{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		fault := g.fault
		g.requests = append(g.requests, r.Method+" "+r.URL.RequestURI())
		g.mu.Unlock()
		if fault == nil {
			next.ServeHTTP(w, r)
		} else {
			fault(w, r, next)
		}
	}))
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

// SetFault applies to later requests. A nil fault mends the server.
func (g *Gate) SetFault(fault Fault) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.fault = fault
}

// Requests returns those since its last call, each as "METHOD URI".
func (g *Gate) Requests() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	requests := g.requests
	g.requests = nil
	return requests
}

// Fake is a store in memory with the bucket "data". The Bucket's own requests do not pass the Gate.
type Fake struct {
	*Gate
	*Bucket
}

// NewFake starts a store, and has pail use it.
func NewFake(t *testing.T) Fake {
	t.Helper()
	store := gofakes3.New(s3mem.New()).Server()
	f := Fake{NewGate(t, store), OpenBucket(t, NewGate(t, store).URL, "data").Create()}
	Use(t, f.URL)
	return f
}
