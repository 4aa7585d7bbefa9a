// Package cores knows how many CPUs the process may use.
package cores

import "runtime"

var count = runtime.GOMAXPROCS(0)

// Count is the number of CPUs. Size parallel work by it, since GOMAXPROCS may be more.
func Count() int { return count }

// LeaveSpare lets Go run more goroutines at once than so many workers. While workers hold all of Go's processors, it polls the network and
// wakes a goroutine only every 10 ms, many times for each short query. The kernel instead favours a thread that has slept.
func LeaveSpare(workers int) {
	const spare = 2
	runtime.GOMAXPROCS(max(count, workers+spare))
}
