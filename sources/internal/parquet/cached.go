package parquet

import (
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/decoded"
)

// cachedColumn is a reader's use of the cache for one column.
type cachedColumn struct {
	use *decoded.Use
	decoded.Reader
}

// fromCache returns the current batch of a column, or nil if it is to be read from the file.
func (r *reader) fromCache(column int, rows vector.Selection) *vector.Vector {
	if r.cache == nil {
		return nil
	}
	if r.cached == nil {
		r.cached = make([]*cachedColumn, len(r.file.fields))
	}
	if r.cached[column] == nil {
		r.cached[column] = &cachedColumn{use: r.cache.Use(decoded.Key{File: r.file.stored, Block: r.span.Block, Column: column})}
	}
	kept := r.cached[column].use.Column(r.rows, func() decoded.Source {
		block := &r.file.blocks[r.span.Block]
		return decoded.Source{
			Rows: block.Rows, Bytes: max(block.Columns[column].Bytes, block.Rows),
			Decode: func() (*decoded.Column, error) { return r.decodeWhole(column, block.Rows) },
		}
	})
	if kept == nil {
		return nil
	}
	return r.cached[column].Read(kept, int(r.first), r.rows, rows)
}

// decodeWhole reads all of the block's column with a reader of its own. The query pays for the memory meanwhile.
func (r *reader) decodeWhole(column int, rows int64) (*decoded.Column, error) {
	whole := &reader{file: r.file, handle: r.handle, span: r.span, options: r.options, cursors: make([]*cursor, len(r.file.leaves))}
	defer whole.closeCursors()
	builder := vector.NewBuilder(r.file.columns[column].Type)
	builder.KeepsCodes = true
	var reserved int64
	defer func() { r.options.Account.Release(reserved) }()
	for ; whole.first < rows; whole.first += vector.MaxRows {
		whole.rows = int(min(vector.MaxRows, rows-whole.first))
		v, err := whole.Column(column, vector.All(whole.rows))
		if err != nil {
			return nil, err
		}
		builder.Append(v, vector.All(whole.rows))
		if err := r.options.Account.Reserve(builder.Bytes() - reserved); err != nil {
			return nil, err
		}
		reserved = builder.Bytes()
	}
	return decoded.NewColumn(builder), nil
}
