package item

import (
	"encoding/binary"
	"math/bits"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// The lengths of varints are as good as random, so a loop over their bytes mispredicts a branch for most numbers.
// These functions handle a varint of up to 8 bytes as one word instead.

const (
	continuationBits = 0x8080808080808080
	// wordItemBytes is the most that an item touches in this way: a tag, a word and a scale.
	wordItemBytes = 10
	// maxShortScale is the greatest scale whose varint is one byte.
	maxShortScale = 63
)

// numberForm returns the tag of a vector's numbers, and the byte that follows each. The tag is nullTag if it has no such form.
func numberForm(v *vector.Vector) (tag, scale byte, scaleBytes int) {
	switch {
	case v.Storage == types.AsInt:
		return intTag, 0, 0
	case v.Storage == types.AsDecimal && 0 <= v.Scale && v.Scale <= maxShortScale:
		return decimalTag, byte(v.Scale << 1), 1
	}
	return nullTag, 0, 0
}

// Run is the items of a vector's rows, one after another.
type Run struct {
	items []byte
	// starts has the place of each row's item, and then their end.
	starts []uint32
}

// Encode fills the run with all rows of a vector that has no nulls. It is false unless they are integers or decimals.
func (r *Run) Encode(v *vector.Vector) bool {
	const longestItem = 1 + binary.MaxVarintLen64 + 1
	tag, scale, scaleBytes := numberForm(v)
	if tag == nullTag {
		return false
	}
	r.items, r.starts = vector.Resize(r.items, longestItem*v.Len()), vector.Resize(r.starts, v.Len()+1)
	items, starts, at := r.items, r.starts, 0
	for i, n := range v.Ints[:v.Len()] {
		starts[i], items[at] = uint32(at), tag
		zigzag := uint64(n<<1 ^ n>>63)
		size := (bits.Len64(zigzag|1) + 6) / 7
		if size <= 8 {
			binary.LittleEndian.PutUint64(items[at+1:], spreadSevens(zigzag)|continuationBits&(1<<(8*uint(size-1)&63)-1))
		} else {
			binary.PutVarint(items[at+1:], n)
		}
		items[at+1+size] = scale
		at += 1 + size + scaleBytes
	}
	starts[v.Len()] = uint32(at)
	return true
}

// Items returns those of n rows from first on.
func (r *Run) Items(first uint32, n int) []byte {
	return r.items[r.starts[first]:r.starts[int(first)+n]]
}

// spreadSevens moves each 7 bits of a number below 2^56 into a byte of their own. gatherSevens undoes it.
func spreadSevens(n uint64) uint64 {
	n = n&0x000000000fffffff | n&0x00fffffff0000000<<4
	n = n&0x00003fff00003fff | n&0x0fffc0000fffc000<<2
	return n&0x007f007f007f007f | n&0x3f803f803f803f80<<1
}

func gatherSevens(n uint64) uint64 {
	n = n&0x007f007f007f007f | n&0x7f007f007f007f00>>1
	n = n&0x00003fff00003fff | n&0x3fff00003fff0000>>2
	return n&0x000000000fffffff | n&0x0fffffff00000000>>4
}

// spreadNumbers reads items into the rows of v from at up to end, for as long as they are short numbers of v's form and
// more bytes follow them. It returns the first row that it has not set, and the rest of s.
func spreadNumbers(v *vector.Vector, at, end int, s string) (int, string) {
	tag, scale, scaleBytes := numberForm(v)
	for ; tag != nullTag && at < end && len(s) >= wordItemBytes && s[0] == tag; at++ {
		word := binary.LittleEndian.Uint64([]byte(s[1:9]))
		last := ^word & continuationBits
		size := bits.TrailingZeros64(last)/8 + 1
		if last == 0 || scaleBytes > 0 && s[1+size] != scale {
			break
		}
		zigzag := gatherSevens(word & (last ^ (last - 1)))
		v.Ints[at], s = int64(zigzag>>1)^-int64(zigzag&1), s[1+size+scaleBytes:]
	}
	return at, s
}
