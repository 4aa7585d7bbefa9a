package tests

import (
	"fmt"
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

func TestSQLStaysInTheLake(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("lake", 0o700))
	must(t, os.Mkdir("other", 0o700))
	must(t, os.WriteFile("other/a.csv", []byte("a\n1\n"), 0o600))
	conn := sqltest.Open(t, "lake").Connect(t)
	must(t, os.Symlink("../other", "lake/folder"))
	must(t, os.Symlink("../other/a.csv", "lake/file.csv"))
	for _, sql := range []string{
		`SELECT * FROM read_csv('other/a.csv')`,
		`SELECT * FROM read_csv('lake/../other/a.csv')`,
		`SELECT * FROM read_csv('*/a.csv')`,
		`SELECT * FROM read_csv('lake/*/a.csv')`,
		`SELECT * FROM read_csv('lake/folder/a.csv')`,
		`SELECT * FROM read_csv('lake/file.csv')`,
		`COPY (SELECT 1 AS a) TO 'other/out' (FORMAT parquet)`,
		`COPY (SELECT 1 AS a) TO 'lake/../other/out' (FORMAT parquet)`,
		`COPY (SELECT 1 AS a) TO 'lake/folder/out' (FORMAT parquet)`,
	} {
		if result := conn.Run(sql); result.Err == nil || result.Err.Code != sqlerr.InsufficientPrivilege {
			t.Errorf("%s: got %s", sql, result)
		}
	}
	if entries, _ := os.ReadDir("other"); len(entries) != 1 {
		t.Errorf("the other folder now has %v", entries)
	}
}

// The new file has the old one's layout and other values, so nothing but its identity gives it away.
func TestAFileThatChangesUnderAQueryIsNeverMixedIn(t *testing.T) {
	const rows = 5000
	for name, change := range map[string]func(from, to string) error{
		"replaced": os.Rename,
		"removed":  func(_, to string) error { return os.Remove(to) },
		"overwritten": func(from, to string) error {
			content, err := os.ReadFile(from)
			if err != nil {
				return err
			}
			return os.WriteFile(to, content, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			lake := t.TempDir()
			conn := sqltest.OpenWithCache(t, 0, lake).Connect(t)
			write := func(folder string, value int) string {
				conn.Must(fmt.Sprintf(`COPY (SELECT %d AS v FROM generate_series(1, %d)) TO '%s/%s' (FORMAT parquet)`, value, rows, lake, folder))
				files, err := filepath.Glob(filepath.Join(lake, folder, "*.parquet"))
				must(t, err)
				return files[0]
			}
			write("t/a", 1)
			old, changed := write("t/b", 1), write("new", 2)
			conn.Must(fmt.Sprintf(`BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT v FROM read_parquet('%s/t/*/*.parquet'); FETCH c`, lake))
			must(t, change(changed, old))
			result := conn.Run(`FETCH ALL c`)
			if result.Err != nil {
				if result.Err.Code != sqlerr.UndefinedFile {
					t.Errorf("got %s", result)
				}
			} else if lines := result.Lines(); len(lines) != 2*rows-1 || lines[len(lines)-1] != "1" {
				t.Errorf("got %d rows, the last of them %s", len(lines), lines[len(lines)-1])
			}
		})
	}
}

// overwrite gives a file other bytes, and its old time.
func overwrite(t *testing.T, path string, content []byte) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.WriteFile(path, content, 0o600))
	must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func TestAFileWithItsOldSizeAndTimeIsReadAnew(t *testing.T) {
	lake := t.TempDir()
	conn := sqltest.Open(t, lake).Connect(t)
	var paths [2]string
	for i := range paths {
		conn.Must(fmt.Sprintf(`COPY (SELECT %d AS v) TO '%s/t%[1]d' (FORMAT parquet)`, i+1, lake))
		files, err := filepath.Glob(fmt.Sprintf("%s/t%d/*.parquet", lake, i+1))
		must(t, err)
		paths[i] = files[0]
	}
	contents := []string{sqltest.ReadFile(t, paths[0]), sqltest.ReadFile(t, paths[1])}
	for i := range 20 {
		overwrite(t, paths[0], []byte(contents[i%2]))
		if got := conn.Must(`SELECT v FROM t1`).Lines(); got[0] != fmt.Sprint(i%2+1) {
			t.Fatalf("after %d changes, got %v", i, got)
		}
	}
}

func TestAFileOverwrittenWhileOpenIsNotMixed(t *testing.T) {
	const rows = 2_000_000
	lake := t.TempDir()
	path := filepath.Join(lake, "t.csv")
	must(t, os.WriteFile(path, []byte("v\n"+strings.Repeat("11\n", rows)), 0o600))
	conn := sqltest.OpenWith(t, engine.Config{Lake: lake, Threads: 1}).Connect(t)
	conn.Must(`BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT v FROM t; FETCH c`)
	must(t, os.WriteFile(path, []byte("v\n"+strings.Repeat("22\n", rows)), 0o600))
	if result := conn.Run(`FETCH ALL c`); result.Err == nil || result.Err.Code != sqlerr.UndefinedFile {
		t.Errorf("got %.200s", result)
	}
}
