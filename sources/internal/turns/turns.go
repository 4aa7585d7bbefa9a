// Package turns is a fair queue for commits to the same tables. A transaction that has lost a conflict takes an exclusive turn
// before it is retried, so that other writers cannot starve it. An ordinary commit takes a shared turn.
package turns

import (
	"context"
	"slices"
	"sync"

	"github.com/pail/pail/internal/statement"
)

// Queue grants turns in the order in which they were asked for. The zero value is ready, and safe for concurrent use.
type Queue struct {
	mu    sync.Mutex
	queue []*Turn
}

// Turn is one transaction's right to commit to some tables. Shared turns do not wait for each other.
type Turn struct {
	tables    []statement.Name
	exclusive bool
	ended     chan struct{}
	release   func()
}

// Take waits for a turn. The caller must End it, even after an error.
func (q *Queue) Take(ctx context.Context, tables []statement.Name, exclusive bool) (*Turn, error) {
	own := &Turn{tables: tables, exclusive: exclusive, ended: make(chan struct{})}
	own.release = sync.OnceFunc(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.queue = slices.DeleteFunc(q.queue, func(other *Turn) bool { return other == own })
		close(own.ended)
	})
	q.mu.Lock()
	ahead := slices.DeleteFunc(slices.Clone(q.queue), func(other *Turn) bool { return !own.waitsFor(other) })
	q.queue = append(q.queue, own)
	q.mu.Unlock()
	for _, other := range ahead {
		select {
		case <-other.ended:
		case <-ctx.Done():
			return own, context.Cause(ctx)
		}
	}
	return own, nil
}

func (t *Turn) waitsFor(other *Turn) bool {
	inOther := func(name statement.Name) bool { return slices.Contains(other.tables, name) }
	return (t.exclusive || other.exclusive) && slices.ContainsFunc(t.tables, inOther)
}

// End lets the next transactions go on. It may be called again, and on nil.
func (t *Turn) End() {
	if t != nil {
		t.release()
	}
}
