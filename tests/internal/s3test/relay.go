package s3test

import (
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"
)

// Relay passes requests on to a server, at a port that can be closed and opened again.
type Relay struct {
	URL string

	t       *testing.T
	address string
	proxy   http.Handler
	server  *http.Server
}

// NewRelay serves until the test ends. It leaves the Host header, which a signature covers.
func NewRelay(t *testing.T, endpoint string) *Relay {
	t.Helper()
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{t: t, address: "127.0.0.1:0", proxy: &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		request.SetURL(target)
		request.Out.Host = request.In.Host
	}}}
	r.Mend()
	t.Cleanup(r.Cut)
	return r
}

// Cut closes the port and all connections.
func (r *Relay) Cut() { _ = r.server.Close() }

// Mend follows Cut.
func (r *Relay) Mend() {
	r.t.Helper()
	listener, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", r.address)
	if err != nil {
		r.t.Fatal(err)
	}
	server := &http.Server{Handler: r.proxy, ReadHeaderTimeout: time.Minute}
	r.server, r.address = server, listener.Addr().String()
	r.URL = "http://" + r.address
	go func() { _ = server.Serve(listener) }()
}
