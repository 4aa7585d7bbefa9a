package physical

import "time"

// Profile is what has been measured of one execution.
type Profile struct {
	Nodes      map[*Node]Actual
	PeakMemory int64
	// Progress is the part of its scans' rows that have been read, from 0 to 1.
	Progress float64
}

// Actual is what one node did.
type Actual struct {
	Rows int64
	// Loops counts its runs: 0 if it never ran.
	Loops int64
	// First and Last are the times from its start to its first row and to its end.
	First, Last time.Duration
	// Own is the time spent in the node itself, and in neither its inputs nor its parent, summed over all threads and runs.
	Own time.Duration
}
