//go:build integration

package integration

import (
	"io"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sparkserver"
	"github.com/pail/pail/tests/internal/sqltest"
)

// sparkNumbersLake has the table numbers, of 100,000 rows.
func sparkNumbersLake(t *testing.T) string {
	t.Helper()
	lake := t.TempDir()
	sqltest.Open(t, lake).Connect(t).Must(`COPY (SELECT n::int8, md5(n::text) AS s FROM generate_series(1, 100000) n) TO '` + lake + `/numbers.parquet' (FORMAT parquet)`)
	return lake
}

// It runs first, so that the first job in the log is its own.
func (s sparkTests) cancel(t *testing.T) {
	e := s.open(t, sparkNumbersLake(t))
	pid := e.spark.Must("SELECT pg_backend_pid()").Lines()[0]
	done := make(chan sqltest.Result)
	go func() { done <- e.spark.Run("SELECT max(md5(a.s || b.s)) FROM numbers a, numbers b") }()
	s.Await(t, "SparkListenerJobStart", func(sparkserver.Event) bool { return true })
	e.local.Must("SELECT pg_cancel_backend(" + pid + ")")
	if result := <-done; result.Err == nil || result.Err.Code != sqlerr.QueryCanceled {
		t.Errorf("got %s", result)
	}
	s.Await(t, "SparkListenerJobEnd", func(e sparkserver.Event) bool { return strings.Contains(e.JobResult.Exception.Message, "cancelled") })
	e.agree(t, "SELECT count(*) FROM numbers")
}

// relayToSpark passes on only so many bytes of each connection's replies, and then drops it.
func relayToSpark(t *testing.T, target string, allowance *atomic.Int64) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		if server, err := new(net.Dialer).DialContext(t.Context(), "tcp", target); err == nil {
			go func() {
				_, _ = io.Copy(server, client)
				_ = server.Close()
			}()
			_, _ = io.CopyN(client, server, allowance.Load())
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return "sc://" + listener.Addr().String()
}

func (s sparkTests) loss(t *testing.T) {
	var allowance atomic.Int64
	lake := sparkNumbersLake(t)
	e := newSparkEngines(t, sqltest.OpenWith(t, engine.Config{Lake: lake, Spark: relayToSpark(t, s.Address, &allowance)}))
	const sql = "SELECT * FROM numbers" // over 4 MB
	for _, bytes := range []int64{0, 2 << 20} {
		allowance.Store(bytes)
		if result := e.spark.Run(sql); result.Err == nil || result.Err.Code != sqlerr.ConnectionFailure {
			t.Errorf("lost after %d bytes: got %.200s", bytes, result)
		}
	}
	allowance.Store(math.MaxInt64)
	e.agree(t, sql)

	// It is never served, so at first it is silent.
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	e = newSparkEngines(t, sqltest.OpenWith(t, engine.Config{Lake: lake, Spark: "sc://" + listener.Addr().String()}))
	e.spark.Must("SET statement_timeout = 300")
	if result := e.spark.Run(sql); result.Err == nil || result.Err.Code != sqlerr.QueryCanceled {
		t.Errorf("silent: got %.200s", result)
	}
	_ = listener.Close()
	e.spark.Must("RESET statement_timeout")
	if result := e.spark.Run(sql); result.Err == nil || result.Err.Code != sqlerr.ConnectionFailure || !strings.Contains(result.Err.Message, listener.Addr().String()) {
		t.Errorf("down: got %.200s", result)
	}
}
