// Package worker runs long-lived goroutines that stop together.
package worker

import (
	"context"
	"sync"
	"time"
)

// Group is a set of running workers. The zero value is empty.
type Group struct {
	mutex   sync.Mutex
	cancels []context.CancelFunc
	workers sync.WaitGroup
}

// Start runs a worker, which must return once its context ends.
func (g *Group) Start(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.cancels = append(g.cancels, cancel)
	g.workers.Go(func() { work(ctx) })
}

// Stop cancels all workers, and waits for them to return.
func (g *Group) Stop() {
	g.mutex.Lock()
	for _, cancel := range g.cancels {
		cancel()
	}
	g.mutex.Unlock()
	g.workers.Wait()
}

// Sleep waits for a duration. It returns false if the context ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
