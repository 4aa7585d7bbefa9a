package write

import (
	"cmp"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"

	"github.com/pail/pail/internal/types"
)

// pageBytes keeps pages small enough to skip, and to decompress within a core's cache.
const pageBytes = 256 << 10

// Options say how a file is encoded. Each zero value leaves the choice to the writer.
type Options struct {
	Compression                               *Compression
	PageBytes, DictionaryBytes, MaxBloomBytes int64
	// Leaves are by their IDs.
	Leaves map[int]LeafOptions
	// Layout, unless it is empty, is a note for the footer.
	Layout string
}

// Suffix is what Spark puts into a file's name for the codec.
func (o *Options) Suffix() string {
	return map[compress.Compression]string{
		compress.Codecs.Snappy: ".snappy", compress.Codecs.Lz4Raw: ".lz4raw", compress.Codecs.Gzip: ".gz",
		compress.Codecs.Brotli: ".br", compress.Codecs.Zstd: ".zstd",
	}[cmp.Or(o.Compression, CompressionNamed("snappy")).codec]
}

// LeafOptions are those of one scalar.
type LeafOptions struct {
	NoStatistics bool
	// Bloom asks for a filter that errs at the rate FalsePositives, if a row group has so many Distinct values.
	Bloom          bool
	FalsePositives float64
	Distinct       int64
}

// Compression is a codec at some level.
type Compression struct {
	codec compress.Compression
	// level is the chosen one, of those from least to most. A codec that has no levels has 0 for both of these.
	level, least, most int
}

var compressions = map[string]Compression{
	"uncompressed": {codec: compress.Codecs.Uncompressed},
	"none":         {codec: compress.Codecs.Uncompressed},
	"snappy":       {codec: compress.Codecs.Snappy},
	// The format has deprecated its first LZ4, whose framing writers disagree on.
	"lz4":     {codec: compress.Codecs.Lz4Raw},
	"lz4_raw": {codec: compress.Codecs.Lz4Raw},
	"gzip":    {codec: compress.Codecs.Gzip, least: -1, most: 9},
	"brotli":  {codec: compress.Codecs.Brotli, most: 11},
	"zstd":    {codec: compress.Codecs.Zstd, least: -1 << 17, most: 22},
}

// quickSnappy searches for matches as the usual Snappy does. The library's searches harder, in twice the time.
type quickSnappy struct{ compress.Codec }

func init() {
	usual, _ := compress.GetCodec(compress.Codecs.Snappy) // which is always there
	compress.RegisterCodec(compress.Codecs.Snappy, quickSnappy{usual})
}

func (quickSnappy) EncodeLevel(dst, src []byte, _ int) []byte { return s2.EncodeSnappy(dst, src) }

// CompressionNamed returns a codec at its usual level, or nil if it cannot be written.
func CompressionNamed(name string) *Compression {
	c, known := compressions[strings.ToLower(name)]
	if !known {
		return nil
	}
	c.level = compress.DefaultCompressionLevel
	return &c
}

// HasLevels reports whether SetLevel makes a difference.
func (c *Compression) HasLevels() bool { return c.most != 0 }

// SetLevel is false for a level that the codec lacks. A codec that has none takes any.
func (c *Compression) SetLevel(level int) bool {
	if !c.HasLevels() {
		return true
	}
	c.level = level
	return c.least <= level && level <= c.most
}

func (o *Options) ofFile() []parquet.WriterProperty {
	c := cmp.Or(o.Compression, CompressionNamed("snappy"))
	return []parquet.WriterProperty{
		parquet.WithCompression(c.codec), parquet.WithCompressionLevel(c.level),
		parquet.WithDataPageSize(cmp.Or(o.PageBytes, pageBytes)),
		parquet.WithDictionaryPageSizeLimit(cmp.Or(o.DictionaryBytes, parquet.DefaultDictionaryPageSizeLimit)),
		parquet.WithMaxBloomFilterBytes(cmp.Or(o.MaxBloomBytes, parquet.DefaultMaxBloomFilterBytes)),
	}
}

// ofLeaf takes the leaf's path in the file, and the rows of a row group.
func (o *Options) ofLeaf(c *Column, path string, rows int) (properties []parquet.WriterProperty) {
	leaf := o.Leaves[c.ID]
	if leaf.NoStatistics {
		properties = append(properties, parquet.WithStatsFor(path, false))
	}
	if leaf.Bloom && c.Type != types.Bool {
		properties = append(properties,
			parquet.WithBloomFilterEnabledFor(path, true),
			parquet.WithBloomFilterFPPFor(path, cmp.Or(leaf.FalsePositives, parquet.DefaultBloomFilterFPP)),
			parquet.WithBloomFilterNDVFor(path, cmp.Or(leaf.Distinct, int64(rows))))
	}
	return properties
}
