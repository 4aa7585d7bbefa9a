package schedule

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The tests run on synctest's clock, where a sleep stands for work that takes exactly so long.

// work runs one task of so many batches of a millisecond, and counts them.
func work(q *Query, batches int, done *atomic.Int64) {
	q.Enter()
	defer q.Leave()
	for range batches {
		time.Sleep(time.Millisecond)
		done.Add(1)
		q.Yield()
	}
}

// runQuery runs a task on each core, and returns how long that took.
func runQuery(p *Pool, batches int, done *atomic.Int64) time.Duration {
	q, start := p.NewQuery(nil), time.Now()
	var tasks sync.WaitGroup
	for range q.Count() {
		tasks.Go(func() { work(q, batches, done) })
	}
	tasks.Wait()
	return time.Since(start)
}

func TestAQueryBesideLongOnesGetsAnEqualShare(t *testing.T) {
	for _, long := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			p := NewPool(2)
			var others sync.WaitGroup
			var done atomic.Int64
			for range long {
				others.Go(func() { runQuery(p, 20000, &done) })
			}
			time.Sleep(time.Second)
			fair := time.Duration(long+1) * time.Second
			if took := runQuery(p, 1000, &done); took < fair*8/10 || took > fair*11/10 {
				t.Errorf("a query of a second took %v beside %d others", took, long)
			}
			if took := runQuery(p, 5, &done); took != 5*time.Millisecond {
				t.Errorf("a query of 5 ms took %v beside %d others", took, long)
			}
			others.Wait()
		})
	}
}

func TestShortQueriesDoNotStarveALongOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(2)
		var (
			clients sync.WaitGroup
			ended   atomic.Bool
			done    atomic.Int64
		)
		for range 3 {
			clients.Go(func() {
				for !ended.Load() {
					runQuery(p, 5, &done)
				}
			})
		}
		if took := runQuery(p, 1000, &done); took > 5*time.Second {
			t.Errorf("a query of a second took %v beside 3 clients", took)
		}
		ended.Store(true)
		clients.Wait()
	})
}

func TestFewTasksAreUnderWayHoweverManyQueriesWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(2)
		var queries sync.WaitGroup
		var done atomic.Int64
		for range 200 {
			queries.Go(func() { runQuery(p, 300, &done) })
		}
		most := 0
		for done.Load() < 200*2*300 {
			time.Sleep(10 * time.Millisecond)
			p.mu.Lock()
			most = max(most, p.running+p.paused)
			p.mu.Unlock()
		}
		if queries.Wait(); most > 40 || p.running != 0 || p.paused != 0 || p.busy != 0 {
			t.Errorf("%d tasks were under way at once, and the pool ends as %+v", most, p)
		}
	})
}

func TestAPausedTaskGoesOnThoughEveryPlaceIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, lock := NewPool(1), make(chan struct{})
		var tasks sync.WaitGroup
		var done atomic.Int64
		tasks.Go(func() {
			work(p.NewQuery(nil), 105, &done)
			close(lock)
		})
		for range 2 * sparePerCore {
			tasks.Go(func() {
				time.Sleep(100 * time.Millisecond)
				q := p.NewQuery(nil)
				q.Enter()
				defer q.Leave()
				<-lock
			})
		}
		select {
		case <-lock:
		case <-time.After(time.Minute):
			t.Fatal("the paused task never went on")
		}
		tasks.Wait()
	})
}
