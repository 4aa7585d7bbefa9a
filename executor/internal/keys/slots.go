package keys

import (
	"math/bits"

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
