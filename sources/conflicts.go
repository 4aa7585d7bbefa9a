package sources

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/connector"
)

// fold follows the recording of a change to a table's rows. It joins that to the one before it, if only other tables' rows
// were changed in between. wrap makes the whole edit of the part that changes rows.
func (s *Savepoint) fold(table uint32, rows connector.RowChange, wrap func(connector.Edit) connector.Edit) {
	last := len(s.changes) - 1
	latest := s.changes[last]
	latest.table, latest.rows = table, rows
	earlier := s.changes[:last]
	for i := last - 1; i >= 0 && earlier[i].rows != nil; i-- {
		if earlier[i].table == table {
			latest.rows = earlier[i].rows.Then(rows)
			latest.apply = wrap(latest.rows.Apply)
			earlier = slices.Concat(earlier[:i], earlier[i+1:]) // a copy, since savepoints share the list
			break
		}
	}
	s.changes = append(earlier, latest)
}

// turns lets a transaction that has lost to others have its tables to itself for a while, so that it does not lose for ever.
// Turns come in the order in which they were asked for. The zero value is ready.
type turns struct {
	mu    sync.Mutex
	queue []*turn
}

// turn is one transaction's at some tables. Those that are not exclusive, which last for a commit, do not wait for each other.
type turn struct {
	tables    []statement.Name
	exclusive bool
	ended     chan struct{}
	release   func()
}

// take returns a turn, which must be ended even if waiting for it has failed.
func (q *turns) take(ctx context.Context, tables []statement.Name, exclusive bool) (*turn, error) {
	own := &turn{tables: tables, exclusive: exclusive, ended: make(chan struct{})}
	own.release = sync.OnceFunc(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.queue = slices.DeleteFunc(q.queue, func(other *turn) bool { return other == own })
		close(own.ended)
	})
	q.mu.Lock()
	ahead := slices.DeleteFunc(slices.Clone(q.queue), func(other *turn) bool { return !own.waitsFor(other) })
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

func (t *turn) waitsFor(other *turn) bool {
	return (t.exclusive || other.exclusive) && slices.ContainsFunc(t.tables, func(name statement.Name) bool { return slices.Contains(other.tables, name) })
}

// end may be called again, and on nil.
func (t *turn) end() {
	if t != nil {
		t.release()
	}
}

// AwaitTurn comes before a commit.
func (t *Transaction) AwaitTurn(ctx context.Context) (err error) {
	if t.turn == nil {
		t.turn, err = t.connection.catalog.turns.take(ctx, t.Changed(), false)
	}
	return err
}

// Changed names the saved relations that the transaction has changed.
func (t *Transaction) Changed() []statement.Name { return t.state.definitions.Touched() }

// Monopolize comes before the transaction's first statement. It has others wait with their commits to some tables until
// the transaction ends, but no longer than a limit, since the transaction may come to wait for one of them.
func (t *Transaction) Monopolize(ctx context.Context, tables []statement.Name, limit time.Duration) (err error) {
	if t.turn, err = t.connection.catalog.turns.take(ctx, tables, true); err == nil {
		time.AfterFunc(limit, t.turn.end)
	}
	return err
}
