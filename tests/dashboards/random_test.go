// Package dashboards tests materialized views, shared scans and the result cache: no answer may differ from the plain one.
package dashboards

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

const (
	clients, rounds, queriesPerTurn = 3, 5, 17
	queriesPerWorld                 = clients * rounds * queriesPerTurn
	allOff                          = "SET LOCAL pail.view_rewrite = off; SET LOCAL pail.shared_scans = off; SET LOCAL pail.result_cache = off"
)

var (
	queries = flag.Int("queries", 2000, "how many random queries to compare")
	seed    = flag.Uint64("seed", 1, "the seed of the first set of tables and views")
)

type tally struct{ queries, served, caughtUp, hits, incremental atomic.Int64 }

func TestRandomQueriesAgreeWithAllReuseOff(t *testing.T) {
	var counts tally
	t.Run("seed", func(t *testing.T) {
		for i := range uint64((*queries + queriesPerWorld - 1) / queriesPerWorld) {
			t.Run(fmt.Sprint(*seed+i), func(t *testing.T) {
				t.Parallel()
				newWorld(t, *seed+i, &counts).run()
			})
		}
	})
	all := counts.queries.Load()
	t.Logf("%d queries: %d served by a view, %d of them with appended files; %d cached results; %d incremental refreshes",
		all, counts.served.Load(), counts.caughtUp.Load(), counts.hits.Load(), counts.incremental.Load())
	if all > 5*queriesPerWorld && (3*counts.served.Load() < all || counts.caughtUp.Load() == 0 || counts.hits.Load() == 0 || counts.incremental.Load() == 0) {
		t.Error("under a third of the queries were served by a view, or some kind of reuse never happened")
	}
}

// world is a table of sales, which is either managed or a folder of CSV files, a table of shops, and some views.
type world struct {
	generator
	t      *testing.T
	counts *tally
	writer *sqltest.Conn
	zone   string
	views  []view
	// folder is empty if the sales are a managed table.
	folder string
	files  int
}

func newWorld(t *testing.T, seed uint64, counts *tally) *world {
	t.Helper()
	w, lake := &world{generator: generator{rand.New(rand.NewPCG(seed, 0))}, t: t, counts: counts}, t.TempDir()
	w.zone = "TimeZone=" + pick(w.generator, "UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata", "America/Havana")
	w.writer = sqltest.Open(t, lake).Connect(t, w.zone)
	w.writer.Must("CREATE TABLE shops " + shopsColumns)
	if w.IntN(3) == 0 {
		w.folder = filepath.Join(lake, "files")
		w.writer.Must(fmt.Sprintf("CREATE FOREIGN TABLE sales %s SERVER files OPTIONS (location '%s', format 'csv', header 'false')", salesColumns, w.folder))
	} else {
		w.writer.Must("CREATE TABLE sales " + salesColumns + pick(w.generator, "", " WITH (partitioned_by = 'region')"))
	}
	w.appendSales(300)
	w.insert("shops", 5, w.shop)
	for i := range 4 {
		w.views = append(w.views, w.view())
		w.writer.Must(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d%s AS %s", i, w.views[i].options, w.views[i].sql()))
	}
	return w
}

func (w *world) insert(table string, rows int, row func() []string) {
	values := make([]string, rows)
	for i := range values {
		values[i] = strings.ReplaceAll("('"+strings.Join(row(), "', '")+"')", "''", "NULL")
	}
	w.writer.Must("INSERT INTO " + table + " VALUES " + strings.Join(values, ", "))
}

func (w *world) appendSales(rows int) {
	if w.folder == "" {
		w.insert("sales", rows, w.sale)
		return
	}
	var text strings.Builder
	for range rows {
		text.WriteString(strings.Join(w.sale(), ",") + "\n")
	}
	w.files++
	whole := filepath.Join(w.t.TempDir(), "whole")
	if err := cmp.Or(os.MkdirAll(w.folder, 0o755), os.WriteFile(whole, []byte(text.String()), 0o600), os.Rename(whole, w.file(w.files))); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) file(number int) string { return filepath.Join(w.folder, fmt.Sprint(number, ".csv")) }

// change makes one that may run beside the clients.
func (w *world) change() {
	switch n := w.IntN(20); {
	case n < 8:
		w.appendSales(1 + w.IntN(20))
	case n < 10:
		w.insert("shops", 1, w.shop)
	case n == 10 && w.folder == "":
		w.writer.Must(pick(w.generator, "DELETE FROM sales WHERE big % 9 = 0", "UPDATE sales SET qty = qty + 1 WHERE big % 7 = 0", "VACUUM sales"))
	case n == 11:
		w.writer.Must("UPDATE shops SET weight = 2 - weight WHERE id = 1")
	default:
		w.refresh(w.IntN(len(w.views)))
	}
}

// refresh also checks that the view then holds what its query gives, however little of the tables it has read.
func (w *world) refresh(i int) {
	w.writer.Must(fmt.Sprint("REFRESH MATERIALIZED VIEW v", i))
	if slices.ContainsFunc(w.views[i].dimensions, func(d dimension) bool { return d.key == "loose" }) {
		return // which of some equal numerics stands for a group is not defined
	}
	got := w.writer.Must(fmt.Sprint("TABLE v", i))
	if want := w.writer.Must(allOff + "; " + w.views[i].sql()); !slices.Equal(got.SortedLines(), want.SortedLines()) {
		w.t.Errorf("%s\nthe view has %s\nits query gives %s", w.views[i].sql(), got, want)
	}
}

func (w *world) run() {
	conns := make([]*sqltest.Conn, clients)
	for i := range conns {
		conns[i] = w.writer.Server.Connect(w.t, w.zone, "pail.result_cache=on")
	}
	conns[0].Must("SET TimeZone = '" + pick(w.generator, "UTC", w.zone[len("TimeZone="):]) + "'")
	for range rounds {
		// The clients share some queries, so that they meet in the cache.
		common := make([]string, queriesPerTurn)
		for i := range common {
			common[i] = w.query(pick(w.generator, w.views...))
		}
		var running sync.WaitGroup
		for _, conn := range conns {
			own := slices.Clone(common)
			for i := len(own) / 4; i < len(own); i++ {
				own[i] = w.query(pick(w.generator, w.views...))
			}
			running.Go(func() {
				for _, sql := range own {
					w.compare(conn, sql)
				}
			})
		}
		w.change()
		w.change()
		running.Wait()
		if w.files > 2 && w.IntN(4) == 0 { // a file that goes while it is read would fail the query
			_ = os.Remove(w.file(2 + w.IntN(w.files-1)))
		}
		for i := range w.views {
			if w.IntN(3) > 0 {
				w.refresh(i)
			}
		}
	}
	counters := w.writer.Counters()
	w.counts.hits.Add(int64(counters["pail_result_cache_hits_total"]))
	w.counts.incremental.Add(int64(counters["pail_materialized_view_refreshes_total:incremental"]))
}

// compare runs a query both ways on one snapshot.
func (w *world) compare(conn *sqltest.Conn, sql string) {
	conn.Run("BEGIN ISOLATION LEVEL REPEATABLE READ")
	defer conn.Run("ROLLBACK")
	got := conn.Run(sql)
	facts, err := conn.Facts(sql)
	if err != nil && got.Err == nil {
		w.t.Errorf("EXPLAIN %s: %v", sql, err)
	}
	conn.Run(allOff)
	if want := conn.Run(sql); got.Err != nil || want.Err != nil || !slices.Equal(got.Columns, want.Columns) || !slices.Equal(got.SortedLines(), want.SortedLines()) {
		var views []string
		for _, v := range w.views {
			views = append(views, v.sql())
		}
		w.t.Errorf("%s\nin %s, from %v of\n%s\ngot %.600s\nwant %.600s", sql, w.zone, facts.Relations, strings.Join(views, "\n"), got, want)
	}
	if w.counts.queries.Add(1); facts.Rewrites > 0 {
		if w.counts.served.Add(1); slices.Contains(facts.Relations, "sales") {
			w.counts.caughtUp.Add(1)
		}
	}
}
