package keys

import (
	"github.com/zeebo/xxh3"

	"github.com/pail/pail/internal/vector"
)

// A chunk of a set's bytes is twice as large as the one before, within these bounds, unless one string needs more.
const minChunk, maxChunk = 1 << 10, 256 << 10

// stringSet numbers strings from 0 in the order of their arrival. It keeps a copy of each, and finds that by numbers
// and not by a pointer, since the garbage collector would otherwise visit every string in each of its cycles.
type stringSet struct {
	slots  slots
	places []stringPlace
	// chunks is never empty. Only the last has room left.
	chunks     [][]byte
	chunkBytes int64
}

type stringPlace struct{ chunk, from, to uint32 }

// newStringSet is told how many strings to make room for.
func newStringSet(expected int) *stringSet {
	s := &stringSet{chunks: [][]byte{nil}}
	s.slots.grow(expected)
	return s
}

func (s *stringSet) len() int { return len(s.places) }

func (s *stringSet) at(id uint32) string {
	p := s.places[id]
	return vector.Borrow(s.chunks[p.chunk][p.from:p.to])
}

// all lists the strings by their numbers.
func (s *stringSet) all() []string {
	values := make([]string, s.len())
	for id := range values {
		values[id] = s.at(uint32(id))
	}
	return values
}

// lookup is a batch of strings to number.
type lookup struct {
	keys    []string
	hashes  []uint64
	numbers []int32
	entries []uint32
	// scattered says that the keys lie all over a dictionary, and so are unlikely to be in the CPU's cache.
	scattered bool
	touched   uint64
}

// number finds each key's number. One that has none gets one if add is set, and is otherwise unseen.
//
// Each pass but the last depends on no branch, so that its cache misses overlap.
func (s *stringSet) number(l *lookup, add bool) {
	l.numbers = vector.Resize(l.numbers, len(l.keys))
	if add && !s.slots.fits(s.len()+len(l.keys)) {
		s.slots.grow(2*s.len() + len(l.keys))
	}
	for from := 0; from < len(l.keys); from += overlappedRows {
		keys := l.keys[from:min(from+overlappedRows, len(l.keys))]
		l.hashes = vector.Resize(l.hashes, len(keys))
		hashes, numbers := l.hashes, l.numbers[from:]
		for k := 0; l.scattered && k < len(keys); k++ {
			l.touched += touchEnds(keys[k])
		}
		for k, key := range keys {
			hashes[k] = xxh3.HashString(key)
		}
		if s.len() > cachedStrings {
			l.entries = vector.Resize(l.entries, len(keys))
			l.touched += s.touch(hashes, l.entries)
		}
		for k, key := range keys {
			numbers[k] = s.find(key, hashes[k], add)
		}
	}
}

// cachedStrings is the number up to which a set is taken to be in the CPU's nearer caches.
const cachedStrings = 1 << 13

func touchEnds(s string) uint64 {
	if s == "" {
		return 0
	}
	return uint64(s[0] ^ s[len(s)-1])
}

// touch loads what finding some hashes will need. The result means nothing, but must be kept lest the loads be optimized away.
func (s *stringSet) touch(hashes []uint64, ids []uint32) (sum uint64) {
	s.slots.likeliest(hashes, ids)
	for _, id := range ids {
		sum += uint64(s.places[id].to)
	}
	for _, id := range ids {
		sum += touchEnds(s.at(id))
	}
	return sum
}

func (s *stringSet) find(key string, hash uint64, add bool) int32 {
	at := s.slots.start(hash)
	for ; s.slots.table[at] != 0; at = s.slots.next(at) {
		if slot := s.slots.table[at]; (slot^hash)&tagMask == 0 && s.at(entryOf(slot)) == key {
			return int32(entryOf(slot))
		}
	}
	if !add {
		return unseen
	}
	id := s.len()
	s.slots.table[at], s.places = tagged(hash, uint32(id)), vector.Extend(s.places, id+1)
	s.places[id] = s.keep(key)
	return int32(id)
}

func (s *stringSet) keep(key string) stringPlace {
	last := len(s.chunks) - 1
	if chunk := s.chunks[last]; len(key) > cap(chunk)-len(chunk) {
		size := max(len(key), min(max(2*cap(chunk), minChunk), maxChunk))
		s.chunks, s.chunkBytes, last = append(s.chunks, make([]byte, 0, size)), s.chunkBytes+int64(size), last+1
	}
	from := len(s.chunks[last])
	s.chunks[last] = s.chunks[last][:from+len(key)] // unlike append, this writes no pointer, which may cost a write barrier
	copy(s.chunks[last][from:], key)
	return stringPlace{uint32(last), uint32(from), uint32(from + len(key))}
}

func (s *stringSet) bytes() int64 {
	return vector.SizeOf(s.slots.table) + vector.SizeOf(s.places) + s.chunkBytes
}
