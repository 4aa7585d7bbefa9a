//go:build postgres

package postgres

import (
	"maps"
	"os"
	"slices"
	"strconv"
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

// Each round takes the next of these, on both sides and on pail alone. In two rounds of three, pail reads files.
var (
	sharedSettings = []string{
		"SET TimeZone = 'UTC'",
		"SET TimeZone = 'America/New_York'",
		"SET TimeZone = 'UTC'",
		"SET TimeZone = 'Asia/Kolkata'; SET IntervalStyle = iso_8601; SET DateStyle = 'SQL, DMY'; SET bytea_output = escape",
		"SET TimeZone = 'Europe/London'; SET IntervalStyle = sql_standard",
	}
	pailSettings = []string{"pail.verify_properties=on", "pail.batch_rows=3", "pail.broadcast_threshold=0", "pail.subplan_merging=off"}
)

func TestAgreesWithPostgres(t *testing.T) {
	address := pgserver.Start(t)
	t.Run("expressions", func(t *testing.T) {
		t.Parallel()
		expressions := randomsql.NewExpressions(builtin.Registry())
		run(t, address, func(p pair, seed, number uint64) finding { return p.expression(expressions.Draw(seed, number)) })
	})
	t.Run("queries", func(t *testing.T) {
		t.Parallel()
		run(t, address, func(p pair, seed, number uint64) finding {
			sql, ordered := randomsql.Query(seed, number)
			return p.compare("a query", sql, rules{ordered: ordered})
		})
	})
}

func run(t *testing.T, address string, try func(p pair, seed, number uint64) finding) {
	t.Helper()
	seed, count := variable(t, "PAIL_SEED", 1), variable(t, "PAIL_COUNT", defaultCount)
	p := pair{postgres: connect(t, address)}
	var tally [different + 1]uint64
	reports := map[string][]string{}
	for number := range count {
		if round := number / roundLength; number%roundLength == 0 {
			lake := t.TempDir()
			p.pail = sqltest.Open(t, lake).Connect(t, pailSettings[round%uint64(len(pailSettings))])
			setUp := "SET statement_timeout = '5s';\n" + sharedSettings[round%uint64(len(sharedSettings))] + ";\n" + randomsql.Tables(seed<<32+round)
			if p.pail.Must(setUp); round%3 != 0 {
				p.pail.Must(randomsql.MoveToParquet(lake))
			}
			for _, sql := range []string{"DISCARD ALL", setUp} {
				if result := p.postgres.Run(sql); result.Err != nil {
					t.Fatal(result)
				}
			}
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
