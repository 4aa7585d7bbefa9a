package scan

import (
	"sync"

	"github.com/pail/pail/internal/table"
)

// taskOrder hands out a scan's tasks: first those whose blocks other queries are decoding, and otherwise in order.
type taskOrder struct {
	shared table.SharedScan

	mu sync.Mutex
	// left has the place of each task that has not begun, by its split. next is the first of those places.
	left  map[int]int
	tasks []task
	next  int
}

func newTaskOrder(shared table.SharedScan, tasks []task) *taskOrder {
	o := &taskOrder{shared: shared, tasks: tasks, left: make(map[int]int, len(tasks))}
	for i, t := range tasks {
		o.left[t.splits[0]] = i
	}
	return o
}

// take is called once for each task.
func (o *taskOrder) take() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	for {
		split, suggested := o.shared.Suggest()
		if !suggested {
			split, o.next = o.tasks[o.next].splits[0], o.next+1
		}
		if i, ok := o.left[split]; ok {
			delete(o.left, split)
			return i
		}
	}
}
