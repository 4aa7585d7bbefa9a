package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
)

func TestStatementsTooLargeForTheMemoryAreRefused(t *testing.T) {
	c := start(t, engine.Config{MemoryLimit: 8 << 20})
	list := func(n int) string { return "SELECT 1 IN (0" + strings.Repeat(", 0", n) + ")" }
	views, ctes := "CREATE TEMP VIEW v0 AS SELECT", "WITH c0 AS NOT MATERIALIZED (SELECT)"
	for i := range 40 {
		views += fmt.Sprintf("; CREATE TEMP VIEW v%d AS TABLE v%d UNION ALL TABLE v%[2]d", i+1, i)
		ctes += fmt.Sprintf(", c%d AS NOT MATERIALIZED (TABLE c%d UNION ALL TABLE c%[2]d)", i+1, i)
	}
	for _, sql := range []string{list(50_000), views, ctes + " TABLE c40"} {
		if err := c.Run(t.Context(), sql, c); !sqlerr.Is(err, sqlerr.OutOfMemory) {
			t.Errorf("%.40s: got %v", sql, err)
		}
	}

	// What a statement took comes back when it ends, or when it is no longer prepared.
	prepare := func() (n int) {
		for c.Run(t.Context(), fmt.Sprintf("PREPARE p%d AS %s", n, list(500)), c) == nil && n < 100 {
			n++
		}
		return n
	}
	first := prepare()
	if err := c.Run(t.Context(), "DEALLOCATE ALL", c); err != nil || first == 0 || first == 100 || prepare() != first {
		t.Errorf("%d statements were prepared at first; %v", first, err)
	}
}
