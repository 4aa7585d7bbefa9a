// Package page fetches, decompresses and unpacks the pages of a Parquet column
// chunk. It knows nothing of SQL types. An error without an SQLSTATE means damage.
package page

import (
	"math"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/pail/pail/sources/internal/parquet/thrift"
)

// Kind is Parquet's PageType.
type Kind int

// The kinds of page that hold something to read.
const (
	DataV1     Kind = 0
	Dictionary Kind = 2
	DataV2     Kind = 3
)

// Header describes a page.
type Header struct {
	Kind Kind
	// Count is the number of entries, nulls included.
	Count    int
	Encoding parquet.Encoding

	offset             int64 // of the body, in the file
	stored, size       int   // of the body, before and after decompression
	checksum           uint32
	hasChecksum        bool
	definition, repeat levelFormat
	valuesUncompressed bool
}

// levelFormat has an encoding in a version 1 page, and a size in a version 2 page.
type levelFormat struct {
	encoding parquet.Encoding
	size     int
}

// parseHeader also returns the header's length, which is 0 if data does not begin with a whole one.
func parseHeader(data []byte) (h Header, length int) {
	r := thrift.NewReader(data)
	for f := (thrift.Field{}); r.Next(&f); {
		switch f.ID {
		case 1:
			h.Kind = Kind(r.Int())
		case 2:
			h.size = int(r.Int())
		case 3:
			h.stored = int(r.Int())
		case 4:
			h.checksum, h.hasChecksum = uint32(r.Int()), true
		case 5, 7:
			h.parseV1(&r, f.ID == 5)
		case 8:
			h.parseV2(&r)
		default:
			r.Skip(f)
		}
	}
	if r.Failed() {
		return h, 0
	}
	return h, len(data) - r.Remaining()
}

// parseV1 reads a DataPageHeader or a DictionaryPageHeader, which begin alike.
func (h *Header) parseV1(r *thrift.Reader, hasLevels bool) {
	for f := (thrift.Field{}); r.Next(&f); {
		switch {
		case f.ID == 1:
			h.Count = int(r.Int())
		case f.ID == 2:
			h.Encoding = parquet.Encoding(r.Int())
		case f.ID == 3 && hasLevels:
			h.definition.encoding = parquet.Encoding(r.Int())
		case f.ID == 4 && hasLevels:
			h.repeat.encoding = parquet.Encoding(r.Int())
		default:
			r.Skip(f)
		}
	}
}

func (h *Header) parseV2(r *thrift.Reader) {
	for f := (thrift.Field{}); r.Next(&f); {
		switch f.ID {
		case 1:
			h.Count = int(r.Int())
		case 4:
			h.Encoding = parquet.Encoding(r.Int())
		case 5:
			h.definition.size = int(r.Int())
		case 6:
			h.repeat.size = int(r.Int())
		case 7:
			h.valuesUncompressed = f.Kind == thrift.False
		default:
			r.Skip(f)
		}
	}
}

func (h *Header) plausible() bool {
	for _, n := range [...]int{h.Count, h.stored, h.size, h.definition.size, h.repeat.size} {
		if n < 0 || n > math.MaxInt32 {
			return false
		}
	}
	return h.levelBytes() <= min(h.stored, h.size)
}

// levelBytes is the start of a version 2 page, which is never compressed.
func (h *Header) levelBytes() int { return h.definition.size + h.repeat.size }

// Coded reports whether a data page of this encoding holds dictionary codes.
func Coded(encoding parquet.Encoding) bool {
	return encoding == parquet.Encodings.RLEDict || encoding == parquet.Encodings.PlainDict
}
