// Package heap finds how much memory the process may use, and tunes the garbage collector for queries.
package heap

import (
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// lazyBelow is the heap that may fill before a collection, however little is live. Queries
	// allocate in bursts, and at GOGC=100 each burst would collect at 4, 8, 16 MiB and so on.
	lazyBelow = 256 << 20
	// runtimeMinimum is the runtime's least heap goal at GOGC=100. It grows in step with GOGC.
	runtimeMinimum = 4 << 20
	// leastHeadroom is for what no query accounts for: plans, footers, stacks and garbage.
	leastHeadroom = 48 << 20
	// A huge page stays resident while any part of it is in use, which the runtime's limit does not count. So only
	// one part in hugeShare of the limit gets them. Preparing more than mostHuge would delay the start.
	hugeShare, mostHuge = 16, 4 << 30
)

// Available returns the machine's memory, or the cgroup's limit if that is less.
func Available() (int64, error) {
	total, err := memlimit.FromSystem()
	if err != nil {
		return 0, errors.New("cannot tell how much memory there is")
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		total = min(total, limit)
	}
	return int64(total), nil
}

// Tune asks for huge pages, sets the runtime's soft limit a sixth above the queries' limit, and makes the collector
// lazy while the heap is small. It leaves alone what GOMEMLIMIT or GOGC has set. Call it once.
func Tune(queryLimit int64) {
	if available, err := Available(); err == nil { // the limit may be more than the machine has
		adviseHugePages(min(min(queryLimit, available)/hugeShare, mostHuge))
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(queryLimit + max(queryLimit/6, leastHeadroom))
	}
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
}

// pace sets GOGC for the present heap, and runs again after the next collection.
func pace(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	roots := samples[1].Value.Uint64() + samples[2].Value.Uint64()
	debug.SetGCPercent(gcPercent(int64(samples[0].Value.Uint64()), int64(roots)))
	// The sentinel holds a pointer so that it is not packed with other tiny objects, which may live on.
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}

// gcPercent returns the GOGC that puts the next collection at lazyBelow, and at least 100.
func gcPercent(live, roots int64) int {
	growth := 100 * (lazyBelow - live) / max(live+roots, runtimeMinimum)
	return int(max(growth, 100))
}
