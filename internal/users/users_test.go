package users

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAddKeepsOthersAndStoresNoPassword(t *testing.T) {
	f := File(filepath.Join(t.TempDir(), "users"))
	for i, name := range []string{"ann", "bo", "ann"} {
		if replaced, err := f.Add(name, "hush"+name+strings.Repeat("!", i), i == 2); err != nil || replaced != (i == 2) {
			t.Fatal(name, replaced, err)
		}
	}
	all, err := f.Read()
	if err != nil || len(all) != 2 || !all[0].Admin || !Matches(all[0].Verifier, "hushann!!") || Matches(all[0].Verifier, "hushann") || all[1].Admin {
		t.Fatal(all, err)
	}
	content, _ := os.ReadFile(string(f))
	if info, _ := os.Stat(string(f)); info.Mode().Perm() != 0o600 || strings.Contains(string(content), "hush") {
		t.Errorf("mode %v, content %s", info.Mode(), content)
	}
	for _, name := range []string{"", "a:admin", "a\nb", "#a", " a", "public", "pg_a", strings.Repeat("a", 64)} {
		if _, err := f.Add(name, "hush", false); err == nil {
			t.Errorf("added %q", name)
		}
	}
}

func TestAVerifierFromPostgreSQLWorks(t *testing.T) {
	all, err := File("users").parse("# copied from pg_authid\n\nann:reader:" +
		"SCRAM-SHA-256$4096:Hy3Vt4sy42vD383TFoJkrQ==$qI3iAKPNiSOFhCztERYIT8gJLuwTwBs1VPa6/XFSXoA=:ouxvexHj6+Yp5agfsd927J27ZTfl/QVpr/FFXntpSvU=")
	if err != nil || !Matches(all[0].Verifier, "pencil") {
		t.Fatal(all, err)
	}
}

func TestABadLineIsNamedAndNotQuoted(t *testing.T) {
	for _, line := range []string{"ann:hush", "ann:boss:hush", "ann:admin:hush", "ann:admin:SCRAM-SHA-256$4096:hush$AA==:AA=="} {
		if _, err := File("users").parse("\n" + line); err == nil || !strings.Contains(err.Error(), "users, line 2") || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
