//go:build postgres

package postgres

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/tests/internal/pgserver"
	"github.com/pail/pail/tests/internal/randomsql"
	"github.com/pail/pail/tests/internal/sqltest"
)

const (
	defaultCount = 2000
	// roundLength draws share their tables and settings.
	roundLength = 250
	// reportsShown is the most for one subject: the shortest ones.
	reportsShown = 3
)

// Each round takes the next of these, on both sides and on pail alone.
var (
	sharedSettings = []string{
		"SET TimeZone = 'UTC'",
		"SET TimeZone = 'America/New_York'",
		"SET TimeZone = 'UTC'",
		"SET TimeZone = 'Asia/Kolkata'; SET IntervalStyle = iso_8601; SET DateStyle = 'SQL, DMY'; SET bytea_output = escape",
		"SET TimeZone = 'Europe/London'; SET IntervalStyle = sql_standard",
	}
	pailSettings = []string{"pail.verify_properties=on", "pail.batch_rows=3", "pail.batch_rows=2 pail.query_memory=1", "pail.broadcast_threshold=0", "pail.subplan_merging=off", "pail.disabled_rules=all", "pail.batch_rows=2048"}
)

func TestAgreesWithPostgres(t *testing.T) {
	address := pgserver.Start(t)
	t.Run("expressions", func(t *testing.T) {
		t.Parallel()
		expressions := randomsql.NewExpressions(builtin.Registry())
		run(t, address, inLake, func(p pair, seed, number uint64) finding { return p.expression(expressions.Draw(seed, number)) })
	})
	t.Run("queries", func(t *testing.T) {
		t.Parallel()
		run(t, address, inLake, pair.query)
	})
	t.Run("upstream", func(t *testing.T) {
		t.Parallel()
		var drawn, sent int
		run(t, address, upstream, func(p pair, seed, number uint64) finding {
			sql, _ := randomsql.Query(seed, number)
			if drawn++; strings.Contains(p.pail.Run("EXPLAIN "+sql).String(), "up runs the query of") {
				sent++
			}
			return p.query(seed, number)
		})
		if t.Logf("%d sent the server more than a scan", sent); sent < drawn/5 {
			t.Error("too few queries were sent")
		}
	})
}

func (p pair) query(seed, number uint64) finding {
	sql, ordered := randomsql.Query(seed, number)
	return p.compare("a query", sql, rules{ordered: ordered})
}

// A move replaces pail's temporary tables with the same rows elsewhere.
type move func(p pair, lake string, round uint64)

// inLake has pail read files in two rounds of three.
func inLake(p pair, lake string, round uint64) {
	if round%3 != 0 {
		p.pail.Must(randomsql.MoveToParquet(lake))
	}
}

// partitionings are each a PARTITION BY clause, and then its bounds.
var partitionings = [][]string{
	{""},
	{"PARTITION BY HASH (k)", "FOR VALUES WITH (MODULUS 2, REMAINDER 0)", "FOR VALUES WITH (MODULUS 2, REMAINDER 1)"},
	{""},
	{"PARTITION BY RANGE (k)", "FOR VALUES FROM (0) TO (2)", "FOR VALUES FROM (2) TO (5)", "DEFAULT"},
	{""},
	{""},
	{"PARTITION BY LIST (k)", "FOR VALUES IN (1, NULL)", "FOR VALUES IN (0, 2, 100)", "DEFAULT"},
}

// upstream has pail read PostgreSQL's tables, and so send it parts of each query.
func upstream(p pair, _ string, round uint64) {
	schema, partitioning := fmt.Sprint("round", round), partitionings[round%uint64(len(partitionings))]
	p.postgres.must(randomsql.CopyToSchema(schema, partitioning[0], partitioning[1:]...))
	port := p.postgres.must("SHOW port").Lines()[0]
	p.pail.Must(fmt.Sprintf(`DISCARD TEMP;
		CREATE SERVER up FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%s', dbname 'postgres', max_connections '4');
		CREATE USER MAPPING FOR PUBLIC SERVER up; IMPORT FOREIGN SCHEMA %s FROM SERVER up INTO public`, port, schema))
}

func run(t *testing.T, address string, moveTables move, try func(p pair, seed, number uint64) finding) {
	t.Helper()
	seed, count := variable(t, "PAIL_SEED", 1), variable(t, "PAIL_COUNT", defaultCount)
	p := pair{postgres: connect(t, address)}
	var tally [different + 1]uint64
	reports := map[string][]string{}
	for number := range count {
		if round := number / roundLength; number%roundLength == 0 {
			lake := t.TempDir()
			p.pail = sqltest.Open(t, lake).Connect(t, strings.Fields(pailSettings[round%uint64(len(pailSettings))])...)
			setUp := "SET statement_timeout = '5s';\n" + sharedSettings[round%uint64(len(sharedSettings))] + ";\n" +
				randomsql.Types + randomsql.Tables(seed<<32+round)
			p.pail.Must(setUp)
			p.postgres.must("DISCARD ALL")
			p.postgres.must(setUp)
			moveTables(p, lake, round)
		}
		f := try(p, seed, number)
		tally[f.verdict]++
		if f.verdict == different {
			reports[f.subject] = append(reports[f.subject], f.report+"\n-- round "+strconv.FormatUint(number/roundLength, 10))
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(reports)) {
		all := reports[subject]
		slices.SortStableFunc(all, func(a, b string) int { return len(a) - len(b) })
		for _, report := range all[:min(len(all), reportsShown)] {
			t.Errorf("%s (one of %d)\n%s", subject, len(all), report)
		}
	}
	t.Logf("seed %d: %d gave the same rows, %d the same error for some row, %d the same but for rounding; %d undetermined, %d known to differ, %d different",
		seed, tally[sameRows], tally[sameError], tally[sameButForRounding], tally[undetermined], tally[known], tally[different])
	if tally[sameRows] < count/2 || tally[undetermined]+tally[known] > count/50 {
		t.Error("too few draws had an answer to compare")
	}
}

func variable(t *testing.T, name string, fallback uint64) uint64 {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}
