// Package metrics is what the server shows of itself over HTTP.
package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/sqlerr"
)

// Server holds the collectors of one server. It is safe for concurrent use.
type Server struct {
	registry *prometheus.Registry
	ready    atomic.Bool
	engine   Engine

	// decisions has no entry for those that are not counted.
	decisions        map[physical.DecisionKind]map[physical.Reason]prometheus.Counter
	exchanges        map[physical.ExchangeMode]prometheus.Counter
	local, spark     outcomes
	duration         prometheus.Histogram
	connections      prometheus.Gauge
	scanned, spilled prometheus.Counter
	reuseCounters
}

type outcomes struct{ ok, failed, canceled prometheus.Counter }

// New returns a server that is not yet ready, with every series at 0.
func New() *Server {
	s := &Server{registry: prometheus.NewRegistry()}
	s.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	register := promauto.With(s.registry)
	s.registerPlanCounters(register)
	s.registerQueryCounters(register)
	s.registerReuseCounters(register)
	s.connections = register.NewGauge(prometheus.GaugeOpts{Name: "pail_connections", Help: "Open client connections."})
	return s
}

func (s *Server) registerPlanCounters(register promauto.Factory) {
	byReason := func(kind physical.DecisionKind, name, label, help string) map[physical.Reason]prometheus.Counter {
		return byLabel(register, prometheus.CounterOpts{Name: name, Help: help}, label, physical.ReasonsFor(kind))
	}
	s.decisions = map[physical.DecisionKind]map[physical.Reason]prometheus.Counter{
		physical.Merged: byReason(physical.Merged, "pail_subplan_merges_total", "kind",
			"Subplans folded into another."),
		physical.MergeDeclined: byReason(physical.MergeDeclined, "pail_subplan_merge_declines_total", "reason",
			"Subplans that read the same relation as an earlier one and stayed apart."),
		physical.ExchangeSkipped: byReason(physical.ExchangeSkipped, "pail_exchanges_skipped_total", "operator",
			"Exchanges that a layout made unnecessary."),
		physical.SortSkipped: {},
	}
	sorts := register.NewCounter(prometheus.CounterOpts{Name: "pail_sorts_skipped_total", Help: "Sorts that an order made unnecessary."})
	for _, reason := range physical.ReasonsFor(physical.SortSkipped) {
		s.decisions[physical.SortSkipped][reason] = sorts
	}
	s.exchanges = byLabel(register, prometheus.CounterOpts{Name: "pail_exchanges_total", Help: "Exchanges in the plans that ran."},
		"mode", []physical.ExchangeMode{physical.Hash, physical.Broadcast, physical.Gather})
}

func byLabel[V ~string](register promauto.Factory, options prometheus.CounterOpts, label string, values []V) map[V]prometheus.Counter {
	family, counters := register.NewCounterVec(options, []string{label}), map[V]prometheus.Counter{}
	for _, value := range values {
		counters[value] = family.WithLabelValues(string(value))
	}
	return counters
}

func (s *Server) registerQueryCounters(register promauto.Factory) {
	queries := register.NewCounterVec(prometheus.CounterOpts{Name: "pail_queries_total", Help: "Queries that have ended."}, []string{"engine", "status"})
	on := func(engine string) outcomes {
		return outcomes{queries.WithLabelValues(engine, "ok"), queries.WithLabelValues(engine, "error"), queries.WithLabelValues(engine, "canceled")}
	}
	s.local, s.spark = on("local"), on("spark")
	s.duration = register.NewHistogram(prometheus.HistogramOpts{
		Name: "pail_query_duration_seconds", Help: "Time from a query's start to its last row.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 4, 12),
	})
	s.scanned = register.NewCounter(prometheus.CounterOpts{Name: "pail_scan_bytes_total", Help: "Bytes fetched from storage."})
	s.spilled = register.NewCounter(prometheus.CounterOpts{Name: "pail_spill_bytes_total", Help: "Bytes written to spill files."})
}

// Watch adds the series that follow an engine's memory and caches, and gives the page its contents. Call it once, before serving.
func (s *Server) Watch(pool *memory.Pool, engine Engine, cacheUsage func() (hits, misses, bytes int64), metadataBytes func() int64) {
	s.engine = engine
	register := promauto.With(s.registry)
	gauge := func(name, help string, value func() int64) {
		register.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	cacheReads := func(result string, value func() int64) {
		register.NewCounterFunc(prometheus.CounterOpts{
			Name: "pail_cache_reads_total", Help: "Column chunks asked of the cache.", ConstLabels: prometheus.Labels{"result": result},
		}, func() float64 { return float64(value()) })
	}
	gauge("pail_memory_bytes", "Memory reserved against the limit.", pool.Used)
	gauge("pail_memory_limit_bytes", "The most memory that may be reserved.", pool.Limit)
	gauge("pail_cache_bytes", "The part of reserved memory that keeps decoded columns.", func() int64 { _, _, bytes := cacheUsage(); return bytes })
	gauge("pail_metadata_cache_bytes", "The part of reserved memory that keeps footers, surveys, manifests and deletes.", metadataBytes)
	cacheReads("hit", func() int64 { hits, _, _ := cacheUsage(); return hits })
	cacheReads("miss", func() int64 { _, misses, _ := cacheUsage(); return misses })
}

// DiskCache is what the cache of object stores' files holds, and has done.
type DiskCache struct{ Bytes, HitBytes, MissBytes, Damaged, Failures int64 }

// WatchDiskCache adds the series that follow it. Call it once, before serving.
func (s *Server) WatchDiskCache(usage func() DiskCache) {
	register := promauto.With(s.registry)
	register.NewGaugeFunc(prometheus.GaugeOpts{Name: "pail_disk_cache_bytes", Help: "Disk that keeps what was read from object stores."},
		func() float64 { return float64(usage().Bytes) })
	counter := func(name, help string, labels prometheus.Labels, value func() int64) {
		register.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(value()) })
	}
	const reads, readsHelp = "pail_disk_cache_read_bytes_total", "Bytes of objects that were read from the disk cache, or fetched."
	counter(reads, readsHelp, prometheus.Labels{"result": "hit"}, func() int64 { return usage().HitBytes })
	counter(reads, readsHelp, prometheus.Labels{"result": "miss"}, func() int64 { return usage().MissBytes })
	const errors, errorsHelp = "pail_disk_cache_errors_total", "Files of the disk cache that were damaged, or could not be written."
	counter(errors, errorsHelp, prometheus.Labels{"operation": "read"}, func() int64 { return usage().Damaged })
	counter(errors, errorsHelp, prometheus.Labels{"operation": "write"}, func() int64 { return usage().Failures })
}

// CountPlan counts the decisions and exchanges of a plan that starts to run.
func (s *Server) CountPlan(p *physical.Plan) {
	for _, decision := range p.Decisions {
		if counter, ok := s.decisions[decision.Kind][decision.Reason]; ok {
			counter.Inc()
		}
	}
	for _, mode := range p.Exchanges() {
		s.exchanges[mode].Inc()
	}
}

// CountQuery counts a query that has ended, with an error or with nil.
func (s *Server) CountQuery(took time.Duration, onSpark bool, err error) {
	s.duration.Observe(took.Seconds())
	counters := s.local
	if onSpark {
		counters = s.spark
	}
	switch {
	case err == nil:
		counters.ok.Inc()
	case sqlerr.Is(err, sqlerr.QueryCanceled), sqlerr.Is(err, sqlerr.AdminShutdown):
		counters.canceled.Inc()
	default:
		counters.failed.Inc()
	}
}

// CountScanned counts bytes fetched from storage.
func (s *Server) CountScanned(bytes int64) { s.scanned.Add(float64(bytes)) }

// CountSpilled counts bytes written to spill files.
func (s *Server) CountSpilled(bytes int64) { s.spilled.Add(float64(bytes)) }

// CountConnections adds to the open connections: 1 or -1.
func (s *Server) CountConnections(change int) { s.connections.Add(float64(change)) }
