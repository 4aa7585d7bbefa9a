//go:build integration

package integration

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/cases"
	"github.com/pail/pail/tests/internal/sparkserver"
	"github.com/pail/pail/tests/internal/sqltest"
)

var sparkLong = flag.Bool("spark.long", false, "also run on Spark every .cases file that reads a lake, every failing row, and the queries of PAIL_TPCDS")

// sparkBrief gives each query of TPC-H one format, and leaves out the types that are spelled as others are.
var sparkBrief = os.Getenv("PAIL_SPARK_BRIEF") != ""

// sparkTests share one server, which is slow to start.
type sparkTests struct{ *sparkserver.Server }

// sparkCluster is two executors, each a process with one core.
const sparkCluster = "local-cluster[2,1,1024]"

// PAIL_SPARK_MASTER names another master, such as local[2].
func TestSpark(t *testing.T) {
	master := cmp.Or(os.Getenv("PAIL_SPARK_MASTER"), sparkCluster)
	s := sparkTests{sparkserver.Start(t, master)}
	s.run(t)
	if master == sparkCluster {
		t.Run("Executors", s.executors)
	}
}

func (s sparkTests) run(t *testing.T) {
	t.Run("Cancel", s.cancel)
	t.Run("Buckets", s.buckets)
	t.Run("OddBuckets", s.oddBuckets)
	t.Run("Loss", s.loss)
	t.Run("Files", s.files)
	t.Run("Refusals", s.refusals)
	t.Run("Guards", s.guards)
	t.Run("Defaults", s.defaults)
	t.Run("Confinement", s.confinement)
	t.Run("Cases", s.cases)
	t.Run("Deletes", s.deletes)
	t.Run("Stores", s.stores)
	t.Run("Metastore", s.metastore)
	t.Run("ManyFiles", s.manyFiles)
	t.Run("Windows", s.windows)
	t.Run("GroupingSets", s.groupingSets)
	t.Run("Division", s.division)
	t.Run("TPCH", s.tpch)
	t.Run("Dialect", s.dialect)
	if *sparkLong {
		t.Run("TPCDS", func(t *testing.T) {
			source, queries := benchmarkOf(t, "PAIL_TPCDS", 99)
			s.benchmark(t, sparkLake{config: engine.Config{Lake: source}}, queries, sparkEngines.agree)
		})
	}
}

// sparkEngines are two sessions on one lake.
type sparkEngines struct{ local, spark *sqltest.Conn }

func newSparkEngines(t *testing.T, server *sqltest.Server) sparkEngines {
	t.Helper()
	return sparkEngines{server.Connect(t, "pail.engine=local"), server.Connect(t, "pail.engine=spark")}
}

func (s sparkTests) open(t *testing.T, lake string, scripts ...string) sparkEngines {
	t.Helper()
	return newSparkEngines(t, sqltest.OpenWith(t, engine.Config{Lake: lake, Spark: s.URL()}, scripts...))
}

func (e sparkEngines) both(sql string) {
	e.local.Must(sql)
	e.spark.Must(sql)
}

// runsOnSpark is agree for a query of which pail reads and joins no table, and which it counts as Spark's.
func (e sparkEngines) runsOnSpark(t *testing.T, sql string) {
	t.Helper()
	scansAndJoinsOnSpark(t, e.plan(t, sql))
	before := e.spark.Counters()["pail_queries_total:spark"]
	if e.agree(t, sql); e.spark.Counters()["pail_queries_total:spark"] != before+1 {
		t.Errorf("Spark did not run %.300s", sql)
	}
}

// agree requires the same columns, and the same rows in any order.
func (e sparkEngines) agree(t *testing.T, sql string) {
	t.Helper()
	want, got := e.local.Must(sql), e.spark.Run(sql)
	if got.Err != nil {
		t.Errorf("%s\n%.300s", got, sql)
	} else if !slices.Equal(want.Columns, got.Columns) || !slices.Equal(want.SortedLines(), got.SortedLines()) {
		t.Errorf("%.300s\nlocally:\n%.600s\non Spark:\n%.600s", sql, want, got)
	}
}

// sparkPlan is what a plan leaves to this machine.
type sparkPlan struct {
	// operators are the kinds of its nodes, but for the scans that Spark runs.
	operators []string
	refusals  []string
	// sent counts those scans.
	sent int
}

type sparkNode struct {
	Type   string `json:"Node Type"`
	Server string
	Plans  []sparkNode
}

func (e sparkEngines) plan(t *testing.T, sql string) (p sparkPlan) {
	t.Helper()
	var explained [1]struct {
		Plan      sparkNode
		Decisions []struct{ Kind, Detail string }
	}
	if err := json.Unmarshal([]byte(*e.spark.Must("EXPLAIN (FORMAT JSON) " + sql).Rows[0][0]), &explained); err != nil {
		t.Fatal(err)
	}
	for nodes := []sparkNode{explained[0].Plan}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Plans...) {
		if nodes[0].Server != "Spark" {
			p.operators = append(p.operators, nodes[0].Type)
		} else {
			p.sent++
		}
	}
	for _, d := range explained[0].Decisions {
		if d.Kind == "kept_local" {
			p.refusals = append(p.refusals, d.Detail)
		}
	}
	return p
}

func scansAndJoinsOnSpark(t *testing.T, p sparkPlan) {
	t.Helper()
	if slices.ContainsFunc(p.operators, func(name string) bool { return name == "Scan" || strings.Contains(name, "Join") }) {
		t.Errorf("%v run locally, since %q", p.operators, p.refusals)
	}
}

func (s sparkTests) tpch(t *testing.T) {
	source, queries := benchmarkOf(t, "PAIL_TPCH", 22)
	formats := []struct {
		name  string
		write func(t *testing.T, source string) sparkLake
	}{{"Iceberg", s.icebergTPCH}, {"Delta", deltaTPCH}, {"ORC", orcTPCH}}
	for turn, format := range formats {
		var own []string
		for i, file := range queries {
			if !sparkBrief || i%len(formats) == turn {
				own = append(own, file)
			}
		}
		t.Run(format.name, func(t *testing.T) { s.benchmark(t, format.write(t, source), own, sparkEngines.runsOnSpark) })
	}
}

// benchmarkOf finds FOLDER/lake and FOLDER/queries/*.sql.
func benchmarkOf(t *testing.T, variable string, count int) (lake string, queries []string) {
	folder := os.Getenv(variable)
	if queries, _ = filepath.Glob(filepath.Join(folder, "queries", "*.sql")); len(queries) != count {
		t.Fatalf("%s must name a folder with lake/ and %d files in queries/, as tests/bench/writers/tpc.py writes", variable, count)
	}
	return filepath.Join(folder, "lake"), queries
}

// benchmark gives each query a server of its own, so that its counters are its own too.
func (s sparkTests) benchmark(t *testing.T, lake sparkLake, queries []string, run func(sparkEngines, *testing.T, string)) {
	for _, file := range queries {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			run(s.openLake(t, lake), t, sqltest.ReadFile(t, file))
		})
	}
}

// executors requires that both have finished tasks. It must follow the other tests' ends, and not only their
// functions' returns: parallel subtests have not yet begun then. An executor that is replaced gets a new number.
func (s sparkTests) executors(t *testing.T) {
	seen := map[string]bool{}
	s.Await(t, "SparkListenerTaskEnd", func(e sparkserver.Event) bool {
		if e.End.Reason == "Success" {
			seen[e.Task.Executor] = true
		}
		return len(seen) == 2
	})
}

// cases runs the files on which Spark alone gives wrong rows. PAIL_CASES names another folder that has them.
func (s sparkTests) cases(t *testing.T) {
	root := cmp.Or(os.Getenv("PAIL_CASES"), "../cases")
	t.Run("union", func(t *testing.T) {
		if tally := cases.RunWithSpark(t, root+"/bucketing/union.cases", s.URL()); tally.OnSpark != tally.Queries || tally.Queries == 0 {
			t.Errorf("not all ran on Spark: %+v", tally)
		}
	})
	t.Run("text", func(t *testing.T) {
		if tally := cases.RunWithSpark(t, root+"/merging/text.cases", s.URL()); tally.OnSpark > 0 || tally.Queries == 0 {
			t.Errorf("Spark was left to parse text: %+v", tally)
		}
	})
	if !*sparkLong {
		return
	}
	files, _ := filepath.Glob(root + "/*/*.cases")
	for _, file := range files {
		// These expect false declarations to pass wherever a local plan would not rely on them.
		if filepath.Base(file) != "lying.cases" {
			t.Run(strings.TrimPrefix(file, root+"/"), func(t *testing.T) { t.Logf("%+v", cases.RunWithSpark(t, file, s.URL())) })
		}
	}
}
