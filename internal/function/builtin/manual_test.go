package builtin

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
)

var rewrite = flag.Bool("rewrite", false, "rewrite docs/functions.md")

const manualIntroduction = `# Functions and operators

Each behaves as in PostgreSQL 16, but for the differences and additions in [sql.md](sql.md). That page also has the forms with
a syntax of their own, such as CASE, COALESCE and casts. Brackets mark an argument that may be left out, and three dots one that may repeat.

This page is written from the registry by ` + "`go test ./internal/function/builtin -rewrite`.\n"

func TestTheManualListsEveryFunction(t *testing.T) {
	const path = "../../../docs/functions.md"
	want := manual()
	if *rewrite {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("docs/functions.md is out of date (%v): run go test ./internal/function/builtin -rewrite", err)
	}
}

func manual() string {
	var page strings.Builder
	page.WriteString(manualIntroduction)
	for _, family := range families() {
		signatures := map[string][]string{}
		for _, f := range family.functions {
			if f.Name[0] != '$' {
				signatures[f.Name] = append(signatures[f.Name], "`"+signature(f)+"`")
			}
		}
		fmt.Fprintf(&page, "\n## %s\n\n| Name | Arguments and result |\n| --- | --- |\n", family.title)
		bars := strings.NewReplacer("|", `\|`)
		for _, name := range slices.Sorted(maps.Keys(signatures)) {
			fmt.Fprintf(&page, "| `%s` | %s |\n", bars.Replace(name), strings.Join(signatures[name], ", "))
		}
	}
	return page.String()
}

func signature(f *function.Function) string {
	args := make([]string, len(f.Args))
	for i, t := range f.Args {
		args[i] = typeName(t)
		if i < len(f.ArgNames) && f.ArgNames[i] != "" {
			args[i] = f.ArgNames[i] + " " + args[i]
		}
		if i >= len(f.Args)-len(f.Defaults) {
			args[i] = "[" + args[i] + "]"
		}
	}
	if f.Variadic {
		args[len(args)-1] += "..."
	}
	call := strings.Join(args, ", ")
	if f.DirectArgs == function.Hypothetical {
		call += ") WITHIN GROUP (" + call
	} else if f.WithinGroup {
		call = strings.Join(args[:f.DirectArgs], ", ") + ") WITHIN GROUP (" + strings.Join(args[f.DirectArgs:], ", ")
	}
	if f.Generator != nil {
		return "(" + call + ") setof " + typeName(f.Result)
	}
	return "(" + call + ") " + typeName(f.Result)
}

func typeName(t types.Type) string {
	if t.ID == types.ArrayID {
		return t.Element().CatalogName() + "[]"
	}
	return t.CatalogName()
}
