package schedule

import "time"

// waiter is a task that has no place.
type waiter struct {
	query *Query
	// clock is the query's when the task began to wait.
	clock  time.Duration
	paused bool
	begun  chan struct{}
	// index is its place in the queue, or -1 once it has left.
	index int
}

// queue implements heap.Interface, with the earliest clock first.
type queue []*waiter

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].clock < q[j].clock }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(element any) {
	w, _ := element.(*waiter)
	w.index, *q = len(*q), append(*q, w)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	w := (*q)[last]
	w.index, (*q)[last], *q = -1, nil, (*q)[:last]
	return w
}
