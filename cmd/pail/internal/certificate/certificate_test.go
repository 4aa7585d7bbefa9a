package certificate

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
)

func own(t *testing.T, folder, host string) Source {
	t.Helper()
	source, err := Own(folder, []string{host, "127.0.0.1"}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestOwnCertificateOutlastsARestart(t *testing.T) {
	folder := t.TempDir()
	first := own(t, folder, "a.test")().Leaf
	if !first.Equal(own(t, folder, "a.test")().Leaf) || first.VerifyHostname("a.test") != nil || first.VerifyHostname("127.0.0.1") != nil {
		t.Error("it has changed, or lacks a host")
	}
	if info, err := os.Stat(filepath.Join(folder, keyFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key: %v, %v", info, err)
	}
}

func TestNewFilesServeOnceTheyAreAPair(t *testing.T) {
	served, next := t.TempDir(), t.TempDir()
	source := own(t, served, "old.test")
	own(t, next, "new.test")
	for _, step := range [][2]string{{File, "old.test"}, {keyFile, "new.test"}} {
		if err := os.Rename(filepath.Join(next, step[0]), filepath.Join(served, step[0])); err != nil {
			t.Fatal(err)
		}
		if got := source().Leaf.Subject.CommonName; got != step[1] {
			t.Errorf("with a new %s, it is for %s", step[0], got)
		}
	}
}
