// Package engine is a connection's life: its statements, portals, transactions
// and settings. It is the only package that imports every stage.
//
// Each error of a Session is a *sqlerr.Error whose Position counts characters
// from 1, and has already aborted the transaction.
package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/pail/pail/engine/internal/lock"
	"github.com/pail/pail/engine/internal/results"
	"github.com/pail/pail/engine/internal/schedule"
	"github.com/pail/pail/engine/internal/worker"
	"github.com/pail/pail/engine/internal/xid"
	"github.com/pail/pail/executor"
	"github.com/pail/pail/internal/cores"
	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/users"
	"github.com/pail/pail/metrics"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/sources"
)

// initName is the user and the database of a start-up script.
const initName = "pail"

// Config says what an engine serves, and with what.
type Config struct {
	// Lake and DataDir may be empty.
	Lake, DataDir string
	// Allow lists further locations that SQL may name.
	Allow []string
	// Secrets lists files that SQL may not read, even in the lake. Empty names are ignored.
	Secrets []string
	// SecretsFolder holds the files that clients' user mappings may name. It may be empty.
	SecretsFolder string
	// Threads is the CPUs available if it is 0.
	Threads int
	// MemoryLimit is in bytes; 0 is no limit.
	MemoryLimit int64
	// CacheSize is how much of that may keep decoded columns between queries. A quarter as much again may keep results.
	CacheSize int64
	// DiskCache is the most bytes of object stores' files to keep in DataDir.
	DiskCache int64
	// DiskReserve is the bytes to keep back in DataDir, for the statements that free a full disk.
	DiskReserve int64
	// ListingTTL is how long an object store's listing may be reused. At 0, a statement sees all that was written before it.
	ListingTTL time.Duration
	// GuessIcebergVersions reads an Iceberg folder that has no version hint at its latest version.
	GuessIcebergVersions bool
	// Spark is the URL of a Spark Connect server, or is empty.
	Spark string
	// SparkPaths say, each as FROM=TO, under which prefix Spark sees a location.
	SparkPaths []string
	// Metrics may be nil, and serves one engine.
	Metrics *metrics.Server
	// Fault, for tests, is asked before each step that changes the data directory, and fails it by returning an error.
	Fault func(step, path string) error
	// Logger is told of the statements that take SlowQuery or longer, unless that is 0. It is slog's default if nil.
	Logger    *slog.Logger
	SlowQuery time.Duration
	// Trusted lets SQL name any location.
	Trusted bool
	// WarnOfLoss tells whoever makes a table that it will not be kept.
	WarnOfLoss bool
	// Users is the file of logins. If it is empty, no password is checked.
	Users users.File
	// HistorySize is the most bytes of pail.query_history, in DataDir or else in memory. At 0 none is kept.
	HistorySize int64
	// CompactionDelay, unless it is 0, has managed tables compacted in the background, that long after a write.
	CompactionDelay time.Duration
}

// Engine serves many sessions. It is safe for concurrent use.
type Engine struct {
	catalog   *sources.Catalog
	executor  *executor.Executor
	results   *results.Cache
	refreshes schedule.Refreshes
	spark     *sources.Spark
	memory    *memory.Pool
	metrics   *metrics.Server
	trusted   bool
	users     users.File
	history   *history.Log
	start     time.Time
	logger    *slog.Logger
	slowQuery time.Duration
	sessions  sessionList
	locks     lock.Manager
	lastID    atomic.Int32
	// lastStatement begins at the time in microseconds, so that no statement has the ID of one before a restart.
	lastStatement atomic.Int64

	warnOfLoss     bool
	transactionIDs *xid.Registry
	background     worker.Group
}

// Open opens an engine.
func Open(config Config) (*Engine, error) {
	spark, err := sources.NewSpark(config.Spark, config.SparkPaths)
	if err != nil {
		return nil, err
	}
	pool := memory.NewPool(cmp.Or(config.MemoryLimit, math.MaxInt64))
	if config.Metrics == nil {
		config.Metrics = metrics.New()
	}
	folder := spill.Folder{Count: config.Metrics.CountSpilled}
	if config.DataDir != "" {
		folder.Path = filepath.Join(config.DataDir, "spill")
	}
	catalog, err := sources.Open(sources.Config{
		Lake: config.Lake, DataDir: config.DataDir, Allow: config.Allow, Secrets: append([]string{string(config.Users)}, config.Secrets...),
		SecretsFolder: config.SecretsFolder,
		Memory:        pool, Spill: folder, CacheSize: config.CacheSize, Fault: config.Fault, DiskReserve: config.DiskReserve,
		GuessIcebergVersions: config.GuessIcebergVersions, DiskCache: config.DiskCache, ListingTTL: config.ListingTTL,
	})
	if err != nil {
		return nil, err
	}
	e := &Engine{catalog: catalog, spark: spark, memory: pool, metrics: config.Metrics, trusted: config.Trusted, users: config.Users, start: time.Now()}
	e.lastStatement.Store(e.start.UnixMicro())
	e.logger, e.slowQuery = cmp.Or(config.Logger, slog.Default()), config.SlowQuery
	e.warnOfLoss, e.transactionIDs = config.WarnOfLoss, xid.NewRegistry()
	e.metrics.Watch(pool, monitored{e}, catalog.CacheUsage, catalog.MetadataCacheBytes)
	e.results = results.NewCache(config.CacheSize/resultsPart, pool)
	e.metrics.WatchReuse(e.results.Bytes, e.viewStates)
	e.metrics.WatchDiskCache(func() metrics.DiskCache { return metrics.DiskCache(catalog.DiskCacheUsage()) })
	resources := executor.Config{Threads: cmp.Or(config.Threads, cores.Count()), Memory: pool, Spill: folder}
	if e.executor, err = executor.New(resources); err != nil {
		return nil, errors.Join(err, catalog.Close())
	}
	e.history, err = history.Open(history.Config{Folder: config.DataDir, Limit: config.HistorySize, Redact: parser.RedactIfSecret, Logger: e.logger})
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	if config.CompactionDelay > 0 {
		e.background.Start(func(ctx context.Context) { e.compactWritten(ctx, config.CompactionDelay) })
	}
	return e, nil
}

// Tables names all relations, with the schema unless it is public.
func (e *Engine) Tables() []string {
	var names []string
	for _, entry := range (monitored{e}).Relations() {
		if entry.Name.Schema == "public" {
			entry.Name.Schema = ""
		}
		names = append(names, entry.Name.String())
	}
	return names
}

// Close stops the work in the background, and releases the data directory.
func (e *Engine) Close() error {
	e.background.Stop()
	return errors.Join(e.history.Close(), e.catalog.Close())
}

// Backup copies the data directory of a configuration, which a server may be using, to a folder that is absent or empty.
func Backup(ctx context.Context, config Config, to string) error {
	return sources.Backup(ctx, sources.Config{DataDir: config.DataDir, SecretsFolder: config.SecretsFolder}, to)
}
