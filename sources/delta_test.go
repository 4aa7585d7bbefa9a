package sources

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pail/pail/internal/memory"
)

func TestADeltaStateThatIsTooLargeToCacheIsCountedWhileItIsHeld(t *testing.T) {
	const files, leastFileBytes = 2000, 150
	lake := t.TempDir()
	log := filepath.Join(lake, "t", "_delta_log")
	var adds strings.Builder
	for n := range files {
		fmt.Fprintf(&adds, `{"add":{"path":"%d.parquet"}}`+"\n", n)
	}
	must(t, os.MkdirAll(log, 0o700))
	for version, actions := range []string{`{"protocol":{"minReaderVersion":1}}
		{"metaData":{"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"n\",\"type\":\"long\"}]}"}}`, adds.String()} {
		must(t, os.WriteFile(fmt.Sprintf("%s/%020d.json", log, version), []byte(actions), 0o600))
	}
	// Version 0 has no files, but to find it by time takes the latest state too.
	first := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	must(t, os.Chtimes(fmt.Sprintf("%s/%020d.json", log, 0), first, first))
	for _, travel := range [][]string{nil, {"as_of", "2020-01-02"}} {
		pool := memory.NewPool(1 << 20)
		c := open(t, Config{Lake: lake, Memory: pool})
		one, other := snapshot(c), snapshot(c)
		filesAt(t, one, filepath.Join(lake, "t"), travel...)
		held := pool.Used() - c.files.CachedBytes()
		if held < files*leastFileBytes {
			t.Errorf("%v: the state holds %d bytes", travel, held)
		}
		filesAt(t, other, filepath.Join(lake, "t"), travel...)
		wantEqual(t, pool.Used()-c.files.CachedBytes(), held) // the statements share it
		one.Close()
		other.Close()
		wantEqual(t, pool.Used(), c.files.CachedBytes())
	}
}
