package heap

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks the kernel to back the first so many bytes of the heap with huge pages. Many distributions give
// them only on request, and Go makes none. Without them, each probe of a large hash table also misses the TLB.
//
// The runtime has no call for this, but it never unmaps its heap, and it fills the lowest addresses first. So
// advice that was given for a block, which is freed untouched, holds for whatever takes its place.
func adviseHugePages(bytes int64) {
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // a kernel that has no huge pages refuses, which costs only speed
	debug.FreeOSMemory()
}
