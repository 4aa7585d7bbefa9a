package format

import (
	"cmp"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/sharing"
	"github.com/pail/pail/sources/internal/storage"
)

// Decoder decodes the columns of one block of a columnar file, each apart from the others. It serves one goroutine.
type Decoder interface {
	// Decode returns the batch of n rows from first on, of which only the selected ones need be defined.
	// A column's batches are asked for in order, with any gaps, and each is valid until the next. Arrays come as lists.
	Decode(column int, first int64, n int, rows vector.Selection) (*vector.Vector, error)
	// SkipCodes follows a batch that came as codes. It passes over the column's rows for as long as they have the same
	// dictionary, and returns the row after them.
	SkipCodes(column int) (int64, error)
	Close()
}

// BlockReader is the table.Reader of columnar formats. It takes each column from the cache, or else from a Decoder.
type BlockReader struct {
	File   File
	Stored storage.File
	// Handle is closed with the reader.
	Handle storage.Handle
	Block  int
	// Runs are the rows still to come.
	Runs       prune.Runs
	Options    ReadOptions
	NewDecoder func() Decoder
	CacheIDs   CacheIDs

	// The current batch has rows rows, from first on.
	first     int64
	rows      int
	batchRows int64
	decoder   Decoder
	// cached and encoders are by column.
	cached   []*cachedColumn
	encoders map[int]*arrayEncoder
	searches []search
	// ruledOutBy is the decoded column, if any, whose dictionary in the current batch has nothing that the filter wants.
	ruledOutBy *int
}

// cachedColumn is a reader's use, for one column, of the cache and of what other scans decode. Either use or shared may be nil.
type cachedColumn struct {
	use    *decoded.Use
	shared *decoded.Column
	decoded.Reader
}

// Cached reports whether the cache has a column of a block now, by its CacheIDs. It then need not be fetched.
func (o *ReadOptions) Cached(stored storage.File, block, column int) bool {
	return o.Cache != nil && o.Cache.Has(decoded.Key{File: stored, Block: block, Column: column})
}

// Next implements table.Reader.
func (r *BlockReader) Next() (int, error) {
	if err := r.skipRuledOut(); err != nil || len(r.Runs) == 0 {
		return 0, err
	}
	run := &r.Runs[0]
	if r.batchRows == 0 {
		r.batchRows, r.searches = r.fittingRows(), searchesOf(r.Options.Filter, r.File.Columns())
	}
	r.first, r.rows = run.From, int(min(r.batchRows, run.To-run.From))
	if run.From += int64(r.rows); run.From == run.To {
		r.Runs = r.Runs[1:]
	}
	return r.rows, nil
}

// fittingRows is how many rows of the block's mean width make a batch. A decoder holds all the pages that a batch touches.
func (r *BlockReader) fittingRows() int64 {
	const batchBytes = 4 << 20
	width, summaries := 1.0, r.File.Blocks()[r.Block].Columns
	for _, column := range r.Options.Columns {
		width += summaries[column].Width
	}
	return max(min(int64(r.Options.BatchRows), int64(batchBytes/width)), 1)
}

// FirstRow is the place of the current batch within its block.
func (r *BlockReader) FirstRow() int64 { return r.first }

// Column implements table.Reader.
func (r *BlockReader) Column(column int, rows vector.Selection) (*vector.Vector, error) {
	v, err := r.Lists(column, rows)
	if err != nil || v.Elements == nil {
		return v, err
	}
	if r.encoders == nil {
		r.encoders = map[int]*arrayEncoder{}
	}
	if r.encoders[column] == nil {
		r.encoders[column] = &arrayEncoder{}
	}
	if v, err = r.encoders[column].encode(v, rows, r.Options.Account); err != nil {
		return nil, r.blame(column, err)
	}
	return v, nil
}

// Lists implements table.ListReader.
func (r *BlockReader) Lists(column int, rows vector.Selection) (*vector.Vector, error) {
	if v := r.fromCache(column, rows); v != nil {
		if r.rulesOut(column, v) { // the cache keeps one dictionary for the whole block
			r.Runs = nil
		}
		return v, nil
	}
	if r.decoder == nil {
		r.decoder = r.NewDecoder()
	}
	v, err := r.decoder.Decode(column, r.first, r.rows, rows)
	if err != nil {
		return nil, r.blame(column, err)
	}
	if !r.mayYetCache(column) && r.rulesOut(column, v) {
		r.ruledOutBy = new(column)
	}
	return v, nil
}

// mayYetCache reports whether reading on may bring a column into the cache, which repeated lookups gain more from than skipping.
func (r *BlockReader) mayYetCache(column int) bool {
	return r.cached != nil && r.cached[column] != nil && r.cached[column].use != nil && !r.cached[column].use.Declined()
}

func (r *BlockReader) blame(column int, err error) error {
	return blameColumn(r.Stored.Path, r.File.Columns()[column].Name, err)
}

// fromCache returns the current batch of a column, or nil if it is to be read from the file.
func (r *BlockReader) fromCache(column int, rows vector.Selection) *vector.Vector {
	if r.Options.Cache == nil && r.Options.Sharing == nil || r.CacheIDs.Of(column) == Uncached {
		return nil
	}
	if r.cached == nil {
		r.cached = make([]*cachedColumn, len(r.File.Columns()))
	}
	if r.cached[column] == nil {
		r.cached[column] = r.firstUse(column, rows)
	}
	c := r.cached[column]
	whole := c.shared
	if c.use != nil {
		whole = cmp.Or(c.use.Column(r.rows, func() decoded.Source { return r.source(column, c.shared) }), whole)
	}
	if whole == nil {
		return nil
	}
	return c.Read(whole, int(r.first), r.rows, rows)
}

func (r *BlockReader) firstUse(column int, rows vector.Selection) *cachedColumn {
	c, id := &cachedColumn{}, r.CacheIDs.Of(column)
	if r.Options.Cache != nil {
		c.use = r.Options.Cache.Use(decoded.Key{File: r.Stored, Block: r.Block, Column: id})
	}
	if r.Options.Sharing != nil && (c.use == nil || !c.use.Hit()) {
		const sparseRatio = 16
		source, left := r.source(column, nil), int64(r.rows)
		for _, run := range r.Runs {
			left += run.To - run.From
		}
		source.Bytes = max(source.Bytes, int64(float64(source.Rows)*r.File.Blocks()[r.Block].Columns[column].Width))
		sparse := len(rows)*sparseRatio < r.rows || left*sparseRatio < source.Rows
		c.shared = r.Options.Sharing.Take(sharing.Column{ID: id, Sparse: sparse, Source: source})
	}
	return c
}

// source says how to get all of a column, which may be at hand already.
func (r *BlockReader) source(column int, atHand *decoded.Column) decoded.Source {
	block := &r.File.Blocks()[r.Block]
	return decoded.Source{Rows: block.Rows, Bytes: max(block.Columns[column].Bytes, block.Rows), Decode: func() (*decoded.Column, error) {
		if atHand != nil {
			return atHand, nil
		}
		return r.decodeWhole(column, block.Rows)
	}}
}

// decodeWhole reads all of the block's column with a decoder of its own. The query pays for the memory meanwhile.
func (r *BlockReader) decodeWhole(column int, rows int64) (*decoded.Column, error) {
	whole := r.NewDecoder()
	defer whole.Close()
	builder := decoded.NewBuilder(r.File.Columns()[column].Type)
	var reserved int64
	defer func() { r.Options.Account.Release(reserved) }()
	for first := int64(0); first < rows; first += vector.MaxRows {
		batch := vector.All(int(min(vector.MaxRows, rows-first)))
		v, err := whole.Decode(column, first, len(batch), batch)
		if err != nil {
			return nil, Blame(r.Stored.Path, err)
		}
		builder.Append(v, len(batch))
		if err := r.Options.Account.Reserve(builder.Bytes() - reserved); err != nil {
			return nil, err
		}
		reserved = builder.Bytes()
	}
	return builder.Column(), nil
}

// Close implements table.Reader.
func (r *BlockReader) Close() {
	if r.decoder != nil {
		r.decoder.Close()
		r.decoder = nil
	}
	for _, column := range r.cached {
		if column != nil && column.use != nil {
			column.use.Close()
		}
	}
	for _, e := range r.encoders {
		r.Options.Account.Release(e.reserved)
	}
	r.cached, r.encoders = nil, nil
	_ = r.Handle.Close()
}

// Spread moves the first n values to the rows that are not null, with no branch.
// It leaves a null row the zero value or a neighbour's, so that it has a valid code.
func Spread[T any](values []T, nulls []bool, n int) {
	i := len(nulls) - 1
	for ; n > 0 && i >= n; i-- {
		values[i] = values[n-1]
		n -= vector.Bit(!nulls[i])
	}
	if n == 0 {
		clear(values[:i+1])
	}
}

// FirstRow returns the place, within its block, of the current batch of a reader that a Format opened.
func FirstRow(opened table.Reader) int64 {
	r, _ := opened.(interface{ FirstRow() int64 })
	return r.FirstRow()
}
