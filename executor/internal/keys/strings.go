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
	slots slots
	data  []byte
	ends  []int // string i is data[ends[i]:ends[i+1]]
}

func newStringSet() *stringSet {
	s := &stringSet{ends: []int{0}}
	s.slots.grow(0)
	return s
}

// number returns a string's number. If it has none, it gets one if add is set, and is otherwise unseen.
func (s *stringSet) number(key string, add bool) int64 {
	hash := xxh3.HashString(key)
	at := s.slots.start(hash)
	for ; s.slots.table[at] != 0; at = s.slots.next(at) {
		if slot := s.slots.table[at]; (slot^hash)&tagMask == 0 {
			if id := entryOf(slot); string(s.data[s.ends[id]:s.ends[id+1]]) == key {
				return int64(id)
			}
		}
	}
	if !add {
		return unseen
	}
	id := len(s.ends) - 1
	s.slots.table[at] = tagged(hash, uint32(id))
	start := len(s.data)
	s.data, s.ends = vector.Extend(s.data, start+len(key)), vector.Extend(s.ends, id+2)
	s.ends[id+1] = start + copy(s.data[start:], key)
	if !s.slots.fits(id + 1) {
		s.slots.grow(2 * id)
	}
	return int64(id)
}

func (s *stringSet) bytes() int64 {
	return vector.SizeOf(s.slots.table) + vector.SizeOf(s.data) + vector.SizeOf(s.ends)
}
