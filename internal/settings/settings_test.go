package settings

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the table in docs/settings.md")

func newStore(t *testing.T, parameters map[string]string) *Store {
	t.Helper()
	s, err := NewStore(Session{User: "ann"}, parameters)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// outcome is the value as SHOW prints it, or else the SQLSTATE.
func outcome(shown string, err error) string {
	if err != nil {
		return string(sqlerr.From(err).Code)
	}
	return shown
}

func TestValuesAreCheckedAndRespelled(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"pail.subplan_merging", "FALSE", "off"}, {"pail.subplan_merging", "y", "on"},
		{"pail.subplan_merging", "o", "22023"}, {"pail.subplan_merging", "", "22023"},
		{"pail.broadcast_threshold", "2048kB", "2MB"}, {"pail.broadcast_threshold", "1.5 GiB", "1536MB"},
		{"pail.broadcast_threshold", "1mb", "22023"}, {"pail.broadcast_threshold", "-1", "22023"},
		{"pail.disabled_rules", "Top_N,order_joins", "top_n, order_joins"}, {"pail.disabled_rules", "all", "all"}, {"pail.disabled_rules", "", ""},
		{"pail.disabled_rules", "top_m", "22023"}, {"pail.disabled_rules", "decorrelate", "22023"}, {"pail.disabled_rules", "top_n,", "22023"},
		{"statement_timeout", "90000", "90s"}, {"statement_timeout", "0.5h", "30min"}, {"statement_timeout", "100d", "22023"},
		{"TIMEZONE", "europe/paris", "Europe/Paris"}, {"timezone", "Nowhere/Special", "22023"},
		{"datestyle", "dmy", "ISO, DMY"}, {"search_path", `a, "b`, "22023"},
		{"client_encoding", "utf-8", "UTF8"}, {"client_encoding", "cp1252", "WIN1252"}, {"client_encoding", "utf16", "0A000"},
		{"pail.text_encoding", "utf16", "UTF-16"}, {"pail.text_encoding", "morse", "22023"}, {"client_encoding", "morse", "22023"},
		{"role", "ann", "ann"}, {"role", "bob", "bob"}, {"server_version", "17", "55P02"},
		{"app.tenant", "x", "x"}, {"pail.typo", "x", "42704"}, {"typo", "x", "42704"}, {"app.", "x", "42602"},
	} {
		if got := outcome(newStore(t, nil).Set(c.name, c.value, false)); got != c.want {
			t.Errorf("SET %s = %q gives %s, want %s", c.name, c.value, got, c.want)
		}
	}
}

func TestTypedDefaultsMatchTheDeclaredOnes(t *testing.T) {
	for _, d := range Definitions() {
		before := defaults(&Session{User: "ann"})
		if err := before.assume(); err != nil {
			t.Fatal(err)
		}
		if d.Kind.apply == nil || d.Name == "session_authorization" {
			continue
		}
		after, err := before.with(d, d.Default)
		if err != nil || after.Show(d.Name) != d.Default || after.Style.Zone.String() != before.Style.Zone.String() {
			t.Fatalf("%s does not take its default: %v", d.Name, err)
		}
		if after.shown, after.Style.Zone = before.shown, before.Style.Zone; !reflect.DeepEqual(after, before) {
			t.Errorf("%s = %s gives %+v, want %+v", d.Name, d.Default, after, before)
		}
	}
}

func TestSettingsFollowTransactions(t *testing.T) {
	s := newStore(t, map[string]string{"application_name": "start"})
	set := func(value string, local bool) { _, _ = s.Set("application_name", value, local) }
	want := func(value string) {
		t.Helper()
		if got := outcome(s.Show("application_name")); got != value {
			t.Errorf("got %q, want %q", got, value)
		}
	}
	set("undone", false)
	s.EndTransaction(false)
	want("start")

	set("kept", false)
	set("local", true)
	point := s.Savepoint()
	set("later", false)
	s.RollbackTo(point)
	want("local")
	s.EndTransaction(true)
	want("kept")

	s.ResetAll()
	want("start")
}

func TestModesOnlyTightenOnceFixed(t *testing.T) {
	s := newStore(t, map[string]string{"default_transaction_isolation": "serializable"})
	s.FixModes()
	got := []string{
		outcome(s.Show(isolationMode)), outcome(s.Set(isolationMode, "read committed", false)),
		outcome(s.Set(readOnlyMode, "on", false)), outcome(s.Set(readOnlyMode, "off", false)),
	}
	s.EndTransaction(true)
	if got = append(got, outcome(s.Show(readOnlyMode))); !slices.Equal(got, []string{"serializable", "25001", "on", "25001", "off"}) {
		t.Errorf("got %v", got)
	}
}

func TestStartUpOptions(t *testing.T) {
	s := newStore(t, map[string]string{"options": `-c search_path=Sales,\ "A""b",$user --pail.subplan-merging=off -cdatestyle=german`})
	v := s.Current()
	if !slices.Equal(v.SearchPath, []string{"sales", `A"b`, "ann"}) || v.Query.SubplanMerging || v.Show("datestyle") != "German, DMY" {
		t.Errorf("got %+v", v)
	}
	for _, options := range []string{"-x", "-c timezone", "-c"} {
		if _, err := NewStore(Session{User: "ann"}, map[string]string{"options": options}); !sqlerr.Is(err, sqlerr.SyntaxError) {
			t.Errorf("%s gives %v", options, err)
		}
	}
}

func TestManualListsEverySetting(t *testing.T) {
	const path, rule = "../../docs/settings.md", "| --- | --- | --- | --- |\n"
	manual, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var own, others string
	for _, d := range Definitions() {
		row := fmt.Sprintf("| `%s` | %s | %s | %s |\n", d.Name, strings.TrimPrefix("`"+d.Default+"`", "``"), d.Kind.Takes, d.Description)
		if strings.HasPrefix(d.Name, "pail.") {
			own += row
		} else {
			others += row
		}
	}
	prose, table, _ := strings.Cut(string(manual), rule)
	if *rewrite {
		if err := os.WriteFile(path, []byte(prose+rule+own+others), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if table != own+others {
		t.Error("docs/settings.md is out of date: run go test ./internal/settings -rewrite")
	}
}
