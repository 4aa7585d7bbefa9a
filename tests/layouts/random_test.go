package layouts

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/tests/internal/sqltest"
)

const queriesPerWorld = 100

var (
	queries = flag.Int("queries", 1000, "how many random queries to compare")
	quick   = flag.Bool("quick", false, "compare one setting with the reference, and not all, and count the optimizations of one query in ten")
	seed    = flag.Uint64("seed", 1, "the seed of the first set of tables")
)

// everythingOff is the reference: it uses no layout, and no rule that a query can run without.
func everythingOff() []string {
	return []string{"pail.exchange_elision=off", "pail.disabled_rules=all"}
}

// someRulesOff picks each optional rule with a chance of one in four. A rule must not depend on another having run.
func someRulesOff(r *rand.Rand) string {
	var names []string
	for _, optional := range rule.Optional() {
		if r.IntN(4) == 0 {
			names = append(names, optional.Name)
		}
	}
	return "pail.disabled_rules=" + strings.Join(names, ",")
}

type tally struct{ compared, explained, elided, merged, either atomic.Int64 }

func TestRandomQueriesAgreeWithEachOptimizationOff(t *testing.T) {
	var counts tally
	t.Run("seed", func(t *testing.T) {
		for i := range uint64(max(*queries/queriesPerWorld, 1)) {
			t.Run(fmt.Sprint(*seed+i), func(t *testing.T) {
				t.Parallel()
				compareInWorld(t, *seed+i, &counts)
			})
		}
	})
	explained := counts.explained.Load()
	t.Logf("%d queries agreed. Of %d that were explained, %d skipped a shuffle or a sort, %d merged subplans, and %d did either",
		counts.compared.Load(), explained, counts.elided.Load(), counts.merged.Load(), counts.either.Load())
	if explained >= 10*queriesPerWorld && 3*counts.either.Load() < explained {
		t.Error("under a third of the queries reached an optimization")
	}
}

func compareInWorld(t *testing.T, seed uint64, counts *tally) {
	t.Helper()
	r := seeded(seed)
	w := newWorld(r)
	server, uncached := serve(t, w.tables...)
	// Small batches also make small tables run in parallel. Verification asks more of operators, so it could hide a fault.
	common := []string{"pail.batch_rows=" + pick(r, "1", "2", "7", "2048"), "pail.broadcast_threshold=" + pick(r, "0", "0", "1GB")}
	connect := func(settings ...string) *sqltest.Conn { return server.Connect(t, slices.Concat(common, settings)...) }
	reference, optimized := uncached.Connect(t, everythingOff()...), connect()
	subjects := map[string]*sqltest.Conn{"every optimization on": optimized}
	for _, setting := range []string{
		"pail.verify_properties=on", "pail.exchange_elision=off", "pail.subplan_merging=off", "pail.union_partitioning=off", someRulesOff(r),
	} {
		subjects[setting] = connect(setting)
	}
	names := slices.Sorted(maps.Keys(subjects))
	g := &generator{world: w, shape: r, detail: seeded(r.Uint64())}
	for i := range queriesPerWorld {
		sql, ordered := g.query()
		want := linesOf(reference.Must(sql), ordered)
		for name, conn := range subjects {
			if *quick && name != names[i%len(names)] {
				continue
			}
			if got := conn.Run(sql); got.Err != nil || !slices.Equal(linesOf(got, ordered), want) {
				t.Fatalf("with %s and %v:\n%s\ngave %.2000s\nwant %.2000s\n%s", name, common, sql, got, strings.Join(want, "\n"), conn.Run("EXPLAIN (COSTS OFF) "+sql))
			}
		}
		counts.compared.Add(1)
		if !*quick || i%10 == 0 {
			counts.add(optimized.Must("EXPLAIN " + sql).String())
		}
	}
}

func linesOf(r sqltest.Result, ordered bool) []string {
	if ordered {
		return r.Lines()
	}
	return r.SortedLines()
}

func (c *tally) add(plan string) {
	elided := strings.Contains(plan, "needs no shuffle") || strings.Contains(plan, "uses the order of the files")
	merged := strings.Contains(plan, "shares another's scan") || strings.Contains(plan, "takes its result from another")
	c.explained.Add(1)
	c.elided.Add(int64(vector.Bit(elided)))
	c.merged.Add(int64(vector.Bit(merged)))
	c.either.Add(int64(vector.Bit(elided || merged)))
}
