// Package samples remembers which files to add to the sample that a large table's columns are inferred from.
package samples

import (
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/pail/pail/sources/internal/storage"
)

// maxFiles bounds the files that are remembered for one table.
const maxFiles = 256

// Store remembers, for each large table, the files that showed a column or a type which its usual sample lacks.
// The zero value keeps them in memory only. It is safe for concurrent use.
type Store struct {
	path string

	mu sync.Mutex
	// files are by their table's location.
	files map[string][]string
}

// Open returns the samples kept in a file. One that is absent or damaged costs only the reading of footers.
func Open(path string) *Store {
	s := &Store{path: path}
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &s.files) != nil {
		s.files = nil
	}
	return s
}

// Of returns the paths of the files that are remembered for the table at a location.
func (s *Store) Of(location string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[location]
}

// Add remembers more files for a table.
func (s *Store) Add(location string, paths []string) {
	s.Replace(location, slices.Concat(s.Of(location), paths))
}

// Replace sets the files that are remembered for a table.
func (s *Store) Replace(location string, paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	paths = paths[max(len(paths)-maxFiles, 0):]
	if slices.Equal(s.files[location], paths) {
		return
	}
	if s.files == nil {
		s.files = map[string][]string{}
	}
	s.files[location] = paths
	if len(paths) == 0 {
		delete(s.files, location)
	}
	if s.path == "" {
		return
	}
	data, _ := json.Marshal(s.files) // strings never fail
	if err := (storage.Disk{Private: true}).Replace(s.path, data); err != nil {
		slog.Warn("could not save what was learned of a table's columns", "error", err)
	}
}
