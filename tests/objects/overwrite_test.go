package objects

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/s3test"
)

// A reader must see the old rows or the new ones between any two requests of an overwrite, and so after a kill at any of them.
func TestAnOverwriteIsAtomicAtEveryRequest(t *testing.T) {
	store := s3test.NewFake(t)
	writer, reader := connect(t), connect(t)
	const overwrite = `COPY (SELECT g AS p, %d AS n FROM generate_series(1, %[1]d) g) TO 's3://data/lake/t' (FORMAT parquet, partitioned_by 'p', overwrite)`
	writer.Must(fmt.Sprintf(overwrite, 3))
	var mu sync.Mutex
	var seen []string
	store.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPut && r.Method != http.MethodDelete {
			next.ServeHTTP(w, r)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		next.ServeHTTP(w, r)
		seen = append(seen, strings.Join(reader.Run(`SELECT count(*), sum(n) FROM t`).Lines(), ""))
	})
	writer.Must(fmt.Sprintf(overwrite, 2))
	if got := slices.Compact(seen); !slices.Equal(got, []string{"3|9", "2|4"}) {
		t.Errorf("a reader saw %q", got)
	}

	// What a failed removal leaves is hidden, and goes with the next overwrite.
	store.SetFault(refuse(func(r *http.Request) bool { return r.Method == http.MethodDelete }, http.StatusForbidden, "AccessDenied"))
	wantError(t, writer, fmt.Sprintf(overwrite, 4), sqlerr.InsufficientPrivilege, "Run the COPY again")
	store.SetFault(nil)
	want(t, reader, `SELECT count(*), sum(n) FROM t`, "4|16")
	writer.Must(fmt.Sprintf(overwrite, 1))
	if keys := store.Keys("lake/t/"); len(keys) != 2 {
		t.Errorf("the folder has %q, and not one file and _SUCCESS", keys)
	}
	store.Put("lake/t/_delta_log/0.json", "{}")
	wantError(t, writer, fmt.Sprintf(overwrite, 1), "58P02", "_delta_log")
}
