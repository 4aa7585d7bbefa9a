package keys

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/pail/pail/internal/vector"
)

// slots is an open-addressing index with linear probing. A slot holds the high
// half of a hash above an entry's number plus one, so most mismatches are seen
// without visiting the entry, and growing needs no entry at all.
type slots struct {
	table []uint64
	shift uint
}

const (
	minSlots = 16
	tagMask  = ^uint64(1<<32 - 1)
)

func (s *slots) start(hash uint64) uint64 { return hash >> (s.shift & 63) }
func (s *slots) next(at uint64) uint64    { return (at + 1) & uint64(len(s.table)-1) }

func tagged(hash uint64, id uint32) uint64 { return hash&tagMask | uint64(id+1) }
func entryOf(slot uint64) uint32           { return uint32(slot) - 1 }

// likeliest finds, for each hash, the entry of its first or second slot if one of them has its tag, and otherwise entry 0.
func (s *slots) likeliest(hashes []uint64, entries []uint32) {
	table, shift, last := s.table, s.shift&63, uint64(len(s.table)-1)
	entries = entries[:len(hashes)]
	for k, hash := range hashes { // the shorter this loop, the more of its loads are under way at once
		entries[k] = uint32(table[hash>>shift])
	}
	for k, hash := range hashes {
		first, slot := table[hash>>shift], table[(hash>>shift+1)&last]
		if (first^hash)&tagMask == 0 {
			slot = first
		}
		entries[k] = (max(uint32(slot), 1) - 1) & -uint32(vector.Bit((slot^hash)&tagMask == 0))
	}
}

// fits reports whether so many entries leave the table at most half full.
func (s *slots) fits(entries int) bool { return 2*entries <= len(s.table) }

func (s *slots) grow(entries int) {
	old := s.table
	power := bits.Len(uint(max(2*entries, minSlots) - 1))
	s.table, s.shift = make([]uint64, 1<<power), uint(64-power)
	for _, slot := range old {
		if slot != 0 {
			s.place(slot)
		}
	}
}

// place adds an entry that is known to be new.
func (s *slots) place(slot uint64) {
	at := s.start(slot)
	for s.table[at] != 0 {
		at = s.next(at)
	}
	s.table[at] = slot
}

// stringSet numbers strings from 0 in the order of their arrival.
type stringSet struct {
	slots  slots
	values []string
	arena  vector.Arena
	// borrowed is the size of the values that lie in dictionaries, which the set keeps alive.
	borrowed int64
}

func newStringSet() *stringSet {
	s := &stringSet{}
	s.slots.grow(0)
	return s
}

// lookup is a batch of strings to number.
type lookup struct {
	keys    []string
	hashes  []uint64
	numbers []int32
	entries []uint32
	// lasting says that the keys outlive the set, and need not be copied.
	lasting bool
	touched uint64
}

// number finds each key's number. One that has none gets one if add is set, and is otherwise unseen.
//
// Each pass but the last depends on no branch, so that its cache misses overlap.
func (s *stringSet) number(l *lookup, add bool) {
	l.numbers = vector.Resize(l.numbers, len(l.keys))
	if add && !s.slots.fits(len(s.values)+len(l.keys)) {
		s.slots.grow(2*len(s.values) + len(l.keys))
	}
	for from := 0; from < len(l.keys); from += overlappedRows {
		keys := l.keys[from:min(from+overlappedRows, len(l.keys))]
		l.hashes = vector.Resize(l.hashes, len(keys))
		hashes, numbers := l.hashes, l.numbers[from:]
		for k := 0; l.lasting && k < len(keys); k++ {
			l.touched += touchEnds(keys[k])
		}
		for k, key := range keys {
			hashes[k] = xxh3.HashString(key)
		}
		if len(s.values) > cachedStrings {
			l.entries = vector.Resize(l.entries, len(keys))
			l.touched += s.touch(hashes, l.entries)
		}
		for k, key := range keys {
			numbers[k] = s.find(key, hashes[k], add, l.lasting)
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
		sum += uint64(len(s.values[id]))
	}
	for _, id := range ids {
		sum += touchEnds(s.values[id])
	}
	return sum
}

func (s *stringSet) find(key string, hash uint64, add, lasting bool) int32 {
	at := s.slots.start(hash)
	for ; s.slots.table[at] != 0; at = s.slots.next(at) {
		if slot := s.slots.table[at]; (slot^hash)&tagMask == 0 && s.values[entryOf(slot)] == key {
			return int32(entryOf(slot))
		}
	}
	if !add {
		return unseen
	}
	if lasting {
		s.borrowed += int64(len(key))
	} else {
		key = s.arena.Copy(key)
	}
	id := len(s.values)
	s.slots.table[at], s.values = tagged(hash, uint32(id)), vector.Extend(s.values, id+1)
	s.values[id] = key
	return int32(id)
}

func (s *stringSet) bytes() int64 {
	return vector.SizeOf(s.slots.table) + vector.SizeOf(s.values) + s.arena.Bytes() + s.borrowed
}
