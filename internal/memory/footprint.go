package memory

import "github.com/pail/pail/internal/sqlerr"

// footprintStep is the size from which a footprint is reserved, and by which the reservation then changes.
const footprintStep = 128 << 10

// Footprint stands for memory that is estimated and not measured: that of a statement's syntax tree and plans, which may be
// hundreds of times its text. It serves one goroutine. A nil Footprint allows anything.
type Footprint struct {
	held  Holding
	bytes int64
}

// NewFootprint returns one of no bytes.
func (p *Pool) NewFootprint() *Footprint { return &Footprint{held: p.NewAccount().NewHolding()} }

// Add comes before so many more bytes are taken, and fails with 53200 if there is no room. Negative bytes are given back.
func (f *Footprint) Add(bytes int64) error {
	if f == nil {
		return nil
	}
	total := max(f.bytes+bytes, 0)
	// Half of the pool is left, since a plan cannot spill to make room for other queries.
	if limit := f.held.account.Limit(); bytes > 0 && total > limit/2 || f.held.Resize(total/footprintStep*footprintStep) != nil {
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
			WithDetail("Syntax trees and plans would take about %d bytes; the limit for all queries is %d.", total, limit).
			WithHint("Send shorter statements, load rows with COPY, or raise --memory-limit.")
	}
	f.bytes = total
	return nil
}

// Bytes is the estimate so far.
func (f *Footprint) Bytes() int64 { return f.bytes }

// Release gives it all back.
func (f *Footprint) Release() {
	f.held.Release()
	f.bytes = 0
}
