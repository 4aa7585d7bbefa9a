package main

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	pgquery "github.com/pganalyze/pg_query_go/v5"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const repository = "../../"

var (
	// example is a block of SQL or of shell commands, and perhaps a block of what it prints. SQL prints the first column of its last result.
	example = regexp.MustCompile("(?s)```(sql|sh)\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	// elsewhere marks an example that names another server, which a test must not call, or a schema that is mounted from one.
	elsewhere   = regexp.MustCompile(`(CREATE|FROM) (SERVER|USER MAPPING)|SERVER (hive|house|crm)|pail\.mount|\b(s3|gs|az|abfss)://|\bshop\.`)
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

// pages returns the manual's texts by their paths.
func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "tests/*.md"} {
		paths, _ := filepath.Glob(repository + pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[strings.TrimPrefix(path, repository)] = string(text)
		}
	}
	if texts["README.md"] == "" {
		t.Fatal("found no README")
	}
	return texts
}

// addExampleFiles writes what the manual's examples name besides the demo's tables.
func addExampleFiles(t *testing.T, dir string) {
	t.Helper()
	text := arrow.BinaryTypes.String
	geo := arrow.StructOf(arrow.Field{Name: "city", Type: text})
	sessions, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "context", Type: arrow.StructOf(arrow.Field{Name: "os", Type: text}, arrow.Field{Name: "geo", Type: geo})},
		{Name: "items", Type: arrow.ListOf(arrow.StructOf(arrow.Field{Name: "quantity", Type: arrow.PrimitiveTypes.Int32}))},
	}, nil), []string{`[{"context": {"os": "linux", "geo": {"city": "Oslo"}}, "items": [{"quantity": 2}]}]`})
	if err != nil {
		t.Fatal(err)
	}
	var nested bytes.Buffer
	if err := errors.Join(
		pqarrow.WriteTable(sessions, &nested, 1, nil, pqarrow.DefaultWriterProps()),
		os.CopyFS(filepath.Join(dir, "warehouse/trips"), os.DirFS(repository+"tests/cases/iceberg/lake/history")),
		os.CopyFS(dir, fstest.MapFS{
			"prices.txt":                                 {Data: []byte("item|price\ntea|2.50\n")},
			"lake/sessions.parquet":                      {Data: nested.Bytes()},
			"warehouse/notes/000000_0":                   {Data: []byte("1\x012024-02-29\x01a\x02b\n")},
			"warehouse/carts/000000_0":                   {Data: []byte("1\ttea\x032\n")},
			"warehouse/trips/metadata/version-hint.text": {Data: []byte("v9")},
		}),
	); err != nil {
		t.Fatal(err)
	}
}

// The examples of a page run in order on the demo's lake. Those that need another server are only parsed.
func TestManualsExamplesRun(t *testing.T) {
	for path, text := range pages(t) {
		examples := example.FindAllStringSubmatch(text, -1)
		if len(examples) == 0 {
			continue
		}
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			d := startDemo(t, ".", "--allow", ".")
			addExampleFiles(t, d.cmd.Dir)
			for _, e := range examples {
				language, code, want := e[1], e[2], e[3]
				run := map[string]func(*testing.T, string) string{"sql": d.firstColumn, "sh": d.shell}[language]
				if elsewhere.MatchString(code) {
					if _, err := pgquery.Parse(code); err != nil {
						t.Errorf("%s%v", code, err)
					}
				} else if got := run(t, code); !printsAs(got, want) {
					t.Errorf("%sprints\n%s", code, got)
				}
			}
		})
	}
}

// printsAs reports whether an output is as the manual shows it. That may be not at all, or only its end, after a line of dots.
func printsAs(got, shown string) bool {
	end, abridged := strings.CutPrefix(shown, "...\n")
	return shown == "" || got == shown || abridged && strings.HasSuffix(got, end)
}

// shell runs commands in the demo's folder, with this test's binary as pail.
func (d *demoServer) shell(t *testing.T, commands string) string {
	t.Helper()
	sh := exec.CommandContext(t.Context(), "sh", "-ec", `pail() { "$0" "$@"; }`+"\n"+commands, d.cmd.Path)
	var complaints strings.Builder
	sh.Dir, sh.Env, sh.Stderr = d.cmd.Dir, d.cmd.Env, &complaints
	printed, err := sh.Output()
	if err != nil {
		t.Fatalf("%s%v: %s", commands, err, &complaints)
	}
	return string(printed)
}

func (d *demoServer) firstColumn(t *testing.T, sql string) string {
	t.Helper()
	results, err := d.conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil {
		t.Fatalf("%s%v", sql, err)
	}
	var lines strings.Builder
	for _, row := range results[len(results)-1].Rows {
		lines.WriteString(string(row[0]) + "\n")
	}
	return lines.String()
}

func TestManualListsEveryCommandAndFlag(t *testing.T) {
	manual := pages(t)["docs/cli.md"]
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !strings.Contains(manual, "`"+cmd.CommandPath()) {
			t.Errorf("docs/cli.md lacks %s", cmd.CommandPath())
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !regexp.MustCompile("--" + f.Name + "[] `]").MatchString(manual) {
				t.Errorf("docs/cli.md lacks --%s, of %s", f.Name, cmd.CommandPath())
			}
		})
		for _, below := range cmd.Commands() {
			check(below)
		}
	}
	check(rootCommand())
}

func TestManualListsEveryMetric(t *testing.T) {
	manual, d := pages(t)["docs/metrics.md"], startDemo(t)
	// Some series exist only for a view, or for one whose refresh fails.
	d.must(t, `CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v WITH (refresh_every = '1 s') AS SELECT 1 / n FROM t`)
	d.must(t, `UPDATE t SET n = 0`)
	await(t, d.page+"metrics", "refresh_failing{")
	families := regexp.MustCompile(`# TYPE (pail_\w+)`).FindAllStringSubmatch(get(t, d.page+"metrics"), -1)
	for _, family := range families {
		if !strings.Contains(manual, "| `"+family[1]+"` |") {
			t.Errorf("docs/metrics.md lacks %s", family[1])
		}
	}
	if listed := strings.Count(manual, "\n| `pail_"); listed != len(families) {
		t.Errorf("docs/metrics.md lists %d metrics, and the server has %d", listed, len(families))
	}
}

func TestManualsLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		for _, target := range link.FindAllStringSubmatch(text, -1) {
			file, anchor := filepath.Join(filepath.Dir(path), cmp.Or(target[1], filepath.Base(path))), target[2]
			isAnchored := func(h []string) bool {
				return strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(h[1], "")), " ", "-") == anchor
			}
			if _, err := os.Stat(filepath.Join(repository, file)); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(texts[file], -1), isAnchored) {
				t.Errorf("%s: %s has no heading %s", path, file, anchor)
			}
		}
		if path != "README.md" && !strings.Contains(texts["README.md"], "("+path+")") {
			t.Errorf("the README does not list %s", path)
		}
	}
}
