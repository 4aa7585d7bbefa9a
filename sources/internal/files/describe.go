package files

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

// describeAll describes files in parallel. A file that cannot be described keeps its error.
func (s *Store) describeAll(reader format.Format, system storage.System, stored []storage.File) []*dataFile {
	files := make([]*dataFile, len(stored))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(files); i = int(next.Add(1)) - 1 {
				files[i] = &dataFile{stored: stored[i]}
				files[i].content, files[i].err = s.describe(reader, system, stored[i])
			}
		})
	}
	workers.Wait()
	return files
}

func (s *Store) describe(reader format.Format, system storage.System, stored storage.File) (content format.File, err error) {
	defer sqlerr.Recover(&err)
	if known, ok := s.footers.get(stored); ok {
		return known, nil
	}
	if content, err = reader.Describe(system, stored); err == nil {
		s.footers.put(stored, content, chunksOf(content))
	}
	return content, err
}

func chunksOf(content format.File) int {
	return (len(content.Columns()) + 1) * (len(content.Blocks()) + 1)
}
