package shortcuts

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

// Numerics that share a scale have loops of their own, which a row of another scale rules out for its batch.
func TestDecimalsAgreeWithNumericsOfAnySize(t *testing.T) {
	conn, random := sqltest.Open(t, "").Connect(t), rand.New(rand.NewPCG(1, 1))
	edges := []int64{0, 1, 5, 49, 50, 995, 32767_50, 2147483647_49, 1<<63 - 1}
	digits := func() int64 {
		n := random.Int64() >> random.IntN(64)
		if random.IntN(2) == 0 {
			n = edges[random.IntN(len(edges))]
		}
		return [...]int64{n, -n, ^n}[random.IntN(3)]
	}
	units := []string{"1", "0.1", "0.01", "0.01", "0.000000000000000001", "0.0000000000000000001"}
	for range 400 {
		unitA, unitB := units[random.IntN(len(units))], units[random.IntN(len(units))]
		rows := fmt.Sprintf("(1, '%d'::int8, '%d'::int8), (2, '%d', '%d')", digits(), digits(), digits(), digits())
		for call := range strings.SplitSeq("round(a); round(a, 1); round(a, -2); trunc(a); trunc(a, -18); floor(a); ceil(a); abs(a); a % b; a / b; "+
			"greatest(a, b); least(a, b, a); a::int2; a::int4; a::int8; a::numeric(3, 1); a::numeric(20, 3); a::numeric(2, -1); a::text; "+
			"var_pop(a) OVER (PARTITION BY k); stddev(a) OVER (PARTITION BY k > 0); avg(a) OVER (PARTITION BY k > 0)", "; ") {
			const sql = `SELECT k, %s AS result FROM (
				SELECT k, CASE k WHEN 0 THEN 1e-40 ELSE x * %s END AS a, CASE k WHEN 0 THEN 1e-40 ELSE y * %s END AS b
				FROM (VALUES %s) v(k, x, y) OFFSET 0) t ORDER BY k DESC`
			got, want := conn.Run(fmt.Sprintf(sql, call, unitA, unitB, rows)), conn.Run(fmt.Sprintf(sql, call, unitA, unitB, rows+", (0, 0, 0)"))
			if want.Err == nil {
				want.Rows = want.Rows[:2]
			}
			if got.String() != want.String() {
				t.Fatalf("%s of %s times %s and %s\ngave %s\nwant %s", call, rows, unitA, unitB, got, want)
			}
		}
	}
}
