// Package spark runs parts of a plan on Spark. It spells only what keeps
// PostgreSQL's answer, errors included, and refuses the rest.
package spark

import (
	"time"

	"github.com/pail/pail/sources/internal/spark/connect"
)

// Cluster is a Spark, and where it sees pail's files.
type Cluster struct {
	Endpoint *connect.Endpoint
	Paths    Paths
}

// Server implements remote.Server and remote.WindowServer for one statement. It is planned with on one goroutine.
type Server struct {
	Cluster
	// inUTC is set if the statement's time zone is the one that Spark is given.
	inUTC bool
	// relations are the reads that were spelled so far, and views counts what they have defined.
	relations map[string]*relation
	views     int
}

// NewServer returns the server of a statement in a time zone. It connects only when rows are read.
func NewServer(cluster Cluster, zone *time.Location) *Server {
	first := time.Unix(0, 0).In(zone)
	_, offset := first.Zone()
	since, until := first.ZoneBounds()
	return &Server{Cluster: cluster, inUTC: offset == 0 && since.IsZero() && until.IsZero(), relations: map[string]*relation{}}
}

// Name implements remote.Server.
func (*Server) Name() string { return "Spark" }

const optimizer = "org.apache.spark.sql.catalyst.optimizer."

// settings are all that the spellings rely on, whatever a cluster's own defaults.
var settings = map[string]string{
	"spark.sql.ansi.enabled":     "true",
	"spark.sql.session.timeZone": "UTC",
	"spark.sql.caseSensitive":    "true",

	// Text stays text: ${name} is not expanded, and escapes are.
	"spark.sql.variable.substitute":          "false",
	"spark.sql.parser.escapedStringLiterals": "false",

	// Past 38 digits a decimal keeps its scale.
	"spark.sql.decimalOperations.allowPrecisionLoss":          "false",
	"spark.sql.legacy.decimal.retainFractionDigitsOnTruncate": "true",

	// Otherwise dates pass through a calendar that lacks 5 to 14 October 1582.
	"spark.sql.datetime.java8API.enabled": "true",
	// The sample variance of one row is null, not NaN.
	"spark.sql.legacy.statisticalAggregate": "false",

	"spark.sql.files.ignoreCorruptFiles":         "false",
	"spark.sql.files.ignoreMissingFiles":         "false",
	"spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
	"spark.sql.parquet.int96RebaseModeInRead":    "CORRECTED",
	"spark.sql.parquet.int96TimestampConversion": "false",
	"spark.sql.execution.arrow.useLargeVarTypes": "false",

	// ORC's columns are found by their names, with Spark's own reader.
	"spark.sql.orc.impl":             "native",
	"orc.force.positional.evolution": "false",

	// Buckets also serve a join on further keys, and one with a multiple of their number.
	"spark.sql.sources.bucketing.enabled":               "true",
	"spark.sql.requireAllClusterKeysForCoPartition":     "false",
	"spark.sql.bucketing.coalesceBucketsInJoin.enabled": "true",
	// Otherwise a job finds the size of each file in a task of its own.
	"spark.sql.sources.parallelPartitionDiscovery.parallelism": "64",

	// A union claims its inputs' buckets, but lays them end to end (SPARK-59141).
	"spark.sql.unionOutputPartitioning": "false",
	// Merging subqueries widens reads whose rows may depend on their columns (SPARK-59107).
	// Regrouping (a + 1) + 2 moves the point at which integers overflow.
	"spark.sql.optimizer.excludedRules": optimizer + "MergeScalarSubqueries," + optimizer + "ReorderAssociativeOperator",
}
