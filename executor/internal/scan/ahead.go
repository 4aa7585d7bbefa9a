package scan

import (
	"sync"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
)

const (
	// A scan fetches ahead by aheadPerWorker bytes, or by one in aheadShare of its query's memory if that is less.
	aheadPerWorker = 64 << 20
	aheadShare     = 4
	// aheadSplits is the most that wait for a worker, and followingSplits those that do for one cursor.
	aheadSplits     = 128
	followingSplits = 2
	// leastAllowance is for a split that must be read when the budget is spent.
	leastAllowance = 1 << 20
)

// readAhead opens a distant scan's splits before their turn, so that many requests are under way while few workers run.
type readAhead struct {
	query   *pipeline.Query
	options func() table.ReadOptions
	budget  int64

	mu sync.Mutex
	// queue is in the order that the splits are likely to be read in.
	queue []table.Split
	// begun are all that were opened or dropped, and ready those of them that no cursor has taken.
	begun map[table.Split]bool
	ready map[table.Split]*prefetched
	held  int64
	// depth bounds ready. It doubles with each split that is taken.
	depth int
}

// prefetched gives its bytes back to the budget when it is closed.
type prefetched struct {
	table.Reader
	from  *readAhead
	bytes int64
}

func (p *prefetched) Lists(column int, rows vector.Selection) (*vector.Vector, error) {
	return table.Lists(p.Reader, column, rows)
}

func (p *prefetched) Close() {
	p.Reader.Close()
	p.from.mu.Lock()
	defer p.from.mu.Unlock()
	p.from.held -= p.bytes
}

func newReadAhead(q *pipeline.Query, options func() table.ReadOptions) *readAhead {
	return &readAhead{
		query: q, options: options, budget: max(min(aheadPerWorker*int64(q.Workers()), q.Memory.Share()/aheadShare), leastAllowance),
		begun: map[table.Split]bool{}, ready: map[table.Split]*prefetched{}, depth: 1,
	}
}

// expect comes before any split is opened. A scan that may stop early starts slowly.
func (a *readAhead) expect(tasks []task, mayStop bool) {
	for _, t := range tasks {
		for _, run := range t.runs {
			a.queue = append(a.queue, run...)
		}
	}
	if !mayStop {
		a.depth = aheadSplits
	}
}

// open returns the reader of the first of a cursor's splits.
func (a *readAhead) open(splits []table.Split) table.Reader {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ready[splits[0]] == nil {
		a.begin(splits[0])
	}
	reader := a.ready[splits[0]]
	delete(a.ready, splits[0])
	for _, split := range splits[1:min(1+followingSplits, len(splits))] {
		if !a.begun[split] && a.held < 2*a.budget { // the queue may have spent the budget on other cursors
			a.begin(split)
		}
	}
	for ; len(a.queue) > 0 && len(a.ready) < a.depth && a.held+a.allowance() <= a.budget; a.queue = a.queue[1:] {
		if !a.begun[a.queue[0]] {
			a.begin(a.queue[0])
		}
	}
	a.depth = min(2*a.depth, aheadSplits)
	return reader
}

func (a *readAhead) allowance() int64 {
	if a.held >= 2*a.budget {
		return leastAllowance
	}
	return max(a.budget/int64(2*a.query.Workers()), leastAllowance)
}

func (a *readAhead) begin(split table.Split) {
	reader, bytes := split.(table.RemoteSplit).Prefetch(a.query.Context, a.options(), a.allowance())
	a.begun[split], a.ready[split] = true, &prefetched{reader, a, bytes}
	a.held += bytes
}

// drop gives up splits that will not be read.
func (a *readAhead) drop(splits []table.Split) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, split := range splits {
		if p := a.ready[split]; p != nil {
			p.Reader.Close()
			a.held -= p.bytes
		}
		a.begun[split] = true
		delete(a.ready, split)
	}
}

// close follows the last task.
func (a *readAhead) close() {
	for _, p := range a.ready {
		p.Close()
	}
}
