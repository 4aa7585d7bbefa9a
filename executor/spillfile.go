package executor

import (
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/vector"
)

// SpillFile keeps batches in a spill file, for a caller that holds a result. It serves one goroutine, which must Close it.
type SpillFile struct {
	writer spill.Writer
	reader *spill.Reader
	blocks []spill.Block
	// lent is the batch of the number latest, or nil.
	lent   *vector.Batch
	latest int
}

// NewSpillFile returns an empty file for batches of so many columns.
func (e *Executor) NewSpillFile(columns int) *SpillFile {
	file := e.spill.NewFile()
	return &SpillFile{writer: spill.Writer{File: file}, reader: file.NewReader(columns)}
}

// Put stores a batch's selected rows, and returns their number in the file.
func (s *SpillFile) Put(b *vector.Batch) (int, error) {
	block, err := s.writer.Write(b.Columns, b.Rows)
	s.blocks = append(s.blocks, block)
	return len(s.blocks) - 1, err
}

// Get lends a batch until its next call.
func (s *SpillFile) Get(number int) (_ *vector.Batch, err error) {
	if s.lent == nil || number != s.latest {
		s.latest = number
		s.lent, err = s.reader.Read(s.blocks[number])
	}
	return s.lent, err
}

// Close gives the file's space back.
func (s *SpillFile) Close() { s.writer.File.Close() }
