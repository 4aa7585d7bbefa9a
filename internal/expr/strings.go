package expr

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/pail/pail/internal/vector"
)

// stringSet numbers a known few strings, which it does not copy. It is kept sparse, so that most misses find an empty slot.
type stringSet struct {
	// A slot has the upper half of a string's hash, and below that its number plus one.
	slots   []uint64
	strings []string
}

// reset empties the set, and makes room for at most n strings.
func (s *stringSet) reset(n int) {
	s.slots, s.strings = vector.Resize(s.slots, 4<<bits.Len(uint(n-1))), s.strings[:0]
	clear(s.slots)
}

// find returns the slot that has a string, or else the empty one where it belongs.
func (s *stringSet) find(key string) (slot *uint64, tag uint64) {
	hash := xxh3.HashString(key)
	for at := hash; ; at++ {
		slot = &s.slots[at&uint64(len(s.slots)-1)]
		if *slot == 0 || *slot>>32 == hash>>32 && s.strings[uint32(*slot)-1] == key {
			return slot, hash >> 32 << 32
		}
	}
}

func (s *stringSet) has(key string) bool {
	slot, _ := s.find(key)
	return *slot != 0
}

// add returns a string's number. They count from 0, in the order in which the strings first came.
func (s *stringSet) add(key string) int {
	slot, tag := s.find(key)
	if *slot == 0 {
		s.strings = append(s.strings, key)
		*slot = tag | uint64(len(s.strings))
	}
	return int(uint32(*slot)) - 1
}

// restBatches is how many batches skip the search for repeats, after one whose strings hardly repeat.
const restBatches = 15

// repeatMap computes a costly expression of one string column once for each distinct string of a batch.
type repeatMap struct {
	column  int
	inner   Evaluator
	resting int

	seen stringSet
	// firsts has the first row of each string, and sources gives that of every row.
	firsts, computed, nulls vector.Selection
	sources                 []uint32
	out                     vector.Vector
}

func (m *repeatMap) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	if m.resting > 0 {
		m.resting--
		return m.inner.Eval(columns, rows)
	}
	v := columns[m.column]
	if v.Elements != nil {
		return m.inner.Eval(columns, rows)
	}
	m.seen.reset(len(rows))
	m.firsts, m.nulls, m.sources = m.firsts[:0], m.nulls[:0], vector.Resize(m.sources, rows.Span())
	for _, i := range rows {
		if v.IsNull(i) {
			m.nulls = append(m.nulls, i)
			m.sources[i] = m.nulls[0]
			continue
		}
		number := m.seen.add(v.StringAt(i))
		if number == len(m.firsts) {
			m.firsts = append(m.firsts, i)
		}
		m.sources[i] = m.firsts[number]
	}
	m.computed = vector.Merge(m.firsts, m.nulls[:min(len(m.nulls), 1)], m.computed)
	if len(m.computed) > len(rows)*3/4 {
		m.resting = restBatches
		return m.inner.Eval(columns, rows)
	}
	results, err := m.inner.Eval(columns, m.computed)
	if err != nil {
		return nil, err
	}
	m.out.Gather(results, m.sources, rows)
	return &m.out, nil
}
