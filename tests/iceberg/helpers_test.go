package iceberg

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dataDir string) *sqltest.Server {
	t.Helper()
	return sqltest.OpenWith(t, engine.Config{DataDir: dataDir, CacheSize: 1 << 20})
}

// copyOf returns a copy of a folder: of a data directory, what a crash at this moment would leave.
func copyOf(t *testing.T, folder string) string {
	t.Helper()
	to := t.TempDir()
	must(t, os.CopyFS(to, os.DirFS(folder)))
	return to
}

func rows(c *sqltest.Conn, sql string) string { return strings.Join(c.Must(sql).SortedLines(), " ") }

func wantRows(t *testing.T, c *sqltest.Conn, sql, want string) {
	t.Helper()
	if got := rows(c, sql); got != want {
		t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
	}
}

func wantCode(t *testing.T, c *sqltest.Conn, sql string, want sqlerr.Code) {
	t.Helper()
	if got := c.Run(sql); got.Err == nil || got.Err.Code != want {
		t.Errorf("%s\ngot %s, want error %s", sql, got, want)
	}
}

// filesIn lists the files under a folder whose names end so.
func filesIn(t *testing.T, folder, suffix string) (paths []string) {
	t.Helper()
	must(t, filepath.WalkDir(folder, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func wantFiles(t *testing.T, folder, suffix string, want int) {
	t.Helper()
	if got := filesIn(t, folder, suffix); len(got) != want {
		t.Errorf("got %d files *%s, want %d: %v", len(got), suffix, want, got)
	}
}
