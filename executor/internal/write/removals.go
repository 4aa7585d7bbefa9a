package write

import (
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/vector"
)

// pageBits is the number of an ID's low bits that place it within a page.
const pageBits = 12

type page [1 << pageBits / 64]uint64

// removals is a set of row IDs, as a bitmap of which only the used pages exist.
type removals struct {
	mu    sync.Mutex
	pages map[int64]*page
	held  memory.Holding
}

// add adds the IDs of some rows, and appends to fresh those rows whose ID is new or null.
func (r *removals) add(ids *vector.Vector, rows, fresh vector.Selection) (vector.Selection, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pages == nil {
		r.pages = map[int64]*page{}
	}
	var current *page
	number := int64(-1)
	for _, i := range rows {
		if !ids.IsNull(i) {
			id := ids.Ints[i]
			if id>>pageBits != number {
				if number = id >> pageBits; r.pages[number] == nil {
					r.pages[number] = &page{}
				}
				current = r.pages[number]
			}
			word, bit := &current[id>>6%int64(len(current))], uint64(1)<<(id&63)
			if *word&bit != 0 {
				continue
			}
			*word |= bit
		}
		fresh = append(fresh, i)
	}
	return fresh, r.held.Resize(int64(len(r.pages)) << pageBits / 8)
}

// all yields the IDs in increasing order.
func (r *removals) all(yield func(int64) bool) {
	for _, number := range slices.Sorted(maps.Keys(r.pages)) {
		for k, word := range r.pages[number] {
			for ; word != 0; word &= word - 1 {
				if !yield(number<<pageBits + int64(k<<6+bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
