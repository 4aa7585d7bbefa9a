package sources

import (
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/copyto"
	"github.com/pail/pail/sources/internal/storage"
)

// ParquetFolder is the target of a COPY.
type ParquetFolder = copyto.Folder

// CopyParquet begins the folder of a COPY, if the location may be named.
func (w Writes) CopyParquet(c *statement.CopyParquet, columns []table.Column) (*ParquetFolder, error) {
	s := w.s
	location, err := storage.Locate(c.Folder)
	if err != nil {
		return nil, err
	}
	if err := s.catalog.allowList(&s.access).Check(s.catalog.storage, location); err != nil {
		return nil, err
	}
	return copyto.Begin(s.access.Context, s.catalog.storesOf(s.names.Definitions, &s.access), location, columns, c.Layout)
}
