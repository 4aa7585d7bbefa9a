package catalog

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/pail/pail/sources/internal/storage"
)

// ReadDirectory returns the definitions of a data directory that a server may be using. They are those after some commit,
// and have all that were made before the call.
func ReadDirectory(path string, restore Restore) (definitions Definitions, _ error) {
	file := filepath.Join(path, catalogFile)
	for {
		before, err := os.Open(file) // held open, so that no later file takes its identity
		if err != nil {
			return definitions, storage.Failure("read", file, err)
		}
		d := &Directory{path: path}
		err = d.read(restore)
		// A checkpoint in between would have taken away the log that belongs to what was read.
		opened, _ := before.Stat()
		now, _ := os.Stat(file)
		_ = before.Close()
		if os.SameFile(opened, now) {
			definitions.layers[Saved] = &d.saved
			return definitions, err
		}
	}
}

// WriteDirectory completes a new data directory.
func WriteDirectory(path string, definitions Definitions) error {
	return (&Directory{path: path, disk: storage.Disk{Private: true}}).checkpoint(definitions.layer(Saved))
}

// IsOwnEntry reports whether an entry of a data directory holds the definitions, or has a meaning only for the process that made it.
func IsOwnEntry(name string) bool {
	return name == catalogFile || name == logFile || name == lockFile || strings.HasSuffix(name, storage.PendingSuffix)
}
