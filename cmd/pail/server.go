package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/metrics"
	"github.com/pail/pail/wire"
)

const (
	shutdownGrace     = 3 * time.Second
	readHeaderTimeout = 10 * time.Second
	// tablesShown is the most names in the start-up message.
	tablesShown        = 20
	defaultHistorySize = 64 << 20
	compactionDelay    = 5 * time.Second
)

// server is an open engine, and the addresses at which to serve it.
type server struct {
	access
	engine       *engine.Engine
	metrics      *metrics.Server
	listen, http string
	// https is empty if the page is not served over TLS. ownCertificate is the file of one that pail has made.
	https, ownCertificate string
	// dataDir is empty if nothing is kept.
	dataDir string
	// httpNames are the hosts that --http and --https gave, before they were resolved.
	httpNames      []string
	pprof          bool
	maxConnections int
}

// openServer binds nothing yet. The caller closes the engine.
func openServer(ctx context.Context, o *serveOptions, scripts ...string) (s *server, err error) {
	if err := o.applyServerFlags(); err != nil {
		return nil, err
	}
	s = &server{metrics: metrics.New(), pprof: o.pprof, maxConnections: o.maxConnections}
	if s.access, err = o.access(); err != nil {
		return nil, err
	}
	if s.listen, err = s.address(ctx, "--listen", o.listen); err != nil {
		return nil, err
	}
	if s.http, err = s.address(ctx, "--http", o.http); err != nil {
		return nil, err
	}
	if o.https != "" {
		if s.https, err = s.address(ctx, "--https", o.https); err != nil {
			return nil, err
		}
	}
	for _, address := range []string{o.http, o.https} {
		host, _, _ := net.SplitHostPort(address)
		s.httpNames = append(s.httpNames, host)
	}
	if o.dataDir != "" {
		if s.dataDir, err = filepath.Abs(o.dataDir); err != nil {
			return nil, err
		}
	}
	config := o.config()
	config.SlowQuery, config.CompactionDelay = o.slowQuery, compactionDelay
	if !o.cacheSize.given {
		config.CacheSize = config.MemoryLimit / 4
	}
	if config.HistorySize = o.historySize.bytes; !o.historySize.given {
		config.HistorySize = defaultHistorySize
	}
	config.Metrics, config.Users, config.Secrets = s.metrics, s.users, []string{o.tlsKey}
	if s.engine, err = openEngine(ctx, config, scripts...); err != nil {
		return nil, err
	}
	s.engine.StartRefreshing()
	if err := s.ensureCertificate(ctx); err != nil {
		return nil, errors.Join(err, s.engine.Close())
	}
	return s, nil
}

// run serves until ctx ends.
func (s *server) run(ctx context.Context, out io.Writer) error {
	var binder net.ListenConfig
	sqlListener, err := binder.Listen(ctx, "tcp", s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer sqlListener.Close()
	httpListener, err := binder.Listen(ctx, "tcp", s.http)
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	defer httpListener.Close()
	pages := []net.Listener{httpListener}
	if s.https != "" {
		listener, err := binder.Listen(ctx, "tcp", s.https)
		if err != nil {
			return fmt.Errorf("--https: %w", err)
		}
		offer := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate(), nil }
		pages = append(pages, tls.NewListener(listener, &tls.Config{GetCertificate: offer, MinVersion: tls.VersionTLS12}))
		fmt.Fprintf(out, "Queries over TLS: https://%s/\n", listener.Addr())
	}
	if s.ownCertificate != "" {
		fmt.Fprintf(out, "Clients can verify this server with its certificate, %s\n", s.ownCertificate)
	}
	fmt.Fprint(out, s.unhintedNotice(ctx))
	s.metrics.SetReady(true)
	fmt.Fprint(out, greeting(s.engine.Tables(), s.dataDir, sqlListener.Addr(), httpListener.Addr()))

	web := &http.Server{Handler: s.handler(), ReadHeaderTimeout: readHeaderTimeout}
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { s.metrics.SetReady(false) })
	group.Go(func() error {
		defer web.Close()
		return wire.Serve(ctx, sqlListener, s.engine, wire.Config{
			Certificate: s.certificate, RequireTLS: s.requireTLS, Throttle: s.throttle, ShutdownGrace: shutdownGrace, MaxConnections: s.maxConnections,
		})
	})
	for _, listener := range pages {
		group.Go(func() error {
			if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", s.metrics.Page())
	if s.pprof {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	routes, monitoring := http.NewServeMux(), s.metrics.Handler()
	for _, path := range [...]string{"/metrics", "/healthz", "/readyz"} {
		routes.Handle(path, monitoring)
	}
	routes.Handle("/", s.guard(mux))
	return routes
}

// unhintedNotice names the Iceberg tables that cannot be read. A large or slow lake does not hold up the start for long.
func (s *server) unhintedNotice(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	names := s.engine.UnhintedIcebergTables(ctx)
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("These Iceberg tables have no version hint: %s\nRead them through their catalog, or start with --guess-iceberg-versions\n",
		strings.Join(names, ", "))
}

func greeting(tables []string, dataDir string, sqlAddress, httpAddress net.Addr) string {
	found := english.Plural(len(tables), "table", "")
	if len(tables) > 0 {
		found += ": " + strings.Join(tables[:min(len(tables), tablesShown)], ", ")
	}
	if len(tables) > tablesShown {
		found += fmt.Sprintf(" and %d more", len(tables)-tablesShown)
	}
	host, port, _ := net.SplitHostPort(sqlAddress.String())
	return fmt.Sprintf("Serving %s\nData:    %s\nQueries: http://%s/\nMetrics: http://%[3]s/metrics\nConnect: psql -h %s -p %s -U pail pail\n",
		found, cmp.Or(dataDir, "not kept, as there is no --data-dir"), httpAddress, host, port)
}
