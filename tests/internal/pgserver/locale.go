package pgserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// English compiles a locale that sorts "a" before "B", for the servers that the test then starts, and returns its name.
// A machine may have no such locale, and conda-forge builds PostgreSQL without ICU.
func English(t *testing.T) string {
	t.Helper()
	const name = "en_US.UTF-8"
	folder := serverFolder(t)
	if output, err := exec.CommandContext(t.Context(), "localedef", "-i", "en_US", "-f", "UTF-8", filepath.Join(folder, name)).CombinedOutput(); err != nil {
		t.Fatalf("localedef: %v\n%s\nOn Debian it needs the package locales.", err, output)
	}
	if err := os.Chmod(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("LOCPATH", folder)
	return name
}
