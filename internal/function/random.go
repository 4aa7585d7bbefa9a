package function

import (
	"math/bits"
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

// Random is a connection's random number generator. Its zero value is not seeded, and it is safe for concurrent use.
type Random struct {
	seeded atomic.Bool
	mu     sync.Mutex
	state  [2]uint64
}

// Seed makes the draws from now on those of PostgreSQL: xoroshiro128**, started by SplitMix64.
func (r *Random) Seed(seed uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.state {
		seed += 0x9e3779b97f4a7c15
		mixed := (seed ^ seed>>30) * 0xbf58476d1ce4e5b9
		mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
		r.state[i] = mixed ^ mixed>>31
	}
	r.seeded.Store(true)
}

// Uint64 implements rand.Source. Until there is a seed, workers do not wait for each other.
func (r *Random) Uint64() uint64 {
	if !r.seeded.Load() {
		return rand.Uint64()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	first, both := r.state[0], r.state[0]^r.state[1]
	r.state = [2]uint64{bits.RotateLeft64(first, 24) ^ both ^ both<<16, bits.RotateLeft64(both, 37)}
	return bits.RotateLeft64(first*5, 7) * 9
}

// Float64 is in [0, 1).
func (r *Random) Float64() float64 { return float64(r.Uint64()>>12) / (1 << 52) }
