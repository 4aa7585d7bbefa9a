package orc

import (
	"encoding/binary"
	"math/bits"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/julian"
	"github.com/pail/pail/sources/internal/orc/meta"
)

const (
	// maxProbes bounds the values that are looked up in each filter. With more, few would rule out their group.
	maxProbes = 256
	// maxHashes is far more than any rate of false positives needs.
	maxHashes = 64
)

// hashesOf returns what the writer would have put in a Bloom filter for some values, if there is just one way to
// hash each. Floats have two zeros, decimals many spellings, and the C++ writer has hashed tinyints wrongly.
func (f *file) hashesOf(n *node, values []types.Value) (hashes []uint64, ok bool) {
	if !f.writer.soundBlooms || len(values) > maxProbes {
		return nil, false
	}
	for _, v := range values {
		switch n.kind {
		case meta.String, meta.Varchar, meta.Binary:
			hashes = append(hashes, hashBytes(v.String))
		case meta.Short, meta.Int, meta.Long, meta.Date:
			if n.typ == types.Interval || n.kind == meta.Date && f.writer.julian && v.Int < julian.FirstUnchanged(types.Date) {
				return nil, false
			}
			if n.typ.IsTimestamp() {
				v.Int = datetime.ToUnix(v.Int)
			}
			hashes = append(hashes, hashInteger(v.Int))
		default:
			return nil, false
		}
	}
	return hashes, true
}

// mayHold is false if a filter proves that its row group lacks a value.
func mayHold(filter meta.Bloom, hash uint64) bool {
	size := 8 * uint64(len(filter.Bits))
	if size == 0 || size%64 != 0 || filter.Hashes > maxHashes {
		return true
	}
	combined, step := int32(hash), int32(hash>>32)
	for range filter.Hashes {
		combined += step
		if bit := uint64(combined^combined>>31) % size; filter.Bits[bit/8]>>(bit%8)&1 == 0 {
			return false
		}
	}
	return true
}

// hashInteger is Thomas Wang's hash, with Java's signed shifts.
func hashInteger(key int64) uint64 {
	key = key<<21 - key - 1
	key = (key ^ key>>24) * 265
	key = (key ^ key>>14) * 21
	key ^= key >> 28
	return uint64(key + key<<31)
}

// hashBytes is Hive's Murmur3 of 64 bits: one lane of the usual hash of 128.
func hashBytes(s string) uint64 {
	const seed = 104729
	mix := func(word uint64) uint64 { return bits.RotateLeft64(word*0x87c37b91114253d5, 31) * 0x4cf5ad432745937f }
	hash, rest := uint64(seed), []byte(s)
	for ; len(rest) >= 8; rest = rest[8:] {
		hash = bits.RotateLeft64(hash^mix(binary.LittleEndian.Uint64(rest)), 27)*5 + 0x52dce729
	}
	var tail [8]byte
	copy(tail[:], rest)
	hash ^= mix(binary.LittleEndian.Uint64(tail[:])) ^ uint64(len(s))
	hash = (hash ^ hash>>33) * 0xff51afd7ed558ccd
	hash = (hash ^ hash>>33) * 0xc4ceb9fe1a85ec53
	return hash ^ hash>>33
}
