// Package cores knows how many CPUs the process may use.
package cores

import (
	"cmp"
	"runtime"
)

var (
	available = runtime.GOMAXPROCS(0)
	count     = available
)

// Use overrides Count. With 0, Count stays the number of CPUs. Call it before any work begins.
func Use(threads int) { count = cmp.Or(threads, available) }

// Count is the number of threads that may work at once. Size parallel work by it, since GOMAXPROCS may be more.
func Count() int { return count }

// LeaveSpare gives Go more processors than there are workers. If workers hold them all, Go polls the network and wakes
// a goroutine only every 10 ms, and a short query waits for that many times. With a spare one the kernel decides, and
// it favours a thread that has slept.
func LeaveSpare(workers int) {
	const spare = 2
	runtime.GOMAXPROCS(max(available, workers+spare))
}
