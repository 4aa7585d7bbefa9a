package page

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/DataDog/zstd"
	"github.com/andybalholm/brotli"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/gzip"
	"github.com/pierrec/lz4/v4"

	"github.com/pail/pail/internal/simd"
	"github.com/pail/pail/internal/sqlerr"
)

var errWrongSize = errors.New("a page does not decompress to its stated size")

// codecs keeps the decompressors that are costly to make.
type codecs struct{ gzip sync.Pool }

// maxExpansion is the most that a codec can make of one byte.
func maxExpansion(codec compress.Compression) int64 {
	switch codec {
	case compress.Codecs.Uncompressed:
		return 1
	case compress.Codecs.Snappy:
		return 22
	case compress.Codecs.Lz4, compress.Codecs.Lz4Raw:
		return 256
	case compress.Codecs.Gzip:
		return 1040
	case compress.Codecs.Zstd:
		return 1 << 15
	}
	return math.MaxInt32
}

// decompress fills dst exactly.
func (c *codecs) decompress(codec compress.Compression, dst, src []byte) error {
	if len(dst) == 0 {
		return nil
	}
	switch codec {
	case compress.Codecs.Uncompressed:
		return filled(dst, copy(dst, src), nil)
	case compress.Codecs.Snappy:
		return simd.Unsnappy(dst, src)
	case compress.Codecs.Zstd:
		return unzstd(dst, src)
	case compress.Codecs.Gzip:
		return c.gunzip(dst, src)
	case compress.Codecs.Brotli:
		_, err := io.ReadFull(brotli.NewReader(bytes.NewReader(src)), dst)
		return err
	case compress.Codecs.Lz4, compress.Codecs.Lz4Raw:
		// Writers disagree on whether the older codec has Hadoop's frames.
		if codec == compress.Codecs.Lz4 && unframeLZ4(dst, src) {
			return nil
		}
		n, err := lz4.UncompressBlock(src, dst)
		return filled(dst, n, err)
	}
	return sqlerr.Unsupported("the Parquet codec %v", codec)
}

func filled(dst []byte, n int, err error) error {
	if err == nil && n != len(dst) {
		return errWrongSize
	}
	return err
}

// unzstd calls the C library, which takes about 0.7 of the time of klauspost/compress on pages.
func unzstd(dst, src []byte) error {
	if len(src) == 0 {
		return errWrongSize
	}
	n, err := zstd.DecompressInto(dst, src)
	return filled(dst, n, err)
}

func (c *codecs) gunzip(dst, src []byte) error {
	reader, ok := c.gzip.Get().(*gzip.Reader)
	if !ok {
		reader = &gzip.Reader{}
	}
	defer c.gzip.Put(reader)
	if err := reader.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	_, err := io.ReadFull(reader, dst)
	return err
}

// unframeLZ4 reads Hadoop's frames: a total size, then blocks that each follow their stored size.
func unframeLZ4(dst, src []byte) bool {
	for len(src) >= 4 {
		total := int(binary.BigEndian.Uint32(src))
		if src = src[4:]; total > len(dst) {
			return false
		}
		for total > 0 {
			if len(src) < 4 || int(binary.BigEndian.Uint32(src)) > len(src)-4 {
				return false
			}
			end := 4 + int(binary.BigEndian.Uint32(src))
			n, err := lz4.UncompressBlock(src[4:end], dst[:total])
			if err != nil {
				return false
			}
			src, dst, total = src[end:], dst[n:], total-n
		}
	}
	return len(src) == 0 && len(dst) == 0
}
