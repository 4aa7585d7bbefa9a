package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/statement"
)

// FailedRefresh is the outcome of a refresh in the background that has failed.
const FailedRefresh statement.RefreshKind = "failed"

// reuseCounters count the work saved by shared scans, the result cache and materialized views.
type reuseCounters struct {
	sharedScans, resultHits, resultMisses prometheus.Counter
	refreshes                             map[statement.RefreshKind]prometheus.Counter
}

func (s *Server) registerReuseCounters(register promauto.Factory) {
	counter := func(name, help string) prometheus.Counter {
		return register.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	s.sharedScans = counter("pail_shared_scans_total", "Scans that used what another query had decoded.")
	s.resultHits = counter("pail_result_cache_hits_total", "Queries answered with the result of an identical one.")
	s.resultMisses = counter("pail_result_cache_misses_total", "Queries that could have been answered so, and ran.")
	s.refreshes = byLabel(register, prometheus.CounterOpts{Name: "pail_materialized_view_refreshes_total", Help: "Refreshes of materialized views."},
		"kind", []statement.RefreshKind{statement.FullRefresh, statement.IncrementalRefresh, statement.NeedlessRefresh, FailedRefresh})
	rewrites := counter("pail_materialized_view_rewrites_total", "Subplans answered from a materialized view.")
	s.decisions[physical.ViewUsed] = map[physical.Reason]prometheus.Counter{physical.SameRows: rewrites, physical.RolledUp: rewrites}
	s.decisions[physical.ViewDeclined] = byLabel(register, prometheus.CounterOpts{
		Name: "pail_materialized_view_declines_total", Help: "Materialized views of a query's tables that did not serve it.",
	}, "reason", physical.ReasonsFor(physical.ViewDeclined))
}

// CountSharedScans counts scans that have joined another query's.
func (s *Server) CountSharedScans(scans int64) { s.sharedScans.Add(float64(scans)) }

// CountResult counts a query that has asked the result cache.
func (s *Server) CountResult(hit bool) {
	if hit {
		s.resultHits.Inc()
	} else {
		s.resultMisses.Inc()
	}
}

// CountRefresh counts a refresh of a materialized view.
func (s *Server) CountRefresh(kind statement.RefreshKind) { s.refreshes[kind].Inc() }

// MaterializedView is what the metrics show of a materialized view.
type MaterializedView struct {
	Name string
	// Refreshed is zero while it is not populated.
	Refreshed time.Time
	// SQLState is empty unless a refresh in the background has failed since.
	SQLState string
}

// WatchReuse adds the series that follow the result cache and the materialized views. Call it once, before serving.
func (s *Server) WatchReuse(resultBytes func() int64, views func() []MaterializedView) {
	s.registry.MustRegister(
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "pail_result_cache_bytes", Help: "The part of reserved memory that keeps results."},
			func() float64 { return float64(resultBytes()) }),
		viewCollector{
			views: views,
			refreshed: prometheus.NewDesc("pail_materialized_view_last_refresh_timestamp_seconds",
				"When a materialized view's last refresh began.", []string{"view"}, nil),
			failing: prometheus.NewDesc("pail_materialized_view_refresh_failing",
				"1 for a materialized view whose latest refresh in the background has failed.", []string{"view", "sqlstate"}, nil),
		})
}

// viewCollector implements prometheus.Collector.
type viewCollector struct {
	views              func() []MaterializedView
	refreshed, failing *prometheus.Desc
}

func (c viewCollector) Describe(out chan<- *prometheus.Desc) {
	out <- c.refreshed
	out <- c.failing
}

func (c viewCollector) Collect(out chan<- prometheus.Metric) {
	seen := map[string]bool{} // "a.b".c and a."b.c" would be one series
	for _, v := range c.views() {
		if seen[v.Name] {
			continue
		}
		if seen[v.Name] = true; !v.Refreshed.IsZero() {
			out <- prometheus.MustNewConstMetric(c.refreshed, prometheus.GaugeValue, float64(v.Refreshed.UnixMilli())/1000, v.Name)
		}
		if v.SQLState != "" {
			out <- prometheus.MustNewConstMetric(c.failing, prometheus.GaugeValue, 1, v.Name, v.SQLState)
		}
	}
}
