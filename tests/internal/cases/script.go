package cases

import (
	"path/filepath"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

// RunAfter runs the files of one folder with no lake: a start-up script declares their tables.
func RunAfter(t *testing.T, folder, script string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(folder, "*.cases"))
	if len(files) == 0 {
		t.Fatalf("no .cases files in %s", folder)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			conn := sqltest.Open(t, "", script).Connect(t)
			for _, c := range parse(sqltest.ReadFile(t, file)) {
				if err := c.check(conn); err != nil {
					t.Errorf("%s:%d: %v\n%s", file, c.line, err, c.sql)
				}
			}
		})
	}
}
