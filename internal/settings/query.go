// Package settings holds what SET and SHOW work on.
package settings

import "github.com/pail/pail/internal/rule"

// Query is the settings that planning and execution read, as of one execution.
type Query struct {
	ExchangeElision                       bool
	UnionPartitioning                     bool
	SubplanMerging                        bool
	MergeAllowPartitioningLoss            bool
	MergeAllowOrderingLoss                bool
	DisabledRules                         rule.Set
	ViewRewrite, SharedScans, ResultCache bool
	// BroadcastThreshold is the largest join input to broadcast, in bytes; 0 means never.
	BroadcastThreshold int64
	IgnoreCorruptFiles bool
	IgnoreMissingFiles bool
	VerifyProperties   bool
	// TextEncoding is that of text files which state none. It is empty for UTF-8.
	TextEncoding string
	// BatchRows is the most rows in a batch, from 1 to vector.MaxRows.
	BatchRows int
	// QueryMemory, unless 0, is the most bytes that a query holds before it spills.
	QueryMemory int64
	Engine      Engine
	// SparkThreshold is the bytes of a scan above which AutoEngine chooses Spark.
	SparkThreshold int64
}

// Engine says where queries run.
type Engine string

// The engines.
const (
	AutoEngine  Engine = "auto"
	LocalEngine Engine = "local"
	SparkEngine Engine = "spark"
)

// DefaultQuery returns the defaults.
func DefaultQuery() Query {
	return Query{
		ExchangeElision: true, UnionPartitioning: true, SubplanMerging: true, BroadcastThreshold: 1 << 30, BatchRows: 2048,
		ViewRewrite: true, SharedScans: true, ResultCache: true, Engine: AutoEngine, SparkThreshold: 50 << 30,
	}
}
