package rule

import (
	"flag"
	"fmt"
	"math/bits"
	"os"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the table in docs/rules.md")

func TestEachNameStandsForOneRule(t *testing.T) {
	all, _ := Find("all")
	if got := bits.OnesCount64(uint64(all)); got != len(Optional()) {
		t.Errorf("all is %d rules, want %d", got, len(Optional()))
	}
	for _, r := range Optional() {
		if found, _ := Find(r.Name); found != Set(0).With(r) {
			t.Errorf("%s stands for %b", r.Name, found)
		}
	}
	if _, found := Find(Decorrelate.Name); found || all.Has(Decorrelate) {
		t.Error("a rule that every query needs can be turned off")
	}
}

func TestManualListsEveryRule(t *testing.T) {
	const path, heading = "../../docs/rules.md", "| Rule | What it does |\n| --- | --- |\n"
	manual, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	for _, r := range Optional() {
		fmt.Fprintf(&want, "| `%s` | %s |\n", r.Name, r.Does)
	}
	prose, table, _ := strings.Cut(string(manual), heading)
	if *rewrite {
		if err := os.WriteFile(path, []byte(prose+heading+want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if table != want.String() {
		t.Error("docs/rules.md is out of date: run go test ./internal/rule -rewrite")
	}
}
