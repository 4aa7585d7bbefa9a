package place

import (
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
)

// share plans a shared subplan. Those that it uses are planned already.
func (p *placer) share(id plan.SharedID) *physical.Shared {
	whole := func(n plan.Node) *physical.Node { return p.exactly(plan.Arm{Input: n, Columns: n.Output()}) }
	shared := &physical.Shared{ID: id, Root: whole(p.Shared[id].Root)}
	decided := len(p.Decisions)
	for _, member := range p.Shared[id].Members {
		shared.Members = append(shared.Members, whole(member))
	}
	p.Decisions = p.Decisions[:decided] // members run only if their merged plan fails
	p.shared[id] = shared.Root
	return shared
}

// sharedScan keeps the subplan's buckets if it reads all their keys: should the
// subplan fail, its member's rows are labelled anew from those columns.
func (p *placer) sharedScan(n *plan.SharedScan) *physical.Node {
	out := newNode(&physical.SharedScan{Shared: n.Shared, Member: n.Member, Sources: n.Sources}, n.Columns)
	stored := p.shared[n.Shared].Partitioning
	if out.Partitioning.Single = stored.Single; len(stored.Scans) == 0 {
		return out
	}
	slots := make([]physical.Slot, len(stored.Slots))
	for s, slot := range stored.Slots {
		for i, source := range n.Sources {
			if slot.Exact.Has(source) {
				slots[s].Exact.Add(n.Columns[i])
			}
		}
		if slots[s].Exact.Empty() {
			return out
		}
	}
	out.Partitioning = physical.Partitioning{Scheme: stored.Scheme, Slots: slots, Scans: stored.Scans}
	return out
}
