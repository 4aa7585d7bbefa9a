package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/parquet/thrift"
)

const (
	bloomBlockSize = 32
	// bloomHeaderGuess is twice the usual header.
	bloomHeaderGuess = 32
	// maxProbes bounds the values that are looked up, as each costs a read.
	maxProbes = 32
)

// bloomSalts are the format's, one for each word of a block.
var bloomSalts = [...]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

// lacks reports whether a column's Bloom filter proves that it has none of values. It reads one block for each.
func (n *narrower) lacks(column int, values ...types.Value) bool {
	field := &n.file.fields[column]
	if field.kind != scalarField || len(values) > maxProbes {
		return false
	}
	offset := n.file.chunks[n.block][field.firstLeaf].bloom
	header := n.fetch(extent{offset, bloomHeaderGuess})
	blocks, headerSize := parseBloomHeader(header)
	return blocks > 0 && !slices.ContainsFunc(values, func(v types.Value) bool {
		plain, ok := n.file.leaves[field.firstLeaf].encodePlain(v)
		if !ok {
			return true
		}
		hash := xxhash.Sum64(plain)
		block := n.fetch(extent{offset + headerSize + int64(hash>>32*blocks>>32)*bloomBlockSize, bloomBlockSize})
		return block == nil || blockHolds(block, uint32(hash))
	})
}

func blockHolds(block []byte, key uint32) bool {
	for i, salt := range bloomSalts {
		if binary.LittleEndian.Uint32(block[4*i:])&(1<<(key*salt>>27)) == 0 {
			return false
		}
	}
	return true
}

// parseBloomHeader finds no blocks unless the filter is of the one kind that the format defines: split blocks, xxHash, uncompressed.
func parseBloomHeader(data []byte) (blocks uint64, size int64) {
	const sizeField, choices = 1, 3
	r, usual := thrift.NewReader(data), 0
	var bytes int64
	for f := (thrift.Field{}); r.Next(&f); {
		if f.ID == sizeField {
			bytes = r.Int()
			continue
		}
		for choice := (thrift.Field{}); r.Next(&choice); r.Skip(choice) {
			if choice.ID == 1 {
				usual++
			}
		}
	}
	if r.Failed() || usual != choices || bytes <= 0 || bytes >= 1<<31 || bytes%bloomBlockSize != 0 {
		return 0, 0
	}
	return uint64(bytes / bloomBlockSize), int64(len(data) - r.Remaining())
}

// encodePlain returns the bytes that a writer hashed for a value, if there is just one way to store it.
// Floats have two zeros and many NaNs, and conversions and calendars join several stored values into one.
func (l *leaf) encodePlain(v types.Value) (plain []byte, ok bool) {
	if l.converts() {
		return nil, false
	}
	n := v.Int
	if ok = true; l.typ.ID == types.NumericID {
		n, ok = v.Numeric.Int64At(l.scale)
	} else if l.inUnixTime {
		n = datetime.ToUnix(n)
	}
	switch l.stored {
	case storedInt32, storedUint32:
		return binary.LittleEndian.AppendUint32(nil, uint32(n)), ok
	case storedInt64:
		return binary.LittleEndian.AppendUint64(nil, uint64(n)), ok
	case storedBigEndian:
		return binary.BigEndian.AppendUint64(nil, uint64(n))[8-l.Width:], ok
	case storedBytes, storedFixed:
		return []byte(v.String), true
	default:
		return nil, false
	}
}
