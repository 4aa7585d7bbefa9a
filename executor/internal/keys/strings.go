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
	// lasting says that the keys outlive the set, and need not be copied.
	lasting bool
	touched uint64
}

// number finds each key's number. One that has none gets one if add is set, and is otherwise unseen.
//
// Each pass but the last depends on no branch, so that its cache misses overlap.
func (s *stringSet) number(l *lookup, add bool) {
	l.hashes, l.numbers = vector.Resize(l.hashes, len(l.keys)), vector.Resize(l.numbers, len(l.keys))
	for k := 0; l.lasting && k < len(l.keys); k++ {
		l.touched += touchEnds(l.keys[k])
	}
	for k, key := range l.keys {
		l.hashes[k] = xxh3.HashString(key)
	}
	if add && !s.slots.fits(len(s.values)+len(l.keys)) {
		s.slots.grow(2*len(s.values) + len(l.keys))
	}
	if len(s.values) > cachedSlots/4 {
		s.touch(l)
	}
	for k := range l.keys {
		l.numbers[k] = s.find(l.keys[k], l.hashes[k], add, l.lasting)
	}
}

func touchEnds(s string) uint64 {
	if s == "" {
		return 0
	}
	return uint64(s[0] ^ s[len(s)-1])
}

func (s *stringSet) touch(l *lookup) {
	for k, hash := range l.hashes {
		slot := s.slots.table[s.slots.start(hash)]
		l.numbers[k] = int32(entryOf(slot)) * int32(vector.Bit((slot^hash)&tagMask == 0)&vector.Bit(slot != 0))
	}
	for _, id := range l.numbers {
		l.touched += uint64(len(s.values[id]))
	}
	for _, id := range l.numbers {
		l.touched += touchEnds(s.values[id])
	}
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
