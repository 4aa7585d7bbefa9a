package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/pail/pail/cmd/pail/internal/heap"
	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/cores"
)

const (
	// defaultMemoryPercent of what the process may use goes to queries.
	defaultMemoryPercent = 60
	defaultDiskCache     = 10 << 30
	diskReserve          = 24 << 20
)

// engineOptions are what every command that runs SQL takes.
type engineOptions struct {
	lake        string
	init        string
	dataDir     string
	allow       []string
	secrets     string
	threads     int
	memoryLimit size
	cacheSize   size
	diskCache   size
	listingTTL  time.Duration
	spark       string
	sparkPaths  []string
	guess       bool
}

func (o *engineOptions) define(flags *pflag.FlagSet) {
	flags.StringVar(&o.init, "init", "", "a `FILE` of SQL to run first; what it defines is not saved")
	flags.StringVar(&o.dataDir, "data-dir", "", "the `DIR` that keeps the catalog (default: for serve, one for each lake in the user's state directory; else none)")
	flags.IntVar(&o.threads, "threads", 0, "run queries on `N` threads (default: the CPUs available)")
	flags.Var(&o.memoryLimit, "memory-limit", "memory for all queries together, such as 4GiB (default: 60% of what the process may use)")
	flags.Var(&o.cacheSize, "cache-size", "memory for decoded columns that are kept between queries; 0 keeps none (default: for serve, a quarter of the memory limit)")
	flags.Var(&o.diskCache, "disk-cache", "disk, in the data directory, for what is read from object stores; 0 keeps none (default: 10GiB)")
	flags.DurationVar(&o.listingTTL, "listing-ttl", 0, "reuse an object store's listings for a `DURATION`, and so see its changes that much later")
	flags.StringArrayVar(&o.allow, "allow", nil, "a further `LOCATION` that SQL may read; repeatable")
	flags.StringVar(&o.secrets, "secrets", "", "a `FOLDER` of files that any user mapping may take its secrets from")
	flags.BoolVar(&o.guess, "guess-iceberg-versions", false, "read an Iceberg folder that has no version hint at its latest version, which may be uncommitted")
	flags.StringVar(&o.spark, "spark", "", "the `URL` of a Spark Connect server for large queries, such as sc://host:15002")
	flags.StringArrayVar(&o.sparkPaths, "spark-path", nil, "`FROM=TO`: Spark sees the location FROM at TO, or nowhere if that is empty; repeatable")
}

// complete takes the lake from the arguments, checks the flags and fills in the memory limit.
func (o *engineOptions) complete(args []string) error {
	if len(args) > 0 {
		o.lake = args[0]
	}
	if !o.memoryLimit.given {
		available, err := heap.Available()
		if err != nil {
			return fmt.Errorf("%w: give --memory-limit", err)
		}
		o.memoryLimit = size{bytes: available / 100 * defaultMemoryPercent, given: true}
	}
	if !o.diskCache.given {
		o.diskCache.bytes = defaultDiskCache
	}
	switch {
	case o.listingTTL < 0:
		return errors.New("--listing-ttl must not be negative")
	case o.threads < 0:
		return errors.New("--threads must not be negative")
	case o.memoryLimit.bytes == 0:
		return errors.New("--memory-limit must be more than 0")
	case o.cacheSize.bytes > o.memoryLimit.bytes:
		return fmt.Errorf("--cache-size %s is more than the memory limit, %s", &o.cacheSize, &o.memoryLimit)
	}
	return nil
}

func (o *engineOptions) config() engine.Config {
	return engine.Config{
		Lake: o.lake, DataDir: o.dataDir, Allow: o.allow, Threads: o.threads, MemoryLimit: o.memoryLimit.bytes, CacheSize: o.cacheSize.bytes,
		SecretsFolder: o.secrets, DiskReserve: diskReserve, SparkPaths: o.sparkPaths,
		Spark: o.spark, GuessIcebergVersions: o.guess, DiskCache: o.diskCache.bytes, ListingTTL: o.listingTTL,
	}
}

// openEngine tunes the process for an engine, opens it, and runs the scripts that are named.
func openEngine(ctx context.Context, config engine.Config, scripts ...string) (*engine.Engine, error) {
	heap.Tune(config.MemoryLimit)
	cores.Use(config.Threads)
	e, err := engine.Open(config)
	if err != nil {
		return nil, err
	}
	e.AdoptMovedTables(ctx)
	for _, file := range scripts {
		if err := runInit(ctx, e, file); err != nil {
			_ = e.Close()
			return nil, err
		}
	}
	e.BindStoredViews(ctx)
	return e, nil
}

func runInit(ctx context.Context, e *engine.Engine, file string) error {
	if file == "" {
		return nil
	}
	sql, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("--init: %w", err)
	}
	if err := e.RunInit(ctx, string(sql)); err != nil {
		return &scriptError{err: err, file: file, sql: string(sql)}
	}
	return nil
}
