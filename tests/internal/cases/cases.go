// Package cases runs .cases files, whose format tests/README.md gives.
package cases

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

// testCase is one block of a file.
type testCase struct {
	line int
	// kind and words make up the first line.
	kind     string
	words    []string
	sql      string
	expected []string
}

func parse(text string) []testCase {
	var all []testCase
	line := 1
	for block := range strings.SplitSeq(text, "\n\n") {
		lines, first := strings.Split(strings.TrimRight(block, "\n"), "\n"), line
		line += strings.Count(block, "\n") + 2
		for len(lines) > 0 && (lines[0] == "" || lines[0][0] == '#') {
			lines, first = lines[1:], first+1
		}
		if len(lines) == 0 {
			continue
		}
		kind, words, _ := strings.Cut(lines[0], " ")
		c := testCase{line: first, kind: kind, words: strings.Fields(words)}
		if cut := slices.Index(lines, "----"); cut >= 0 {
			lines, c.expected = lines[:cut], lines[cut+1:]
		}
		c.sql = strings.Join(lines[1:], "\n")
		all = append(all, c)
	}
	return all
}

// variant is a set of settings that must not change any answer.
type variant struct {
	name string
	// setting may hold several, between spaces.
	setting string
	// changesPlans skips the cases that look at plans and metrics.
	changesPlans bool
}

var variants = []variant{
	{name: "default", setting: "application_name="},
	{name: "no_exchange_elision", setting: "pail.exchange_elision=off", changesPlans: true},
	{name: "no_subplan_merging", setting: "pail.subplan_merging=off", changesPlans: true},
	// Three switches that meet no common code share a run.
	{name: "no_union_partitioning", setting: "pail.union_partitioning=off pail.view_rewrite=off pail.result_cache=on", changesPlans: true},
	{name: "tiny_batches", setting: "pail.batch_rows=3"},
	{name: "spilling", setting: "pail.query_memory=1 pail.batch_rows=2"},
	{name: "verified", setting: "pail.verify_properties=on"},
}

// Run runs every file under root in every variant, as the subtest FOLDER/FILE/VARIANT.
// It changes the working directory, against which the files' locations are resolved.
func Run(t *testing.T, root string) {
	t.Helper()
	folders := map[string][]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".cases" {
			folders[filepath.Dir(path)] = append(folders[filepath.Dir(path)], filepath.Base(path))
		}
		return err
	})
	if err != nil || len(folders) == 0 {
		t.Fatalf("no .cases files under %s: %v", root, err)
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		t.Run(folder, func(t *testing.T) {
			t.Chdir(filepath.Join(root, folder))
			for _, file := range folders[folder] {
				for _, v := range variants {
					t.Run(strings.TrimSuffix(file, ".cases")+"/"+v.name, func(t *testing.T) {
						t.Parallel()
						runFile(t, file, firstThatExists("lake"), v)
					})
				}
			}
		})
	}
}

// RunOn runs the files of one folder, which declare no tables, with its lake at another location.
func RunOn(t *testing.T, folder, lake string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(folder, "*.cases"))
	if len(files) == 0 {
		t.Fatalf("no .cases files in %s", folder)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { runFile(t, file, lake, variants[0]) })
	}
}

func runFile(t *testing.T, file, lake string, v variant) {
	t.Helper()
	var scripts []string
	if script := firstThatExists(strings.TrimSuffix(file, ".cases")+".sql", "catalog.sql"); script != "" {
		scripts = append(scripts, sqltest.ReadFile(t, script))
	}
	conn := sqltest.Open(t, lake, scripts...).Connect(t, strings.Fields(v.setting)...)
	for _, c := range parse(sqltest.ReadFile(t, file)) {
		if v.changesPlans && c.kind == "plan" {
			continue
		}
		if v.changesPlans && c.kind == "metrics" {
			conn.Run(c.sql) // later cases may rely on what it writes
			continue
		}
		if err := c.check(conn); err != nil {
			t.Errorf("%s:%d: %v\n%s", file, c.line, err, c.sql)
		}
	}
}

func firstThatExists(paths ...string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
