package sources

import (
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/copyto"
	"github.com/pail/pail/sources/internal/memtable"
	"github.com/pail/pail/sources/internal/storage"
)

// ParquetFolder is the target of a COPY.
type ParquetFolder = copyto.Folder

// CopyParquet begins the folder of a COPY, if the location may be named.
func (w Writes) CopyParquet(c *statement.CopyParquet, columns []table.Column) (*ParquetFolder, error) {
	s := w.s
	location, err := s.folderToWrite(c.Folder)
	if err != nil {
		return nil, err
	}
	if c.Overwrite && location == s.catalog.lake.Root {
		return nil, sqlerr.New(storage.DuplicateFile, "cannot overwrite the lake itself").WithHint("Name a folder within it.")
	}
	return copyto.Begin(s.access.Context, s.catalog.storesOf(s.names.Definitions, &s.access), location, columns, c)
}

// Survey returns the target that a folder's rows must go to first, or nil. release frees the memory that it has held.
func (w Writes) Survey(folder *ParquetFolder) (_ *copyto.Survey, release func()) {
	c := w.s.catalog
	held := c.memory.NewAccount().NewHolding()
	charge := func(bytes int64) bool {
		return bytes <= memtable.SpoolLimit(c.memory.Limit()) && held.Resize(bytes) == nil
	}
	return folder.Survey(memtable.Room{Charge: charge, Spill: c.spill}), held.Release
}
