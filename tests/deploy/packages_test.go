//go:build deploy

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// works runs a binary far from the repository.
func works(t *testing.T, binary string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, "query", "--format", "csv", "-c", `SELECT sum(n) AS total FROM read_csv('a.csv')`)
	cmd.Dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(cmd.Dir, "a.csv"), []byte("n\n1.5\n2\n"), 0o600))
	if got := output(t, cmd); got != "total\n3.5\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheTarballRunsElsewhere(t *testing.T) {
	dist, elsewhere := t.TempDir(), t.TempDir()
	run(t, "make", "-C", root, "dist", "DIST="+dist)
	check := exec.CommandContext(t.Context(), "shasum", "-a", "256", "-c", "SHA256SUMS")
	check.Dir = dist
	tarball, _, _ := strings.Cut(output(t, check), ": OK")
	run(t, "tar", "-xzf", filepath.Join(dist, tarball), "-C", elsewhere)
	binary := filepath.Join(elsewhere, strings.TrimSuffix(tarball, ".tar.gz"), "pail")
	works(t, binary)
	if version := strings.Fields(run(t, binary, "version"))[1]; !strings.HasPrefix(tarball, "pail-"+version+"-") {
		t.Errorf("%s has version %s", tarball, version)
	}
}

func TestMakeInstall(t *testing.T) {
	prefix := t.TempDir()
	run(t, "make", "-C", root, "install", "PREFIX="+prefix)
	works(t, prefix+"/bin/pail")
}

func TestGoInstallFromAClone(t *testing.T) {
	origin, err := filepath.Abs(root)
	must(t, err)
	clone, bin := t.TempDir(), t.TempDir()
	run(t, "git", "clone", "-q", "file://"+origin, clone)
	t.Setenv("GOBIN", bin)
	run(t, "go", "install", "-C", clone, "./cmd/pail")
	works(t, bin+"/pail")
}
