// Package bitmap decodes deletion vectors, which Iceberg and Delta Lake store alike.
package bitmap

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

const (
	magic = "\xd1\xd3\x39\x64"
	word  = 4
	// FrameBytes are those of the length before a vector in a file, and of the checksum after it.
	FrameBytes = 2 * word
)

var errMalformed = errors.New("a deletion vector is malformed")

// DecodeFramed is Decode for a vector in a file.
func DecodeFramed(framed []byte, count int64) (*roaring64.Bitmap, error) {
	end := len(framed) - word
	if end < word || int64(binary.BigEndian.Uint32(framed)) != int64(end-word) {
		return nil, errors.New("a deletion vector is not of the stated length")
	}
	if crc32.ChecksumIEEE(framed[word:end]) != binary.BigEndian.Uint32(framed[end:]) {
		return nil, errors.New("a deletion vector fails its checksum")
	}
	return Decode(framed[word:end], count)
}

// Decode returns the positions in a vector: a magic number and a portable 64-bit Roaring bitmap.
// count is how many the table's metadata says that there are.
func Decode(data []byte, count int64) (positions *roaring64.Bitmap, err error) {
	// The library allocates by the number of 32-bit bitmaps, each of which takes at least this much.
	const leastBitmapBytes = 12
	body, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(body) < 8 || binary.LittleEndian.Uint64(body) > uint64(len(body)/leastBitmapBytes) {
		return nil, errMalformed
	}
	defer func() { // the library trusts each container's header
		if recover() != nil {
			positions, err = nil, errMalformed
		}
	}()
	positions = roaring64.New()
	if _, err := positions.ReadFrom(bytes.NewReader(body)); err != nil {
		return nil, errMalformed
	}
	if positions.GetCardinality() != uint64(count) {
		return nil, errors.New("a deletion vector does not have the stated number of rows")
	}
	if !ascends(positions, count) {
		return nil, errMalformed
	}
	return positions, nil
}

// ascends checks what a scan relies on. The library's Validate would also reject runs that are merely wasteful.
func ascends(positions *roaring64.Bitmap, count int64) bool {
	var least uint64
	for each := positions.Iterator(); each.HasNext(); count-- {
		position := each.Next()
		if position < least || position >= 1<<63 || count <= 0 {
			return false
		}
		least = position + 1
	}
	return count == 0
}

// Bytes is about the memory of a bitmap, which may be nil. Its containers may have twice the room that they use.
func Bytes(positions *roaring64.Bitmap) int64 {
	const fixed = 400
	if positions == nil {
		return 0
	}
	return fixed + 2*int64(positions.GetSizeInBytes())
}
