package memory

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

func newQuery(t *testing.T, p *Pool, bytes int64) *Account {
	t.Helper()
	a := p.NewQueryAccount(Query{Idle: func(wait func()) { wait() }})
	if err := a.Reserve(bytes); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestQueriesThatKeepTheirSharesNeverFillThePool(t *testing.T) {
	p := NewPool(1 << 20)
	for range 10 {
		a := newQuery(t, p, 0)
		if !a.ReserveSpare(a.Share()) {
			t.Fatalf("a share of %d does not fit beside %d", a.Share(), p.Used())
		}
	}
}

func TestACacheGivesWayAndTakesNothingFromAShare(t *testing.T) {
	p := NewPool(100)
	var cache *Account
	cache = p.NewCacheAccount(func(bytes int64) { cache.Release(bytes) })
	cache.ReserveSpare(90)
	if a := newQuery(t, p, 30); a.Share() != 50 || cache.Used() != 70 {
		t.Errorf("the share is %d, and the cache holds %d", a.Share(), cache.Used())
	}
}

func TestAQueryInNeedMakesAnotherSpill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(1000)
		holder := newQuery(t, p, 240)
		go func() {
			if <-holder.Called(); holder.IsWanted() && holder.Exceeds(0) {
				holder.Release(200)
			}
		}()
		newQuery(t, p, 900).Close()
		if holder.Close(); p.Used() != 0 || p.queries.Used() != 0 {
			t.Errorf("%d bytes are left", p.Used())
		}
	})
}

func TestWaitingEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(1000)
		first, second := newQuery(t, p, 400), newQuery(t, p, 400)
		refusedAfter := func(a *Account, bytes int64) time.Duration {
			start := time.Now()
			if err := a.Reserve(bytes); !sqlerr.Is(err, sqlerr.OutOfMemory) {
				t.Errorf("%d bytes gave %v", bytes, err)
			}
			return time.Since(start)
		}
		if took := refusedAfter(first, 700); took > 0 {
			t.Errorf("what can never fit waited %v", took)
		}
		granted := make(chan error)
		go func() { granted <- first.Reserve(500) }()
		synctest.Wait()
		if took := refusedAfter(second, 500); took > 0 {
			t.Errorf("two queries waited %v for each other", took)
		}
		if second.Close(); <-granted != nil {
			t.Error("the other query did not get what was freed")
		}
		third := newQuery(t, p, 0)
		if took, again := refusedAfter(third, 200), refusedAfter(third, 200); took < patience || again > 0 {
			t.Errorf("a query waited %v, and then %v", took, again)
		}
	})
}
